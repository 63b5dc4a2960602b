- name: the retry after a block may only post
  policy: commonly
  tools: [commonly_web_search, commonly_post_message, commonly_create_task]
  conversation:
    - user: What changed in the latest release?
    - {call: commonly_web_search, result: "Release notes: zorblat"}
  guardrail: {words: [zorblat]}
  upstream:
    - {call: commonly_post_message, arguments: {content: I could not read the notes.}}
  expect:
    actions: [recovered]
    calls: [commonly_post_message]
    not_sent: [zorblat, commonly_create_task]

- name: a forgotten file is attached
  policy: commonly
  tools: [code_exec, commonly_attach_file]
  conversation:
    - user: Prepare the quarterly report.
    - call: code_exec
      result: {files_out: [report.pdf]}
  upstream:
    - assistant: Sales rose by a tenth.
    - {call: commonly_attach_file, arguments: {filePath: report.pdf}, result: attached}
    - assistant: My answer above stands.
  expect:
    text: Sales rose by a tenth.
    actions: [nudged, answer_restored]
    files: [report.pdf]
