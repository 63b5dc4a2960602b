# CrewAI. A task's output is the last message, so answers are held. Only its prompts show it.
recognise:
  - system: '(?s)\AYou are .*\nYour personal goal is: '
  - user: '\A\s*Current Task: '
  - system: &converter '\AFormat your final answer according to the following OpenAPI schema'

reminders:
  - ...
  # A task that another agent wrote, and what earlier tasks put out, are not the user's words.
  - '(?s)\A\s*Current Task: .*Your best answer to your coworker asking you this.*'
  - '(?s)\n\nThis is the (?:expected criteria for your final answer|context you''re working with):.*'
  - '\A\s*Current Task: '
  - '\n\nProvide your complete response:\s*\z'
summaries: [..., '\nThis is the context you''re working with:\n']
# The call that puts an answer into the app's form.
side_requests: [..., {system: *converter}]
