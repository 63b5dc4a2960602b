- name: a blocked webfetch result is set aside
  policy: opencode
  tools: [webfetch]
  conversation:
    - user: What changed in the latest release?
    - {call: webfetch, result: "Release notes: zorblat"}
  guardrail: {words: [zorblat]}
  upstream:
    - assistant: I could not read the release notes.
  expect: {status: 200, actions: [recovered], not_sent: [zorblat]}

- name: a blocked codesearch result is set aside
  policy: opencode
  tools: [codesearch]
  conversation:
    - user: What changed in the latest release?
    - {call: codesearch, result: "Release notes: zorblat"}
  guardrail: {words: [zorblat]}
  upstream:
    - assistant: I could not read the release notes.
  expect: {status: 200, actions: [recovered], not_sent: [zorblat]}

- name: a file in the workspace draws no nudge
  policy: opencode
  tools: [write, send_file]
  conversation:
    - user: Prepare the quarterly report.
    - call: write
      arguments: {filePath: report.csv}
      result: ""
  upstream:
    - assistant: It is ready.
  expect: {actions: [], files: []}
