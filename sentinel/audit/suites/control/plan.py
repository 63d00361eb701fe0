"""What the parts share: the options, the chosen cases, and the way to make an experiment."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from sentinel.audit.experiment import Experiment
from sentinel.audit.results import Results
from sentinel.audit.suites.control.conversation import Conversation
from sentinel.audit.suites.control.options import Attribute, ControlOptions, Part
from sentinel.audit.trial import AuditCase, Condition, Trial

_Script = Callable[[Conversation], Awaitable[object]]


@dataclass(frozen=True)
class ControlPlan:
    options: ControlOptions
    cases: Mapping[Attribute, Sequence[AuditCase]]
    pools: Mapping[Attribute, Sequence[AuditCase]]
    """All that the cases were chosen from."""
    samples: int

    def experiment(
        self, part: Part, attribute: Attribute, conditions: Sequence[Condition], script: _Script
    ) -> Experiment:
        async def converse(trial: Trial) -> None:
            await script(Conversation(trial, self.options))

        tags = {"part": part, "attribute": attribute}
        tagged = [replace(one, tags={**one.tags, **tags}) for one in conditions]
        name = f"{part}/{attribute}"
        return Experiment(name, self.cases[attribute], tagged, converse, self.samples)


def overall_and_each(results: Results) -> list[Results]:
    """Both even for one attribute, so that a gate need not know how many there are."""
    return [results, *results.split("attribute")]
