# Codex CLI. Files stay in the workspace, so there is no delivery nudge.
#
# Not confirmed against the real runtime: the tags below. Its hosted web search leaves no
# page text in the history, so recovery only helps with fetch tools added through MCP.
reminders:
  - ...
  - (?s)<(?:user_instructions|subagent_notification)>.*?</(?:user_instructions|subagent_notification)>
delivery:
  mode: "off"
  artifacts: []
