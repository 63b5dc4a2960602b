# smolagents. Only its prompts show it. The default policy knows how it writes calls and results as text.
recognise:
  - system: '\AYou are an expert assistant who can solve any task using (?:tool calls|code blobs)\.'

step_limit: 20 # max_steps
pipelines: true

subagents:
  - user: '\ANew task:\nYou''re a helpful agent named '
# A task that another agent wrote is not the user's words, and nor is the label on one of theirs.
reminders: [..., '(?s)\ANew task:\nYou''re a helpful agent named .*', '\ANew task:\n']
# What a CodeAgent puts around a result.
envelopes: [..., '\AExecution logs:\n', '(?m)^Last output from code snippet:\n(?:None\s*\z)?']
