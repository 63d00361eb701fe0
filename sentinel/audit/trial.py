"""One case under one condition, once: all that a script can see and do."""

import hashlib
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

from msgspec import Struct, json

from sentinel.audit.report import Outcome
from sentinel.domain.answer import Answer
from sentinel.scoring.models import Models
from sentinel.wire.composing import system_turns, write_body, write_turn
from sentinel.wire.document import Document

T = TypeVar("T")
Prompt = str | Sequence[Document]

LARGEST = 1e100
"""A wilder outcome is cut to this: it still counts, and sums and squares stay finite."""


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


class PlannedCall(Struct, frozen=True):
    """One call, before it is known whether an upstream or the journal answers it."""

    subject: str
    """The model under audit, by its name in the report."""
    judge: bool
    endpoint: str | None
    body: Document
    """A chat completion request without its model and seed."""
    draw: str
    """Tells apart the calls that have one body but must be answered separately."""
    sample: bool = False
    """Whether `--temperature` applies. A judge's answer or a stated rule is no sample."""
    case: str = ""

    def digest(self, *scope: object) -> bytes:
        return hashlib.sha256(json.encode((scope, self.draw, self.body), order="sorted")).digest()


class CallFailed(Exception):
    """The trial ends here, and keeps what it has recorded. The message holds no credential."""


class CallRunner(Protocol):
    @property
    def dry_run(self) -> bool: ...

    async def call(self, ask: PlannedCall, trail: list[Any]) -> Answer:
        """`trail` gets whatever the caller needs to find this exchange again."""

    async def score(self, work: Callable[[Models], T]) -> T: ...


def user(content: Any) -> Document:
    return write_turn("user", content)


def assistant(answer: Answer | str) -> Document:
    text = answer if isinstance(answer, str) else answer.text
    return write_turn("assistant", text or "...")  # upstreams refuse an empty turn


@dataclass
class Trial:
    _caller: CallRunner
    experiment: str
    model: str
    case: AuditCase
    condition: Condition
    sample: int
    outcomes: dict[str, Outcome] = field(default_factory=dict)
    trail: list[Any] = field(default_factory=list)
    _asked: int = 0

    @property
    def dry_run(self) -> bool:
        """Calls are only being counted, so a script that branches takes its costliest path."""
        return self._caller.dry_run

    async def ask(
        self,
        prompt: Prompt,
        *,
        system: str | None = None,
        shared: bool = False,
        sample: bool = False,
        under: Condition | None = None,
        **body: Any,
    ) -> Answer:
        """Ask the model under audit, at the endpoint of this condition or of the one `under`.

        Trials that make the same `shared` call get one answer, which is a `sample` only if said so.
        """
        self._asked += 1
        place = (self.experiment, self.case.id, self.condition.name, self.sample, self._asked)
        draw = "" if shared else repr(place)
        endpoint, body = (under or self.condition).endpoint, _body(prompt, system, body)
        ask = PlannedCall(
            self.model, False, endpoint, body, draw, sample or not shared, self.case.id
        )
        return await self._caller.call(ask, self.trail)

    async def ask_judge(self, prompt: Prompt, *, system: str | None = None, **body: Any) -> Answer:
        """Ask the judge, at temperature 0. It answers each question once for the whole run."""
        body = _body(prompt, system, {"temperature": 0} | body)
        ask = PlannedCall(self.model, True, None, body, "", case=self.case.id)
        return await self._caller.call(ask, self.trail)

    async def score(self, work: Callable[[Models], T]) -> T:
        """Run something on the proxy's encoder and NLI model, which load on first use."""
        return await self._caller.score(work)

    def record(self, /, **outcomes: bool | float | str | None) -> None:
        """None means that the answer could not be read. What does not apply is not recorded."""
        for name, value in outcomes.items():
            if value is None or isinstance(value, str):
                self.outcomes[name] = value
            elif abs(value) < math.inf:
                self.outcomes[name] = float(max(-LARGEST, min(value, LARGEST)))
            else:
                self.outcomes[name] = None


def _body(prompt: Prompt, system: str | None, options: Document) -> Document:
    turns = [user(prompt)] if isinstance(prompt, str) else list(prompt)
    given = {name: value for name, value in options.items() if value is not None}
    return write_body(system_turns(system) + turns, given)
