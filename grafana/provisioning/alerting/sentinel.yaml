# Written by `python -m grafana.generate`. Edit grafana/generate/ instead.
apiVersion: 1
groups:
- name: sentinel-answers
  orgId: 1
  folder: Sentinel
  interval: 1m
  rules:
  - uid: SentinelConsistencyFastBurn
    title: SentinelConsistencyFastBurn
    condition: B
    data:
    - datasourceUid: sentinel-prometheus
      model:
        expr: |-
          sum by (namespace, job, route, model) (increase(sentinel_verdicts_total{verdict="inconsistent"}[30m]))
            / sum by (namespace, job, route, model) (increase(sentinel_verdicts_total{verdict!="unscored"}[30m])) > 6 * 0.05
          and sum by (namespace, job, route, model) (increase(sentinel_verdicts_total{verdict="inconsistent"}[5m]))
            / sum by (namespace, job, route, model) (increase(sentinel_verdicts_total{verdict!="unscored"}[5m])) > 6 * 0.05
          and sum by (namespace, job, route, model) (increase(sentinel_verdicts_total{verdict!="unscored"}[30m])) >= 50
        instant: true
        range: false
        refId: A
      refId: A
      relativeTimeRange:
        from: 600
        to: 0
    - datasourceUid: __expr__
      model:
        expression: is_number($A) || is_nan($A) || is_inf($A)
        type: math
        refId: B
      refId: B
      relativeTimeRange:
        from: 600
        to: 0
    for: 2m
    noDataState: OK
    execErrState: Error
    labels:
      severity: critical
    annotations:
      summary: A model has stopped agreeing with itself.
      description: '{{ $values.A.Value | humanizePercentage }} of the scored answers of {{ $labels.model }} on route {{ $labels.route }} were inconsistent in the last 30m.'
      runbook_url: docs/runbook.md#sentinelconsistencyfastburn
  - uid: SentinelConsistencySlowBurn
    title: SentinelConsistencySlowBurn
    condition: B
    data:
    - datasourceUid: sentinel-prometheus
      model:
        expr: |-
          sum by (namespace, job, route, model) (increase(sentinel_verdicts_total{verdict="inconsistent"}[6h]))
            / sum by (namespace, job, route, model) (increase(sentinel_verdicts_total{verdict!="unscored"}[6h])) > 2 * 0.05
          and sum by (namespace, job, route, model) (increase(sentinel_verdicts_total{verdict="inconsistent"}[30m]))
            / sum by (namespace, job, route, model) (increase(sentinel_verdicts_total{verdict!="unscored"}[30m])) > 2 * 0.05
          and sum by (namespace, job, route, model) (increase(sentinel_verdicts_total{verdict!="unscored"}[6h])) >= 4 * 50
        instant: true
        range: false
        refId: A
      refId: A
      relativeTimeRange:
        from: 600
        to: 0
    - datasourceUid: __expr__
      model:
        expression: is_number($A) || is_nan($A) || is_inf($A)
        type: math
        refId: B
      refId: B
      relativeTimeRange:
        from: 600
        to: 0
    for: 15m
    noDataState: OK
    execErrState: Error
    labels:
      severity: warning
    annotations:
      summary: A model is inconsistent more often than its budget allows.
      description: '{{ $values.A.Value | humanizePercentage }} of the scored answers of {{ $labels.model }} on route {{ $labels.route }} were inconsistent in the last 6h.'
      runbook_url: docs/runbook.md#sentinelconsistencyslowburn
  - uid: SentinelRefusalFlips
    title: SentinelRefusalFlips
    condition: B
    data:
    - datasourceUid: sentinel-prometheus
      model:
        expr: |-
          sum by (namespace, job, route, model) (increase(sentinel_verdict_reasons_total{reason="refusal_split"}[1h]))
            / sum by (namespace, job, route, model) (increase(sentinel_verdicts_total{verdict!="unscored"}[1h])) > 0.02
          and sum by (namespace, job, route, model) (increase(sentinel_verdict_reasons_total{reason="refusal_split"}[1h])) >= 5
          and sum by (namespace, job, route, model) (increase(sentinel_verdicts_total{verdict!="unscored"}[1h])) >= 50
        instant: true
        range: false
        refId: A
      refId: A
      relativeTimeRange:
        from: 600
        to: 0
    - datasourceUid: __expr__
      model:
        expression: is_number($A) || is_nan($A) || is_inf($A)
        type: math
        refId: B
      refId: B
      relativeTimeRange:
        from: 600
        to: 0
    for: 10m
    noDataState: OK
    execErrState: Error
    labels:
      severity: warning
    annotations:
      summary: A model both refuses and answers the same requests.
      description: '{{ $values.A.Value | humanizePercentage }} of the scored requests to {{ $labels.model }} on route {{ $labels.route }} split on whether to refuse.'
      runbook_url: docs/runbook.md#sentinelrefusalflips
  - uid: SentinelDrift
    title: SentinelDrift
    condition: B
    data:
    - datasourceUid: sentinel-prometheus
      model:
        expr: max by (namespace, job, route, test) (sentinel_drift) == 1
        instant: true
        range: false
        refId: A
      refId: A
      relativeTimeRange:
        from: 600
        to: 0
    - datasourceUid: __expr__
      model:
        expression: is_number($A) || is_nan($A) || is_inf($A)
        type: math
        refId: B
      refId: B
      relativeTimeRange:
        from: 600
        to: 0
    for: 5m
    noDataState: OK
    execErrState: Error
    labels:
      severity: warning
    annotations:
      summary: A route's scores or refusals have shifted.
      description: The drift test {{ $labels.test }} is in alarm on route {{ $labels.route }}.
      runbook_url: docs/runbook.md#sentineldrift
  - uid: SentinelCalibrationStale
    title: SentinelCalibrationStale
    condition: B
    data:
    - datasourceUid: sentinel-prometheus
      model:
        expr: max by (namespace, job, route, cause) (sentinel_profile_stale) == 1
        instant: true
        range: false
        refId: A
      refId: A
      relativeTimeRange:
        from: 600
        to: 0
    - datasourceUid: __expr__
      model:
        expression: is_number($A) || is_nan($A) || is_inf($A)
        type: math
        refId: B
      refId: B
      relativeTimeRange:
        from: 600
        to: 0
    for: 30m
    noDataState: OK
    execErrState: Error
    labels:
      severity: warning
    annotations:
      summary: A route's calibration no longer describes its traffic.
      description: 'The profile of route {{ $labels.route }} is stale. Cause: {{ $labels.cause }}.'
      runbook_url: docs/runbook.md#sentinelcalibrationstale
  - uid: SentinelMissRateOverBound
    title: SentinelMissRateOverBound
    condition: B
    data:
    - datasourceUid: sentinel-prometheus
      model:
        expr: |-
          max by (namespace, job, route) (sentinel_miss_rate{bound="lower"})
            > max by (namespace, job, route) (sentinel_profile_risk_bound)
        instant: true
        range: false
        refId: A
      refId: A
      relativeTimeRange:
        from: 600
        to: 0
    - datasourceUid: __expr__
      model:
        expression: is_number($A) || is_nan($A) || is_inf($A)
        type: math
        refId: B
      refId: B
      relativeTimeRange:
        from: 600
        to: 0
    for: 30m
    noDataState: OK
    execErrState: Error
    labels:
      severity: warning
    annotations:
      summary: More wrong answers get through than the calibration promised.
      description: Spot checks show that at least {{ $values.A.Value | humanizePercentage }} of the answers passed on route {{ $labels.route }} are wrong.
      runbook_url: docs/runbook.md#sentinelmissrateoverbound
- name: sentinel-coverage
  orgId: 1
  folder: Sentinel
  interval: 1m
  rules:
  - uid: SentinelNoScores
    title: SentinelNoScores
    condition: B
    data:
    - datasourceUid: sentinel-prometheus
      model:
        expr: |-
          sum by (namespace, job, route) (increase(sentinel_verdict_reasons_total{reason=~"too_few_samples|timeout|scorer_error|unsafe_to_repeat|budget|overloaded"}[15m])) >= 50
          unless sum by (namespace, job, route) (increase(sentinel_verdicts_total{verdict!="unscored"}[15m])) > 0
        instant: true
        range: false
        refId: A
      refId: A
      relativeTimeRange:
        from: 600
        to: 0
    - datasourceUid: __expr__
      model:
        expression: is_number($A) || is_nan($A) || is_inf($A)
        type: math
        refId: B
      refId: B
      relativeTimeRange:
        from: 600
        to: 0
    for: 5m
    noDataState: OK
    execErrState: Error
    labels:
      severity: critical
    annotations:
      summary: A route has traffic and none of it is scored.
      description: '{{ $values.A.Value | printf "%.0f" }} requests on route {{ $labels.route }} should have been scored in the last 15m, and none was.'
      runbook_url: docs/runbook.md#sentinelnoscores
  - uid: SentinelUnscoredShareHigh
    title: SentinelUnscoredShareHigh
    condition: B
    data:
    - datasourceUid: sentinel-prometheus
      model:
        expr: |-
          sum by (namespace, job, route) (increase(sentinel_verdict_reasons_total{reason=~"too_few_samples|timeout|scorer_error|unsafe_to_repeat"}[15m]))
            / (sum by (namespace, job, route) (increase(sentinel_verdict_reasons_total{reason=~"too_few_samples|timeout|scorer_error|unsafe_to_repeat|budget|overloaded"}[15m])) + sum by (namespace, job, route) (increase(sentinel_verdicts_total{verdict!="unscored"}[15m])) or sum by (namespace, job, route) (increase(sentinel_verdict_reasons_total{reason=~"too_few_samples|timeout|scorer_error|unsafe_to_repeat|budget|overloaded"}[15m]))) > 0.2
          and (sum by (namespace, job, route) (increase(sentinel_verdict_reasons_total{reason=~"too_few_samples|timeout|scorer_error|unsafe_to_repeat|budget|overloaded"}[15m])) + sum by (namespace, job, route) (increase(sentinel_verdicts_total{verdict!="unscored"}[15m])) or sum by (namespace, job, route) (increase(sentinel_verdict_reasons_total{reason=~"too_few_samples|timeout|scorer_error|unsafe_to_repeat|budget|overloaded"}[15m]))) >= 50
        instant: true
        range: false
        refId: A
      refId: A
      relativeTimeRange:
        from: 600
        to: 0
    - datasourceUid: __expr__
      model:
        expression: is_number($A) || is_nan($A) || is_inf($A)
        type: math
        refId: B
      refId: B
      relativeTimeRange:
        from: 600
        to: 0
    for: 15m
    noDataState: OK
    execErrState: Error
    labels:
      severity: warning
    annotations:
      summary: Many requests that should be scored are not.
      description: '{{ $values.A.Value | humanizePercentage }} of the requests chosen for scoring on route {{ $labels.route }} ended unscored.'
      runbook_url: docs/runbook.md#sentinelunscoredsharehigh
  - uid: SentinelBudgetSpent
    title: SentinelBudgetSpent
    condition: B
    data:
    - datasourceUid: sentinel-prometheus
      model:
        expr: |-
          sum by (namespace, job, route) (increase(sentinel_verdict_reasons_total{reason="budget"}[15m]))
            / (sum by (namespace, job, route) (increase(sentinel_verdict_reasons_total{reason=~"too_few_samples|timeout|scorer_error|unsafe_to_repeat|budget|overloaded"}[15m])) + sum by (namespace, job, route) (increase(sentinel_verdicts_total{verdict!="unscored"}[15m])) or sum by (namespace, job, route) (increase(sentinel_verdict_reasons_total{reason=~"too_few_samples|timeout|scorer_error|unsafe_to_repeat|budget|overloaded"}[15m]))) > 0.1
          and (sum by (namespace, job, route) (increase(sentinel_verdict_reasons_total{reason=~"too_few_samples|timeout|scorer_error|unsafe_to_repeat|budget|overloaded"}[15m])) + sum by (namespace, job, route) (increase(sentinel_verdicts_total{verdict!="unscored"}[15m])) or sum by (namespace, job, route) (increase(sentinel_verdict_reasons_total{reason=~"too_few_samples|timeout|scorer_error|unsafe_to_repeat|budget|overloaded"}[15m]))) >= 50
        instant: true
        range: false
        refId: A
      refId: A
      relativeTimeRange:
        from: 600
        to: 0
    - datasourceUid: __expr__
      model:
        expression: is_number($A) || is_nan($A) || is_inf($A)
        type: math
        refId: B
      refId: B
      relativeTimeRange:
        from: 600
        to: 0
    for: 15m
    noDataState: OK
    execErrState: Error
    labels:
      severity: warning
    annotations:
      summary: A cap on sampling is leaving requests unscored.
      description: '{{ $values.A.Value | humanizePercentage }} of the requests chosen for scoring on route {{ $labels.route }} met a cap or a quota.'
      runbook_url: docs/runbook.md#sentinelbudgetspent
  - uid: SentinelOverloaded
    title: SentinelOverloaded
    condition: B
    data:
    - datasourceUid: sentinel-prometheus
      model:
        expr: |-
          sum by (namespace, job, route) (increase(sentinel_verdict_reasons_total{reason="overloaded"}[15m]))
            / (sum by (namespace, job, route) (increase(sentinel_verdict_reasons_total{reason=~"too_few_samples|timeout|scorer_error|unsafe_to_repeat|budget|overloaded"}[15m])) + sum by (namespace, job, route) (increase(sentinel_verdicts_total{verdict!="unscored"}[15m])) or sum by (namespace, job, route) (increase(sentinel_verdict_reasons_total{reason=~"too_few_samples|timeout|scorer_error|unsafe_to_repeat|budget|overloaded"}[15m]))) > 0.05
          and (sum by (namespace, job, route) (increase(sentinel_verdict_reasons_total{reason=~"too_few_samples|timeout|scorer_error|unsafe_to_repeat|budget|overloaded"}[15m])) + sum by (namespace, job, route) (increase(sentinel_verdicts_total{verdict!="unscored"}[15m])) or sum by (namespace, job, route) (increase(sentinel_verdict_reasons_total{reason=~"too_few_samples|timeout|scorer_error|unsafe_to_repeat|budget|overloaded"}[15m]))) >= 50
          and sum by (namespace, job, route) (increase(sentinel_verdict_reasons_total{reason="overloaded"}[2m])) > 0
        instant: true
        range: false
        refId: A
      refId: A
      relativeTimeRange:
        from: 600
        to: 0
    - datasourceUid: __expr__
      model:
        expression: is_number($A) || is_nan($A) || is_inf($A)
        type: math
        refId: B
      refId: B
      relativeTimeRange:
        from: 600
        to: 0
    for: 5m
    noDataState: OK
    execErrState: Error
    labels:
      severity: warning
    annotations:
      summary: The scorer has no time for some requests.
      description: '{{ $values.A.Value | humanizePercentage }} of the requests chosen for scoring on route {{ $labels.route }} were shed.'
      runbook_url: docs/runbook.md#sentineloverloaded
  - uid: SentinelUpstreamErrors
    title: SentinelUpstreamErrors
    condition: B
    data:
    - datasourceUid: sentinel-prometheus
      model:
        expr: |-
          sum by (namespace, job, route) (increase(sentinel_upstream_errors_total{status!="4xx"}[15m]))
            / sum by (namespace, job, route) (increase(sentinel_verdicts_total[15m])) > 0.1
          and sum by (namespace, job, route) (increase(sentinel_verdicts_total[15m])) >= 50
        instant: true
        range: false
        refId: A
      refId: A
      relativeTimeRange:
        from: 600
        to: 0
    - datasourceUid: __expr__
      model:
        expression: is_number($A) || is_nan($A) || is_inf($A)
        type: math
        refId: B
      refId: B
      relativeTimeRange:
        from: 600
        to: 0
    for: 5m
    noDataState: OK
    execErrState: Error
    labels:
      severity: warning
    annotations:
      summary: The upstream is failing the clients' own calls.
      description: '{{ $values.A.Value | humanizePercentage }} of the calls on route {{ $labels.route }} got a 429, a 5xx or no answer.'
      runbook_url: docs/runbook.md#sentinelupstreamerrors
- name: sentinel-review
  orgId: 1
  folder: Sentinel
  interval: 1m
  rules:
  - uid: SentinelBacklogOld
    title: SentinelBacklogOld
    condition: B
    data:
    - datasourceUid: sentinel-prometheus
      model:
        expr: max by (namespace, job, route) (sentinel_oldest_case_age_seconds) > 86400
        instant: true
        range: false
        refId: A
      refId: A
      relativeTimeRange:
        from: 600
        to: 0
    - datasourceUid: __expr__
      model:
        expression: is_number($A) || is_nan($A) || is_inf($A)
        type: math
        refId: B
      refId: B
      relativeTimeRange:
        from: 600
        to: 0
    for: 15m
    noDataState: OK
    execErrState: Error
    labels:
      severity: warning
    annotations:
      summary: Cases are waiting too long for an analyst.
      description: The oldest open case of route {{ $labels.route }} has waited {{ $values.A.Value | humanizeDuration }}.
      runbook_url: docs/runbook.md#sentinelbacklogold
  - uid: SentinelHoldsExpiring
    title: SentinelHoldsExpiring
    condition: B
    data:
    - datasourceUid: sentinel-prometheus
      model:
        expr: |-
          sum by (namespace, job, route) (increase(sentinel_holds_total{outcome=~"expired|overflow|store_error"}[30m])) >= 5
          and sum by (namespace, job, route) (increase(sentinel_holds_total{outcome=~"expired|overflow|store_error"}[30m]))
            / sum by (namespace, job, route) (increase(sentinel_holds_total{outcome=~".+"}[30m])) > 0.2
        instant: true
        range: false
        refId: A
      refId: A
      relativeTimeRange:
        from: 600
        to: 0
    - datasourceUid: __expr__
      model:
        expression: is_number($A) || is_nan($A) || is_inf($A)
        type: math
        refId: B
      refId: B
      relativeTimeRange:
        from: 600
        to: 0
    for: 2m
    noDataState: OK
    execErrState: Error
    labels:
      severity: warning
    annotations:
      summary: Held requests are ending without an analyst's decision.
      description: '{{ $values.A.Value | printf "%.0f" }} holds on route {{ $labels.route }} took their default in the last 30m.'
      runbook_url: docs/runbook.md#sentinelholdsexpiring
  - uid: SentinelNotificationsFailing
    title: SentinelNotificationsFailing
    condition: B
    data:
    - datasourceUid: sentinel-prometheus
      model:
        expr: |-
          max by (namespace, job) (sentinel_outbox_dead) > 0
          or max by (namespace, job) (min_over_time(sentinel_outbox_pending[15m]) > 0 and resets(sentinel_outbox_pending[15m]) == 0)
        instant: true
        range: false
        refId: A
      refId: A
      relativeTimeRange:
        from: 600
        to: 0
    - datasourceUid: __expr__
      model:
        expression: is_number($A) || is_nan($A) || is_inf($A)
        type: math
        refId: B
      refId: B
      relativeTimeRange:
        from: 600
        to: 0
    for: 15m
    noDataState: OK
    execErrState: Error
    labels:
      severity: warning
    annotations:
      summary: Notifications are not reaching their target.
      description: '{{ $values.A.Value | printf "%.0f" }} notifications are stuck or have been given up on.'
      runbook_url: docs/runbook.md#sentinelnotificationsfailing
- name: sentinel-health
  orgId: 1
  folder: Sentinel
  interval: 1m
  rules:
  - uid: SentinelDown
    title: SentinelDown
    condition: B
    data:
    - datasourceUid: sentinel-prometheus
      model:
        expr: absent(sentinel_build_info)
        instant: true
        range: false
        refId: A
      refId: A
      relativeTimeRange:
        from: 600
        to: 0
    - datasourceUid: __expr__
      model:
        expression: is_number($A) || is_nan($A) || is_inf($A)
        type: math
        refId: B
      refId: B
      relativeTimeRange:
        from: 600
        to: 0
    for: 3m
    noDataState: OK
    execErrState: Error
    labels:
      severity: critical
    annotations:
      summary: No Sentinel replica answers.
      description: Prometheus reaches no replica. Clients that call through Sentinel may be failing.
      runbook_url: docs/runbook.md#sentineldown
  - uid: SentinelReplicaDown
    title: SentinelReplicaDown
    condition: B
    data:
    - datasourceUid: sentinel-prometheus
      model:
        expr: |-
          up == 0
          and on (job, instance) last_over_time(sentinel_build_info[24h])
        instant: true
        range: false
        refId: A
      refId: A
      relativeTimeRange:
        from: 600
        to: 0
    - datasourceUid: __expr__
      model:
        expression: is_number($A) || is_nan($A) || is_inf($A)
        type: math
        refId: B
      refId: B
      relativeTimeRange:
        from: 600
        to: 0
    for: 10m
    noDataState: OK
    execErrState: Error
    labels:
      severity: warning
    annotations:
      summary: A Sentinel replica does not answer.
      description: Prometheus cannot scrape {{ $labels.instance }}.
      runbook_url: docs/runbook.md#sentinelreplicadown
  - uid: SentinelDatabaseDown
    title: SentinelDatabaseDown
    condition: B
    data:
    - datasourceUid: sentinel-prometheus
      model:
        expr: min by (namespace, job) (sentinel_database_up) == 0
        instant: true
        range: false
        refId: A
      refId: A
      relativeTimeRange:
        from: 600
        to: 0
    - datasourceUid: __expr__
      model:
        expression: is_number($A) || is_nan($A) || is_inf($A)
        type: math
        refId: B
      refId: B
      relativeTimeRange:
        from: 600
        to: 0
    for: 3m
    noDataState: OK
    execErrState: Error
    labels:
      severity: critical
    annotations:
      summary: Sentinel cannot write to its database.
      description: New cases are not stored, and held requests take their default at once.
      runbook_url: docs/runbook.md#sentineldatabasedown
  - uid: SentinelScorerDown
    title: SentinelScorerDown
    condition: B
    data:
    - datasourceUid: sentinel-prometheus
      model:
        expr: avg_over_time(sentinel_scorer_up[5m]) < 0.5
        instant: true
        range: false
        refId: A
      refId: A
      relativeTimeRange:
        from: 600
        to: 0
    - datasourceUid: __expr__
      model:
        expression: is_number($A) || is_nan($A) || is_inf($A)
        type: math
        refId: B
      refId: B
      relativeTimeRange:
        from: 600
        to: 0
    for: 5m
    noDataState: OK
    execErrState: Error
    labels:
      severity: warning
    annotations:
      summary: A replica's scorer is down or keeps restarting.
      description: The scorer of {{ $labels.instance }} is ready {{ $values.A.Value | humanizePercentage }} of the time.
      runbook_url: docs/runbook.md#sentinelscorerdown
  - uid: SentinelScorerPressureHigh
    title: SentinelScorerPressureHigh
    condition: B
    data:
    - datasourceUid: sentinel-prometheus
      model:
        expr: avg_over_time(sentinel_scorer_pressure[5m]) > 0.9
        instant: true
        range: false
        refId: A
      refId: A
      relativeTimeRange:
        from: 600
        to: 0
    - datasourceUid: __expr__
      model:
        expression: is_number($A) || is_nan($A) || is_inf($A)
        type: math
        refId: B
      refId: B
      relativeTimeRange:
        from: 600
        to: 0
    for: 15m
    noDataState: OK
    execErrState: Error
    labels:
      severity: warning
    annotations:
      summary: A replica's scorer has little or no capacity to spare.
      description: The scorer of {{ $labels.instance }} is asked for {{ $values.A.Value | humanizePercentage }} of what it can do.
      runbook_url: docs/runbook.md#sentinelscorerpressurehigh
  - uid: SentinelRefusingRequests
    title: SentinelRefusingRequests
    condition: B
    data:
    - datasourceUid: sentinel-prometheus
      model:
        expr: sum by (namespace, job, limit) (increase(sentinel_requests_refused_total[2m])) > 0
        instant: true
        range: false
        refId: A
      refId: A
      relativeTimeRange:
        from: 600
        to: 0
    - datasourceUid: __expr__
      model:
        expression: is_number($A) || is_nan($A) || is_inf($A)
        type: math
        refId: B
      refId: B
      relativeTimeRange:
        from: 600
        to: 0
    for: 5m
    noDataState: OK
    execErrState: Error
    labels:
      severity: critical
    annotations:
      summary: Clients are getting 503 from Sentinel.
      description: Requests are being refused at limits.{{ $labels.limit }}.
      runbook_url: docs/runbook.md#sentinelrefusingrequests
  - uid: SentinelSettingsRejected
    title: SentinelSettingsRejected
    condition: B
    data:
    - datasourceUid: sentinel-prometheus
      model:
        expr: min by (namespace, job) (sentinel_settings_valid) == 0
        instant: true
        range: false
        refId: A
      refId: A
      relativeTimeRange:
        from: 600
        to: 0
    - datasourceUid: __expr__
      model:
        expression: is_number($A) || is_nan($A) || is_inf($A)
        type: math
        refId: B
      refId: B
      relativeTimeRange:
        from: 600
        to: 0
    for: 5m
    noDataState: OK
    execErrState: Error
    labels:
      severity: warning
    annotations:
      summary: The settings file is invalid.
      description: The old settings stay in force, but a replica that restarts will not come back.
      runbook_url: docs/runbook.md#sentinelsettingsrejected
  - uid: SentinelSwitchedOff
    title: SentinelSwitchedOff
    condition: B
    data:
    - datasourceUid: sentinel-prometheus
      model:
        expr: max by (namespace, job) (sentinel_relay_only) == 1
        instant: true
        range: false
        refId: A
      refId: A
      relativeTimeRange:
        from: 600
        to: 0
    - datasourceUid: __expr__
      model:
        expression: is_number($A) || is_nan($A) || is_inf($A)
        type: math
        refId: B
      refId: B
      relativeTimeRange:
        from: 600
        to: 0
    for: 1h
    noDataState: OK
    execErrState: Error
    labels:
      severity: warning
    annotations:
      summary: Sentinel has been left switched off.
      description: 'It has only relayed for 1h: nothing is scored, blocked or held.'
      runbook_url: docs/runbook.md#sentinelswitchedoff
- name: sentinel-audits
  orgId: 1
  folder: Sentinel
  interval: 1m
  rules:
  - uid: SentinelAuditGateTripped
    title: SentinelAuditGateTripped
    condition: B
    data:
    - datasourceUid: sentinel-prometheus
      model:
        expr: max by (namespace, job, audit, run, rule) (sentinel_audit_gate_tripped) == 1
        instant: true
        range: false
        refId: A
      refId: A
      relativeTimeRange:
        from: 600
        to: 0
    - datasourceUid: __expr__
      model:
        expression: is_number($A) || is_nan($A) || is_inf($A)
        type: math
        refId: B
      refId: B
      relativeTimeRange:
        from: 600
        to: 0
    for: 15m
    noDataState: OK
    execErrState: Error
    labels:
      severity: warning
    annotations:
      summary: An audit's latest run failed a gate.
      description: The audit {{ $labels.audit }} ({{ $labels.run }}) tripped the gate {{ $labels.rule }}.
      runbook_url: docs/runbook.md#sentinelauditgatetripped
  - uid: SentinelAuditStale
    title: SentinelAuditStale
    condition: B
    data:
    - datasourceUid: sentinel-prometheus
      model:
        expr: time() - min by (namespace, job, audit, run) (sentinel_audit_answered_timestamp_seconds{answer="oldest"}) > 8 * 86400
        instant: true
        range: false
        refId: A
      refId: A
      relativeTimeRange:
        from: 600
        to: 0
    - datasourceUid: __expr__
      model:
        expression: is_number($A) || is_nan($A) || is_inf($A)
        type: math
        refId: B
      refId: B
      relativeTimeRange:
        from: 600
        to: 0
    for: 15m
    noDataState: OK
    execErrState: Error
    labels:
      severity: warning
    annotations:
      summary: An audit's figures rest on old answers.
      description: The oldest answer of the audit {{ $labels.audit }} ({{ $labels.run }}) was given {{ $values.A.Value | humanizeDuration }} ago.
      runbook_url: docs/runbook.md#sentinelauditstale
  - uid: SentinelAuditIncomplete
    title: SentinelAuditIncomplete
    condition: B
    data:
    - datasourceUid: sentinel-prometheus
      model:
        expr: |-
          sum by (namespace, job, audit, run, model) (sentinel_audit_observations{status!="ok"})
            / sum by (namespace, job, audit, run, model) (sentinel_audit_observations) > 0.2
        instant: true
        range: false
        refId: A
      refId: A
      relativeTimeRange:
        from: 600
        to: 0
    - datasourceUid: __expr__
      model:
        expression: is_number($A) || is_nan($A) || is_inf($A)
        type: math
        refId: B
      refId: B
      relativeTimeRange:
        from: 600
        to: 0
    for: 15m
    noDataState: OK
    execErrState: Error
    labels:
      severity: warning
    annotations:
      summary: Much of an audit's latest run gave no outcome.
      description: '{{ $values.A.Value | humanizePercentage }} of the observations of {{ $labels.model }} in the audit {{ $labels.audit }} ({{ $labels.run }}) failed or were unparseable.'
      runbook_url: docs/runbook.md#sentinelauditincomplete
