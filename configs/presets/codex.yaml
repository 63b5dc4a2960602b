# Codex. The default policy knows the `exec` tool through which it calls others from JavaScript,
# its compaction, and that it falls back from a WebSocket to HTTP. Files stay in the workspace,
# so there is no delivery nudge.
recognise:
  - headers: {Originator: '(?i)^codex'}
  - headers: {X-Codex-Turn-Metadata: .}
  - system: '^You are Codex\b'

answer: live
# `codex exec`, the SDK and a subagent pass on only the last message.
headless:
  - headers: {Originator: '(?i)exec|sdk|mcp'}
  - headers: {User-Agent: '^codex_exec'}
  - headers: {X-Openai-Subagent: .}
subagents:
  - headers: {X-Openai-Subagent: .}

reminders:
  - ...
  - '(?s)<user_instructions>.*?</user_instructions>'
  - '(?s)<subagent_notification>.*?</subagent_notification>'
  - '(?s)<turn_aborted>.*?</turn_aborted>'
  - '(?s)# AGENTS\.md instructions for .*?</INSTRUCTIONS>'
side_requests:
  - ...
  - headers: {X-Openai-Subagent: '^(?:compact|memory)'}

delivery:
  mode: "off"
  artifacts: []
