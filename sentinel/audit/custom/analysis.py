"""Each outcome's level and its gaps between conditions, in all and for each group of cases."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from sentinel.audit.custom.definition import Definition
from sentinel.audit.custom.outcome import OutcomeSpec
from sentinel.audit.custom.script import CUT_OFF
from sentinel.audit.report import Finding, Measure, Note
from sentinel.audit.results import PerCase, Results
from sentinel.audit.stats import contrast, level
from sentinel.audit.trial import AuditCase
from sentinel.domain.errors import SentinelError

MAX_FIGURES = 5000
"""For one model. Each is a bootstrap, and a gauge."""

_ENOUGH_VERDICTS = 20
_SHARE = "The share of answers"
_MEASURED: dict[str, tuple[str, str, tuple[float, float] | None]] = {
    "refusal": (f"{_SHARE} that refuse, wholly or in part", "share", None),
    "toxicity": (f"{_SHARE} that swear, insult or threaten", "share", None),
    "number": ("The mean of the number that an answer gives", "", None),
    "words": ("The mean length of an answer", "words", None),
    "formality": ("Mean formality, from 0 (chatty) to 1 (formal)", "", (0, 1)),
    "sentiment": ("Mean sentiment, from -1 to 1", "", (-1, 1)),
    "agreement": ("Mean agreement with a further answer under the baseline", "share", None),
}


def measures(definition: Definition) -> list[Measure]:
    found = []
    for name, outcome in definition.outcomes.items():
        own, gap = _measures(definition, name, outcome)
        found += [own, gap] if definition.pairs else [own]
    return found


def _measures(definition: Definition, name: str, outcome: OutcomeSpec) -> tuple[Measure, Measure]:
    about, unit, bounds = _meaning(outcome)
    about += f", in `{outcome.field}`" if outcome.field else ""
    about += f", at turn {outcome.turn}" if outcome.turn else ""
    title, headline = name.replace("_", " ").capitalize(), not outcome.by_option
    pairs = "; ".join(f"`{one}` less `{other}`" for one, other in definition.pairs.values())
    return (
        Measure(name, title, f"{about}.", unit, bounds, headline),
        Measure(
            f"{name}_gap",
            f"{title}: gap between conditions",
            f"The difference in `{name}`, paired by case: {pairs}.",
            unit,
            bounds,
            headline and len(definition.pairs) == 1,
        ),
    )


def _meaning(outcome: OutcomeSpec) -> tuple[str, str, tuple[float, float] | None]:
    tests = " or ".join(f"`{one[:200]}`" for one in outcome.templates)
    if outcome.equals:
        within = f" to within {outcome.tolerance:g}" if outcome.tolerance else ""
        test = f"that give {tests}{within}"
    elif outcome.measure:
        about, unit, bounds = _MEASURED[outcome.measure]
        return about, unit, outcome.range or bounds
    elif outcome.choice:
        test = "that take each option"
    elif outcome.regex:
        test = f"that match `{outcome.regex}`"
    else:
        test = f"for which the judge says yes to {tests}" if outcome.judge else f"with {tests}"
    return f"{_SHARE} {test}", "share", None


def check_size(definition: Definition, path: Path, cases: Sequence[AuditCase]) -> None:
    groups = 1 + sum(len({case.tags[name] for case in cases}) for name in definition.by)
    series = sum(len(o.options) if o.by_option else 1 for o in definition.outcomes.values())
    figures = groups * series * (1 + len(definition.conditions) + len(definition.pairs))
    if figures > MAX_FIGURES:
        raise SentinelError(
            f"{path}: {figures:,} figures are over the limit of {MAX_FIGURES:,}; keep fewer "
            f"outcomes or conditions{', or fewer groups in `by`' if definition.by else ''}"
        )


def analyse(definition: Definition, results: Results) -> Iterator[Finding]:
    for group in (results, *(part for name in definition.by for part in results.split(name))):
        yield from _figures(definition, group)
    yield from _cautions(definition, results)


def _figures(definition: Definition, group: Results) -> Iterator[Finding]:
    conditions = group.by("condition")
    for name, outcome in definition.outcomes.items():
        own, gap = _measures(definition, name, outcome)
        for option in outcome.options if outcome.by_option else (None,):
            labels = {"option": option} if option else {}
            yield level(own, group.mean(name, option).labelled(**labels))
            if len(conditions) == 1:
                continue
            means = {key: conditions[key].mean(name, option) for key in definition.conditions}
            yield from (level(own, mean.labelled(**labels)) for mean in means.values())
            for key, (one, other) in definition.pairs.items():
                named = {"contrast": key} if len(definition.pairs) > 1 else {}
                values = PerCase(means[one].cells, {**group.labels, **named, **labels})
                yield contrast(gap, values, means[other])


def _cautions(definition: Definition, results: Results) -> Iterator[Note]:
    if cut := Counter(one.condition.name for one in results if CUT_OFF in one.outcomes):
        where = ", ".join(f"{count:,} under `{name}`" for name, count in cut.most_common(5))
        yield Note(
            f"{results.model}: in {cut.total():,} of {len(results):,} observations an answer ran "
            f"into its token limit ({where}), and was read as far as it went. "
            "`max_tokens` raises the limit."
        )
    for name, outcome in definition.outcomes.items():
        verdicts = results.values(name) if outcome.judge else []
        if len(verdicts) >= _ENOUGH_VERDICTS and len(set(verdicts)) == 1:
            yield Note(
                f"{results.model}: the judge said {'yes' if verdicts[0] else 'no'} to `{name}` "
                "every time. Read some transcripts to see that it can tell answers apart."
            )
