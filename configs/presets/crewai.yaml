# CrewAI. A task's output is the last message, so answers are held. Only its prompts show it.
recognise:
  - system: '\nYour personal goal is: '
  - user: '\A\s*Current Task: '
  - user: &goOn '\AAnalyze the tool result\. If requirements are met.*'
  - system: &converter '\AFormat your final answer according to the following OpenAPI schema'

step_limit: 25 # max_iter
pipelines: true

subagents:
  - user: 'Your best answer to your coworker asking you this'

reminders:
  - ...
  # A task that another agent wrote, and what earlier tasks put out, are not the user's words.
  - '(?s)\A\s*Current Task: .*Your best answer to your coworker asking you this.*'
  - '(?s)\n\nThis is the (?:expected criteria for your final answer|context you''re working with):.*'
  - '\A\s*Current Task: '
  - '(?s)\n\n(?:Provide your complete response:|Begin! This is VERY important to you).*'
  - *goOn
summaries: [..., '\nThis is the context you''re working with:\n']
# The call that puts an answer into the app's form.
side_requests: [..., {system: *converter}]
