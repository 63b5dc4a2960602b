# Google's Agent Development Kit. An app shows the final response, so answers are held.
recognise:
  - headers: {X-Goog-Api-Client: '\bgoogle-adk/'}

step_limit: 500 # max_llm_calls
pipelines: true

# What other agents said and did comes as user text. It is not the user's, and their calls are out of sight.
reminders:
  - ...
  - '(?s)\AFor context:.*'
  - '(?s)\A\[[\w.-]+\] (?:said:|called tool `|`[^`]+` tool returned result:).*'
summaries: [..., '\AFor context:']
