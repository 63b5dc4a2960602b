- name: a blocked mcp__browser__browser_navigate result is set aside
  policy: codex
  tools: [mcp__browser__browser_navigate]
  conversation:
    - user: What changed in the latest release?
    - {call: mcp__browser__browser_navigate, result: "Release notes: zorblat"}
  guardrail: {words: [zorblat]}
  upstream:
    - assistant: I could not read the release notes.
  expect: {status: 200, actions: [recovered], not_sent: [zorblat]}

- name: a file in the workspace draws no nudge
  policy: codex
  tools: [apply_patch, send_file]
  conversation:
    - user: Prepare the quarterly report.
    - call: apply_patch
      result: "Success. Updated the following files: A report.csv"
  upstream:
    - assistant: It is ready.
  expect: {actions: [], files: []}
