rule_files: [../../../configs/deploy/alerts.yaml]
tests:
  - name: the last replica goes away
    interval: 1m
    input_series:
      - {series: 'up{job="turnguard",instance="a"}', values: 1x10 stale}
    alert_rule_test:
      - {eval_time: 10m, alertname: TurnguardAbsent}
      - eval_time: 20m
        alertname: TurnguardAbsent
        exp_alerts:
          - exp_labels: {severity: critical, job: turnguard}
            exp_annotations: {summary: Prometheus knows no replica of turnguard.}

  - name: blocks of both kinds go unrecovered
    interval: 1m
    input_series:
      - {series: 'turnguard_recoveries_failed_total{policy="p",reason="still_blocked"}', values: 0x30 2x30}
      - {series: 'turnguard_blocks_total{policy="p",mode="enforce",outcome="nothing_to_remove"}', values: 0x40 2x20}
      - {series: 'turnguard_blocks_total{policy="p",mode="enforce",outcome="recover"}', values: 0+5x60}
    alert_rule_test:
      - {eval_time: 35m, alertname: TurnguardBlocksUnrecovered}
      - eval_time: 45m
        alertname: TurnguardBlocksUnrecovered
        exp_alerts:
          - exp_labels: {severity: warning, policy: p}
            exp_annotations:
              summary: Blocks on policy p reach the runtime unrecovered, so conversations are stuck.
              description: turnguard explain says why for each, given its request id.

  - name: the first blocks of a signature count
    interval: 1m
    input_series:
      - {series: 'turnguard_blocks_total{policy="p",mode="enforce",outcome="nothing_to_remove"}', values: _x40 3x60}
    alert_rule_test:
      - eval_time: 45m
        alertname: TurnguardBlocksUnrecovered
        exp_alerts:
          - exp_labels: {severity: warning, policy: p}
            exp_annotations:
              summary: Blocks on policy p reach the runtime unrecovered, so conversations are stuck.
              description: turnguard explain says why for each, given its request id.
      - {eval_time: 80m, alertname: TurnguardBlocksUnrecovered}

  - name: nobody decides on a call
    interval: 1m
    input_series:
      - {series: 'turnguard_pending_call_age_seconds{policy="p",instance="a"}', values: 0+60x20 stale}
      - {series: 'turnguard_pending_call_age_seconds{policy="p",instance="b"}', values: 0+60x20 stale}
    alert_rule_test:
      - {eval_time: 10m, alertname: TurnguardCallAwaitsOperator}
      - eval_time: 18m
        alertname: TurnguardCallAwaitsOperator
        exp_alerts:
          - exp_labels: {severity: warning, policy: p}
            exp_annotations:
              summary: A call under policy p has awaited an operator for over 15 minutes.
              description: turnguard approvals lists it, and so does the page.
      - {eval_time: 23m, alertname: TurnguardCallAwaitsOperator}
