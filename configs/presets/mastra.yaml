# Mastra. With a model object or a `url` of the app's own, and no memory, nothing shows it: name this preset.
recognise:
  - headers: {user-agent: '^mastra/'}
  - headers: {x-thread-id: ., x-resource-id: ., user-agent: '\bai-sdk\b'}

# A result's `text` joins all of a run's replies, so a held answer would stand in it twice.
answer: live
step_limit: 5 # maxSteps
