# The gate guard's defaults. The catalogue of destructive commands is in gate-*.yaml.
gate:
  mode: shadow
  destructive: ask
  repeats: 5
  unguarded: pass
  max_shown: 16KiB

  # Calls that wait for something, or whose effect does not show in their result.
  polling:
    tools: ["*wait*", "*poll*", "*sleep*", "*status*", "*progress*", "*heartbeat*", process, write_stdin, bashoutput, taskoutput,
      "*job_output*", "*process_output*", "*terminal_output*", "*press*", "*click*", computer]
    scrolls: ["*scroll*"]
    commands: ["sleep *", "wait *", "start-sleep *", "tail *.log", "tail *.output", "ps *", "pgrep *", "jobs *", "gh run *",
      "gh pr checks*", "kubectl get *", "kubectl rollout status*", "kubectl logs *", "docker ps*", "docker logs *",
      "docker compose ps*", "docker compose logs*", "systemctl status*", "squeue *", "tmux capture-pane*"]
    results:
      - '(?i)\b(?:pending|queued|in[ _-]progress|processing|provisioning|not (?:yet )?ready|still (?:running|working)|no new output)\b'
      - '(?i)(?:^|\b(?:status|state|phase)\W+)(?:running|waiting|starting|building|creating|deploying)\W*(?:$|[,\n])'

  # A model rewords these when it makes a shell call again.
  incidental: [description, explanation, justification, reason, title, summary, "timeout*", "yield*", "max_output*", prefix_rule,
    run_in_background, is_background, background, login, tty, pty]

  wording:
    question: I need your approval before I run this.
    answer: Reply "yes" to run it once, exactly as shown.
    denied: I was not allowed to run this, so it has not been done.
    unjudged: My next step could not be checked, so it has not been run. Please try again.
    rule: A rule of this service covers it.
    unchecked: Its arguments could not be checked against a rule of this service.
    repeated: It has given the same result several times in a row.
