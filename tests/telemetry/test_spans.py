from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from sentinel.telemetry.spans import OtelTrace


def test_a_failed_step_names_the_errors_type_and_not_its_message():
    provider, exporter = TracerProvider(shutdown_on_exit=False), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    trace = OtelTrace(provider.get_tracer("test"), None, {})
    trace.step("score").end(ValueError("PRIVATE"))
    trace.finish(None)
    step, root = exporter.get_finished_spans()
    assert (dict(step.attributes), step.status.is_ok) == ({"error.type": "ValueError"}, False)
    assert "PRIVATE" not in step.to_json() + root.to_json()
