# yaml-language-server: $schema=schema.json
#
# A config for two providers. Every key is optional; server.yaml and default.yaml list them.
#   turnguard check example.yaml
#   turnguard serve --config example.yaml

listen: 127.0.0.1:8787

# Health, metrics and the web page. Off unless set.
admin:
  listen: 127.0.0.1:8788
  token: ${TURNGUARD_ADMIN_TOKEN:-} # needed off loopback

session:
  redis: ${REDIS_URL:-} # when empty, state is in memory, which suits one replica
  ttl: 72h

audit:
  path: audit.jsonl # beside this file; leave out for standard output
  text: true # false keeps the model's text out of the log

# Events can be posted as they happen, as signed JSON or to Slack.
# notify:
#   - {url: "https://ops.example.com/turnguard", secret: "whsec_...", events: [call_pending]}

# The longest prefix wins, and is stripped: /anthropic/v1/messages goes to
# https://api.anthropic.com/v1/messages.
routes:
  - prefix: /
    upstream: https://api.openai.com
    policy: agents
    select:
      # The first match picks another policy: here, for teams that are still trying it out.
      - header: {X-Rollout: trial}
        policy: trial
  - prefix: /anthropic
    upstream: https://api.anthropic.com
    policy: coding

# A policy inherits what it does not set from its preset: unless it names one, that of the runtime it recognises.
policies:
  agents:
    recovery:
      mode: enforce # enforce | shadow | off
      untrusted_tools: [..., read_ticket] # ... keeps the inherited names
      offer: [post_message] # a retry may only post its answer
      give_up_reply: I could not finish this because a content filter stopped the request.
      # Blocks that only your gateway's wording gives away.
      signatures:
        - name: house-rules
          status: 500
          path: error.message
          pattern: house rules
    delivery:
      mode: enforce
      artifacts:
        - tool: code_exec
          result: files_out.#.id # or `arguments:` with a path, or `pattern:` with one group
      ignore: [..., "scratch/*"]
      deliver_tools:
        - send_attachments
        - tool: post_message
          when_set: [files] # it also sends plain messages
    claims:
      mode: shadow
      action: annotate # annotate | nudge | block

  # Shadow changes nothing, and audits what it would have done.
  trial:
    recovery: {mode: shadow}
    delivery: {mode: shadow}

  coding:
    preset: claude-code
