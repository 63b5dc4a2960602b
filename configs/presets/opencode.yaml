# OpenCode. It shows all text as it comes, in `opencode run` too. Files stay in the workspace,
# so there is no delivery nudge.
recognise:
  - headers: {User-Agent: '^opencode/'}
  - headers: {X-Opencode-Session-Id: .}
  - system: '^You are opencode\b'

answer: live
# A subagent passes on only its last message.
headless:
  - headers: {X-Parent-Session-Id: .}
subagents:
  - headers: {X-Parent-Session-Id: .}

# The tool `fetch` of the MCP server `x` is `x_fetch`.
tool_prefixes: ['^[^_]+_']
summaries: [..., '^What did we do so far\?$']
side_requests: [..., {without_tools: true}]

recovery:
  untrusted_tools: [..., codesearch]
delivery:
  mode: "off"
  artifacts: []
