# Codex. The default policy knows the `exec` tool through which it calls others from JavaScript,
# its compaction, and that it falls back from a WebSocket to HTTP. Files stay in the workspace,
# so there is no delivery nudge.
recognise:
  - headers: {originator: '(?i)^codex'}
  - headers: {x-codex-turn-metadata: .}
  - system: '^You are Codex\b'

answer: live
# `codex exec`, the SDK and a subagent pass on only the last message.
headless:
  - headers: {originator: '(?i)exec|sdk|mcp'}
  - headers: {user-agent: '^codex_exec'}
  - headers: {x-openai-subagent: .}
subagents:
  - headers: {x-openai-subagent: .}

reminders:
  - ...
  - '(?s)<user_instructions>.*?</user_instructions>'
  - '(?s)<subagent_notification>.*?</subagent_notification>'
  - '(?s)<turn_aborted>.*?</turn_aborted>'
  - '(?s)# AGENTS\.md instructions for .*?</INSTRUCTIONS>'
side_requests:
  - ...
  - headers: {x-openai-subagent: '^(?:compact|memory)'}

delivery:
  mode: "off"
  artifacts: []
