# The replies guard's keys and defaults.

replies:
  # `enforce`, `shadow` or `off`.
  mode: shadow

  # The defects that it acts on.
  defects: [bad_arguments, schema, unknown_tool, failed_generation, stalled, cut, repetition]

  # The longest gap between two events. 0s takes `limits.upstream_idle`, since some models load or think in silence.
  stall: 0s

  # Tools that find or load others. Where one is on offer, the request does not name all that the runtime can run.
  finders: ["*tool?search*", "*toolsearch*", "*search?tools*", "*find?tools*", "*load?tool*", "*discover?tools*"]

  # A finish reason or an error that matches says that one sample was bad.
  bad_samples:
    - '(?i)malformed_(?:function_call|tool_use|model_output|response)|unexpected_tool_call'  # Gemini, Bedrock
    - '(?i)tool_use_failed|json_validate_failed|output_parse_failed'                         # Groq
    - '(?i)error parsing tool call|failed to parse (?:tool call|input at pos)'               # Ollama, llama.cpp
    - '(?i)model produced invalid (?:sequence|content)|model (?:generated|produced) (?:an )?invalid tool.?call'

  # An error under a 200 that matches may be gone in a moment. A runtime retries the same under a 5xx by itself.
  outages:
    - '(?i)overload|unavailable|(?:server|api|internal|stream|upstream).?(?:error|exception)|timed?.?out'
    - '(?im)^(?:5\d\d|internal)$'

  # A user whose message matches may want one thing many times over.
  wants_repeats:
    - '(?i)\b(?:repeat|pad|padded|padding|verbatim)\b|重复|повтори|\brepit[ae]|\brépète|\bwiederhole'
    - '(?i)(?:\d{3}|\dk|hundred|thousand|million)\W*(?:\w+\W+){0,2}(?:times|copies|lines|rows|veces|fois|mal)\b'
    - '(?i)\d{3}\s*(?:x\b|×|次|遍|行|раз)|[x×]\s*\d{3}'
