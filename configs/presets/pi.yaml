# The pi coding agent. `pi -p` prints only the last message, and its requests look like a
# terminal's, so answers are held. Files stay in the workspace, so there is no delivery nudge.
recognise:
  - headers: {User-Agent: '^pi[/ ]'}
  - system: '^You are [^.\n]* inside pi, a coding agent harness'

# MCP tools are called from JavaScript.
wrappers:
  - {tool: codemode, javascript: tools}
  - ...
side_requests: [..., {without_tools: true}]

delivery:
  mode: "off"
  artifacts: []
