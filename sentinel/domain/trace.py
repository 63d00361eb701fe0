"""A request's trace as the layers see it. These classes do nothing; telemetry overrides them."""

from types import TracebackType
from typing import Self

from sentinel.domain.answer import Usage
from sentinel.domain.record import Record


class Span:
    """Ends with its `with` block, or else with its trace."""

    def context(self) -> dict[str, str]:
        """The headers that make an upstream's spans children of this one."""
        return {}

    def answered(self, status: int) -> None:
        pass

    def used(self, usage: Usage) -> None:
        pass

    def end(self, error: BaseException | None = None) -> None:
        pass

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: TracebackType | None) -> None:
        self.end(error)


class Trace:
    id: str | None = None

    def call(self, role: str, operation: str, provider: str, upstream: str, model: str) -> Span:
        """A call to a model. `role` is `primary`, `sample` or `reroute`."""
        return NO_SPAN

    def step(self, name: str) -> Span:
        """Sentinel's own work: `score` or `action`."""
        return NO_SPAN

    def finish(self, record: Record | None) -> None:
        """None for a retry that joined a hold, which has no record of its own."""


NO_SPAN = Span()
NO_TRACE = Trace()
