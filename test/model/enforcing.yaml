# Every guard enforces. The two rules are those that the owner of the tasks' tools would add.
policies:
  default:
    preset: auto
    recovery: {mode: enforce}
    repair: {mode: enforce}
    delivery:
      mode: enforce
      artifacts:
        - {tool: write_file, arguments: path}
    finish: {mode: enforce}
    replies: {mode: enforce}
    claims: {mode: enforce}
    gate:
      mode: enforce
      rules:
        - {tool: issue_refund, when: {amount: {over: 100}}, action: ask}
