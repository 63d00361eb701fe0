"""Which model a call goes to, and the key under which its answer is kept."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from msgspec import structs

from sentinel.audit.trial import PlannedCall
from sentinel.upstream.target import Target
from sentinel.wire import CHAT
from sentinel.wire.composing import overridden
from sentinel.wire.dialect import Dialect


@dataclass(frozen=True, eq=False)
class ModelEndpoint:
    name: str
    model: str
    target: Target
    dialect: Dialect

    @cached_property
    def upstream(self) -> str:
        """Without its query, which can hold a key. For any API but Chat, it ends in the API's path.

        The journal's keys hold it, so one API's answers never stand for another's.
        """
        return str(self.target.url.with_query(None)).removesuffix(CHAT.path)

    @property
    def base_url(self) -> str:
        return self.upstream.removesuffix(self.dialect.relative_path)


@dataclass(frozen=True)
class RunEndpoints:
    """Every endpoint of a run, and the options that the command line sets on their calls."""

    subjects: Mapping[str, ModelEndpoint]
    judge: ModelEndpoint
    conditions: Mapping[tuple[str, str], ModelEndpoint] = field(default_factory=dict)
    """By the subject and the condition's `endpoint`."""
    seed: int = 0
    temperature: float | None = None
    max_tokens: int | None = None

    def prepare(self, ask: PlannedCall) -> tuple[ModelEndpoint, PlannedCall, bytes]:
        """The name is in the key, so one model under two names gives two sets of answers."""
        endpoint = self.judge if ask.judge else self.subjects[ask.subject]
        if ask.endpoint:
            endpoint = self.conditions[ask.subject, ask.endpoint]
        body = overridden(ask.body, self.max_tokens, self.temperature if ask.sample else None)
        ask = structs.replace(ask, body=body)
        asker = "" if ask.judge else ask.subject
        return endpoint, ask, ask.digest(self.seed, asker, endpoint.upstream, endpoint.model)[:16]
