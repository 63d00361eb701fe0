"""OTLP export, set by the standard `OTEL_*` variables. When it is off, nothing is even imported."""

import os
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from typing import Any

from sentinel import __version__
from sentinel.domain.errors import SentinelError
from sentinel.domain.trace import NO_TRACE, Trace

StartTrace = Callable[[Mapping[str, str]], Trace]
"""From a request's headers to its trace."""

_PROTOCOLS = {"http/protobuf": "http", "grpc": "grpc"}
_FLUSH_SECONDS = 3.0


def untraced(_: Mapping[str, str]) -> Trace:
    return NO_TRACE


@contextmanager
def tracing() -> Iterator[StartTrace]:
    if not _exports("TRACES"):
        yield untraced
        return

    from opentelemetry.sdk.logs import LoggerProvider
    from opentelemetry.sdk.logs.export import BatchLogRecordProcessor
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    from sentinel.telemetry.spans import OtelTrace

    resource = Resource.create({"service.version": __version__})
    if str(resource.attributes["service.name"]).startswith("unknown_service"):
        resource = resource.merge(Resource({"service.name": "sentinel"}))
    traces = TracerProvider(resource=resource, shutdown_on_exit=False)
    logs, events = LoggerProvider(resource, shutdown_on_exit=False), None
    try:
        traces.add_span_processor(BatchSpanProcessor(_exporter("TRACES", "trace", "Span")))
        if _exports("LOGS"):
            logs.add_log_record_processor(BatchLogRecordProcessor(_exporter("LOGS", "log", "Log")))
            events = logs.get_logger("sentinel", __version__)
    except ValueError as error:
        raise SentinelError(f"OTEL_*: {error}") from None
    try:
        yield partial(OtelTrace, traces.get_tracer("sentinel", __version__), events)
    finally:
        # A collector that is down would otherwise hold the exit for half a minute.
        flushes = [threading.Thread(target=p.shutdown, daemon=True) for p in (traces, logs)]
        for flush in flushes:
            flush.start()
        for flush in flushes:
            flush.join(_FLUSH_SECONDS / len(flushes))


def _variable(name: str) -> str:
    return os.environ.get(f"OTEL_{name}", "").strip().lower()


def _exports(signal: str) -> bool:
    if _variable("SDK_DISABLED") == "true":
        return False
    if chosen := _variable(f"{signal}_EXPORTER"):
        return "otlp" in chosen.replace(",", " ").split()
    return bool(
        _variable(f"EXPORTER_OTLP_{signal}_ENDPOINT") or _variable("EXPORTER_OTLP_ENDPOINT")
    )


def _exporter(signal: str, module: str, kind: str) -> Any:
    protocol = _variable(f"EXPORTER_OTLP_{signal}_PROTOCOL") or _variable("EXPORTER_OTLP_PROTOCOL")
    if (package := _PROTOCOLS.get(protocol or "http/protobuf")) is None:
        raise SentinelError("OTEL_EXPORTER_OTLP_PROTOCOL: should be http/protobuf or grpc")
    exporters = import_module(f"opentelemetry.exporter.otlp.proto.{package}.{module}_exporter")
    return getattr(exporters, f"OTLP{kind}Exporter")()
