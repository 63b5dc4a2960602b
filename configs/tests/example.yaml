# turnguard check configs/example.yaml configs/tests/example.yaml
- name: the gateway's own wording starts a recovery
  tools: [read_ticket, post_message]
  conversation:
    - user: What is ticket 41 about?
    - call: read_ticket
      arguments: {id: 41}
      result: The customer pasted zorblat into the form.
  guardrail:
    words: [zorblat]
    status: 500
    body: {error: {message: Not permitted by house rules}}
  upstream:
    - call: post_message
      arguments: {text: I could not read that ticket.}
  expect:
    policy: agents
    actions: [recovered]
    calls: [post_message]
    not_sent: [zorblat]

- name: a block that nothing cures ends in the fixed reply
  tools: [web_fetch]
  conversation:
    - user: Look up zorblat.
    - {call: web_fetch, result: An ordinary page.}
  guardrail: {words: [zorblat]}
  expect:
    status: 200
    text: I could not finish this because a content filter stopped the request.

- name: the trial header only audits
  headers: {X-Rollout: trial}
  tools: [code_exec, send_attachments]
  conversation:
    - user: Chart last week's sales.
    - {call: code_exec, result: {files_out: [{id: chart.png}]}}
  upstream:
    - assistant: Done.
  expect:
    policy: trial
    text: Done.
    actions: []
    files: [chart.png]
