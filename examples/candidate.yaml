# A change to try on sample.jsonl: enforce the claims guard, and only watch delivery.
#
#   turnguard replay examples/sample.jsonl --candidate examples/candidate.yaml
routes:
  - prefix: /
    upstream: https://api.openai.com
    policy: next
policies:
  next:
    delivery:
      mode: shadow
    claims:
      mode: enforce
