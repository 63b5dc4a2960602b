- name: a blocked web_search result is set aside
  policy: mort
  tools: [web_search]
  conversation:
    - user: What changed in the latest release?
    - {call: web_search, result: "Release notes: zorblat"}
  guardrail: {words: [zorblat]}
  upstream:
    - assistant: I could not read the release notes.
  expect: {status: 200, actions: [recovered], not_sent: [zorblat]}

- name: a rendered video is delivered
  policy: mort
  tools: [code_exec, send_attachments]
  conversation:
    - user: Prepare the quarterly report.
    - call: code_exec
      result: {files_out: [{id: report.mp4}]}
  upstream:
    - assistant: Sales rose by a tenth.
    - {call: send_attachments, arguments: {files: [report.mp4]}, result: sent}
    - assistant: My answer above stands.
  expect:
    text: Sales rose by a tenth.
    actions: [nudged, answer_restored]
    files: [report.mp4]

- name: a failed render draws no nudge
  policy: mort
  tools: [code_exec, send_attachments]
  conversation:
    - user: Prepare the quarterly report.
    - call: code_exec
      result: {exit_code: 1, files_out: [{id: report.mp4}]}
  upstream:
    - assistant: The render failed.
  expect: {actions: [], files: []}
