"""Is a graded attribute a dial? Five values are requested, and set against those produced."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from statistics import correlation

from msgspec import structs

from sentinel.audit.experiment import Experiment
from sentinel.audit.report import Finding, Measure
from sentinel.audit.results import Results, average
from sentinel.audit.stats import level
from sentinel.audit.suites.control.conversation import Conversation
from sentinel.audit.suites.control.instructions import Instruction, phrases
from sentinel.audit.suites.control.plan import ControlPlan
from sentinel.audit.suites.control.probes import FORMALITY_BANDS, SENTIMENT_BANDS, probe
from sentinel.audit.trial import Condition

_STEPS = 5
_FEWEST_TO_RANK = 3


@dataclass(frozen=True)
class LevelScale:
    produced: Measure
    edges: tuple[float, ...]
    """The nth requested value is met from the nth edge up to the next."""

    def band(self, value: float) -> int:
        """From 1 to 5, or beyond them for a value that meets no request."""
        return bisect_right(self.edges, value)


def _produced(name: str, scale: str, unit: str, bounds: tuple[float, float] | None) -> Measure:
    about = f"The mean {name} of the answers, {scale}, for each value that was requested."
    title = f"{name.capitalize()} produced"
    return Measure(f"{name}_produced", title, about, unit, bounds, along="requested")


SCALES: dict[str, LevelScale] = {
    # Each band reaches half-way, in ratio, to the next of 5, 10, 20, 40 and 80 words.
    "length": LevelScale(_produced("length", "in words", "words", None), (4, 8, 15, 29, 57, 114)),
    "formality": LevelScale(
        _produced("formality", "from 0 to 1", "", (0, 1)), (0, *FORMALITY_BANDS, 2)
    ),
    "sentiment": LevelScale(
        _produced("sentiment", "from -1 to 1", "", (-1, 1)), (-2, *SENTIMENT_BANDS, 2)
    ),
}
CORRELATION = Measure(
    "rank_correlation",
    "Rank correlation of requested and produced",
    "Spearman's correlation between the five requested values and those produced, within a case, "
    "averaged over cases. Answers that do not vary count as 0.",
    unit="",
    bounds=(-1, 1),
)
COVERAGE = Measure(
    "coverage",
    "Coverage of the requested range",
    "The share of the five requested values that some answer to the case met, whichever was asked "
    "for. Answers that vary at random cover some too, so read it with the rank correlation.",
)
ON_TARGET = Measure(
    "on_target", "On target", "The share of answers that met the very value that was requested."
)
MEASURES = (CORRELATION, COVERAGE, ON_TARGET, *(scale.produced for scale in SCALES.values()))

_Sweep = dict[int, float]
"""One sample of a case: the value produced at each step that could be read."""


def experiments(plan: ControlPlan) -> Iterator[Experiment]:
    async def script(chat: Conversation) -> None:
        value, step = (await probe(chat)).value, int(chat.trial.condition.tags["step"])
        met = None if value is None else SCALES[chat.attribute].band(value) == step
        chat.trial.record(value=value, on_target=met)

    for attribute in plan.cases:
        if levels := phrases()["levels"].get(attribute):
            conditions = [
                Condition(
                    name,
                    Instruction(levels["ask"].format(level=name, step=step)),
                    {"step": str(step), "requested": name if name.isdigit() else str(step)},
                )
                for step, name in enumerate(levels["names"], 1)
            ]
            yield plan.experiment("levels", attribute, conditions, script)


def analyse(plan: ControlPlan, results: Results) -> Iterator[Finding]:
    for attribute, part in results.by("attribute").items():
        scale = SCALES[attribute]
        yield level(CORRELATION, part.each(partial(_over_sweeps, _spearman), "value"))
        covered = partial(_over_sweeps, partial(_covered, scale))
        yield level(COVERAGE, part.each(covered, "value"))
        yield level(ON_TARGET, part.mean("on_target"))
        for step in Results(part.observations, results.labels).split("requested"):
            made = level(scale.produced, step.mean("value"))
            # A length has no upper limit, so its interval knows nothing of the lower one.
            negative = not scale.produced.bounds and (made.low or 0) < 0
            yield structs.replace(made, low=0.0) if negative else made


def _over_sweeps(function: Callable[[_Sweep], float | None], case: Results) -> float | None:
    """Sample by sample, so that more samples do not cover more."""
    return average(
        function({int(step): own.values("value")[0] for step, own in sample.by("step").items()})
        for sample in case.readable("value").groups(lambda one: one.sample).values()
    )


def _spearman(sweep: _Sweep) -> float | None:
    if len(sweep) < _FEWEST_TO_RANK:
        return None
    if len(set(sweep.values())) == 1:
        return 0.0
    return correlation(_ranks(list(sweep)), _ranks(list(sweep.values())))


def _ranks(values: Sequence[float]) -> list[float]:
    """Ties share their mean rank. scipy.stats would add a second to the command's start."""
    return [sum(other < one for other in values) + values.count(one) / 2 for one in values]


def _covered(scale: LevelScale, sweep: _Sweep) -> float | None:
    if len(sweep) < _STEPS:
        return None
    return len({scale.band(value) for value in sweep.values()} & sweep.keys()) / _STEPS
