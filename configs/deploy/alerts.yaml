# Prometheus alerting rules for turnguard. The thresholds are starting points.
groups:
  - name: turnguard
    rules:
      - alert: TurnguardDown
        expr: up{job="turnguard"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer scrapes."

      # When service discovery finds no replica, there is no `up` left to be 0.
      - alert: TurnguardAbsent
        expr: absent(up{job="turnguard"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Prometheus knows no replica of turnguard.

      - alert: TurnguardServerErrors
        expr: |
          sum by (route) (rate(turnguard_requests_total{code="5xx"}[5m]))
            / sum by (route) (rate(turnguard_requests_total[5m])) > 0.05
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of requests on {{ $labels.route }} get a 5xx."
          description: The provider's own errors count too. Run turnguard doctor to see whether it is reachable.

      - alert: TurnguardGuardPanicked
        expr: increase(turnguard_unguarded_total{reason="panic"}[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: A guard panicked on {{ $labels.instance }}, and the request went through unguarded.

      - alert: TurnguardTrafficUnguarded
        expr: |
          sum by (reason) (rate(turnguard_unguarded_total[5m]))
            / ignoring (reason) group_left sum(rate(turnguard_requests_total[5m])) > 0.01
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of requests go unguarded: {{ $labels.reason }}."

      - alert: TurnguardStoreFailing
        expr: sum by (instance) (rate(turnguard_store_errors_total[2m])) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot use Redis."
          description: Traffic flows, but stored edits are not replayed and nudges cannot finish. Run turnguard doctor.

      - alert: TurnguardReloadFailed
        expr: turnguard_config_last_reload_successful == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} refused a new config and still runs the old one."
          description: Its log says why, and so does turnguard check.

      - alert: TurnguardConfigsDiffer
        expr: count by (job) (count by (job, hash) (turnguard_config_info)) > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Replicas run different configs.

      - alert: TurnguardCallAwaitsOperator
        expr: max by (policy) (turnguard_pending_call_age_seconds) > 15 * 60
        labels: {severity: warning}
        annotations:
          summary: A call under policy {{ $labels.policy }} has awaited an operator for over 15 minutes.
          description: turnguard approvals lists it, and so does the page.

      - alert: TurnguardRecoveryPaused
        expr: sum by (policy) (increase(turnguard_recoveries_failed_total{reason="paused"}[10m])) > 0
        labels: {severity: warning}
        annotations:
          summary: Recovery paused for a tenant of policy {{ $labels.policy }}; the provider may be blocking everything.

      # A signature's series begins at its first block, which increase() cannot see: a new series counts whole.
      - alert: TurnguardBlocksUnrecovered
        expr: |
          sum by (policy) (
            increase(turnguard_recoveries_failed_total[30m])
              or (turnguard_blocks_total{mode="enforce",outcome="nothing_to_remove"}
                unless turnguard_blocks_total offset 30m)
              or increase(turnguard_blocks_total{mode="enforce",outcome="nothing_to_remove"}[30m])) >= 3
        labels: {severity: warning}
        annotations:
          summary: Blocks on policy {{ $labels.policy }} reach the runtime unrecovered, so conversations are stuck.
          description: turnguard explain says why for each, given its request id.

      - alert: TurnguardNudgesNotDelivering
        expr: |
          sum by (policy) (increase(turnguard_nudge_results_total{outcome="delivered"}[1h]))
            / (sum by (policy) (
                increase(turnguard_nudge_results_total{outcome!="checked",outcome!="continued"}[1h])) >= 20) < 0.5
        for: 15m
        labels: {severity: info}
        annotations:
          summary: Fewer than half of the nudges of policy {{ $labels.policy }} lead to a delivery.
          description: Its artifact rules may match files that nobody asked for.

      - alert: TurnguardSlow
        expr: |
          histogram_quantile(0.99,
            sum by (instance, le) (rate(turnguard_added_latency_seconds_bucket{extra_calls="false"}[5m]))) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} adds {{ $value | humanizeDuration }} to the slowest 1% of ordinary requests."

      - alert: TurnguardDroppingRecords
        expr: increase(turnguard_dropped_total[10m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.what }} of {{ $labels.instance }} is losing records: its destination is slow, full or failing."
