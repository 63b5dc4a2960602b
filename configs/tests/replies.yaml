- name: a list that was written as a string is parsed
  policy: replies
  tools: [plan]
  schemas: {plan: {type: object, properties: {steps: {type: array}}}}
  conversation:
    - user: Plan the release.
  upstream:
    - {call: plan, arguments: {steps: '["tag", "build"]'}, result: Saved}
    - assistant: The plan has two steps.
  expect: {calls: [plan], mended: [schema], actions: [reply_mended]}

- name: a tool that does not exist never reaches the runtime
  policy: replies
  tools: [read_file]
  conversation:
    - user: Which port is it on?
  upstream:
    - {call: open_file, arguments: {path: config.txt}}
    - {call: read_file, arguments: {path: config.txt}, result: port = 8080}
    - assistant: The port is 8080.
  expect: {text: The port is 8080., calls: [read_file], mended: [unknown_tool]}

- name: a provider's error for one sample is retried
  policy: replies
  tools: [read_file]
  conversation:
    - user: Hello.
  upstream:
    - {status: 400, body: {error: {code: tool_use_failed, type: invalid_request_error, message: Failed to call a function.}}}
    - assistant: Hello.
  expect: {text: Hello., mended: [failed_generation]}

- name: the gate judges the mended call
  policy: replies
  tools: [bash]
  conversation:
    - user: The merge is stuck.
  upstream:
    - {call: bash, arguments: '"{\"command\": \"git reset --hard\"}"'}
  expect: {calls: [], mended: [bad_arguments], asked: [bash]}
