# Cline's CLI. Files stay in the workspace, so there is no delivery nudge.
#
# Written from recorded requests of version 3.0.76, and not run in the tests.
recognise:
  - system: '^You are Cline\b'

# In one-shot mode nobody is there, and it answers any text with a reminder.
unattended:
  - tools: [submit_and_exit]
reminders: [..., '(?s)\A\[SYSTEM\] This run is not complete.*']

delivery:
  mode: "off"
  artifacts: []
