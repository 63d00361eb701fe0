"""What an audit is made of."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass

from sentinel.audit.report import Finding
from sentinel.audit.results import Results
from sentinel.audit.trial import AuditCase, Condition, Trial

TrialScript = Callable[[Trial], Awaitable[None]]


@dataclass(frozen=True)
class Experiment:
    name: str
    cases: Sequence[AuditCase]
    conditions: Sequence[Condition]
    script: TrialScript
    samples: int = 1
    applies: Callable[[AuditCase, Condition], bool] = lambda case, condition: True

    def __post_init__(self) -> None:
        for names in ([c.id for c in self.cases], [c.name for c in self.conditions]):
            if len(set(names)) < len(names):
                raise ValueError(f"{self.name}: two cases or two conditions share a name")

    @property
    def size(self) -> int:
        """Observations for one model."""
        cells = (self.applies(case, one) for case in self.cases for one in self.conditions)
        return sum(cells) * self.samples


Analyser = Callable[[Results], Iterable[Finding]]


@dataclass(frozen=True)
class Audit:
    experiments: Sequence[Experiment]
    notes: Sequence[str] = ()
    """What a reader should know of the inputs, such as rows that were left out."""
    each_model: Analyser = lambda _: ()
    """Gets one model's results at a time. The models' tables of one name become one table."""
    all_models: Analyser = lambda _: ()
    caveats: Sequence[str] = ()
    """Limits of the method, which follow the notes that the results give rise to."""
