- name: a blocked fetch_url result is set aside
  policy: open-webui
  tools: [fetch_url]
  conversation:
    - user: What changed in the latest release?
    - {call: fetch_url, result: "Release notes: zorblat"}
  guardrail: {words: [zorblat]}
  upstream:
    - assistant: I could not read the release notes.
  expect: {status: 200, actions: [recovered], not_sent: [zorblat]}

- name: a file that could not be displayed is still owed
  policy: open-webui
  tools: [write_file, display_file]
  conversation:
    - user: Prepare the quarterly report.
    - call: write_file
      result: {path: /home/user/report.csv, size: 812}
    - call: display_file
      arguments: {path: report.csv}
      result: {path: report.csv, exists: false}
  upstream:
    - assistant: Sales rose by a tenth.
    - {call: display_file, arguments: {path: /home/user/report.csv}, result: {exists: true}}
    - assistant: My answer above stands.
  expect:
    text: Sales rose by a tenth.
    actions: [nudged, answer_restored]
    files: [/home/user/report.csv]
