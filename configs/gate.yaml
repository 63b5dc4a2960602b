# The gate guard's defaults. The catalogue of destructive commands is in gate-*.yaml.
gate:
  mode: shadow
  destructive: ask
  repeats: 5
  provenance: allow
  operator: {wait: 45s, expires: 24h}
  unguarded: refuse
  max_shown: 16KiB

  # Calls that wait for something, or whose effect does not show in their result.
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

  # A model rewords these when it makes a shell call again.
  incidental: [description, explanation, justification, reason, title, summary, "timeout*", "yield*", "max_output*",
    prefix_rule, run_in_background, is_background, background, login, tty, pty]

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
