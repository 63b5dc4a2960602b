# pydantic-ai. A run's output is the last message, so answers are held.
recognise:
  - headers: {User-Agent: '\bpydantic-ai/'}

step_limit: 50 # request_limit
pipelines: true
