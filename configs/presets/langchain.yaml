# LangChain agents. An app shows the last message, so answers are held. The tools are the app's own:
# add `delivery.artifacts` and `delivery.deliver_tools` for those that make and send files.
recognise:
  - headers: {User-Agent: '(?i)^langchain'}

# In JavaScript, recursionLimit is 25, and counts the tools' steps too.
step_limit: 12
pipelines: true

# The tool `fetch` of the MCP server `x` is `x_fetch`.
tool_prefixes: ['^[^_]+_']
# The summarising middleware. Other requests with no tools may be plain chat.
side_requests:
  - ...
  - {without_tools: true, user: '^\s*<role>\s*Context Extraction Assistant'}

recovery:
  flattened:
    result: '(?m)^Tool: (?:[\w.-]+, )?'
    end: '\n(?:(?:Human|AI|Tool|System): |</messages>)'
