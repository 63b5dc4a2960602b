# Qwen Code. `qwen -p` prints only the last message, so answers are held. The default policy knows the
# `tool_call` through which it reaches web and MCP tools. Files stay in the workspace, so there is no delivery nudge.
recognise:
  - headers: {User-Agent: '^QwenCode/'}
  - system: '^You are Qwen Code\b'

side_requests:
  - ...
  - without_tools: true
  - user: '^You are the component that summarizes a conversation'
  # After an answer, an agent that the user never hears from takes notes on the conversation.
  - system: '^You are now acting as the managed memory'

delivery:
  mode: "off"
  artifacts: []
