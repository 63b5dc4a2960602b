# Cline's CLI. Files stay in the workspace, so there is no delivery nudge.
#
# Written from recorded requests of version 3.0.76, and not run in the tests.
recognise:
  - system: '^You are Cline\b'

# In one-shot mode it answers any text with this.
reminders: [..., '(?s)\A\[SYSTEM\] This run is not complete.*']

delivery:
  mode: "off"
  artifacts: []
