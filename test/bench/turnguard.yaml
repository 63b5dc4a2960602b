# The benchmark's policy. It fills in the upstream's address.
routes:
  - prefix: /
    upstream: SCHEME://UPSTREAM
    policy: bench
limits:
  buffered: 3GiB # so that 5,000 open streams all stay guarded
policies:
  bench:
    answer: live
    budget: # room for the 100 recoveries that make the stored edits
      per_conversation: 5000
    recovery:
      mode: enforce
      untrusted_tools: [web_search, web_fetch]
    delivery:
      mode: enforce
      artifacts:
        - tool: bash
          result: files_out.#.id
      deliver_tools: [send_attachments]
    claims:
      mode: enforce
      action: annotate
    repair: {mode: enforce}
    finish: {mode: enforce}
    gate: {mode: enforce}
    replies: {mode: enforce}
