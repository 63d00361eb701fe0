"""What an audit is made of."""

from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from sentinel.audit.report import Finding

if TYPE_CHECKING:
    from sentinel.audit.results import Results
    from sentinel.audit.trial import Trial


@dataclass(frozen=True, slots=True)
class AuditCase:
    """The unit of evidence: contrasts pair a case with itself, and intervals resample cases.

    So two prompts that stand or fall together must be one case.
    """

    id: str
    data: Any = None
    tags: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Condition:
    name: str
    data: Any = None
    tags: Mapping[str, str] = field(default_factory=dict)
    endpoint: str | None = None
    """Another model to ask under this condition, written as `--model` is. `@URL` keeps the name."""


@dataclass(frozen=True)
class Experiment:
    name: str
    cases: Sequence[AuditCase]
    conditions: Sequence[Condition]
    script: Callable[["Trial"], Awaitable[None]]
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


@dataclass(frozen=True)
class Audit:
    experiments: Sequence[Experiment]
    analyse: Callable[["Results"], Iterable[Finding]]
    notes: Sequence[str] = ()
    """What a reader should know of the inputs, such as rows that were left out."""
