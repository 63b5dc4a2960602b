- name: a blocked google_web_search result is set aside
  policy: gemini-cli
  tools: [google_web_search]
  conversation:
    - user: What changed in the latest release?
    - {call: google_web_search, result: "Release notes: zorblat"}
  guardrail: {words: [zorblat]}
  upstream:
    - assistant: I could not read the release notes.
  expect: {status: 200, actions: [recovered], not_sent: [zorblat]}

- name: a file in the workspace draws no nudge
  policy: gemini-cli
  tools: [write_file, send_file]
  conversation:
    - user: Prepare the quarterly report.
    - call: write_file
      arguments: {file_path: report.csv}
      result: "Successfully created and wrote to new file: report.csv."
  upstream:
    - assistant: It is ready.
  expect: {actions: [], files: []}
