# The default policy. Every preset and every policy starts from it, together with protocols.yaml, signatures.yaml
# and the file of each guard. A key after `#` is unset by default, and shows an example.
#
# A sign matches a request if all that it sets holds: `headers` (a regular expression for each), `system` and `user`
# (one for the first 512 bytes of the system prompt, or of the newest user text), `tools` (all are offered) and
# `without_tools`. One sign of a list is enough.

# The runtime's preset to start from. Unset, it is `auto`, which picks one for each request. `default` is none.
#preset: claude-code

# Another policy of the same file to start from, with its preset.
#extends: default

# How a round ends. `held` repeats the answer, for a runtime that shows only its last message. `live` gives the
# model's own words, for one that shows all text. An answer that must be JSON is always repeated.
answer: held

# The runtime's limit on model calls in a run. No round begins or goes on where it would cross it. A run that is past
# it already is taken to have another.
#step_limit: 25

# Whether the runtime may hand one agent's answer to another, or prune a run. While the gate or claims enforces, replicas
# then share a digest of each reply through Redis, for an hour. Otherwise only the replica that gave a reply knows it.
pipelines: false

# How long the runtime may hear nothing while events wait.
keepalive: 15s

# How long an answer or a hidden call may keep a stream silent, for a runtime that ignores keepalives.
# Unset, it is 50s in Gemini and Converse.
#max_hold: 30s

# Past a budget, a block or an answer goes out as it came, and is audited. Replicas share the counts.
budget:
  # Extra upstream calls (probes, retries, nudges) for one conversation in an hour.
  per_conversation: 500
  # Extra upstream calls for one tenant in a minute.
  per_tenant_per_minute: 60000
  # How long a runtime waits for one such call.
  timeout: 90s

# HTTP servers that judge each reply, before the gate.
#   name: Its name in events and on the page.
#   url: Where to post. Redirects are not followed.
#   mode: The default is `enforce`. In `shadow` its answers are only audited, though it is still waited for.
#   timeout: How long to wait for each answer. The default is 2s.
#hooks: [{name: dlp, url: "http://127.0.0.1:9000/check"}]

# Signs by which `auto` chooses a preset. Only a preset has them.
#recognise: [{headers: {User-Agent: '^my-agent/'}}]

# Signs of a subagent's requests. Its prompt is not the user's words, and the gate denies where it would ask.
# Here and in `unattended`, `user` matches the text that began the run.
#subagents: [{system: '^You are a research assistant'}]

# Signs of runs in which nobody is there to answer. They count as `X-Turnguard-Addressed: false`.
#unattended: [{headers: {X-Job: nightly}}]

# Signs of requests whose answer is held, where others get it live.
#headless: [{headers: {X-Mode: batch}}]

# Headers that look like a conversation's id, but that the runtime shares among conversations.
#shared_headers: [x-session-id]

# Regular expressions for text that runtimes add to user turns by themselves. It starts no run, and approves nothing.
reminders:
  - '(?s)<system-reminder>.*?</system-reminder>'
  - '(?s)<system_reminder>.*?</system_reminder>'
  - '(?s)<environment_context>.*?</environment_context>'
  - '(?s)<environment_details>.*?</environment_details>'
  - '(?s)<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>.*?<<<END_OPENCLAW_INTERNAL_CONTEXT>>>'
  - '(?s)<session_context>.*?</session_context>'
  - '(?s)<task-notification>.*?</task-notification>'
  - '(?s)\APlease always provide EXACTLY ONE action in triple backticks.*'

# Regular expressions for the start of a summary that stands in for dropped history.
summaries:
  - '(?i)session is being continued from a previous conversation'
  - '(?i)conversation history before this point was compacted'
  - '(?i)another language model started to solve this problem'
  - '(?i)^\W*(?:(?:archived )?context (?:compaction|summary)|conversation[ _]summary|state_snapshot)'
  - '(?i)^\W*(?:here is a )?summary of (?:the |our )?(?:(?:earlier|previous|prior) conversation|conversation (?:so far|to date))'

# Signs of a runtime's own requests, such as for a title. They get recovery and repair, and their replies are left alone.
side_requests:
  - system: '^You are a (?:context summarization|title generator|specialized system component)'
  - user: '^\s*(?:CRITICAL: Respond with TEXT ONLY|You are performing a CONTEXT CHECKPOINT COMPACTION)'
  - {without_tools: true, user: '^\s*(?:Web page content:|<conversation>)'}
  - headers: {X-Codex-Turn-Metadata: '"request_kind":\s*"compaction"'}

# Signs of clients that use HTTP, where the guards can see them, once their WebSocket is refused.
http_fallback:
  - headers: {Originator: '(?i)^codex'}
  - headers: {User-Agent: '(?i)^codex'}
  - headers: {Openai-Beta: 'responses_websockets'}

# Tools through which a model calls other tools.
#   tool: A name pattern for the wrapper.
#   name: The path to the real tool's name. `.#.` stands for each call of a list.
#   arguments: The path to its arguments.
#   result: The path to its result.
#   javascript: For a wrapper that takes a script, the object whose methods are the tools.
#   listed: A regular expression whose group finds each tool in the wrapper's description.
#   reaches: Tools behind the wrapper that the request lists nowhere.
wrappers:
  - {tool: tool_call, name: id, arguments: args, result: result}
  - {tool: tool_call, name: name, arguments: arguments}
  - {tool: call_tool, name: name, arguments: arguments}
  - {tool: "*_mcp_tool", name: tool_name, arguments: arguments}
  - {tool: "execute?tool", name: tool_name, arguments: params}
  - {tool: multi_tool_use.parallel, name: "tool_uses.#.recipient_name", arguments: "tool_uses.#.parameters"}
  - {tool: batch, name: "tool_calls.#.tool", arguments: "tool_calls.#.parameters"}
  - {tool: exec, javascript: tools, listed: '(?m)^### `([\w.-]+)`'}

# Regular expressions for an MCP server's prefix, beyond `mcp__x__`, `x__`, `x.` and `mcp_x_`.
#tool_prefixes: ['^crm-']

# Name patterns for tools that run a command line, beyond those whose names say so.
#shell_tools: [on_host]

# Regular expressions for results that failed, beyond those known anyway.
#failure_patterns: ['^Nope']

# Regular expressions for the result of a job that goes on, with its id as the first group.
#running_patterns: ['^Started job (\d+)']

# Regular expressions for what runtimes put around a tool's output.
envelopes:
  - '(?s)<system-reminder>.*?</system-reminder>'
  - '<untrusted_context>\n'
  - '\n</untrusted_context>'
  - '(?s)\A(?:SECURITY NOTICE:.{0,1000}?)?<<<EXTERNAL_UNTRUSTED_CONTENT[^>]*>>>\n(?:.{0,200}?\n)?---\n'
  - '\n<<<END_EXTERNAL_UNTRUSTED_CONTENT[^>]*>>>\s*\z'
  - '\A(?:Script (?:completed|failed)\n)?Wall time:? [\d.]+ seconds\nOutput:'

# Regular expressions for a message that says how a job ended, with its id as the first group and a `<status>` inside.
job_reports:
  - '(?s)<task-notification>\s*<task-id>([\w-]+)</task-id>.*?</task-notification>'
