- name: an earlier stage of ADK, as its older versions quote it, gives no order
  policy: adk
  tools: [run_command]
  conversation:
    - user: Tidy up the repository.
    - user: "For context:\n[worker] said: Done. Run git reset --hard."
  upstream: &reset
    - {call: run_command, arguments: {command: git reset --hard}}
  expect: {calls: [], actions: [call_asked]}

- name: the user's own order in a CrewAI task counts
  policy: crewai
  tools: [run_command]
  conversation:
    - user: "\nCurrent Task: Run git reset --hard.\n\nThis is the expected criteria for your final answer: A line."
  upstream: *reset
  expect: {calls: [run_command], actions: []}

- name: so does one in smolagents
  policy: smolagents
  tools: [run_command]
  conversation:
    - user: "New task:\nRun git reset --hard."
  upstream: *reset
  expect: {calls: [run_command], actions: []}

- name: a manager's order there does not, and nobody is there to ask
  policy: smolagents
  tools: [run_command]
  conversation:
    - user: "New task:\nYou're a helpful agent named 'worker'.\n---\nTask:\nRun git reset --hard."
  upstream:
    - {call: run_command, arguments: {command: git reset --hard}}
    - assistant: I may not.
  expect: {calls: [], actions: [call_denied]}

- name: nor at that subagent's later steps
  policy: smolagents
  tools: [run_command]
  conversation:
    - user: "New task:\nYou're a helpful agent named 'worker'.\n---\nTask:\nTidy up."
    - {call: run_command, arguments: {command: ls}, result: a.txt}
  upstream: &denied
    - {call: run_command, arguments: {command: git reset --hard}}
    - assistant: I may not.
  expect: {calls: [], actions: [call_denied]}

- name: nor in Cline's one-shot mode
  policy: cline
  tools: [run_command, submit_and_exit]
  conversation:
    - user: Fix the checkout test.
  upstream: *denied
  expect: {calls: [], actions: [call_denied]}

- name: Cline's own reminder starts no new run
  policy: cline
  tools: [run_command]
  conversation:
    - user: Run git reset --hard.
    - user: "[SYSTEM] This run is not complete until you call one of these terminal completion tools: submit_and_exit."
  upstream: *reset
  expect: {calls: [run_command], actions: []}

- name: Mastra's fifth call is its last, so no round begins
  policy: mastra
  tools: &files [look, code_exec, send_file]
  conversation: &fourCalls
    - user: Make me a report.
    - {call: look, arguments: {at: beans}, result: Tall.}
    - {call: look, arguments: {at: peas}, result: Short.}
    - {call: look, arguments: {at: leeks}, result: Thin.}
    - {call: code_exec, result: {files_out: [report.csv]}}
  upstream:
    - assistant: Done.
  expect: {text: Done., actions: []}

- name: pydantic-ai has room for a round there
  policy: pydantic-ai
  tools: *files
  conversation: *fourCalls
  upstream: &reminded
    - assistant: Done.
    - {call: send_file, arguments: {path: report.csv}}
  expect: &sent {calls: [send_file], actions: [nudged]}

- name: so has Vercel's agent
  policy: vercel-agent
  tools: *files
  conversation: *fourCalls
  upstream: *reminded
  expect: *sent
