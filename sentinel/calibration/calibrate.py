"""From examples to a profile."""

import math
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

import msgspec
import numpy as np
from msgspec.structs import replace

from sentinel.calibration import bound, choose, measures
from sentinel.calibration.drift import baseline_of
from sentinel.calibration.examples import (
    HELD_OUT,
    CannotCalibrate,
    Example,
    ExampleColumns,
    tabulate,
)
from sentinel.calibration.findings import Findings
from sentinel.calibration.fit import fit_curve, fit_weights
from sentinel.calibration.options import CalibrationOptions
from sentinel.calibration.profiles import identified
from sentinel.calibration.staleness import usual_values
from sentinel.domain.profile import FittedFor, Profile

MIN_LABELS = 20


def calibrate(
    examples: Sequence[Example], options: CalibrationOptions, notes: Sequence[str] = ()
) -> Profile:
    """A profile with its findings. One whose goal was not met says so in its promise."""
    profile, table = fit_profile(examples, options)
    findings = Findings(
        held_out=int(table.held.sum()),
        fitted_to_ratings=options.fit_to_ratings or profile.promise is None,
        notes=(*notes, *_caveats(examples, table, profile)),
    )
    if profile.promise:
        findings = _against_labels(findings, examples, table, profile, options)
    findings = _against_ratings(findings, examples, table, profile)
    return identified(replace(profile, findings=msgspec.json.decode(msgspec.json.encode(findings))))


def fit_profile(
    examples: Sequence[Example], options: CalibrationOptions
) -> tuple[Profile, ExampleColumns]:
    """Without findings or an id. With ratings and no labels, it has no risk and no promise."""
    labelled = [example.correct is not None for example in examples]
    rated = measures.mean_ratings(examples)
    only_rated = not any(labelled) and not np.isnan(rated).all()
    if only_rated or options.fit_to_ratings:
        _require_ratings(examples)
    if not only_rated:
        _require_labels(examples, options)
    table, fitting = tabulate(examples, (~np.isnan(rated)).tolist() if only_rated else labelled)
    if only_rated or options.fit_to_ratings:
        rows = fitting[~np.isnan(rated[fitting.index])]
        weights = fit_weights(rows, rated[rows.index])
    else:
        rows = fitting[fitting.labelled]
        weights = fit_weights(rows, (~rows.wrong).astype(np.float64))

    sample = [examples[index] for index in table.index[table.held]]
    profile = Profile(
        created_at=datetime.fromtimestamp(int(options.now), UTC).isoformat(),
        route=options.route,
        labels=sum(labelled),
        weights=weights,
        threshold=0.0,
        min_agreement=options.min_agreement,
        fitted_for=FittedFor(
            models=usual_values(example.model for example in sample),
            prompts=usual_values(example.prompt for example in sample),
            scorers=usual_values(example.scorer for example in sample),
        ),
        baseline=options.baseline or baseline_of((e.base_score, e.refused) for e in sample),
    )
    known = table[table.labelled]
    if only_rated:
        curve = fit_curve(known.scores(weights), 1 - rated[known.index], known.weight)
        middle = next((score for score, doubt in curve if doubt <= 0.5), 1.0)
        return replace(profile, threshold=middle), table
    choice = _choose(table, fitting, weights, options)
    return replace(
        profile,
        threshold=choice.threshold,
        min_agreement=choice.min_agreement,
        promise=choice.promise,
        # No verdict depends on the curve, so it may use the held-out labels too.
        risk_curve=fit_curve(known.scores(weights), known.wrong, known.weight),
    ), table


def _choose(
    table: ExampleColumns,
    fitting: ExampleColumns,
    weights: dict[str, float],
    options: CalibrationOptions,
) -> choose.OperatingPoint:
    if (budget := options.reviews_per_hour) is None:
        return choose.for_risk(
            table, fitting, weights, options.min_agreement, options.target_risk, options.threshold
        )
    if not options.requests_per_hour:
        raise CannotCalibrate(
            "a budget needs the traffic too, and none is known", flags="give --requests-per-hour"
        )
    share = choose.must_pass(budget, options.requests_per_hour, options.spot_check_rate)
    return choose.for_budget(table, fitting, weights, options.min_agreement, share, budget)


def _require_labels(examples: Sequence[Example], options: CalibrationOptions) -> None:
    labels = [example.correct for example in examples if example.correct is not None]
    if len(labels) > 1 and len(set(labels)) == 1:
        raise CannotCalibrate(
            f"all {len(labels):,} labels are of one class (`correct` is {str(labels[0]).lower()}); "
            "calibration needs both right and wrong answers"
        )
    if len(labels) < MIN_LABELS:
        needed = MIN_LABELS
        if options.reviews_per_hour is None:
            needed = max(needed, math.ceil(bound.fewest_passed(options.target_risk) / HELD_OUT))
        raise CannotCalibrate(
            f"too few labels: there are {len(labels)}, and at least {needed - len(labels):,} more "
            "are needed, even if every answer that passes is right"
        )


def _require_ratings(examples: Sequence[Example]) -> None:
    if (count := sum(bool(example.ratings) for example in examples)) < MIN_LABELS:
        raise CannotCalibrate(
            f"too few ratings: {count} rows have one, and {MIN_LABELS - count} more are needed"
        )
    if len({rating for example in examples for rating in example.ratings.values()}) == 1:
        raise CannotCalibrate(f"all {count:,} rated rows have the same rating")


def _against_labels(
    findings: Findings,
    examples: Sequence[Example],
    table: ExampleColumns,
    profile: Profile,
    options: CalibrationOptions,
) -> Findings:
    assert profile.promise
    weights, promise = profile.weights, profile.promise
    held, known = table[table.held], table[table.labelled]
    scores = known.scores(weights)
    bins, brier, base_brier = measures.reliability(known, scores)
    more, lowest = None, None
    if not promise.met and promise.target_risk:
        more, lowest = choose.shortfall(table, weights, profile.min_agreement, promise.target_risk)
    reviewed = 1 - promise.coverage * (1 - options.spot_check_rate)
    queued = examples[0].spot_check_rate is not None
    return replace(
        findings,
        wrong=int(known.wrong.sum()),
        spot_checks=int((~known.escalated).sum()) if queued else None,
        more_labels=more,
        lowest_risk=lowest,
        requests_per_hour=options.requests_per_hour,
        reviews_per_hour=options.requests_per_hour and options.requests_per_hour * reviewed,
        curve=measures.risk_coverage(
            held, held.scores(weights), held.admitted(profile.min_agreement)
        ),
        reliability=bins,
        brier=brier,
        base_brier=base_brier,
        auroc=measures.by_signal(
            known,
            scores,
            lambda values, rows: measures.auroc(
                values[rows],
                known.wrong[rows],
                # The held-out rows are a random sample already.
                np.ones(rows.sum()) if rows is known.held else known.weight[rows],
            ),
        ),
        moves=measures.moves(table, _passes(table, profile), examples),
    )


def _against_ratings(
    findings: Findings, examples: Sequence[Example], table: ExampleColumns, profile: Profile
) -> Findings:
    rated = measures.mean_ratings(examples)
    table = table[~np.isnan(rated[table.index])]
    given = rated[table.index]
    return replace(
        findings,
        rated=len(table),
        spearman=measures.by_signal(
            table,
            table.scores(profile.weights),
            lambda values, rows: measures.spearman(values[rows], given[rows]),
        ),
        raters=measures.raters(examples),
    )


def _passes(table: ExampleColumns, profile: Profile) -> np.ndarray:
    high = table.scores(profile.weights) >= profile.threshold
    return np.asarray(table.admitted(profile.min_agreement) & high)


def _caveats(examples: Sequence[Example], table: ExampleColumns, profile: Profile) -> Iterator[str]:
    if profile.promise and (unread := int((~table.labelled & table.escalated).sum())):
        yield (
            f"{unread:,} escalations have no label. The bound counts them as wrong, so a more "
            "lenient threshold cannot be proven until they are reviewed."
        )
    if len({risk for _, risk in profile.risk_curve}) == 1:
        yield "On these labels a higher score does not mean fewer wrong answers."
    for noun, values in (
        ("models", {example.model for example in examples}),
        ("prompts", set(profile.fitted_for.prompts)),
        ("scorer versions", {example.scorer for example in examples}),
    ):
        if len(values := values - {None}) > 1:
            yield (
                f"The labels are of {len(values)} {noun}, and the promise is for that mixture. "
                "If one replaced another, use only the labels since then."
            )
    if not profile.fitted_for.prompts and any(example.prompt for example in examples):
        yield (
            "The prompts vary too much for a change to be noticed. "
            "Have the client send x-sentinel-prompt-version."
        )
