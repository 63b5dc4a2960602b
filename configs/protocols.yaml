# How runtimes take calls and answers, beyond native calls and plain text.

# A call to one of these is the run's answer.
#   tool: A name pattern.
#   last: A regular expression for the last tool of a request that must call one.
#   text: The argument that holds prose. Without one, the answer is structured.
output_tools:
  - {tool: final_answer, text: answer}
  - {tool: attempt_completion, text: result}
  - {tool: submit_and_exit, text: summary}
  - {tool: "final_result*"}
  - {tool: "*structured?output"}
  - {tool: structuredoutput}
  - {tool: set_model_response}
  # Frameworks that name the tool after the app's schema list it last, and make the model call some tool.
  - {last: '^(?:json|extract-\d+|[A-Z][a-z]\w*)$'}

# Ways in which a prompt teaches calls as text.
#   name: The protocol's name.
#   prompt: The first protocol applies whose words here are all in the system prompt.
#   native: The request offers tools too.
#   tools: A regular expression whose groups find each tool in the prompt, and its parameters.
#   calls: Forms of a call, tried in turn. Each `opens` at a regular expression, runs `until` another, and has a
#     `syntax`: `arguments`, `described` or `python`.
#   starts: How a reply must start to hold calls. Other replies need not wait for the gate.
#   lead: A regular expression for what stands before the model's words.
#   answer: A regular expression whose group is the model's answer.
#   result: A regular expression for the start of a result in a user's turn.
#   inline: The same for a result that is appended to the model's turn.
#   user: A regular expression whose group is the user's own words, in the turn after an answer.
#   write: Templates in which turnguard writes a `result`, words `beside` calls, and an `answer`.
protocols:
  - name: smolagents-code
    prompt: [using code blobs, final_answer]
    tools: '(?m)^\s*def (\w+)\(([^)]*)\)'
    calls:
      - {opens: '<code>', until: '</code>', syntax: python}
      - {opens: '```(?:python|py)', until: '\n```', syntax: python}
      - {opens: '\A', until: '\nCalling tools:\n', syntax: python}
    result: &observation '\A(?:Call id: \S+\n)?(?:Observation:\n|Error:\n)'
    user: &task '(?s).*\nNew task:\n(.*)'
    lead: &thought '\A\s*Thought:\s*'
    write:
      result: "Observation:\n{text}"
      beside: "Thought: {text}\n{calls}"
      answer: "Thought: I can answer now.\n<code>\nfinal_answer(answer={python})\n</code>"

  - name: smolagents-tools
    prompt: [solve any task using tool calls, Action/Observation]
    native: true
    calls:
      - {opens: 'Calling tools:\n', syntax: described}
      - {opens: '(?s)\A[^{]*', syntax: described}
    result: *observation
    user: *task
    write: {result: "Observation:\n{text}", beside: "{text}\n{calls}"}

  - name: codeact
    prompt: [write and execute Python code, execute>]
    tools: '(?m)^def (\w+)\(([^)]*)\)'
    calls:
      - {opens: '<execute>', until: '</execute>', syntax: python}
    result: '\AResult of executing the code given:\n\n'
    write:
      result: "Result of executing the code given:\n\n{text}"
      beside: "{text}\n{calls}"
      answer: "{text}"

  - name: xml-tags
    prompt: [XML-style tags, attempt_completion]
    tools: '(?m)^## (\w+)\nDescription:'
    calls:
      - {opens: '<(?P<tool>\w+)>'}
    result: '\A\[\w+[^\n]*\] Result:\s*'
    user: '(?s)<(?:feedback|answer|user_message)>(.*)</(?:feedback|answer|user_message)>'
    lead: '(?s)\A\s*<thinking>.*?</thinking>\s*'
    write:
      result: "[{tool}] Result:\n{text}"
      beside: "{text}\n\n{calls}"
      answer: "<attempt_completion>\n<result>\n{text}\n</result>\n</attempt_completion>"

  - name: react
    prompt: ["Action Input:", "Observation:"]
    tools: '(?m)^(?:> )?Tool Name: (\S+)'
    calls:
      - opens: '(?s)Action[ \d]*:[\s*]*(?P<tool>[\w.-]+).*?Action[ \d]*Input[ \d]*:(?:[^{]{0,200}?(?P<from>\{))?'
    result: '\AObservation:\s*'
    inline: '\nObservation:\s*'
    lead: *thought
    answer: '(?s)(?:\A|\n)[\s*]*(?:Final )?Answer:[\s*]*(.*)'
    write:
      result: "Observation: {text}"
      beside: "Thought: {text}\n{calls}"
      answer: "Thought: I can answer now.\nFinal Answer: {text}"
