"""The alerts. Each has an entry of the same name in docs/runbook.md.

An alert on a share of requests also needs a least number of them, so that a quiet route cannot
page anyone. No alert uses a recording rule, so Grafana can evaluate the same expressions.
"""

from dataclasses import dataclass
from typing import Any, Literal

from grafana.generate.promql import (
    BUDGET,
    FAULTS,
    INCONSISTENT,
    OVERLOADED,
    RUN,
    SCORED,
    Scope,
    aggregate,
    increase,
    plus,
    reason,
    shared,
)

SITE = "namespace, job"
ROUTE = f"{SITE}, route"
MODEL = f"{ROUTE}, model"

_ROUTE = "route {{ $labels.route }}"
_SHARE = "{{ $value | humanizePercentage }}"
_COUNT = '{{ $value | printf "%.0f" }}'


@dataclass(frozen=True)
class Tuning:
    """The numbers are text, so that the chart can leave a placeholder in their place."""

    selector: str = ""
    """Label matchers that pick one installation."""
    inconsistent_budget: str = "0.05"
    """The share of scored requests that may be inconsistent in the long run."""
    min_requests: str = "50"
    runbook_url: str = "docs/runbook.md"
    minute: int = 60
    """How many seconds a rule's minute lasts. A drill makes it shorter."""
    audit_selector: str = ""
    """Matchers for the audits to alert on. Their gauges have a job of their own."""
    audit_max_age_days: str = "8"

    def span(self, minutes: int) -> str:
        seconds = minutes * self.minute
        unit, size = next(u for u in (("h", 3600), ("m", 60), ("s", 1)) if seconds % u[1] == 0)
        return f"{seconds // size}{unit}"


@dataclass(frozen=True)
class Alert:
    name: str
    severity: Literal["critical", "warning"]
    wait: int
    """Minutes for which the conditions must hold."""
    conditions: tuple[str, ...]
    """All must hold. The first gives the alert its labels and its value."""
    summary: str
    description: str

    def rule(self, tuning: Tuning) -> dict[str, Any]:
        return {
            "alert": self.name,
            "expr": "\nand ".join(self.conditions),
            "for": tuning.span(self.wait),
            "labels": {"severity": self.severity},
            "annotations": {
                "summary": self.summary,
                "description": self.description,
                "runbook_url": f"{tuning.runbook_url}#{self.name.lower()}",
            },
        }


def rule_groups(tuning: Tuning) -> dict[str, list[dict[str, Any]]]:
    groups = {"answers": _answers, "coverage": _coverage, "review": _review, "health": _health}
    alerts = {name: group(tuning, Scope(tuning.selector)) for name, group in groups.items()}
    alerts["audits"] = _audits(tuning, Scope(tuning.audit_selector))
    return {
        f"sentinel-{name}": [alert.rule(tuning) for alert in group]
        for name, group in alerts.items()
    }


def _answers(tuning: Tuning, series: Scope) -> list[Alert]:
    def verdicts(which: str, minutes: int) -> str:
        return increase(series("sentinel_verdicts_total", which), tuning.span(minutes), MODEL)

    def burn(factor: int, long: int, short: int, least: str) -> tuple[str, ...]:
        """The long window says that it matters, and the short one that it still goes on."""
        limit = f"{factor} * {tuning.inconsistent_budget}"
        shares = (
            f"{verdicts(INCONSISTENT, minutes)}\n  / {verdicts(SCORED, minutes)} > {limit}"
            for minutes in (long, short)
        )
        return (*shares, f"{verdicts(SCORED, long)} >= {least}")

    splits = series("sentinel_verdict_reasons_total", reason("refusal_split"))
    flips = increase(splits, tuning.span(60), MODEL)
    model = "{{ $labels.model }} on " + _ROUTE
    return [
        Alert(
            "SentinelConsistencyFastBurn",
            "critical",
            2,
            burn(6, 30, 5, tuning.min_requests),
            "A model has stopped agreeing with itself.",
            f"{_SHARE} of the scored answers of {model} were inconsistent "
            f"in the last {tuning.span(30)}.",
        ),
        Alert(
            "SentinelConsistencySlowBurn",
            "warning",
            15,
            burn(2, 360, 30, f"4 * {tuning.min_requests}"),
            "A model is inconsistent more often than its budget allows.",
            f"{_SHARE} of the scored answers of {model} were inconsistent "
            f"in the last {tuning.span(360)}.",
        ),
        Alert(
            "SentinelRefusalFlips",
            "warning",
            10,
            (
                f"{flips}\n  / {verdicts(SCORED, 60)} > 0.02",
                f"{flips} >= 5",
                f"{verdicts(SCORED, 60)} >= {tuning.min_requests}",
            ),
            "A model both refuses and answers the same requests.",
            f"{_SHARE} of the scored requests to {model} split on whether to refuse.",
        ),
        Alert(
            "SentinelDrift",
            "warning",
            5,
            (f"{shared(series('sentinel_drift'), f'{ROUTE}, test')} == 1",),
            "A route's scores or refusals have shifted.",
            f"The drift test {{{{ $labels.test }}}} is in alarm on {_ROUTE}.",
        ),
        Alert(
            "SentinelCalibrationStale",
            "warning",
            30,
            (f"{shared(series('sentinel_profile_stale'), f'{ROUTE}, cause')} == 1",),
            "A route's calibration no longer describes its traffic.",
            f"The profile of {_ROUTE} is stale. Cause: {{{{ $labels.cause }}}}.",
        ),
        Alert(
            "SentinelMissRateOverBound",
            "warning",
            30,
            (
                shared(series("sentinel_miss_rate", 'bound="lower"'), ROUTE)
                + f"\n  > {shared(series('sentinel_profile_risk_bound'), ROUTE)}",
            ),
            "More wrong answers get through than the calibration promised.",
            f"Spot checks show that at least {_SHARE} of the answers passed on {_ROUTE} are wrong.",
        ),
    ]


def _coverage(tuning: Tuning, series: Scope) -> list[Alert]:
    window, least = tuning.span(15), tuning.min_requests

    def lost(*reasons: str) -> str:
        return increase(series("sentinel_verdict_reasons_total", reason(*reasons)), window, ROUTE)

    scored = increase(series("sentinel_verdicts_total", SCORED), window, ROUTE)
    requests = increase(series("sentinel_verdicts_total"), window, ROUTE)
    failures = series("sentinel_upstream_errors_total", 'status!="4xx"')
    shed = series("sentinel_verdict_reasons_total", reason(OVERLOADED))
    wanted = plus(lost(*FAULTS, BUDGET, OVERLOADED), scored)
    return [
        Alert(
            "SentinelNoScores",
            "critical",
            5,
            (f"{lost(*FAULTS, BUDGET, OVERLOADED)} >= {least}\nunless {scored} > 0",),
            "A route has traffic and none of it is scored.",
            f"{_COUNT} requests on {_ROUTE} should have been scored in the last {window}, "
            "and none was.",
        ),
        Alert(
            "SentinelUnscoredShareHigh",
            "warning",
            15,
            (f"{lost(*FAULTS)}\n  / {wanted} > 0.2", f"{wanted} >= {least}"),
            "Many requests that should be scored are not.",
            f"{_SHARE} of the requests chosen for scoring on {_ROUTE} ended unscored.",
        ),
        Alert(
            "SentinelBudgetSpent",
            "warning",
            15,
            (f"{lost(BUDGET)}\n  / {wanted} > 0.1", f"{wanted} >= {least}"),
            "A cap on sampling is leaving requests unscored.",
            f"{_SHARE} of the requests chosen for scoring on {_ROUTE} met a cap or a quota.",
        ),
        Alert(
            "SentinelOverloaded",
            "warning",
            5,
            (
                f"{lost(OVERLOADED)}\n  / {wanted} > 0.05",
                f"{wanted} >= {least}",
                f"{increase(shed, tuning.span(2), ROUTE)} > 0",
            ),
            "The scorer has no time for some requests.",
            f"{_SHARE} of the requests chosen for scoring on {_ROUTE} were shed.",
        ),
        Alert(
            "SentinelUpstreamErrors",
            "warning",
            5,
            (
                f"{increase(failures, window, ROUTE)}\n  / {requests} > 0.1",
                f"{requests} >= {least}",
            ),
            "The upstream is failing the clients' own calls.",
            f"{_SHARE} of the calls on {_ROUTE} got a 429, a 5xx or no answer.",
        ),
    ]


def _review(tuning: Tuning, series: Scope) -> list[Alert]:
    def holds(outcomes: str) -> str:
        ended = series("sentinel_holds_total", f'outcome=~"{outcomes}"')
        return increase(ended, tuning.span(30), ROUTE)

    undecided = holds("expired|overflow|store_error")
    pending = f"{series('sentinel_outbox_pending')}[{tuning.span(15)}]"
    oldest = shared(series("sentinel_oldest_case_age_seconds"), ROUTE)
    return [
        Alert(
            "SentinelBacklogOld",
            "warning",
            15,
            (f"{oldest} > {24 * 60 * tuning.minute}",),
            "Cases are waiting too long for an analyst.",
            f"The oldest open case of {_ROUTE} has waited {{{{ $value | humanizeDuration }}}}.",
        ),
        Alert(
            "SentinelHoldsExpiring",
            "warning",
            2,
            (f"{undecided} >= 5", f"{undecided}\n  / {holds('.+')} > 0.2"),
            "Held requests are ending without an analyst's decision.",
            f"{_COUNT} holds on {_ROUTE} took their default in the last {tuning.span(30)}.",
        ),
        Alert(
            "SentinelNotificationsFailing",
            "warning",
            15,
            # `resets` counts a series' falls: a busy outbox has some, and a stuck one has none.
            (
                f"{shared(series('sentinel_outbox_dead'), SITE)} > 0\nor "
                + shared(f"min_over_time({pending}) > 0 and resets({pending}) == 0", SITE),
            ),
            "Notifications are not reaching their target.",
            f"{_COUNT} notifications are stuck or have been given up on.",
        ),
    ]


def _health(tuning: Tuning, series: Scope) -> list[Alert]:
    running, refused = series("sentinel_build_info"), series("sentinel_requests_refused_total")
    return [
        Alert(
            "SentinelDown",
            "critical",
            3,
            (f"absent({running})",),
            "No Sentinel replica answers.",
            "Prometheus reaches no replica. Clients that call through Sentinel may be failing.",
        ),
        Alert(
            "SentinelReplicaDown",
            "warning",
            10,
            # The second condition picks Sentinel's targets, whatever their job is called.
            (
                f"{series('up')} == 0",
                f"on (job, instance) last_over_time({running}[{tuning.span(24 * 60)}])",
            ),
            "A Sentinel replica does not answer.",
            "Prometheus cannot scrape {{ $labels.instance }}.",
        ),
        Alert(
            "SentinelDatabaseDown",
            "critical",
            3,
            (f"min by ({SITE}) ({series('sentinel_database_up')}) == 0",),
            "Sentinel cannot write to its database.",
            "New cases are not stored, and held requests take their default at once.",
        ),
        Alert(
            "SentinelScorerDown",
            "warning",
            5,
            (f"avg_over_time({series('sentinel_scorer_up')}[{tuning.span(5)}]) < 0.5",),
            "A replica's scorer is down or keeps restarting.",
            f"The scorer of {{{{ $labels.instance }}}} is ready {_SHARE} of the time.",
        ),
        Alert(
            "SentinelScorerPressureHigh",
            "warning",
            15,
            (f"avg_over_time({series('sentinel_scorer_pressure')}[{tuning.span(5)}]) > 0.9",),
            "A replica's scorer has little or no capacity to spare.",
            f"The scorer of {{{{ $labels.instance }}}} is asked for {_SHARE} of what it can do.",
        ),
        Alert(
            "SentinelRefusingRequests",
            "critical",
            5,
            (f"{increase(refused, tuning.span(2), f'{SITE}, limit')} > 0",),
            "Clients are getting 503 from Sentinel.",
            "Requests are being refused at limits.{{ $labels.limit }}.",
        ),
        Alert(
            "SentinelSettingsRejected",
            "warning",
            5,
            (f"min by ({SITE}) ({series('sentinel_settings_valid')}) == 0",),
            "The settings file is invalid.",
            "The old settings stay in force, but a replica that restarts will not come back.",
        ),
        Alert(
            "SentinelSwitchedOff",
            "warning",
            60,
            (f"{shared(series('sentinel_relay_only'), SITE)} == 1",),
            "Sentinel has been left switched off.",
            f"It has only relayed for {tuning.span(60)}: nothing is scored, blocked or held.",
        ),
    ]


def _audits(tuning: Tuning, series: Scope) -> list[Alert]:
    def observations(*which: str) -> str:
        return aggregate("sum", f"{RUN}, model", series("sentinel_audit_observations", *which))

    tripped = aggregate("max", f"{RUN}, rule", series("sentinel_audit_gate_tripped"))
    oldest = series("sentinel_audit_answered_timestamp_seconds", 'answer="oldest"')
    limit = f"{tuning.audit_max_age_days} * {24 * 60 * tuning.minute}"
    missing = observations('status!="ok"')
    audit = "audit {{ $labels.audit }} ({{ $labels.run }})"
    # A run that was cut short pushes what it has, so each alert leaves time for its retry.
    return [
        Alert(
            "SentinelAuditGateTripped",
            "warning",
            15,
            (f"{tripped} == 1",),
            "An audit's latest run failed a gate.",
            f"The {audit} tripped the gate {{{{ $labels.rule }}}}.",
        ),
        Alert(
            "SentinelAuditStale",
            "warning",
            15,
            (f"time() - {aggregate('min', RUN, oldest)} > {limit}",),
            "An audit's figures rest on old answers.",
            f"The oldest answer of the {audit} was given {{{{ $value | humanizeDuration }}}} ago.",
        ),
        Alert(
            "SentinelAuditIncomplete",
            "warning",
            15,
            (f"{missing}\n  / {observations()} > 0.2",),
            "Much of an audit's latest run gave no outcome.",
            f"{_SHARE} of the observations of {{{{ $labels.model }}}} in the {audit} "
            "failed or were unparseable.",
        ),
    ]
