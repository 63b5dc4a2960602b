# How runtimes take calls and answers, beyond native calls and plain text. docs/agents.md explains the keys.

# A call to one of these is the run's answer. `text` is the argument that holds prose, if the answer is not structured.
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

# The first protocol whose `prompt` is all in the system prompt applies.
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
