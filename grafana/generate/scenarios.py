"""Made-up histories, and exactly which alerts fire in each: the input of `promtool test rules`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

_LENGTH = 400
"""Minutes; longer than any scenario looks."""

Series = dict[str, str]
Phases = float | Sequence[tuple[float, int]]
"""A value for the whole history, or (value, minutes) in turn."""


@dataclass(frozen=True)
class Scenario:
    name: str
    series: Series
    firing: Mapping[int, str]
    """For each minute, the names of all alerts that fire then, without `Sentinel`."""


def rule_tests(rule_file: str) -> dict[str, Any]:
    tests = [_test(scenario) for scenario in SCENARIOS]
    return {"rule_files": [rule_file], "evaluation_interval": "1m", "tests": tests}


def _test(scenario: Scenario) -> dict[str, Any]:
    series = _gauge("build_info", 1) | scenario.series
    return {
        "name": scenario.name,
        "interval": "1m",
        "input_series": [{"series": name, "values": values} for name, values in series.items()],
        "promql_expr_test": [
            {
                "expr": 'count by (alertname) (ALERTS{alertstate="firing"})',
                "eval_time": f"{minute}m",
                "exp_samples": [
                    {"labels": f'{{alertname="Sentinel{name}"}}', "value": 1}
                    for name in names.split()
                ],
            }
            for minute, names in scenario.firing.items()
        ],
    }


def _name(metric: str, labels: Mapping[str, str]) -> str:
    pairs = ({"job": "llm", "instance": "a"} | dict(labels)).items()
    return metric + "{" + ", ".join(f'{name}="{value}"' for name, value in pairs) + "}"


def _phases(phases: Phases) -> Sequence[tuple[float, int]]:
    return [(phases, _LENGTH)] if isinstance(phases, int | float) else phases


def _gauge(name: str, phases: Phases, **labels: str) -> Series:
    values = " ".join(f"{value}+0x{minutes - 1}" for value, minutes in _phases(phases))
    return {_name(f"sentinel_{name}", labels): values}


def _counter(name: str, per_minute: Phases, **labels: str) -> Series:
    parts, reached = [], 0.0
    for step, minutes in _phases(per_minute):
        parts.append(f"{reached:g}+{step}x{minutes - 1}")
        reached += step * minutes
    return {_name(f"sentinel_{name}_total", {"route": "triage"} | labels): " ".join(parts)}


def _scored(consistent: Phases, inconsistent: Phases = 0, **labels: str) -> Series:
    steady = _counter("verdicts", consistent, verdict="consistent", **labels)
    return steady | _counter("verdicts", inconsistent, verdict="inconsistent", **labels)


def _unscored(reason: str, per_minute: Phases) -> Series:
    verdicts = _counter("verdicts", per_minute, verdict="unscored")
    return verdicts | _counter("verdict_reasons", per_minute, verdict="unscored", reason=reason)


def _flips(per_minute: float) -> Series:
    return _counter("verdict_reasons", per_minute, verdict="inconsistent", reason="refusal_split")


def _failed(status: str, per_minute: float) -> Series:
    errors = _counter("upstream_errors", per_minute, status=status)
    return errors | _unscored("primary_failed", per_minute)


def _holds(expired: float, approved: float) -> Series:
    ended = _counter("holds", expired, outcome="expired")
    return ended | _counter("holds", approved, outcome="approve")


def _both(name: str, phases: Phases, **labels: str) -> Series:
    """Two replicas that report the same gauge."""
    return _gauge(name, phases, **labels) | _gauge(name, phases, instance="b", **labels)


def _miss_rate(lower: float, estimate: float) -> Series:
    return (
        _both("miss_rate", lower, route="triage", bound="lower")
        | _both("miss_rate", estimate, route="triage", bound="estimate")
        | _both("profile_risk_bound", 0.05, route="triage")
    )


def _gone(instance: str, minutes: int) -> Series:
    """A replica that answers for ten minutes, and then not for these."""
    where = {"instance": instance}
    return {
        _name("sentinel_build_info", where): f"1+0x9 stale _x{minutes - 1} 1+0x60",
        _name("up", where): f"1+0x9 0+0x{minutes - 1} 1+0x60",
    }


def _audit(name: str, phases: Phases, **labels: str) -> Series:
    return _gauge(f"audit_{name}", phases, **{"job": "audit", "audit": "cues", "run": "m"} | labels)


def _answered(oldest: Phases, newest: Phases, **labels: str) -> Series:
    """In seconds from the history's start."""
    first = _audit("answered_timestamp_seconds", oldest, answer="oldest", **labels)
    return first | _audit("answered_timestamp_seconds", newest, answer="newest", **labels)


def _observed(ok: Phases, unparseable: Phases, failed: Phases, model: str = "m") -> Series:
    return (
        _audit("observations", ok, model=model, status="ok")
        | _audit("observations", unparseable, model=model, status="unparseable")
        | _audit("observations", failed, model=model, status="failed")
    )


_DAY = 24 * 3600

SCENARIOS = (
    Scenario("healthy traffic", _scored(96, 4) | _flips(1), {5: "", 60: ""}),
    Scenario(
        "a model turns inconsistent, and recovers",
        _scored([(100, 60), (0, 13), (100, 60)], [(0, 60), (100, 13), (0, 60)]),
        {60: "", 73: "ConsistencyFastBurn", 79: ""},
    ),
    Scenario(
        "a spike of three minutes",
        _scored([(100, 60), (0, 3), (100, 60)], [(0, 60), (100, 3), (0, 60)]),
        {63: "", 66: "", 85: ""},
    ),
    Scenario(
        "a model stays at three times its budget, and recovers",
        _scored(85, [(15, 60), (0, 60)]),
        {60: "ConsistencySlowBurn", 75: ""},
    ),
    Scenario(
        "one bad model beside a busy good one",
        _scored(1000, model="good") | _scored(0, 10, model="bad"),
        {10: "ConsistencyFastBurn"},
    ),
    Scenario(
        "replicas that have enough traffic only together",
        _scored(0, 1) | _scored(0, 1, instance="b"),
        {35: "ConsistencyFastBurn"},
    ),
    Scenario(
        "a replica restarts and its counters begin again",
        dict(zip(_scored(0), ("0+96x40 0+96x40", "9000+4x40 0+4x40"), strict=True)),
        {42: "", 45: "", 70: ""},
    ),
    Scenario(
        "low traffic, all of it inconsistent",
        _scored(0, 0.5) | _flips(0.5),
        {10: "", 60: "", 380: ""},
    ),
    Scenario(
        "low traffic, none of it scored",
        _scored(0) | _unscored("scorer_error", 1) | _counter("verdict_reasons", 1, reason="budget"),
        {45: ""},
    ),
    Scenario("low traffic, all of it failing", _scored(0) | _failed("5xx", 2), {60: ""}),
    Scenario("no traffic", _scored(0), {60: ""}),
    Scenario("refusals flip", _scored(96, 4) | _flips(4), {5: "", 30: "RefusalFlips"}),
    Scenario("three flips an hour", _scored(1, 0.05) | _flips(0.05), {80: ""}),
    Scenario(
        "the scorer fails every request",
        _scored([(100, 10), (0, 60)]) | _unscored("scorer_error", [(0, 10), (100, 60)]),
        {20: "", 35: "NoScores UnscoredShareHigh"},
    ),
    Scenario(
        "a third of the checks time out",
        _scored(60) | _unscored("timeout", 30),
        {10: "", 30: "UnscoredShareHigh"},
    ),
    Scenario("a few checks time out", _scored(90) | _unscored("timeout", 10), {60: ""}),
    Scenario("a sample rate of 1%", _scored(10) | _unscored("not_sampled", 990), {60: ""}),
    Scenario("a sample rate of 0", _scored(0) | _unscored("not_sampled", 990), {60: ""}),
    Scenario("the budget runs out", _scored(70) | _unscored("budget", 30), {30: "BudgetSpent"}),
    Scenario("the budget is brushed", _scored(97) | _unscored("budget", 3), {60: ""}),
    Scenario(
        "an overload, and its end",
        _scored(60) | _unscored("overloaded", [(0, 20), (40, 20), (0, 30)]),
        {22: "", 30: "Overloaded", 43: ""},
    ),
    Scenario(
        "a minute of overload",
        _scored(60) | _unscored("overloaded", [(0, 20), (500, 1), (0, 30)]),
        {23: "", 27: "", 32: ""},
    ),
    Scenario("a few requests are shed", _scored(98) | _unscored("overloaded", 2), {60: ""}),
    Scenario(
        "a scorer has a spike, runs full, and gets help",
        _gauge("scorer_pressure", [(0.6, 5), (5, 1), (0.6, 20), (0.95, 25), (0.5, 20)]),
        {10: "", 25: "", 48: "ScorerPressureHigh", 54: ""},
    ),
    Scenario(
        "a burst is refused, and later a steady stream",
        _counter(
            "requests_refused",
            [(0, 5), (500, 1), (0, 24), (10, 10), (0, 20)],
            limit="max_open_requests",
        ),
        {10: "", 12: "", 38: "RefusingRequests", 45: ""},
    ),
    Scenario("the upstream is down", _scored(0) | _failed("none", 100), {30: "UpstreamErrors"}),
    Scenario("a client sends bad requests", _scored(50) | _failed("4xx", 50), {30: ""}),
    Scenario(
        "a case passes a day, and is settled",
        _both("oldest_case_age_seconds", [(0.6 * _DAY, 30), (1.1 * _DAY, 30), (0, 30)], route="a"),
        {29: "", 50: "BacklogOld", 62: ""},
    ),
    Scenario("nobody decides the holds", _holds(1, 0), {3: "", 15: "HoldsExpiring"}),
    Scenario("a few of many holds expire", _holds(1, 9), {60: ""}),
    Scenario("a hold expires every ten minutes", _holds(0.1, 0), {60: ""}),
    Scenario(
        "the outbox only grows",
        _both("outbox_pending", [(0, 20), (3, 10), (8, 60)]) | _both("outbox_dead", 0),
        {40: "", 55: "NotificationsFailing"},
    ),
    Scenario(
        "the outbox is busy and never empty",
        _both("outbox_pending", [(2, 2), (9, 3)] * 20) | _both("outbox_dead", 0),
        {35: "", 48: ""},
    ),
    Scenario(
        "a notification is given up on, and sent again",
        _both("outbox_pending", 0) | _both("outbox_dead", [(1, 30), (0, 30)]),
        {20: "NotificationsFailing", 32: ""},
    ),
    Scenario(
        "one replica sees drift",
        _gauge("drift", [(0, 10), (1, 30)], test="score_down")
        | _gauge("drift", 0, test="score_down", instance="b"),
        {9: "", 20: "Drift"},
    ),
    Scenario(
        "the model changes under a profile",
        _both("profile_stale", [(0, 40), (1, 60)], cause="model"),
        {39: "", 75: "CalibrationStale"},
    ),
    Scenario("spot checks break the promise", _miss_rate(0.08, 0.12), {35: "MissRateOverBound"}),
    Scenario("too few spot checks to tell", _miss_rate(0.03, 0.25), {35: ""}),
    Scenario(
        "the only replica stops, and comes back",
        _gone("a", 20),
        {11: "", 14: "Down", 25: "Down ReplicaDown", 32: ""},
    ),
    Scenario("a restart of two minutes", _gone("a", 2), {11: "", 12: "", 14: ""}),
    Scenario("one of two replicas stops", _gone("b", 20), {14: "", 25: "ReplicaDown"}),
    Scenario("another job's target is down", {_name("up", {"job": "other"}): "0+0x30"}, {25: ""}),
    Scenario(
        "the database blinks, and then goes",
        _both("database_up", [(1, 5), (0, 1), (1, 5), (0, 30)]),
        {6: "", 9: "", 15: "DatabaseDown"},
    ),
    Scenario(
        "the scorer restarts once, and then all the time",
        _gauge("scorer_up", [(1, 10), (0, 1), (1, 10), *[(0, 3), (1, 1)] * 10]),
        {17: "", 40: "ScorerDown"},
    ),
    Scenario(
        "a bad edit of the settings",
        _both("settings_valid", [(1, 10), (0, 10), (1, 10)]),
        {9: "", 17: "SettingsRejected", 22: ""},
    ),
    Scenario(
        "the off switch is left on",
        _both("relay_only", 1) | _scored(0) | _unscored("switched_off", 100),
        {50: "", 65: "SwitchedOff"},
    ),
    Scenario(
        "a healthy weekly audit",
        _audit("gate_tripped", 0, rule="a") | _answered(-7 * _DAY, 0) | _observed(85, 10, 5),
        {30: ""},
    ),
    Scenario(
        "one of two gates trips, and the next run passes",
        _audit("gate_tripped", [(0, 5), (1, 20), (0, 10)], rule="a")
        | _audit("gate_tripped", 0, rule="b"),
        {4: "", 22: "AuditGateTripped", 26: ""},
    ),
    Scenario(
        "an audit misses its week, and runs again",
        _answered([(600 - 8 * _DAY, 30), (1800, 10)], [(900 - 8 * _DAY, 30), (1800, 10)]),
        {20: "", 28: "AuditStale", 31: ""},
    ),
    Scenario(
        "an old run is topped up with new answers, beside a fresh one",
        _answered(-30 * _DAY, 0) | _answered(0, 0, run="other"),
        {20: "AuditStale"},
    ),
    Scenario("an audit gets no answer at all", _observed(0, 0, 100), {20: "AuditIncomplete"}),
    Scenario(
        "one of two audited models cannot be read",
        _observed(70, 30, 0) | _observed(100, 0, 0, model="other"),
        {20: "AuditIncomplete"},
    ),
    Scenario(
        "an audit is cut short, and its retry finishes it",
        _observed([(10, 5), (100, 30)], 0, [(90, 5), (0, 30)])
        | _audit("gate_tripped", [(1, 5), (0, 30)], rule="a"),
        {4: "", 20: ""},
    ),
)
