"""A profile in words, the same for the terminal, the report and the console."""

from collections.abc import Mapping

from sentinel.calibration.canary import Replay, ReplayOutcome
from sentinel.calibration.findings import Findings, findings_of
from sentinel.domain.profile import Profile


def percent(share: float) -> str:
    return f"{100 * share:.1f}".removesuffix(".0") + "%" if share >= 0.01 else f"{100 * share:.2g}%"


def headline(profile: Profile) -> str:
    promise = profile.promise
    if promise is None:
        return "No risk is stated, since that takes labels of right and wrong."
    if promise.risk_bound >= 1:
        return "Nothing can be promised of the answers that pass."
    return (
        f"At most {percent(promise.risk_bound)} of passed answers are wrong, with "
        f"{percent(promise.confidence)} confidence. About {promise.coverage:.0%} of scored "
        "requests pass."
    )


def shortfall(profile: Profile) -> str | None:
    """Why the goal was not met, and what would help."""
    promise, findings = profile.promise, findings_of(profile)
    if promise is None or promise.met:
        return None
    if promise.target_risk is None:
        return (
            f"The budget of {promise.reviews_per_hour:g} reviews an hour cannot be met: splits, "
            "vetoes and spot checks alone take more, whatever the threshold."
        )
    return f"The target of {percent(promise.target_risk)} {_remedy(findings)}"


def _remedy(findings: Findings) -> str:
    if findings.more_labels is not None:
        kind = "labels" if findings.spot_checks is None else "reviewed spot checks"
        return (
            f"is not met: too few labels to prove it. About {findings.more_labels:,} more {kind} "
            "are needed."
        )
    if findings.lowest_risk is None:
        return "is not met."
    return (
        f"cannot be met: even among the best-scored answers about {percent(findings.lowest_risk)} "
        "are wrong, so no number of further labels is likely to prove it. Choose a higher target."
    )


def facts(profile: Profile) -> list[tuple[str, str]]:
    promise, found = profile.promise, findings_of(profile)
    weights = sorted(profile.weights.items(), key=lambda item: -item[1])
    rows = [
        ("Threshold", f"{profile.threshold:g}, with min_agreement {profile.min_agreement:g}"),
        ("Weights", ", ".join(f"{name} {weight:g}" for name, weight in weights)),
    ]
    if promise:
        checks = "" if found.spot_checks is None else f", {found.spot_checks:,} spot checks"
        wrong = f" ({found.wrong:,} wrong{checks})" if found.wrong else ""
        rows.append(("Labels", f"{profile.labels:,}{wrong}"))
        evidence = f"{promise.passed:,} held-out answers pass, and {promise.wrong:,} count as wrong"
        rows.append(("Evidence", evidence))
    if found.reviews_per_hour is not None and found.requests_per_hour:
        load = f"{round(found.reviews_per_hour, 1):,g} reviews an hour"
        rows.append(("Workload", f"{load}, at {found.requests_per_hour:,.0f} scored requests"))
    if found.brier is not None:
        rows.append(
            ("Brier score", f"{found.brier:.3f}; the base rate's is {found.base_brier:.3f}")
        )
    if found.rated:
        use = "; the weights are fitted to them" if found.fitted_to_ratings else ""
        rows.append(("Ratings", f"{found.rated:,} rows{use}"))
    if raters := found.raters:
        figures = (("Krippendorff's alpha", raters.alpha), ("Spearman", raters.spearman))
        known = ", ".join(f"{name} {value:.2f}" for name, value in figures if value is not None)
        rows.append(("Raters agree", f"{known or 'always'}, on {raters.rows:,} rows"))
    return rows


def rolled_back(route: str, active: str | None) -> str:
    return f"The route {route} is back on {f'the profile {active}' if active else 'its settings'}."


def staleness(causes: Mapping[str, str]) -> str:
    return "; ".join(
        f"it is {new} old" if cause == "age" else f"the {cause} is now {new}"
        for cause, new in causes.items()
    )


def replay_headline(replay: Replay) -> str:
    right = sum(case.was_right for case in replay.cases)
    failed = replay.counts[ReplayOutcome.FAILED]
    regressed = replay.counts[ReplayOutcome.REGRESSED]
    return (
        f"{'Passed' if replay.passed else 'Failed'}: {regressed} of {right} "
        f"right answers regressed, where {percent(replay.max_regressed)} may."
    ) + (f" {failed} of {len(replay.cases)} cases could not be replayed." if failed else "")
