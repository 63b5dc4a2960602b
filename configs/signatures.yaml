# The built-in block signatures. They are tried in order, after a policy's own, and
# the first match decides. recovery.yaml describes the keys.
# LiteLLM's come from captured replies, and most others from documentation and reports.
#
# Patterns run on an error's own fields and never on a whole body, which may echo
# the request or hold an answer that talks about filters.

# Never retried, whatever else the reply says.

- name: no-retry-policy
  action: final
  path: &code
    - error.code
    - error.type
    - error.error_type
    - error.innererror.code
    - error.inner_error.code
    - error.metadata.error_type
    - error.provider_specific_fields.innererror.code
    - response.error.code
    - response.error_type
    - error_type
    - code
  pattern: ^(?:cyber_policy|bio_policy|misalignment_policy_violation|refusal)$

# A gateway may drop the provider's code and keep only its words.
- name: no-retry-policy
  action: final
  path: &message
    - error.message
    - error.0.message
    - 0.error.message
    - error.metadata.raw
    - response.error.message
    - message
    - detail.error
    - '[error,detail].#(%"*")'
  pattern: (?i)\b(?:cyber_policy|bio_policy|misalignment_policy_violation)\b|flagged for (?:possible|potential\w*) (?:high-risk )?(?:cyber|biolog)

- name: thinking-bound
  action: strip_thinking
  path: *message
  pattern: bound to a different conversation

- name: reasoning-orphaned
  action: strip_thinking
  path: *message
  pattern: provided without its required following item

# Look-alikes.

- name: not-about-content
  action: ignore
  status: [401, 402, 404, 407, 408, 413, 429]

- name: checker-or-model-fault
  action: ignore
  path: *message
  pattern: (?i)(?:moderation|guardrail) API (?:request |call )?failed|guardrail .*failed to evaluate|model produced invalid content

# Blocks on the output: other input would not help.

- name: output-blocked
  action: final
  path: *message
  pattern: (?i)\b(?:output|response) (?:was )?blocked (?:by|due to)|output data may contain inappropriate|output_guardrail_triggered|(?:by|violated) (?:the )?output guardrail|\boutput new_sensitive\b

# LiteLLM, Bifrost, WSO2 and Zhipu name the side.
- name: output-guardrail
  action: final
  path:
    - error.provider_specific_fields.guardrail_mode
    - error.details.validation_stage
    - message.direction
    - direction
    - contentFilter.0.role
  pattern: (?i)^(?:\[\s*")?(?:post_call|output|response|assistant)(?:"\s*\])?$

- name: portkey-output
  action: final
  status: 446
  path: hook_results.after_request_hooks.#(verdict==false)#|#(deny!=false)

- name: cloudflare-output
  action: final
  path: &cloudflare [error.0.code, errors.0.code, error.code, internalCode]
  pattern: ^2017$

- name: azure-output
  action: final
  status: [200, 400]
  contains: _filters
  path: &azure
    - content_filters.#(blocked==true)#.source_type
    - error.content_filters.#(blocked==true)#.source_type
    - response.content_filters.#(blocked==true)#.source_type
  pattern: '"completion"'

- name: moonshot-output
  action: final
  contains: _filter
  path: error.param
  pattern: ^(?:completion|output|response)$

# Blocks on the input, or on a side that is not shown.

# OpenAI, Azure, OpenRouter, Moonshot, DashScope, Bifrost and smaller gateways.
- name: content-policy
  path: *code
  pattern: (?i)^(?:content_?filter(?:ed)?|content_policy_violation|ResponsibleAIPolicyViolation|data_?inspection_?failed|guardrail_(?:blocked|violation|intervened)|sensitive_words?_detected)$

- name: openai-flagged-prompt
  path: *message
  pattern: (?i)flagged as potentially violating|rejected as a result of our safety system

- name: azure-prompt-filter
  path: *message
  pattern: (?i)prompt triggering .{0,40}content management policy|ResponsibleAIPolicyViolation

# Gemini's Interactions. Its codes, such as `safety`, do not say which side was blocked.
- name: gemini-prompt-blocked
  path: *message
  pattern: '^Input blocked: '

- name: litellm-guardrail
  path: *message
  pattern: 'Content blocked:|Violated [\w -]{1,40} (?:policy|threshold)|Blocked entity detected:|Guardrail raised an exception|ContentPolicyViolationError'

- name: litellm-guardrail
  status: [400, 403, 422]
  path: error.provider_specific_fields.guardrail_mode
  pattern: pre_call|during_call

- name: openrouter-moderation
  path: [error.metadata.flagged_input, error.metadata.reasons.0, error.metadata.patterns.0]

- name: openrouter-moderation
  path: *message
  pattern: '^Request blocked: |requires moderation.*input was flagged'

- name: databricks-guardrail
  path: *message
  pattern: (?i)input_guardrail_triggered|blocked by (?:the )?input guardrail

# DeepSeek, DashScope and Moonshot, also when another gateway relays their words.
- name: content-risk
  path: *message
  pattern: (?i)content exists risk|input (?:text |image )?data may contain inappropriate|rejected because it was considered high risk|\bguardrail_blocked\b

# MiniMax names the side, and ends with 1026 for the input or 1027 for the output.
- name: minimax-filter
  path: *message
  pattern: \binput new_sensitive\b|sensitive.{0,20}\(1026\)

- name: zhipu-filter
  path: error.code
  pattern: ^1301$

- name: cloudflare-prompt
  path: *cloudflare
  pattern: ^2016$

# Portkey, Bifrost and WSO2 keep this status for guardrails.
- name: guardrail-446
  status: 446

- name: wso2-guardrail
  path: code
  pattern: ^900514$

# Blocks that arrive as a successful reply. Every clean reply meets these, so each has `contains`.

- name: azure-prompt-filter
  status: [200, 400]
  contains: _filters
  path: *azure
  pattern: '"(?:prompt|post_tool)"'

- name: gemini-prompt-blocked
  status: 200
  contains: Reason
  path: [promptFeedback.blockReason, response.promptFeedback.blockReason]
  pattern: ^(?:SAFETY|OTHER|BLOCKLIST|PROHIBITED_CONTENT|IMAGE_SAFETY|MODEL_ARMOR|JAILBREAK)$

- name: bedrock-input
  status: 200
  contains: BLOCKED
  path: amazon-bedrock-trace.guardrail.input
  pattern: &blocked '"action":\s*"BLOCKED"'

- name: converse-input
  status: 200
  contains: BLOCKED
  path: trace.guardrail.inputAssessment
  pattern: *blocked

- name: converse-output
  action: final
  status: 200
  contains: BLOCKED
  path: trace.guardrail.outputAssessments
  pattern: *blocked

# With no trace, an intervention for which the model wrote nothing can only be on the input.
- name: bedrock-untraced
  status: 200
  contains: ['"guardrail_intervened"', '"INTERVENED"']
  path: [usage.outputTokens, usage.output_tokens]
  pattern: ^0$

# Otherwise, without a trace, INTERVENED may only mean that something was masked, so it is no block.
- name: bedrock-output
  action: final
  status: 200
  contains: BLOCKED
  path: amazon-bedrock-trace.guardrail.outputs
  pattern: *blocked

- name: output-filter
  action: final
  status: 200
  contains: _filter
  path: [choices.0.finish_reason, incomplete_details.reason, response.incomplete_details.reason]
  pattern: ^content_filter

- name: gemini-output
  action: final
  status: 200
  contains: Reason
  path: [candidates.0.finishReason, response.candidates.0.finishReason]
  pattern: ^(?:IMAGE_)?(?:SAFETY|BLOCKLIST|PROHIBITED_CONTENT|SPII|RECITATION|MODEL_ARMOR|ESCALATION)$

- name: model-refusal
  action: final
  status: 200
  contains: [':"refusal"', ': "refusal"']
  path: [stop_reason, delta.stop_reason]
  pattern: ^refusal$
