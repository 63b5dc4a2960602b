# Every key of a config file but a policy's, with its default. A key after `#` is unset by default, and shows an example.

# The address for traffic.
listen: 127.0.0.1:8787

# Serves HTTP/1.1 over TLS 1.2 or later. A renewed certificate is served with no signal.
#   cert: A PEM chain.
#   key: Its key.
#tls: {cert: tls/cert.pem, key: tls/key.pem}

# How long requests may take to finish after SIGTERM.
drain: 2m

# Where requests go. A client chooses its headers and its conversation's id, so select by those only among
# policies that any client may have.
#   prefix: The longest match wins, and is stripped from the path. It ends at a slash. The default is `/`.
#   upstream: A URL with no user or password. Required.
#   policy: The policy, unless `select` picks another. The default is `default`.
#   select: The first entry whose conditions all hold picks the policy.
#   select[].policy: That policy. Required.
#   select[].model: Name patterns for the model.
#   select[].header: Header names, each with name patterns.
#   select[].tenant: Tenants' names or digests.
#   select[].share: The share of conversations, from 0 to 1. Shares overlap: 0.1 and then 0.3 take 10% and 20%.
#     A runtime that uses `previous_response_id` is in no share unless it names its conversations.
#   record.path: The file to record traffic in.
#   record.sample: The share of conversations to record. The default is 1.
#   record.max_size: The size at which recording stops. The default is 1GiB.
#   aws.region: Signs calls to Bedrock for this region, with the proxy's own identity.
#   aws.callers: The bearer keys that may use a route that signs. Required there.
#routes: [{prefix: /openai, upstream: "https://api.openai.com"}]

# Policies by name. Their keys are in default.yaml, protocols.yaml and the file of each guard.
#policies: {strict: {gate: {mode: enforce}}}

# Names for tenants, each with its digests as in the audit log.
#tenants: {payments: [5f1c0d7be2a94c6f8a3e91b04d27c6aa]}

# Files of policy tests, which `turnguard check` runs.
#tests: [tests/gate.yaml]

admin:
  # The address for health, metrics and the page.
  #listen: 127.0.0.1:8788

  # The listener's token, or else TURNGUARD_ADMIN_TOKEN. Off loopback, only health and metrics work without one.
  #token: ${TOKEN}

  # A token that changes nothing.
  #read_token: ${READ_TOKEN}

  # As `tls`, for this listener.
  #tls: {cert: tls/cert.pem, key: tls/key.pem}

session:
  # The Redis that replicas share. Without one, state is in memory.
  #redis: rediss://redis.internal:6379

  # The roots that sign Redis's certificate, in place of the system's.
  #ca_file: tls/ca.pem

  # A client certificate for Redis.
  #cert_file: tls/cert.pem

  # That certificate's key.
  #key_file: tls/key.pem

  # Base64 keys of 32 bytes that encrypt what Redis holds. The first encrypts, and all decrypt.
  #keys: ["${TURNGUARD_KEY}"]

  # Goes on writing unencrypted, while some replicas have no keys.
  decrypt_only: false

  # How long a conversation's facts outlive its last request.
  ttl: 72h

  # How long a call waits for a Redis that answers nothing.
  timeout: 250ms

  # A header that names the tenant, where credentials rotate. Only a gateway that you trust may set it.
  #tenant_header: X-Team

  # The size of the in-memory store.
  max_memory: 256MiB

audit:
  # The file for audit events, in place of standard output.
  #path: audit.jsonl

  # Whether events may hold the model's text.
  text: true

# Who is told of audit events.
#   url: Where to post. Redirects are not followed. Required.
#   secret: Signs each message as in Standard Webhooks: `whsec_` and base64, or plain text.
#   events: The events to post, those in shadow included. The default is all.
#   format: `json`, the default, is the event as the audit log has it. `slack` is plain text for an incoming webhook,
#     and the default for one of Slack's own.
#notify: [{url: "https://ops.example.com/turnguard", events: [call_pending]}]

limits:
  # A request's body, also once decompressed. Over it: 413.
  body: 64MiB

  # A request's headers. Over it: 431.
  header: 32KiB

  # One event of a stream that a guard reads. Over it, the reply is unguarded.
  event: 16MiB

  # One reply that is held for a guard. Over it, the reply is unguarded.
  held_reply: 32MiB

  # All bodies and held replies together. A request waits 2 s for room and then gets a 503, since relaying it would
  # skip its stored edits. A reply that finds no room is unguarded.
  buffered: 1GiB

  # Facts stored for one conversation.
  facts: 4096

  # The longest silence from upstream. A stream that flows has no time limit.
  upstream_idle: 15m

  # The longest that a client may stall a read or a write.
  client_idle: 1m
