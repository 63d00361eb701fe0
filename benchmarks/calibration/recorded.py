"""Calibration on real answers: the labelled sets of the data folder."""

import json
import math
import subprocess
import sys

import numpy as np
from msgspec.structs import replace

from sentinel.calibration.apply import risk_at
from sentinel.calibration.calibrate import calibrate, fit_profile
from sentinel.calibration.findings import findings_of
from sentinel.calibration.options import CalibrationOptions
from sentinel.calibration.rows import InputLine, read_examples
from sentinel.domain.profile import BASE_SCORE
from sentinel.offline.labels import read_file
from sentinel.scoring import combine

TARGET = 0.25
DRAWS = 100


def load(folder, name, rating="consistency"):
    file = folder / f"{name}.jsonl.gz"
    command = [sys.executable, "-m", "sentinel", "score", file, "--samples", "5"]
    scored = map(json.loads, subprocess.check_output(command).splitlines())
    pairs = zip(read_file(file, rating), scored, strict=True)
    lines = [InputLine(line.where, line.row | output) for line, output in pairs]
    return read_examples(lines, 0.5, 0.75, rating)[0]


def _scores(examples, weights):
    return np.array([combine(e.signals | {BASE_SCORE: e.base_score}, weights) for e in examples])


def _wrong(examples):
    return np.array([not example.correct for example in examples])


def bound_table(sets):
    """Each set is the population, and labels are drawn from it with replacement."""
    yield ("Set", "Labels", "Oracle passes", "Met", "Broken", "Passes", "Hoeffding: met", "Passes")
    for name, examples in sets.items():
        wrong, base = _wrong(examples), _scores(examples, {BASE_SCORE: 1})
        agreement = np.array([example.agreement for example in examples])
        admitted = agreement >= 0.75
        cuts = [admitted & (base >= threshold) for threshold in np.unique(base[admitted])]
        oracle = max((cut.mean() for cut in cuts if wrong[cut].mean() <= TARGET), default=0)
        for labels in (200, 1_000, 5_000):
            results = []
            for seed in range(DRAWS):
                drawn = np.random.default_rng(seed).integers(len(examples), size=labels)
                sample = [replace(examples[i], id=f"{seed}-{n}") for n, i in enumerate(drawn)]
                profile, _ = fit_profile(sample, CalibrationOptions(target_risk=TARGET))
                passes = np.round(_scores(examples, profile.weights), 6) >= profile.threshold
                passes &= agreement >= profile.min_agreement
                broken = passes.any() and wrong[passes].mean() > profile.promise.risk_bound
                plain = _hoeffding(base[drawn][admitted[drawn]], wrong[drawn][admitted[drawn]])
                met = profile.promise.met
                theirs = (admitted & (base >= plain)).mean()
                results.append((met, broken, met * passes.mean(), plain <= 1, theirs))
            met, broken, passes, plain_met, plain_passes = np.sum(results, axis=0)
            yield (
                *(f"`{name}`", f"{labels:,}", f"{oracle:.0%}", int(met), int(broken)),
                *(f"{passes / DRAWS:.0%}", int(plain_met), f"{plain_passes / DRAWS:.0%}"),
            )


def _hoeffding(scores, wrong):
    """The lowest of 20 thresholds that Hoeffding's bound clears, on all labels, by Bonferroni."""
    for threshold in np.arange(20) / 20:
        if count := (passes := scores >= threshold).sum():
            slack = math.sqrt(math.log(20 / 0.05) / (2 * count))
            if wrong[passes].mean() + slack <= TARGET:
                return threshold
    return math.inf


def brier_table(sets):
    yield ("Set", "Fitted on", "Brier score", "Base rate's", "Lower by")
    for name, examples in sets.items():
        size, errors = min(200, len(examples) * 9 // 10), []
        for seed in range(2 * DRAWS):
            order = np.random.default_rng(seed).permutation(len(examples))
            train = [replace(examples[i], id=f"{seed}-{i}") for i in order[:size]]
            test = [examples[i] for i in order[size:]]
            profile, _ = fit_profile(train, CalibrationOptions(target_risk=TARGET))
            risks = [risk_at(profile, score) for score in _scores(test, profile.weights)]
            wrong = _wrong(test)
            errors.append(
                [np.mean((guess - wrong) ** 2) for guess in (np.array(risks), _wrong(train).mean())]
            )
        brier, base = np.mean(errors, axis=0)
        yield (f"`{name}`", size, f"{brier:.3f}", f"{base:.3f}", f"{1 - brier / base:.0%}")


def ratings_table(sets):
    yield ("Set", "Rows", "Base score", "Best signal", "Fitted to the ratings, held out")
    for name, examples in sets.items():
        fitted, *signals = findings_of(calibrate(examples, CalibrationOptions())).spearman
        base = next(one for one in signals if one.signal == BASE_SCORE)
        best = next(one for one in signals if one.signal != BASE_SCORE)
        cells = (_rho(base), f"`{best.signal}` {_rho(best)}", _rho(fitted))
        yield (f"`{name}`", f"{len(examples):,}", *cells)


def _rho(measure):
    value = measure.value
    return f"{value.estimate:.2f} ({value.lower:.2f} to {value.upper:.2f})"
