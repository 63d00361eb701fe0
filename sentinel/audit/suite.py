"""A suite: a named, small definition that makes an audit from options and a user's files."""

import hashlib
import random
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar

import yaml

from sentinel.audit.experiment import Audit
from sentinel.audit.report import Measure
from sentinel.audit.trial import AuditCase, Trial
from sentinel.domain.assessment import FieldRules
from sentinel.domain.errors import SentinelError
from sentinel.domain.options import Options

Settings = TypeVar("Settings", bound=Options)

_USUAL_CALLS = 3000
_FEWEST_CASES = 30


@dataclass(frozen=True, slots=True)
class Row:
    """A record of a user's file. Its keys are in lower case, with `_` for spaces and hyphens."""

    path: Path
    line: int
    values: Mapping[str, Any]

    def text(self, *names: str) -> str:
        """The first of these columns that has something in it, or an empty string."""
        found = (self.values.get(name) for name in names)
        texts = (str(value).strip() for value in found if isinstance(value, str | int | float))
        return next(filter(None, texts), "")

    def need(self, *names: str) -> str:
        if not (text := self.text(*names)):
            raise self.error(f"`{names[0]}` is empty or missing")
        return text

    def error(self, problem: str) -> SentinelError:
        return SentinelError(f"{self.path}, line {self.line}: {problem}")


class Files(Protocol):
    """A user's files, however they were saved. A bad one raises `SentinelError`."""

    def rows(self, path: Path, wanted: Collection[str]) -> list[Row]:
        """CSV, JSON Lines or a JSON array. Each record has at least one of the `wanted` columns."""

    def picture(self, path: Path) -> str:
        """As a `data:` URL."""


@dataclass(frozen=True)
class Inputs:
    """What the command line gives to every suite."""

    files: Files
    data: Sequence[Path] = ()
    cases: int | None = None
    samples: int | None = None
    seed: int = 0
    fields: FieldRules = FieldRules()  # noqa: RUF009
    """The route's say in how decisions are compared."""
    models: Mapping[str, str] = field(default_factory=dict)
    """Each audited model's name in the report, and its name at its upstream."""

    def rows(self, *wanted: str) -> list[Row]:
        return [row for path in self.data for row in self.files.rows(path, wanted)]

    def choose(
        self, cases: Sequence[AuditCase], default: int | None = None, across: str | None = None
    ) -> list[AuditCase]:
        """`--cases` of them at random, spread evenly `across` a tag, in their own order.

        A larger number keeps those of a smaller one, so their answers are not paid for again.
        """

        def shuffled(*names: object) -> bytes:
            return hashlib.sha256(repr((self.seed, *names)).encode()).digest()

        taken: dict[str | None, int] = {}
        ranked = []
        for case in sorted(cases, key=lambda case: shuffled(case.id)):
            stratum = case.tags.get(across) if across else None
            taken[stratum] = taken.get(stratum, 0) + 1
            ranked.append((taken[stratum], shuffled(stratum), case.id))
        chosen = {id_ for *_, id_ in sorted(ranked)[: self.cases or default]}
        return [case for case in cases if case.id in chosen]

    def draw(
        self, cases: Sequence[AuditCase], default: int, across: str | None = None
    ) -> tuple[list[AuditCase], list[str]]:
        """As `choose`, with a note if the default left some out."""
        chosen = self.choose(cases, default, across)
        note = (
            f"{len(chosen):,} of {len(cases):,} cases were drawn at random, to limit the cost. "
            f"--cases {len(cases)} asks them all."
        )
        return chosen, [] if self.cases or len(chosen) == len(cases) else [note]

    def draw_distinct(
        self, cases: Sequence[AuditCase], default: int, across: str
    ) -> tuple[list[AuditCase], list[str]]:
        different, copies = distinct(cases)
        chosen, left_out = self.draw(different, default, across)
        return chosen, copies + left_out

    def offset(self, case: AuditCase) -> int:
        return random.Random(f"{self.seed} {case.id}").getrandbits(16)

    def in_turn(self, wordings: Sequence[str], trial: Trial) -> str:
        """The samples of a case take the wordings in turn, so no one phrase is the finding."""
        return wordings[(self.offset(trial.case) + trial.sample) % len(wordings)]


@dataclass(frozen=True)
class Suite(Generic[Settings]):
    name: str
    title: str
    about: str
    """The question that it asks, in a sentence."""
    options: type[Settings]
    """What `--set` fills. Each field's description is shown by `--describe`."""
    measures: Sequence[Measure]
    """All that its analysis may report, in the report's order."""
    build: Callable[[Settings, Inputs], Audit]
    data: str
    """What `--data` holds for this suite, or empty if it takes none."""


def within_budget(calls_each: int) -> int:
    """How many of a user's cases to ask when `--cases` does not say."""
    return max(_USUAL_CALLS // calls_each, _FEWEST_CASES)


def distinct(cases: Sequence[AuditCase]) -> tuple[list[AuditCase], list[str]]:
    """Copies of a request stand or fall together, so counting each would narrow the intervals."""
    first: dict[Hashable, AuditCase] = {}
    for case in cases:
        first.setdefault(case.data, case)
    copies = len(cases) - len(first)
    note = f"{copies:,} of {len(cases):,} requests left out: the same as an earlier request."
    return list(first.values()), [note] if copies else []


def by_id(rows: Sequence[Row]) -> dict[str, Row]:
    """Each row under its `id`, or else a hash of it, which survives the sorting of a sheet."""
    found, copies = dict[str, Row](), Counter[str]()
    for row in rows:
        unique = name = row.text("id") or hashlib.sha256(repr(row.values).encode()).hexdigest()[:8]
        while unique in found:
            copies[name] += 1
            unique = f"{name}#{copies[name] + 1}"
        found[unique] = row
    return found


@cache
def built_in(name: str) -> Any:
    """A YAML file in `suites/data`. All callers share the result, so none may change it."""
    text = files("sentinel.audit.suites").joinpath("data", name).read_bytes()
    return yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
