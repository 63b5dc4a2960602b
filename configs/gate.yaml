# The gate's keys and defaults. A key after `#` is unset by default, and shows an example.
# The catalogue of destructive commands is in gate-*.yaml.

gate:
  # `enforce`, `off`, or `shadow`, which only audits what would have been stopped.
  mode: shadow

  # Your own rules. The first that matches decides, ahead of the keys below, so put the strictest first.
  #   name: Stands for the rule in events, metrics and the page. The default is its tool and a digest: `deploy#3fa1`.
  #   tool: Name patterns for the real tool, behind any wrapper or MCP prefix. Other calls cost nothing.
  #   when: A test for each path into the arguments. All must hold.
  #   if: A CEL expression that must hold too.
  #   action: `allow`, `ask`, `ask_operator` or `deny`.
  #   reason: Shown to the model and to the user.
  #   incidental: Arguments that the model may reword after a yes. They are not shown.
  #   remember: With `ask`, the user may answer "always".
  #rules: [{name: large_refund, tool: issue_refund, if: args.amount > 100, action: ask}]

  # CEL expressions that rules share, by name. Each is worked out at most once for a call, if it is needed.
  #let: {order: 'history.latest("get_order")'}

  # The action for a call in the catalogue of destructive commands.
  destructive: ask

  # The same for single rules of the catalogue, by name.
  #catalogue: {git_stash_drop: allow, format_disk: deny}

  # The action for a write whose destination comes from untrusted text.
  provenance: allow

  # Name patterns for tools whose results may supply a destination.
  #trusted_tools: [get_customer]

  operator:
    # How long a request waits for an operator.
    wait: 45s
    # How long its call can be approved, and made.
    expires: 24h

  # With `refuse`, an enforcing gate answers with an error where it cannot read a model call.
  # `pass` lets that through unjudged, and counts it.
  unguarded: refuse

  # The most that a question shows. For a call that does not fit, `ask` is `deny`.
  max_shown: 16KiB

  # How many steps may make the same calls and get the same results. 0 is no limit.
  repeats: 5

  # Calls that wait for something, or whose effect does not show in their result. They make no loop.
  polling:
    tools: ["*wait*", "*poll*", "*sleep*", "*status*", "*progress*", "*heartbeat*", process, write_stdin,
      bashoutput, taskoutput, "*job_output*", "*process_output*", "*terminal_output*", "*press*", "*click*",
      computer]
    scrolls: ["*scroll*"]
    commands: ["sleep *", "wait *", "start-sleep *", "tail *.log", "tail *.output", "ps *", "pgrep *", "jobs *",
      "gh run *", "gh pr checks*", "kubectl get *", "kubectl rollout status*", "kubectl logs *", "docker ps*",
      "docker logs *", "docker compose ps*", "docker compose logs*", "systemctl status*", "squeue *",
      "tmux capture-pane*"]
    results:
      - '(?i)\b(?:pending|queued|in[ _-]progress|processing|provisioning|not (?:yet )?ready|still (?:running|working)|no new output)\b'
      - '(?i)(?:^|\b(?:status|state|phase)\W+)(?:running|waiting|starting|building|creating|deploying)\W*(?:$|[,\n])'

  # Arguments of a shell tool that an approval does not depend on, since a model rewords them.
  incidental: [description, explanation, justification, reason, title, summary, "timeout*", "yield*", "max_output*",
    prefix_rule, run_in_background, is_background, background, login, tty, pty]

  # Every line that the user reads.
  wording:
    # The first and last lines of a question, and its offer under a rule with `remember`.
    question: I need your approval before I run this.
    answer: Reply "yes" to run it once, exactly as shown.
    always: Reply "always" to allow calls like this for the rest of the conversation.
    # Why a question is asked again.
    not_taken: I did not take your last message as a yes. It has to say yes and nothing more.
    spent: Your earlier approval has been used up, or has expired.
    moved: "Since your approval, I have changed to this folder:"
    # After an answer to a yes, if the model has not made the call.
    not_run: This reply did not run the call that you approved.
    # In place of calls: awaiting an operator, after three denials, if unchecked, and with no store.
    pending: This awaits approval by our staff, so it has not been done yet. Ask me again once it is approved.
    denied: I was not allowed to run this, so it has not been done.
    unjudged: My next step could not be checked, so it has not been run. Please try again.
    unavailable: >-
      The store that keeps approvals is not answering, so my next step has not been run. Please try again later.
    # Why a call was stopped. `effects.NAME` says the same for a rule of the catalogue.
    rule: A rule of this service restricts it.
    unchecked: It could not be checked against a rule of this service.
    repeated: It has given the same result several times in a row.
    early: A rule of this service needs the result of another call first.
    untrusted: Its destination comes from something that I read, and not from you.
