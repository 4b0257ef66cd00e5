# docs/cluster/monitoring.md says what to do about each. No fault here changes a result: runs wait, or fail.
groups:
  - name: demeflow
    rules:
      - alert: DemeflowRoleMissing
        expr: |
          absent(demeflow_runs_held{role="sampler"})
          or absent(demeflow_runs_held{role="estimator"})
          or (absent(demeflow_workers{role="simulator"}) and on () max(demeflow_runs_open) > 0)
          or (absent(demeflow_workers{role="statistics"}) and on () max(demeflow_queue_depth{queue="genotypes"}) > 0)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No {{ $labels.role }} is serving, so runs wait.
      - alert: DemeflowReplicaDown
        expr: up{job="demeflow"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The {{ $labels.service }} at {{ $labels.instance }} cannot be scraped.
      - alert: DemeflowBrokerUnreachable
        expr: count(demeflow_broker_connected == 0)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Replicas with no connection to NATS: {{ $value }}."
      # A short window with a long wait, so that one burst, such as an election's, stays silent.
      - alert: DemeflowBrokerRefusing
        expr: sum(rate(demeflow_retries_total{cause="broker"}[2m])) > 0.1 and on () min(demeflow_broker_connected) == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: NATS is connected but fails requests. Its majority may be lost.
      - alert: DemeflowStoreNearlyFull
        expr: max by (part) (demeflow_store_bytes / (demeflow_store_limit_bytes > 0)) > 0.8
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The store ({{ $labels.part }}) is {{ $value | humanizePercentage }} full."
      - alert: DemeflowStoreFull
        expr: sum(rate(demeflow_retries_total{cause="store_full"}[2m])) > 0
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: The store is full, so runs wait. Cancel or delete some, or enlarge it.
      - alert: DemeflowWorkRepeated
        expr: sum by (cause) (rate(demeflow_retries_total{cause=~"redelivered|reissued"}[6m])) > 0
        for: 20m
        labels: {severity: warning}
        annotations:
          summary: Jobs keep being {{ $labels.cause }}.
      - alert: DemeflowStatisticsBehind
        expr: sum(rate(demeflow_retries_total{cause="queue_full"}[2m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Simulators wait for room in the genotypes queue.
      - alert: DemeflowMessagesRejected
        expr: sum by (role, reason) (increase(demeflow_rejected_total{reason!="wrong_version"}[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: The {{ $labels.role }} set aside a message as {{ $labels.reason }}.
      # Both signs are normal while an upgrade rolls out.
      - alert: DemeflowVersionsMixed
        expr: |
          count(count by (version) (demeflow_build_info)) > 1
          or sum(rate(demeflow_rejected_total{reason="wrong_version"}[2m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Replicas or clients are of different versions, and refuse each other's work.
      - alert: DemeflowRunFailed
        expr: sum(increase(demeflow_runs_finished_total{state="failed"}[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: A run failed.
      # The subqueries follow a run from one estimator to the next. A search that outlasts its forecast advances by stages alone.
      - alert: DemeflowRunStalled
        expr: |
          changes((max by (run) (demeflow_run_progress_ratio))[10m:30s]) == 0
          unless changes((max by (run) (demeflow_run_stage))[10m:30s]) > 0
          and on (run) demeflow_run_progress_ratio
        for: 20m
        labels: {severity: warning}
        annotations:
          summary: Run {{ $labels.run }} has not advanced for half an hour.
      - alert: DemeflowRunsWaiting
        expr: max(demeflow_runs_open) - sum(demeflow_runs_held{role="estimator"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Runs that no estimator has room for: {{ $value }}."
