# OpenCode. It shows all text as it comes, in `opencode run` too. Files stay in the workspace,
# so there is no delivery nudge.
recognise:
  - headers: {user-agent: '^opencode/'}
  - headers: {x-opencode-session-id: .}
  - system: '^You are opencode\b'

answer: live
# A subagent passes on only its last message.
headless:
  - headers: {x-parent-session-id: .}
subagents:
  - headers: {x-parent-session-id: .}

# The tool `fetch` of the MCP server `x` is `x_fetch`.
tool_prefixes: ['^[^_]+_']
summaries: [..., '^What did we do so far\?$']
side_requests: [..., {without_tools: true}]

recovery:
  untrusted_tools: [..., codesearch]
delivery:
  mode: "off"
  artifacts: []
