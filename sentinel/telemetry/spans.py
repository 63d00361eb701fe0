"""One trace a request, in OpenTelemetry's terms. Imported only when export is switched on."""

import asyncio
import time
from collections.abc import Mapping

from opentelemetry import propagate
from opentelemetry import trace as otel
from opentelemetry.context import Context
from opentelemetry.logs import Logger

from sentinel.domain.answer import Usage
from sentinel.domain.record import Record
from sentinel.domain.trace import Span, Trace
from sentinel.telemetry import genai

_MAX_MODEL_CHARS = 128


class OtelSpan(Span):
    """Its end is noted at once but exported with the trace, when the record can add to it."""

    def __init__(self, span: otel.Span, parent: Context) -> None:
        self.span = span
        self.within = otel.set_span_in_context(span, parent)
        self.ended_at: int | None = None

    def context(self) -> dict[str, str]:
        headers: dict[str, str] = {}
        propagate.inject(headers, self.within)
        return headers

    def answered(self, status: int) -> None:
        self.span.set_attribute("http.response.status_code", status)
        if status >= 400:
            self._fail(str(status))

    def used(self, usage: Usage) -> None:
        self.span.set_attributes(genai.usage(usage))

    def end(self, error: BaseException | None = None) -> None:
        if self.ended_at is None:
            self.ended_at = time.time_ns()
            if isinstance(error, asyncio.CancelledError | GeneratorExit):
                self.span.set_attribute("sentinel.cancelled", True)
            elif error:
                self._fail(type(error).__qualname__)  # its message may quote the request

    def _fail(self, kind: str) -> None:
        self.span.set_attribute("error.type", kind)
        self.span.set_status(otel.StatusCode.ERROR)


class OtelTrace(Trace):
    def __init__(
        self, tracer: otel.Tracer, events: Logger | None, headers: Mapping[str, str]
    ) -> None:
        self._tracer, self._events = tracer, events
        parent = propagate.extract(headers)
        root = tracer.start_span("sentinel request", parent, otel.SpanKind.SERVER)
        self._root = OtelSpan(root, parent)
        self._children: list[tuple[str, OtelSpan]] = []
        if root.is_recording():  # logs and exemplars must not point at a trace that is not kept
            self.id = otel.format_trace_id(root.get_span_context().trace_id)

    def call(self, role: str, operation: str, provider: str, upstream: str, model: str) -> Span:
        name, attributes = genai.call(operation, provider, upstream, model[:_MAX_MODEL_CHARS])
        return self._child(role, name, otel.SpanKind.CLIENT, attributes | {"sentinel.role": role})

    def step(self, name: str) -> Span:
        return self._child(name, f"sentinel {name}", otel.SpanKind.INTERNAL, {})

    def _child(
        self, role: str, name: str, kind: otel.SpanKind, attributes: genai.Attributes
    ) -> OtelSpan:
        within = self._root.within
        child = OtelSpan(self._tracer.start_span(name, within, kind, attributes), within)
        self._children.append((role, child))
        return child

    def finish(self, record: Record | None) -> None:
        if record:
            self._describe(record)
        for _, child in self._children:
            child.span.end(child.ended_at)
        self._root.span.end()

    def _describe(self, record: Record) -> None:
        attributes = _attributes(record)
        self._root.span.set_attributes(attributes)
        by_role = dict(self._children)
        if action := by_role.get("action"):
            action.span.set_attributes(
                {k: attributes[k] for k in ("sentinel.action", "sentinel.mode")}
            )
        judged = by_role.get("primary", self._root)
        if record.samples:
            judged.used(record.primary_usage)
        if self._events:
            self._events.emit(
                timestamp=time.time_ns(),
                context=judged.within,
                event_name=genai.EVALUATION_EVENT,
                attributes=attributes | genai.evaluation(record),
            )


def _attributes(record: Record) -> genai.Attributes:
    values = {
        "id": record.id,
        "route": record.route,
        "mode": record.mode.value,
        "group": record.group,
        "verdict": record.verdict.value,
        "reason": record.reason.value if record.reason else None,
        "score": record.score,
        "action": record.action.value,
        "samples": record.samples,
    } | {f"signal.{name}": value for name, value in record.signals.items()}
    return {f"sentinel.{name}": value for name, value in values.items() if value is not None}
