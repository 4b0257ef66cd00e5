# promtool test rules deploy/prometheus/alerts_test.yaml
rule_files: [alerts.yaml]
evaluation_interval: 1m
tests:
  - name: a busy cluster that goes through an election, a lost worker and an upgrade stays silent
    interval: 1m
    input_series:
      - {series: 'up{job="demeflow", service="simulator", instance="a"}', values: 1x10 0 0 1x50}
      - {series: 'demeflow_runs_held{role="sampler"}', values: 1x60}
      - {series: 'demeflow_runs_held{role="estimator"}', values: 1x60}
      - {series: 'demeflow_workers{role="simulator"}', values: 2x60}
      - {series: demeflow_runs_open, values: 1x60}
      - {series: 'demeflow_queue_depth{queue="genotypes"}', values: 0x60}
      - {series: demeflow_broker_connected, values: 1x10 0 1x50}
      - {series: 'demeflow_retries_total{cause="broker"}', values: 0x10 500x50}
      - {series: 'demeflow_retries_total{cause="redelivered"}', values: 0x10 2x50}
      - {series: 'demeflow_retries_total{cause="queue_full"}', values: 0x10 90x50}
      - {series: 'demeflow_rejected_total{role="simulator", reason="wrong_version"}', values: 0x10 40x50}
      - {series: 'demeflow_build_info{version="v1"}', values: 1x12 stale}
      - {series: 'demeflow_build_info{version="v2"}', values: _x10 1x50}
      - {series: 'demeflow_runs_finished_total{state="done"}', values: 0+1x60}
      - {series: 'demeflow_runs_finished_total{state="failed"}', values: 0x60}
      - {series: 'demeflow_run_progress_ratio{run="r", instance="a"}', values: 0+0.01x10 stale}
      - {series: 'demeflow_run_progress_ratio{run="r", instance="b"}', values: _x11 0.11+0.01x50}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[1h])', eval_time: 60m, exp_samples: []}

  - name: workers are missed only when there is work for them
    interval: 1m
    input_series:
      - {series: 'demeflow_runs_held{role="sampler"}', values: 0x10 stale}
      - {series: 'demeflow_runs_held{role="estimator"}', values: 0x10 stale}
      - {series: demeflow_runs_open, values: 0x10 1x20}
      - {series: 'demeflow_queue_depth{queue="genotypes"}', values: 0x10 4x20}
    alert_rule_test:
      - {alertname: DemeflowRoleMissing, eval_time: 15m}
      - alertname: DemeflowRoleMissing
        eval_time: 16m
        exp_alerts:
          - {exp_labels: {severity: critical, role: sampler}, exp_annotations: {summary: "No sampler is serving, so runs wait."}}
          - {exp_labels: {severity: critical, role: simulator}, exp_annotations: {summary: "No simulator is serving, so runs wait."}}
          - {exp_labels: {severity: critical, role: statistics}, exp_annotations: {summary: "No statistics is serving, so runs wait."}}
          - {exp_labels: {severity: critical, role: estimator}, exp_annotations: {summary: "No estimator is serving, so runs wait."}}

  - name: a replica that cannot be scraped
    interval: 1m
    input_series:
      - {series: 'up{job="demeflow", service="simulator", instance="a"}', values: 1 0x10}
      - {series: 'up{job="other", instance="b"}', values: 0x10}
    alert_rule_test:
      - alertname: DemeflowReplicaDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, job: demeflow, service: simulator, instance: a}
            exp_annotations: {summary: The simulator at a cannot be scraped.}

  - name: a broker that is gone, and then back but refusing
    interval: 1m
    input_series:
      - {series: 'demeflow_broker_connected{instance="a"}', values: 0x10 1x20}
      - {series: 'demeflow_broker_connected{instance="b"}', values: 0x10 1x20}
      - {series: 'demeflow_retries_total{cause="broker"}', values: 0+120x30}
    alert_rule_test:
      - alertname: DemeflowBrokerUnreachable
        eval_time: 10m
        exp_alerts:
          - {exp_labels: {severity: critical}, exp_annotations: {summary: "Replicas with no connection to NATS: 2."}}
      - {alertname: DemeflowBrokerRefusing, eval_time: 10m}
      - {alertname: DemeflowBrokerUnreachable, eval_time: 17m}
      - alertname: DemeflowBrokerRefusing
        eval_time: 17m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "NATS is connected but fails requests. Its majority may be lost."}

  - name: workers that keep dying, and a queue that stays full
    interval: 1m
    input_series:
      - {series: 'demeflow_retries_total{cause="redelivered"}', values: 0x4 1x4 2x4 3x4 4x4 5x4 6x4}
      - {series: 'demeflow_retries_total{cause="reissued"}', values: 0x35}
      - {series: 'demeflow_retries_total{cause="queue_full"}', values: 0+60x35}
    alert_rule_test:
      - alertname: DemeflowWorkRepeated
        eval_time: 30m
        exp_alerts:
          - {exp_labels: {severity: warning, cause: redelivered}, exp_annotations: {summary: Jobs keep being redelivered.}}
      - alertname: DemeflowStatisticsBehind
        eval_time: 30m
        exp_alerts:
          - {exp_labels: {severity: warning}, exp_annotations: {summary: Simulators wait for room in the genotypes queue.}}

  - name: one rejection and one failure each fire, and then clear
    interval: 1m
    input_series:
      - {series: 'demeflow_rejected_total{role="estimator", reason="malformed"}', values: 0x4 1x30}
      - {series: 'demeflow_runs_finished_total{state="failed"}', values: 0x4 1x30}
    alert_rule_test:
      - alertname: DemeflowMessagesRejected
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, role: estimator, reason: malformed}
            exp_annotations: {summary: The estimator set aside a message as malformed.}
      - alertname: DemeflowRunFailed
        eval_time: 6m
        exp_alerts:
          - {exp_labels: {severity: warning}, exp_annotations: {summary: A run failed.}}
      - {alertname: DemeflowMessagesRejected, eval_time: 25m}
      - {alertname: DemeflowRunFailed, eval_time: 25m}

  - name: an upgrade that stops halfway, and then a client that stays behind
    interval: 1m
    input_series:
      - {series: 'demeflow_build_info{version="v1"}', values: 1x20 stale}
      - {series: 'demeflow_build_info{version="v2"}', values: 1x60}
      - {series: 'demeflow_rejected_total{role="estimator", reason="wrong_version"}', values: 0x30 1+1x30}
    alert_rule_test:
      - alertname: DemeflowVersionsMixed
        eval_time: 16m
        exp_alerts: &mixed
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "Replicas or clients are of different versions, and refuse each other's work."}
      - {alertname: DemeflowVersionsMixed, eval_time: 25m}
      - {alertname: DemeflowVersionsMixed, eval_time: 50m, exp_alerts: *mixed}

  - name: a stall is seen across a change of estimator, and ends with the run
    interval: 1m
    input_series:
      - {series: 'demeflow_run_progress_ratio{run="stuck", instance="a"}', values: 0.1 0.2 0.3x18 stale}
      - {series: 'demeflow_run_progress_ratio{run="stuck", instance="b"}', values: _x21 0.3x19 stale}
      - {series: 'demeflow_run_progress_ratio{run="slow", instance="a"}', values: 0+0.0001x50}
      - {series: 'demeflow_run_progress_ratio{run="search", instance="a"}', values: 0.99x50}
      - {series: 'demeflow_run_stage{run="search", instance="a"}', values: 0+1x50}
      - {series: 'demeflow_run_stage{run="stuck", instance="b"}', values: _x21 4x19 stale}
    alert_rule_test:
      - {alertname: DemeflowRunStalled, eval_time: 28m}
      - alertname: DemeflowRunStalled
        eval_time: 35m
        exp_alerts:
          - {exp_labels: {severity: warning, run: stuck}, exp_annotations: {summary: Run stuck has not advanced for half an hour.}}
      - {alertname: DemeflowRunStalled, eval_time: 42m}

  - name: more runs than the estimators have room for
    interval: 1m
    input_series:
      - {series: 'demeflow_runs_open{instance="a"}', values: 70x20}
      - {series: 'demeflow_runs_open{instance="b"}', values: 70x20}
      - {series: 'demeflow_runs_held{role="estimator", instance="a"}', values: 32x20}
      - {series: 'demeflow_runs_held{role="estimator", instance="b"}', values: 32x20}
      - {series: 'demeflow_runs_held{role="sampler", instance="c"}', values: 70x20}
    alert_rule_test:
      - alertname: DemeflowRunsWaiting
        eval_time: 16m
        exp_alerts:
          - {exp_labels: {severity: warning}, exp_annotations: {summary: "Runs that no estimator has room for: 6."}}

  - name: a store that fills, and is given room
    interval: 1m
    input_series:
      - {series: 'demeflow_store_bytes{part="objects", instance="a"}', values: 50x5 90x20 10x10}
      - {series: 'demeflow_store_limit_bytes{part="objects", instance="a"}', values: 100x40}
      - {series: 'demeflow_store_bytes{part="all", instance="a"}', values: 500x40}
      - {series: 'demeflow_store_limit_bytes{part="all", instance="a"}', values: 0x40}
      - {series: 'demeflow_retries_total{cause="store_full"}', values: 0x15 0+120x10 1200x15}
    alert_rule_test:
      - {alertname: DemeflowStoreNearlyFull, eval_time: 10m}
      - alertname: DemeflowStoreNearlyFull
        eval_time: 12m
        exp_alerts:
          - {exp_labels: {severity: warning, part: objects}, exp_annotations: {summary: The store (objects) is 90% full.}}
      - {alertname: DemeflowStoreFull, eval_time: 18m}
      - alertname: DemeflowStoreFull
        eval_time: 22m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "The store is full, so runs wait. Cancel or delete some, or enlarge it."}
      - {alertname: DemeflowStoreNearlyFull, eval_time: 35m}
      - {alertname: DemeflowStoreFull, eval_time: 35m}
