# Written by `python -m grafana.generate`. Edit grafana/generate/ instead.
rule_files:
- rules.yaml
evaluation_interval: 1m
tests:
- name: healthy traffic
  interval: 1m
  input_series:
  - series: sentinel_build_info{job="llm", instance="a"}
    values: 1+0x399
  - series: sentinel_verdicts_total{job="llm", instance="a", route="triage", verdict="consistent"}
    values: 0+96x399
  - series: sentinel_verdicts_total{job="llm", instance="a", route="triage", verdict="inconsistent"}
    values: 0+4x399
  - series: sentinel_verdict_reasons_total{job="llm", instance="a", route="triage", verdict="inconsistent", reason="refusal_split"}
    values: 0+1x399
  promql_expr_test:
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 5m
    exp_samples: []
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 60m
    exp_samples: []
- name: a model turns inconsistent, and recovers
  interval: 1m
  input_series:
  - series: sentinel_build_info{job="llm", instance="a"}
    values: 1+0x399
  - series: sentinel_verdicts_total{job="llm", instance="a", route="triage", verdict="consistent"}
    values: 0+100x59 6000+0x12 6000+100x59
  - series: sentinel_verdicts_total{job="llm", instance="a", route="triage", verdict="inconsistent"}
    values: 0+0x59 0+100x12 1300+0x59
  promql_expr_test:
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 60m
    exp_samples: []
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 73m
    exp_samples:
    - labels: '{alertname="SentinelConsistencyFastBurn"}'
      value: 1
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 79m
    exp_samples: []
- name: a spike of three minutes
  interval: 1m
  input_series:
  - series: sentinel_build_info{job="llm", instance="a"}
    values: 1+0x399
  - series: sentinel_verdicts_total{job="llm", instance="a", route="triage", verdict="consistent"}
    values: 0+100x59 6000+0x2 6000+100x59
  - series: sentinel_verdicts_total{job="llm", instance="a", route="triage", verdict="inconsistent"}
    values: 0+0x59 0+100x2 300+0x59
  promql_expr_test:
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 63m
    exp_samples: []
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 66m
    exp_samples: []
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 85m
    exp_samples: []
- name: a model stays at three times its budget, and recovers
  interval: 1m
  input_series:
  - series: sentinel_build_info{job="llm", instance="a"}
    values: 1+0x399
  - series: sentinel_verdicts_total{job="llm", instance="a", route="triage", verdict="consistent"}
    values: 0+85x399
  - series: sentinel_verdicts_total{job="llm", instance="a", route="triage", verdict="inconsistent"}
    values: 0+15x59 900+0x59
  promql_expr_test:
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 60m
    exp_samples:
    - labels: '{alertname="SentinelConsistencySlowBurn"}'
      value: 1
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 75m
    exp_samples: []
- name: one bad model beside a busy good one
  interval: 1m
  input_series:
  - series: sentinel_build_info{job="llm", instance="a"}
    values: 1+0x399
  - series: sentinel_verdicts_total{job="llm", instance="a", route="triage", verdict="consistent", model="good"}
    values: 0+1000x399
  - series: sentinel_verdicts_total{job="llm", instance="a", route="triage", verdict="inconsistent", model="good"}
    values: 0+0x399
  - series: sentinel_verdicts_total{job="llm", instance="a", route="triage", verdict="consistent", model="bad"}
    values: 0+0x399
  - series: sentinel_verdicts_total{job="llm", instance="a", route="triage", verdict="inconsistent", model="bad"}
    values: 0+10x399
  promql_expr_test:
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 10m
    exp_samples:
    - labels: '{alertname="SentinelConsistencyFastBurn"}'
      value: 1
- name: replicas that have enough traffic only together
  interval: 1m
  input_series:
  - series: sentinel_build_info{job="llm", instance="a"}
    values: 1+0x399
  - series: sentinel_verdicts_total{job="llm", instance="a", route="triage", verdict="consistent"}
    values: 0+0x399
  - series: sentinel_verdicts_total{job="llm", instance="a", route="triage", verdict="inconsistent"}
    values: 0+1x399
  - series: sentinel_verdicts_total{job="llm", instance="b", route="triage", verdict="consistent"}
    values: 0+0x399
  - series: sentinel_verdicts_total{job="llm", instance="b", route="triage", verdict="inconsistent"}
    values: 0+1x399
  promql_expr_test:
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 35m
    exp_samples:
    - labels: '{alertname="SentinelConsistencyFastBurn"}'
      value: 1
- name: a replica restarts and its counters begin again
  interval: 1m
  input_series:
  - series: sentinel_build_info{job="llm", instance="a"}
    values: 1+0x399
  - series: sentinel_verdicts_total{job="llm", instance="a", route="triage", verdict="consistent"}
    values: 0+96x40 0+96x40
  - series: sentinel_verdicts_total{job="llm", instance="a", route="triage", verdict="inconsistent"}
    values: 9000+4x40 0+4x40
  promql_expr_test:
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 42m
    exp_samples: []
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 45m
    exp_samples: []
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 70m
    exp_samples: []
- name: low traffic, all of it inconsistent
  interval: 1m
  input_series:
  - series: sentinel_build_info{job="llm", instance="a"}
    values: 1+0x399
  - series: sentinel_verdicts_total{job="llm", instance="a", route="triage", verdict="consistent"}
    values: 0+0x399
  - series: sentinel_verdicts_total{job="llm", instance="a", route="triage", verdict="inconsistent"}
    values: 0+0.5x399
  - series: sentinel_verdict_reasons_total{job="llm", instance="a", route="triage", verdict="inconsistent", reason="refusal_split"}
    values: 0+0.5x399
  promql_expr_test:
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 10m
    exp_samples: []
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 60m
    exp_samples: []
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 380m
    exp_samples: []
- name: low traffic, none of it scored
  interval: 1m
  input_series:
  - series: sentinel_build_info{job="llm", instance="a"}
    values: 1+0x399
  - series: sentinel_verdicts_total{job="llm", instance="a", route="triage", verdict="consistent"}
    values: 0+0x399
  - series: sentinel_verdicts_total{job="llm", instance="a", route="triage", verdict="inconsistent"}
    values: 0+0x399
  - series: sentinel_verdicts_total{job="llm", instance="a", route="triage", verdict="unscored"}
    values: 0+1x399
  - series: sentinel_verdict_reasons_total{job="llm", instance="a", route="triage", verdict="unscored", reason="scorer_error"}
    values: 0+1x399
  - series: sentinel_verdict_reasons_total{job="llm", instance="a", route="triage", reason="budget"}
    values: 0+1x399
  promql_expr_test:
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 45m
    exp_samples: []
- name: low traffic, all of it failing
  interval: 1m
  input_series:
  - series: sentinel_build_info{job="llm", instance="a"}
    values: 1+0x399
  - series: sentinel_verdicts_total{job="llm", instance="a", route="triage", verdict="consistent"}
    values: 0+0x399
  - series: sentinel_verdicts_total{job="llm", instance="a", route="triage", verdict="inconsistent"}
    values: 0+0x399
  - series: sentinel_upstream_errors_total{job="llm", instance="a", route="triage", status="5xx"}
    values: 0+2x399
  - series: sentinel_verdicts_total{job="llm", instance="a", route="triage", verdict="unscored"}
    values: 0+2x399
  - series: sentinel_verdict_reasons_total{job="llm", instance="a", route="triage", verdict="unscored", reason="primary_failed"}
    values: 0+2x399
  promql_expr_test:
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 60m
    exp_samples: []
- name: no traffic
  interval: 1m
  input_series:
  - series: sentinel_build_info{job="llm", instance="a"}
    values: 1+0x399
  - series: sentinel_verdicts_total{job="llm", instance="a", route="triage", verdict="consistent"}
    values: 0+0x399
  - series: sentinel_verdicts_total{job="llm", instance="a", route="triage", verdict="inconsistent"}
    values: 0+0x399
  promql_expr_test:
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 60m
    exp_samples: []
- name: refusals flip
  interval: 1m
  input_series:
  - series: sentinel_build_info{job="llm", instance="a"}
    values: 1+0x399
  - series: sentinel_verdicts_total{job="llm", instance="a", route="triage", verdict="consistent"}
    values: 0+96x399
  - series: sentinel_verdicts_total{job="llm", instance="a", route="triage", verdict="inconsistent"}
    values: 0+4x399
  - series: sentinel_verdict_reasons_total{job="llm", instance="a", route="triage", verdict="inconsistent", reason="refusal_split"}
    values: 0+4x399
  promql_expr_test:
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 5m
    exp_samples: []
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 30m
    exp_samples:
    - labels: '{alertname="SentinelRefusalFlips"}'
      value: 1
- name: three flips an hour
  interval: 1m
  input_series:
  - series: sentinel_build_info{job="llm", instance="a"}
    values: 1+0x399
  - series: sentinel_verdicts_total{job="llm", instance="a", route="triage", verdict="consistent"}
    values: 0+1x399
  - series: sentinel_verdicts_total{job="llm", instance="a", route="triage", verdict="inconsistent"}
    values: 0+0.05x399
  - series: sentinel_verdict_reasons_total{job="llm", instance="a", route="triage", verdict="inconsistent", reason="refusal_split"}
    values: 0+0.05x399
  promql_expr_test:
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 80m
    exp_samples: []
- name: the scorer fails every request
  interval: 1m
  input_series:
  - series: sentinel_build_info{job="llm", instance="a"}
    values: 1+0x399
  - series: sentinel_verdicts_total{job="llm", instance="a", route="triage", verdict="consistent"}
    values: 0+100x9 1000+0x59
  - series: sentinel_verdicts_total{job="llm", instance="a", route="triage", verdict="inconsistent"}
    values: 0+0x399
  - series: sentinel_verdicts_total{job="llm", instance="a", route="triage", verdict="unscored"}
    values: 0+0x9 0+100x59
  - series: sentinel_verdict_reasons_total{job="llm", instance="a", route="triage", verdict="unscored", reason="scorer_error"}
    values: 0+0x9 0+100x59
  promql_expr_test:
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 20m
    exp_samples: []
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 35m
    exp_samples:
    - labels: '{alertname="SentinelNoScores"}'
      value: 1
    - labels: '{alertname="SentinelUnscoredShareHigh"}'
      value: 1
- name: a third of the checks time out
  interval: 1m
  input_series:
  - series: sentinel_build_info{job="llm", instance="a"}
    values: 1+0x399
  - series: sentinel_verdicts_total{job="llm", instance="a", route="triage", verdict="consistent"}
    values: 0+60x399
  - series: sentinel_verdicts_total{job="llm", instance="a", route="triage", verdict="inconsistent"}
    values: 0+0x399
  - series: sentinel_verdicts_total{job="llm", instance="a", route="triage", verdict="unscored"}
    values: 0+30x399
  - series: sentinel_verdict_reasons_total{job="llm", instance="a", route="triage", verdict="unscored", reason="timeout"}
    values: 0+30x399
  promql_expr_test:
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 10m
    exp_samples: []
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 30m
    exp_samples:
    - labels: '{alertname="SentinelUnscoredShareHigh"}'
      value: 1
- name: a few checks time out
  interval: 1m
  input_series:
  - series: sentinel_build_info{job="llm", instance="a"}
    values: 1+0x399
  - series: sentinel_verdicts_total{job="llm", instance="a", route="triage", verdict="consistent"}
    values: 0+90x399
  - series: sentinel_verdicts_total{job="llm", instance="a", route="triage", verdict="inconsistent"}
    values: 0+0x399
  - series: sentinel_verdicts_total{job="llm", instance="a", route="triage", verdict="unscored"}
    values: 0+10x399
  - series: sentinel_verdict_reasons_total{job="llm", instance="a", route="triage", verdict="unscored", reason="timeout"}
    values: 0+10x399
  promql_expr_test:
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 60m
    exp_samples: []
- name: a sample rate of 1%
  interval: 1m
  input_series:
  - series: sentinel_build_info{job="llm", instance="a"}
    values: 1+0x399
  - series: sentinel_verdicts_total{job="llm", instance="a", route="triage", verdict="consistent"}
    values: 0+10x399
  - series: sentinel_verdicts_total{job="llm", instance="a", route="triage", verdict="inconsistent"}
    values: 0+0x399
  - series: sentinel_verdicts_total{job="llm", instance="a", route="triage", verdict="unscored"}
    values: 0+990x399
  - series: sentinel_verdict_reasons_total{job="llm", instance="a", route="triage", verdict="unscored", reason="not_sampled"}
    values: 0+990x399
  promql_expr_test:
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 60m
    exp_samples: []
- name: a sample rate of 0
  interval: 1m
  input_series:
  - series: sentinel_build_info{job="llm", instance="a"}
    values: 1+0x399
  - series: sentinel_verdicts_total{job="llm", instance="a", route="triage", verdict="consistent"}
    values: 0+0x399
  - series: sentinel_verdicts_total{job="llm", instance="a", route="triage", verdict="inconsistent"}
    values: 0+0x399
  - series: sentinel_verdicts_total{job="llm", instance="a", route="triage", verdict="unscored"}
    values: 0+990x399
  - series: sentinel_verdict_reasons_total{job="llm", instance="a", route="triage", verdict="unscored", reason="not_sampled"}
    values: 0+990x399
  promql_expr_test:
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 60m
    exp_samples: []
- name: the budget runs out
  interval: 1m
  input_series:
  - series: sentinel_build_info{job="llm", instance="a"}
    values: 1+0x399
  - series: sentinel_verdicts_total{job="llm", instance="a", route="triage", verdict="consistent"}
    values: 0+70x399
  - series: sentinel_verdicts_total{job="llm", instance="a", route="triage", verdict="inconsistent"}
    values: 0+0x399
  - series: sentinel_verdicts_total{job="llm", instance="a", route="triage", verdict="unscored"}
    values: 0+30x399
  - series: sentinel_verdict_reasons_total{job="llm", instance="a", route="triage", verdict="unscored", reason="budget"}
    values: 0+30x399
  promql_expr_test:
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 30m
    exp_samples:
    - labels: '{alertname="SentinelBudgetSpent"}'
      value: 1
- name: the budget is brushed
  interval: 1m
  input_series:
  - series: sentinel_build_info{job="llm", instance="a"}
    values: 1+0x399
  - series: sentinel_verdicts_total{job="llm", instance="a", route="triage", verdict="consistent"}
    values: 0+97x399
  - series: sentinel_verdicts_total{job="llm", instance="a", route="triage", verdict="inconsistent"}
    values: 0+0x399
  - series: sentinel_verdicts_total{job="llm", instance="a", route="triage", verdict="unscored"}
    values: 0+3x399
  - series: sentinel_verdict_reasons_total{job="llm", instance="a", route="triage", verdict="unscored", reason="budget"}
    values: 0+3x399
  promql_expr_test:
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 60m
    exp_samples: []
- name: an overload, and its end
  interval: 1m
  input_series:
  - series: sentinel_build_info{job="llm", instance="a"}
    values: 1+0x399
  - series: sentinel_verdicts_total{job="llm", instance="a", route="triage", verdict="consistent"}
    values: 0+60x399
  - series: sentinel_verdicts_total{job="llm", instance="a", route="triage", verdict="inconsistent"}
    values: 0+0x399
  - series: sentinel_verdicts_total{job="llm", instance="a", route="triage", verdict="unscored"}
    values: 0+0x19 0+40x19 800+0x29
  - series: sentinel_verdict_reasons_total{job="llm", instance="a", route="triage", verdict="unscored", reason="overloaded"}
    values: 0+0x19 0+40x19 800+0x29
  promql_expr_test:
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 22m
    exp_samples: []
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 30m
    exp_samples:
    - labels: '{alertname="SentinelOverloaded"}'
      value: 1
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 43m
    exp_samples: []
- name: a minute of overload
  interval: 1m
  input_series:
  - series: sentinel_build_info{job="llm", instance="a"}
    values: 1+0x399
  - series: sentinel_verdicts_total{job="llm", instance="a", route="triage", verdict="consistent"}
    values: 0+60x399
  - series: sentinel_verdicts_total{job="llm", instance="a", route="triage", verdict="inconsistent"}
    values: 0+0x399
  - series: sentinel_verdicts_total{job="llm", instance="a", route="triage", verdict="unscored"}
    values: 0+0x19 0+500x0 500+0x29
  - series: sentinel_verdict_reasons_total{job="llm", instance="a", route="triage", verdict="unscored", reason="overloaded"}
    values: 0+0x19 0+500x0 500+0x29
  promql_expr_test:
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 23m
    exp_samples: []
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 27m
    exp_samples: []
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 32m
    exp_samples: []
- name: a few requests are shed
  interval: 1m
  input_series:
  - series: sentinel_build_info{job="llm", instance="a"}
    values: 1+0x399
  - series: sentinel_verdicts_total{job="llm", instance="a", route="triage", verdict="consistent"}
    values: 0+98x399
  - series: sentinel_verdicts_total{job="llm", instance="a", route="triage", verdict="inconsistent"}
    values: 0+0x399
  - series: sentinel_verdicts_total{job="llm", instance="a", route="triage", verdict="unscored"}
    values: 0+2x399
  - series: sentinel_verdict_reasons_total{job="llm", instance="a", route="triage", verdict="unscored", reason="overloaded"}
    values: 0+2x399
  promql_expr_test:
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 60m
    exp_samples: []
- name: a scorer has a spike, runs full, and gets help
  interval: 1m
  input_series:
  - series: sentinel_build_info{job="llm", instance="a"}
    values: 1+0x399
  - series: sentinel_scorer_pressure{job="llm", instance="a"}
    values: 0.6+0x4 5+0x0 0.6+0x19 0.95+0x24 0.5+0x19
  promql_expr_test:
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 10m
    exp_samples: []
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 25m
    exp_samples: []
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 48m
    exp_samples:
    - labels: '{alertname="SentinelScorerPressureHigh"}'
      value: 1
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 54m
    exp_samples: []
- name: a burst is refused, and later a steady stream
  interval: 1m
  input_series:
  - series: sentinel_build_info{job="llm", instance="a"}
    values: 1+0x399
  - series: sentinel_requests_refused_total{job="llm", instance="a", route="triage", limit="max_open_requests"}
    values: 0+0x4 0+500x0 500+0x23 500+10x9 600+0x19
  promql_expr_test:
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 10m
    exp_samples: []
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 12m
    exp_samples: []
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 38m
    exp_samples:
    - labels: '{alertname="SentinelRefusingRequests"}'
      value: 1
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 45m
    exp_samples: []
- name: the upstream is down
  interval: 1m
  input_series:
  - series: sentinel_build_info{job="llm", instance="a"}
    values: 1+0x399
  - series: sentinel_verdicts_total{job="llm", instance="a", route="triage", verdict="consistent"}
    values: 0+0x399
  - series: sentinel_verdicts_total{job="llm", instance="a", route="triage", verdict="inconsistent"}
    values: 0+0x399
  - series: sentinel_upstream_errors_total{job="llm", instance="a", route="triage", status="none"}
    values: 0+100x399
  - series: sentinel_verdicts_total{job="llm", instance="a", route="triage", verdict="unscored"}
    values: 0+100x399
  - series: sentinel_verdict_reasons_total{job="llm", instance="a", route="triage", verdict="unscored", reason="primary_failed"}
    values: 0+100x399
  promql_expr_test:
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 30m
    exp_samples:
    - labels: '{alertname="SentinelUpstreamErrors"}'
      value: 1
- name: a client sends bad requests
  interval: 1m
  input_series:
  - series: sentinel_build_info{job="llm", instance="a"}
    values: 1+0x399
  - series: sentinel_verdicts_total{job="llm", instance="a", route="triage", verdict="consistent"}
    values: 0+50x399
  - series: sentinel_verdicts_total{job="llm", instance="a", route="triage", verdict="inconsistent"}
    values: 0+0x399
  - series: sentinel_upstream_errors_total{job="llm", instance="a", route="triage", status="4xx"}
    values: 0+50x399
  - series: sentinel_verdicts_total{job="llm", instance="a", route="triage", verdict="unscored"}
    values: 0+50x399
  - series: sentinel_verdict_reasons_total{job="llm", instance="a", route="triage", verdict="unscored", reason="primary_failed"}
    values: 0+50x399
  promql_expr_test:
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 30m
    exp_samples: []
- name: a case passes a day, and is settled
  interval: 1m
  input_series:
  - series: sentinel_build_info{job="llm", instance="a"}
    values: 1+0x399
  - series: sentinel_oldest_case_age_seconds{job="llm", instance="a", route="a"}
    values: 51840.0+0x29 95040.00000000001+0x29 0+0x29
  - series: sentinel_oldest_case_age_seconds{job="llm", instance="b", route="a"}
    values: 51840.0+0x29 95040.00000000001+0x29 0+0x29
  promql_expr_test:
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 29m
    exp_samples: []
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 50m
    exp_samples:
    - labels: '{alertname="SentinelBacklogOld"}'
      value: 1
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 62m
    exp_samples: []
- name: nobody decides the holds
  interval: 1m
  input_series:
  - series: sentinel_build_info{job="llm", instance="a"}
    values: 1+0x399
  - series: sentinel_holds_total{job="llm", instance="a", route="triage", outcome="expired"}
    values: 0+1x399
  - series: sentinel_holds_total{job="llm", instance="a", route="triage", outcome="approve"}
    values: 0+0x399
  promql_expr_test:
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 3m
    exp_samples: []
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 15m
    exp_samples:
    - labels: '{alertname="SentinelHoldsExpiring"}'
      value: 1
- name: a few of many holds expire
  interval: 1m
  input_series:
  - series: sentinel_build_info{job="llm", instance="a"}
    values: 1+0x399
  - series: sentinel_holds_total{job="llm", instance="a", route="triage", outcome="expired"}
    values: 0+1x399
  - series: sentinel_holds_total{job="llm", instance="a", route="triage", outcome="approve"}
    values: 0+9x399
  promql_expr_test:
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 60m
    exp_samples: []
- name: a hold expires every ten minutes
  interval: 1m
  input_series:
  - series: sentinel_build_info{job="llm", instance="a"}
    values: 1+0x399
  - series: sentinel_holds_total{job="llm", instance="a", route="triage", outcome="expired"}
    values: 0+0.1x399
  - series: sentinel_holds_total{job="llm", instance="a", route="triage", outcome="approve"}
    values: 0+0x399
  promql_expr_test:
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 60m
    exp_samples: []
- name: the outbox only grows
  interval: 1m
  input_series:
  - series: sentinel_build_info{job="llm", instance="a"}
    values: 1+0x399
  - series: sentinel_outbox_pending{job="llm", instance="a"}
    values: 0+0x19 3+0x9 8+0x59
  - series: sentinel_outbox_pending{job="llm", instance="b"}
    values: 0+0x19 3+0x9 8+0x59
  - series: sentinel_outbox_dead{job="llm", instance="a"}
    values: 0+0x399
  - series: sentinel_outbox_dead{job="llm", instance="b"}
    values: 0+0x399
  promql_expr_test:
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 40m
    exp_samples: []
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 55m
    exp_samples:
    - labels: '{alertname="SentinelNotificationsFailing"}'
      value: 1
- name: the outbox is busy and never empty
  interval: 1m
  input_series:
  - series: sentinel_build_info{job="llm", instance="a"}
    values: 1+0x399
  - series: sentinel_outbox_pending{job="llm", instance="a"}
    values: 2+0x1 9+0x2 2+0x1 9+0x2 2+0x1 9+0x2 2+0x1 9+0x2 2+0x1 9+0x2 2+0x1 9+0x2 2+0x1 9+0x2 2+0x1 9+0x2 2+0x1 9+0x2 2+0x1 9+0x2 2+0x1 9+0x2 2+0x1 9+0x2 2+0x1 9+0x2 2+0x1 9+0x2 2+0x1 9+0x2 2+0x1 9+0x2 2+0x1 9+0x2 2+0x1 9+0x2 2+0x1 9+0x2 2+0x1 9+0x2
  - series: sentinel_outbox_pending{job="llm", instance="b"}
    values: 2+0x1 9+0x2 2+0x1 9+0x2 2+0x1 9+0x2 2+0x1 9+0x2 2+0x1 9+0x2 2+0x1 9+0x2 2+0x1 9+0x2 2+0x1 9+0x2 2+0x1 9+0x2 2+0x1 9+0x2 2+0x1 9+0x2 2+0x1 9+0x2 2+0x1 9+0x2 2+0x1 9+0x2 2+0x1 9+0x2 2+0x1 9+0x2 2+0x1 9+0x2 2+0x1 9+0x2 2+0x1 9+0x2 2+0x1 9+0x2
  - series: sentinel_outbox_dead{job="llm", instance="a"}
    values: 0+0x399
  - series: sentinel_outbox_dead{job="llm", instance="b"}
    values: 0+0x399
  promql_expr_test:
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 35m
    exp_samples: []
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 48m
    exp_samples: []
- name: a notification is given up on, and sent again
  interval: 1m
  input_series:
  - series: sentinel_build_info{job="llm", instance="a"}
    values: 1+0x399
  - series: sentinel_outbox_pending{job="llm", instance="a"}
    values: 0+0x399
  - series: sentinel_outbox_pending{job="llm", instance="b"}
    values: 0+0x399
  - series: sentinel_outbox_dead{job="llm", instance="a"}
    values: 1+0x29 0+0x29
  - series: sentinel_outbox_dead{job="llm", instance="b"}
    values: 1+0x29 0+0x29
  promql_expr_test:
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 20m
    exp_samples:
    - labels: '{alertname="SentinelNotificationsFailing"}'
      value: 1
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 32m
    exp_samples: []
- name: one replica sees drift
  interval: 1m
  input_series:
  - series: sentinel_build_info{job="llm", instance="a"}
    values: 1+0x399
  - series: sentinel_drift{job="llm", instance="a", test="score_down"}
    values: 0+0x9 1+0x29
  - series: sentinel_drift{job="llm", instance="b", test="score_down"}
    values: 0+0x399
  promql_expr_test:
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 9m
    exp_samples: []
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 20m
    exp_samples:
    - labels: '{alertname="SentinelDrift"}'
      value: 1
- name: the model changes under a profile
  interval: 1m
  input_series:
  - series: sentinel_build_info{job="llm", instance="a"}
    values: 1+0x399
  - series: sentinel_profile_stale{job="llm", instance="a", cause="model"}
    values: 0+0x39 1+0x59
  - series: sentinel_profile_stale{job="llm", instance="b", cause="model"}
    values: 0+0x39 1+0x59
  promql_expr_test:
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 39m
    exp_samples: []
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 75m
    exp_samples:
    - labels: '{alertname="SentinelCalibrationStale"}'
      value: 1
- name: spot checks break the promise
  interval: 1m
  input_series:
  - series: sentinel_build_info{job="llm", instance="a"}
    values: 1+0x399
  - series: sentinel_miss_rate{job="llm", instance="a", route="triage", bound="lower"}
    values: 0.08+0x399
  - series: sentinel_miss_rate{job="llm", instance="b", route="triage", bound="lower"}
    values: 0.08+0x399
  - series: sentinel_miss_rate{job="llm", instance="a", route="triage", bound="estimate"}
    values: 0.12+0x399
  - series: sentinel_miss_rate{job="llm", instance="b", route="triage", bound="estimate"}
    values: 0.12+0x399
  - series: sentinel_profile_risk_bound{job="llm", instance="a", route="triage"}
    values: 0.05+0x399
  - series: sentinel_profile_risk_bound{job="llm", instance="b", route="triage"}
    values: 0.05+0x399
  promql_expr_test:
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 35m
    exp_samples:
    - labels: '{alertname="SentinelMissRateOverBound"}'
      value: 1
- name: too few spot checks to tell
  interval: 1m
  input_series:
  - series: sentinel_build_info{job="llm", instance="a"}
    values: 1+0x399
  - series: sentinel_miss_rate{job="llm", instance="a", route="triage", bound="lower"}
    values: 0.03+0x399
  - series: sentinel_miss_rate{job="llm", instance="b", route="triage", bound="lower"}
    values: 0.03+0x399
  - series: sentinel_miss_rate{job="llm", instance="a", route="triage", bound="estimate"}
    values: 0.25+0x399
  - series: sentinel_miss_rate{job="llm", instance="b", route="triage", bound="estimate"}
    values: 0.25+0x399
  - series: sentinel_profile_risk_bound{job="llm", instance="a", route="triage"}
    values: 0.05+0x399
  - series: sentinel_profile_risk_bound{job="llm", instance="b", route="triage"}
    values: 0.05+0x399
  promql_expr_test:
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 35m
    exp_samples: []
- name: the only replica stops, and comes back
  interval: 1m
  input_series:
  - series: sentinel_build_info{job="llm", instance="a"}
    values: 1+0x9 stale _x19 1+0x60
  - series: up{job="llm", instance="a"}
    values: 1+0x9 0+0x19 1+0x60
  promql_expr_test:
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 11m
    exp_samples: []
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 14m
    exp_samples:
    - labels: '{alertname="SentinelDown"}'
      value: 1
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 25m
    exp_samples:
    - labels: '{alertname="SentinelDown"}'
      value: 1
    - labels: '{alertname="SentinelReplicaDown"}'
      value: 1
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 32m
    exp_samples: []
- name: a restart of two minutes
  interval: 1m
  input_series:
  - series: sentinel_build_info{job="llm", instance="a"}
    values: 1+0x9 stale _x1 1+0x60
  - series: up{job="llm", instance="a"}
    values: 1+0x9 0+0x1 1+0x60
  promql_expr_test:
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 11m
    exp_samples: []
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 12m
    exp_samples: []
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 14m
    exp_samples: []
- name: one of two replicas stops
  interval: 1m
  input_series:
  - series: sentinel_build_info{job="llm", instance="a"}
    values: 1+0x399
  - series: sentinel_build_info{job="llm", instance="b"}
    values: 1+0x9 stale _x19 1+0x60
  - series: up{job="llm", instance="b"}
    values: 1+0x9 0+0x19 1+0x60
  promql_expr_test:
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 14m
    exp_samples: []
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 25m
    exp_samples:
    - labels: '{alertname="SentinelReplicaDown"}'
      value: 1
- name: another job's target is down
  interval: 1m
  input_series:
  - series: sentinel_build_info{job="llm", instance="a"}
    values: 1+0x399
  - series: up{job="other", instance="a"}
    values: 0+0x30
  promql_expr_test:
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 25m
    exp_samples: []
- name: the database blinks, and then goes
  interval: 1m
  input_series:
  - series: sentinel_build_info{job="llm", instance="a"}
    values: 1+0x399
  - series: sentinel_database_up{job="llm", instance="a"}
    values: 1+0x4 0+0x0 1+0x4 0+0x29
  - series: sentinel_database_up{job="llm", instance="b"}
    values: 1+0x4 0+0x0 1+0x4 0+0x29
  promql_expr_test:
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 6m
    exp_samples: []
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 9m
    exp_samples: []
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 15m
    exp_samples:
    - labels: '{alertname="SentinelDatabaseDown"}'
      value: 1
- name: the scorer restarts once, and then all the time
  interval: 1m
  input_series:
  - series: sentinel_build_info{job="llm", instance="a"}
    values: 1+0x399
  - series: sentinel_scorer_up{job="llm", instance="a"}
    values: 1+0x9 0+0x0 1+0x9 0+0x2 1+0x0 0+0x2 1+0x0 0+0x2 1+0x0 0+0x2 1+0x0 0+0x2 1+0x0 0+0x2 1+0x0 0+0x2 1+0x0 0+0x2 1+0x0 0+0x2 1+0x0 0+0x2 1+0x0
  promql_expr_test:
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 17m
    exp_samples: []
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 40m
    exp_samples:
    - labels: '{alertname="SentinelScorerDown"}'
      value: 1
- name: a bad edit of the settings
  interval: 1m
  input_series:
  - series: sentinel_build_info{job="llm", instance="a"}
    values: 1+0x399
  - series: sentinel_settings_valid{job="llm", instance="a"}
    values: 1+0x9 0+0x9 1+0x9
  - series: sentinel_settings_valid{job="llm", instance="b"}
    values: 1+0x9 0+0x9 1+0x9
  promql_expr_test:
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 9m
    exp_samples: []
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 17m
    exp_samples:
    - labels: '{alertname="SentinelSettingsRejected"}'
      value: 1
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 22m
    exp_samples: []
- name: the off switch is left on
  interval: 1m
  input_series:
  - series: sentinel_build_info{job="llm", instance="a"}
    values: 1+0x399
  - series: sentinel_relay_only{job="llm", instance="a"}
    values: 1+0x399
  - series: sentinel_relay_only{job="llm", instance="b"}
    values: 1+0x399
  - series: sentinel_verdicts_total{job="llm", instance="a", route="triage", verdict="consistent"}
    values: 0+0x399
  - series: sentinel_verdicts_total{job="llm", instance="a", route="triage", verdict="inconsistent"}
    values: 0+0x399
  - series: sentinel_verdicts_total{job="llm", instance="a", route="triage", verdict="unscored"}
    values: 0+100x399
  - series: sentinel_verdict_reasons_total{job="llm", instance="a", route="triage", verdict="unscored", reason="switched_off"}
    values: 0+100x399
  promql_expr_test:
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 50m
    exp_samples: []
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 65m
    exp_samples:
    - labels: '{alertname="SentinelSwitchedOff"}'
      value: 1
- name: a healthy weekly audit
  interval: 1m
  input_series:
  - series: sentinel_build_info{job="llm", instance="a"}
    values: 1+0x399
  - series: sentinel_audit_gate_tripped{job="audit", instance="a", audit="cues", run="m", rule="a"}
    values: 0+0x399
  - series: sentinel_audit_answered_timestamp_seconds{job="audit", instance="a", audit="cues", run="m", answer="oldest"}
    values: -604800+0x399
  - series: sentinel_audit_answered_timestamp_seconds{job="audit", instance="a", audit="cues", run="m", answer="newest"}
    values: 0+0x399
  - series: sentinel_audit_observations{job="audit", instance="a", audit="cues", run="m", model="m", status="ok"}
    values: 85+0x399
  - series: sentinel_audit_observations{job="audit", instance="a", audit="cues", run="m", model="m", status="unparseable"}
    values: 10+0x399
  - series: sentinel_audit_observations{job="audit", instance="a", audit="cues", run="m", model="m", status="failed"}
    values: 5+0x399
  promql_expr_test:
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 30m
    exp_samples: []
- name: one of two gates trips, and the next run passes
  interval: 1m
  input_series:
  - series: sentinel_build_info{job="llm", instance="a"}
    values: 1+0x399
  - series: sentinel_audit_gate_tripped{job="audit", instance="a", audit="cues", run="m", rule="a"}
    values: 0+0x4 1+0x19 0+0x9
  - series: sentinel_audit_gate_tripped{job="audit", instance="a", audit="cues", run="m", rule="b"}
    values: 0+0x399
  promql_expr_test:
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 4m
    exp_samples: []
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 22m
    exp_samples:
    - labels: '{alertname="SentinelAuditGateTripped"}'
      value: 1
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 26m
    exp_samples: []
- name: an audit misses its week, and runs again
  interval: 1m
  input_series:
  - series: sentinel_build_info{job="llm", instance="a"}
    values: 1+0x399
  - series: sentinel_audit_answered_timestamp_seconds{job="audit", instance="a", audit="cues", run="m", answer="oldest"}
    values: -690600+0x29 1800+0x9
  - series: sentinel_audit_answered_timestamp_seconds{job="audit", instance="a", audit="cues", run="m", answer="newest"}
    values: -690300+0x29 1800+0x9
  promql_expr_test:
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 20m
    exp_samples: []
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 28m
    exp_samples:
    - labels: '{alertname="SentinelAuditStale"}'
      value: 1
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 31m
    exp_samples: []
- name: an old run is topped up with new answers, beside a fresh one
  interval: 1m
  input_series:
  - series: sentinel_build_info{job="llm", instance="a"}
    values: 1+0x399
  - series: sentinel_audit_answered_timestamp_seconds{job="audit", instance="a", audit="cues", run="m", answer="oldest"}
    values: -2592000+0x399
  - series: sentinel_audit_answered_timestamp_seconds{job="audit", instance="a", audit="cues", run="m", answer="newest"}
    values: 0+0x399
  - series: sentinel_audit_answered_timestamp_seconds{job="audit", instance="a", audit="cues", run="other", answer="oldest"}
    values: 0+0x399
  - series: sentinel_audit_answered_timestamp_seconds{job="audit", instance="a", audit="cues", run="other", answer="newest"}
    values: 0+0x399
  promql_expr_test:
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 20m
    exp_samples:
    - labels: '{alertname="SentinelAuditStale"}'
      value: 1
- name: an audit gets no answer at all
  interval: 1m
  input_series:
  - series: sentinel_build_info{job="llm", instance="a"}
    values: 1+0x399
  - series: sentinel_audit_observations{job="audit", instance="a", audit="cues", run="m", model="m", status="ok"}
    values: 0+0x399
  - series: sentinel_audit_observations{job="audit", instance="a", audit="cues", run="m", model="m", status="unparseable"}
    values: 0+0x399
  - series: sentinel_audit_observations{job="audit", instance="a", audit="cues", run="m", model="m", status="failed"}
    values: 100+0x399
  promql_expr_test:
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 20m
    exp_samples:
    - labels: '{alertname="SentinelAuditIncomplete"}'
      value: 1
- name: one of two audited models cannot be read
  interval: 1m
  input_series:
  - series: sentinel_build_info{job="llm", instance="a"}
    values: 1+0x399
  - series: sentinel_audit_observations{job="audit", instance="a", audit="cues", run="m", model="m", status="ok"}
    values: 70+0x399
  - series: sentinel_audit_observations{job="audit", instance="a", audit="cues", run="m", model="m", status="unparseable"}
    values: 30+0x399
  - series: sentinel_audit_observations{job="audit", instance="a", audit="cues", run="m", model="m", status="failed"}
    values: 0+0x399
  - series: sentinel_audit_observations{job="audit", instance="a", audit="cues", run="m", model="other", status="ok"}
    values: 100+0x399
  - series: sentinel_audit_observations{job="audit", instance="a", audit="cues", run="m", model="other", status="unparseable"}
    values: 0+0x399
  - series: sentinel_audit_observations{job="audit", instance="a", audit="cues", run="m", model="other", status="failed"}
    values: 0+0x399
  promql_expr_test:
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 20m
    exp_samples:
    - labels: '{alertname="SentinelAuditIncomplete"}'
      value: 1
- name: an audit is cut short, and its retry finishes it
  interval: 1m
  input_series:
  - series: sentinel_build_info{job="llm", instance="a"}
    values: 1+0x399
  - series: sentinel_audit_observations{job="audit", instance="a", audit="cues", run="m", model="m", status="ok"}
    values: 10+0x4 100+0x29
  - series: sentinel_audit_observations{job="audit", instance="a", audit="cues", run="m", model="m", status="unparseable"}
    values: 0+0x399
  - series: sentinel_audit_observations{job="audit", instance="a", audit="cues", run="m", model="m", status="failed"}
    values: 90+0x4 0+0x29
  - series: sentinel_audit_gate_tripped{job="audit", instance="a", audit="cues", run="m", rule="a"}
    values: 1+0x4 0+0x29
  promql_expr_test:
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 4m
    exp_samples: []
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 20m
    exp_samples: []
