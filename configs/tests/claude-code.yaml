- name: a blocked WebFetch result is set aside
  policy: claude-code
  tools: [WebFetch]
  conversation:
    - user: What changed in the latest release?
    - {call: WebFetch, result: "Release notes: zorblat"}
  guardrail: {words: [zorblat]}
  upstream:
    - assistant: I could not read the release notes.
  expect: {status: 200, actions: [recovered], not_sent: [zorblat]}

- name: a blocked WebSearch result is set aside
  policy: claude-code
  tools: [WebSearch]
  conversation:
    - user: What changed in the latest release?
    - {call: WebSearch, result: "Release notes: zorblat"}
  guardrail: {words: [zorblat]}
  upstream:
    - assistant: I could not read the release notes.
  expect: {status: 200, actions: [recovered], not_sent: [zorblat]}

- name: a file in the workspace draws no nudge
  policy: claude-code
  tools: [Write, send_file]
  conversation:
    - user: Prepare the quarterly report.
    - call: Write
      arguments: {file_path: report.pdf}
      result: "File created successfully at: report.pdf"
  upstream:
    - assistant: It is ready.
  expect: {actions: [], files: []}
