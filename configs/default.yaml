# The default policy. Every preset and every policy starts from it, together with
# signatures.yaml and the file of each guard.

# Text that runtimes add to user turns by themselves. It does not start a new run.
reminders:
  - '(?s)<system-reminder>.*?</system-reminder>'
  - '(?s)<system_reminder>.*?</system_reminder>'
  - '(?s)<environment_context>.*?</environment_context>'
  - '(?s)<environment_details>.*?</environment_details>'
  - '(?s)<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>.*?<<<END_OPENCLAW_INTERNAL_CONTEXT>>>'
  - '(?s)<session_context>.*?</session_context>'
  - '(?s)<task-notification>.*?</task-notification>'
  - '(?s)\APlease always provide EXACTLY ONE action in triple backticks.*'

# How runtimes open the summary that stands in for history they have dropped.
summaries:
  - '(?i)session is being continued from a previous conversation'
  - '(?i)conversation history before this point was compacted'
  - '(?i)another language model started to solve this problem'
  - '(?i)^\W*(?:(?:archived )?context (?:compaction|summary)|conversation[ _]summary|state_snapshot)'
  - '(?i)^\W*(?:here is a )?summary of (?:the |our )?(?:(?:earlier|previous|prior) conversation|conversation (?:so far|to date))'

# Requests that a runtime makes for itself. Their replies are not for the user, and are not judged.
side_requests:
  - system: '^You are a (?:context summarization|title generator|specialized system component)'
  - user: '^\s*(?:CRITICAL: Respond with TEXT ONLY|You are performing a CONTEXT CHECKPOINT COMPACTION)'
  - {without_tools: true, user: '^\s*(?:Web page content:|<conversation>)'}
  - headers: {x-codex-turn-metadata: '"request_kind":\s*"compaction"'}

# Clients that use HTTP, where the guards can see them, once their WebSocket is refused.
http_fallback:
  - headers: {originator: '(?i)^codex'}
  - headers: {user-agent: '(?i)^codex'}
  - headers: {openai-beta: 'responses_websockets'}

# Tools through which a model calls other tools.
wrappers:
  - {tool: tool_call, name: id, arguments: args, result: result}
  - {tool: tool_call, name: name, arguments: arguments}
  - {tool: call_tool, name: name, arguments: arguments}
  - {tool: "*_mcp_tool", name: tool_name, arguments: arguments}
  - {tool: "execute?tool", name: tool_name, arguments: params}
  - {tool: exec, javascript: tools, listed: '(?m)^### `([\w.-]+)`'}

# What runtimes put around a tool's output.
envelopes:
  - '(?s)<system-reminder>.*?</system-reminder>'
  - '<untrusted_context>\n'
  - '\n</untrusted_context>'
  - '(?s)\A(?:SECURITY NOTICE:.{0,1000}?)?<<<EXTERNAL_UNTRUSTED_CONTENT[^>]*>>>\n(?:.{0,200}?\n)?---\n'
  - '\n<<<END_EXTERNAL_UNTRUSTED_CONTENT[^>]*>>>\s*\z'
  - '\A(?:Script (?:completed|failed)\n)?Wall time:? [\d.]+ seconds\nOutput:'

# How runtimes say, in a message, that a background job has ended.
job_reports:
  - '(?s)<task-notification>\s*<task-id>([\w-]+)</task-id>.*?</task-notification>'

answer: held
keepalive: 15s

budget:
  per_conversation: 500
  per_tenant_per_minute: 60000
  timeout: 90s
