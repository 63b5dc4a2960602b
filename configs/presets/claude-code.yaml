# Claude Code. The default policy knows its web tools, reminders, summaries and background jobs.
# Files stay in the workspace, so there is no delivery nudge.
recognise:
  - headers: {User-Agent: '^claude-cli/'}
  - system: '^x-anthropic-billing-header: cc_version='

answer: live
# `claude -p`, the Agent SDK and a subagent pass on only the last message.
headless:
  - headers: {User-Agent: '\b(?:sdk-\w+|mcp|github-action)\b'}
  - headers: {X-Claude-Code-Agent-Id: .}
  - system: '^x-anthropic-billing-header:.*(?:cc_entrypoint=sdk-|cc_is_subagent=true)'
subagents:
  - headers: {X-Claude-Code-Agent-Id: .}
  - system: '^x-anthropic-billing-header:.*cc_is_subagent=true'

reminders:
  - ...
  # A skill's text has no tag, and runs to the end of the turn.
  - '(?s)Base directory for this skill: .*'
  - '(?s)\[SYSTEM NOTIFICATION - NOT USER INPUT\].*'
  - '(?s)\AStop hook feedback:.*'
  - '(?s)<local-command-\w+>.*?</local-command-\w+>'
side_requests:
  - ...
  - without_tools: true
  - system: '^You (?:run a web search for another|are an assistant for performing a web search)'
  - user: '^(?:Your task is to create a detailed summary of|\[SUGGESTION MODE)'
running_patterns: [..., '^Async agent launched[^\n]*\nagentId: (\w+)']

delivery:
  mode: "off"
  artifacts: []
