# Gemini CLI. It prints all text as it comes, headless too. Files stay in the workspace, so there
# is no delivery nudge.
recognise:
  - headers: {User-Agent: '^GeminiCLI'}
  - system: '^You are Gemini CLI\b'

answer: live
reminders: [..., '^(?:System: )?Please continue\.$']
# Searches, page summaries, compression and model routing offer no tool of the runtime's.
side_requests: [..., {without_tools: true}]

delivery:
  mode: "off"
  artifacts: []
