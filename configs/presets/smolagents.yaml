# smolagents. Only its prompts show it. It sends results as user text, where only the gate can help.
recognise:
  - system: '\AYou are an expert assistant who can solve any task using (?:tool calls|code blobs)\.'

# A result, and a task that another agent wrote, are not the user's words.
reminders:
  - ...
  - '(?s)\A(?:Call id: \S+\n)?(?:Observation|Error):\n.*'
  - '(?s)\ANew task:\nYou''re a helpful agent named .*'
