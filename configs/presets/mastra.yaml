# Mastra. With a model object or a `url` of the app's own, and no memory, nothing shows it: name this preset.
recognise:
  - headers: {User-Agent: '^mastra/'}
  - headers: {X-Thread-Id: ., X-Resource-Id: ., User-Agent: '\bai-sdk\b'}

# A result's `text` joins all of a run's replies, so a held answer would stand in it twice.
answer: live
step_limit: 5 # maxSteps
pipelines: true
