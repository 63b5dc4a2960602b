# The Vercel AI SDK's ToolLoopAgent. A result's `text` is the last reply's, so answers are held.
# An app that shows the whole stream, as a chat page does, wants `answer: live`.
recognise:
  - headers: {User-Agent: '\bai-sdk-agent/tool-loop\b'}

step_limit: 20 # stopWhen
pipelines: true
