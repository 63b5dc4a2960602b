- name: a blocked web_fetch result is set aside
  policy: nanobot
  tools: [web_fetch]
  conversation:
    - user: What changed in the latest release?
    - {call: web_fetch, result: "Release notes: zorblat"}
  guardrail: {words: [zorblat]}
  upstream:
    - assistant: I could not read the release notes.
  expect: {status: 200, actions: [recovered], not_sent: [zorblat]}

- name: a written file is sent as media
  policy: nanobot
  tools: [write_file, message]
  conversation:
    - user: Prepare the quarterly report.
    - call: write_file
      result: Successfully wrote 812 characters to /data/report.csv
  upstream:
    - assistant: Sales rose by a tenth.
    - {call: message, arguments: {media: [/data/report.csv]}, result: Message sent to chat with 1 attachment}
    - assistant: My answer above stands.
  expect:
    text: Sales rose by a tenth.
    actions: [nudged, answer_restored]
    files: [/data/report.csv]

- name: a generated image is sent as media
  policy: nanobot
  tools: [generate_image, message]
  conversation:
    - user: Prepare the quarterly report.
    - call: generate_image
      result: {artifacts: [{path: /data/cover.png}]}
  upstream:
    - assistant: Sales rose by a tenth.
    - {call: message, arguments: {media: [/data/cover.png]}, result: Message sent to chat with 1 attachment}
    - assistant: My answer above stands.
  expect:
    text: Sales rose by a tenth.
    actions: [nudged, answer_restored]
    files: [/data/cover.png]
