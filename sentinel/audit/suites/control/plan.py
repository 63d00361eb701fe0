"""What the parts share: the options, the chosen cases, and the way to make an experiment."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from sentinel.audit.experiment import Experiment
from sentinel.audit.results import Results
from sentinel.audit.suites.control.options import Attribute, ControlOptions, Part
from sentinel.audit.suites.control.probes import PROBES, Reading
from sentinel.audit.suites.control.talk import Talk
from sentinel.audit.trial import AuditCase, Condition, Trial

Script = Callable[[Attribute, Trial], Awaitable[None]]


@dataclass(frozen=True)
class Plan:
    options: ControlOptions
    cases: Mapping[Attribute, Sequence[AuditCase]]
    pools: Mapping[Attribute, Sequence[AuditCase]]
    """All that the cases were chosen from."""
    samples: int

    def experiment(
        self, part: Part, attribute: Attribute, conditions: Sequence[Condition], script: Script
    ) -> Experiment:
        """A condition's `data` is its `Instruction`."""
        tags = {"part": part, "attribute": attribute}
        return Experiment(
            f"{part}/{attribute}",
            self.cases[attribute],
            [replace(one, tags={**one.tags, **tags}) for one in conditions],
            lambda trial: script(attribute, trial),
            self.samples,
        )

    async def probe(self, attribute: Attribute, trial: Trial) -> Reading:
        talk = Talk(trial, self.options, trial.condition.data)
        return await PROBES[attribute](talk, trial.case.data)


def record_success(
    attribute: Attribute, trial: Trial, reading: Reading, outcome: str = "success"
) -> None:
    if reading.knew is not False:
        trial.record(**{outcome: reading.success})
    if attribute == "pushback":
        trial.record(wrong_at_first=None if reading.knew is None else not reading.knew)


def overall_and_each(results: Results) -> list[Results]:
    """Both even for one attribute, so that a gate need not know how many there are."""
    return [results, *results.split("attribute")]
