# The OpenAI Agents SDK. Its final output is the last message, so answers are held. The tools are
# the app's own: add `delivery.artifacts` and `delivery.deliver_tools` for those that make and send files.
recognise:
  - headers: {User-Agent: '^Agents/(?:JavaScript|Python)'}

step_limit: 10 # max_turns
pipelines: true
