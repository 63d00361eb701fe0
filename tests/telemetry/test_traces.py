"""Traces and the evaluation event, as a collector decodes them from real OTLP."""

from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from aiohttp import web
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2 as traces
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2_grpc as traces_grpc

from tests.support.process import eventually, free_port, run
from tests.support.upstream import error

TRACE_ID, PARENT_ID = "0af7651916cd43dd8448eb211c80319c", "b7ad6b7169203331"
CONTEXT = {"traceparent": f"00-{TRACE_ID}-{PARENT_ID}-01", "tracestate": "vendor=1"}
SPLIT = ['{"verdict": "CANARY one"}'] * 3 + ['{"verdict": "CANARY two"}'] * 2


def attributes(item):
    return {a.key: getattr(a.value, a.value.WhichOneof("value")) for a in item.attributes}


def spans_in(requests):
    scopes = [scope for r in requests for group in r.resource_spans for scope in group.scope_spans]
    return [span for scope in scopes for span in scope.spans]


@pytest.fixture
def collector(other_upstream):
    async def accept(seen):
        return web.Response(content_type="application/x-protobuf")

    other_upstream.script = accept
    return other_upstream


def test_a_request_is_one_trace_with_no_private_text(launch, upstream, collector):
    async def echoes(seen):
        return error(400, f"{seen.headers['authorization']} {seen.raw}")

    env = {"OTEL_EXPORTER_OTLP_ENDPOINT": collector.origin}
    settings = {"upstream": upstream.url, "mode": "enforce", "fields": {"decide": "verdict"}}
    sentinel = launch(settings=settings, env=env)
    upstream.answers(*SPLIT)
    response = sentinel.ask("CANARY", headers=CONTEXT | {"authorization": "Bearer CANARY"})
    calls = list(upstream.calls)
    upstream.answers(echoes)
    sentinel.ask("CANARY", headers={"authorization": "Bearer CANARY"})
    exemplars = sentinel.admin.get("/metrics", headers={"accept": "application/openmetrics-text"})
    assert sentinel.record(response)["trace_id"] == TRACE_ID
    sentinel.stop()

    def posted(path, kind):
        return [kind.FromString(seen.raw) for seen in collector.calls if seen.path == path]

    exports = posted("/v1/traces", traces.ExportTraceServiceRequest)
    assert attributes(exports[0].resource_spans[0].resource)["service.name"] == "sentinel"
    spans = [span for span in spans_in(exports) if span.trace_id.hex() == TRACE_ID]
    [root] = [span for span in spans if span.parent_span_id.hex() == PARENT_ID]
    children = [span for span in spans if span.parent_span_id == root.span_id]
    names = sorted(span.name for span in children)
    assert names == [*["chat m"] * 5, "sentinel action", "sentinel score"]
    assert attributes(root)["sentinel.id"] == response.headers["x-sentinel-id"]
    assert all(
        s.start_time_unix_nano <= s.end_time_unix_nano <= root.end_time_unix_nano for s in children
    )

    clients = {span.span_id.hex(): attributes(span) for span in children if span.name == "chat m"}
    for seen in calls:
        _, trace_id, span_id, _ = seen.headers["traceparent"].split("-")
        assert (trace_id, seen.headers["tracestate"]) == (TRACE_ID, "vendor=1")
        client = clients.pop(span_id)
        assert client["sentinel.role"] == ("sample" if seen.is_sample else "primary")
        assert (client["gen_ai.request.model"], client["gen_ai.usage.input_tokens"]) == ("m", 20)
    assert "400" in [attributes(span).get("error.type") for span in spans_in(exports)]

    logs = posted("/v1/logs", ExportLogsServiceRequest)
    event = logs[0].resource_logs[0].scope_logs[0].log_records[0]
    assert (event.event_name, event.trace_id.hex()) == ("gen_ai.evaluation.result", TRACE_ID)
    assert attributes(event)["gen_ai.evaluation.score.label"] == "inconsistent"

    case_id = response.headers["x-sentinel-case"]
    assert f'# {{case_id="{case_id}",trace_id="{TRACE_ID}"}}' in exemplars.text
    assert not any(b"CANARY" in seen.raw for seen in collector.calls)


def test_export_over_grpc(launch, upstream):
    received = []

    class Collector(traces_grpc.TraceServiceServicer):
        def Export(self, request, context):
            received.append(request)
            return traces.ExportTraceServiceResponse()

    server = grpc.server(ThreadPoolExecutor(1))
    traces_grpc.add_TraceServiceServicer_to_server(Collector(), server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    env = {
        "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": f"http://127.0.0.1:{port}",
        "OTEL_EXPORTER_OTLP_PROTOCOL": "grpc",
        "OTEL_SERVICE_NAME": "soc-proxy",
        "OTEL_BSP_SCHEDULE_DELAY": "50",
    }
    try:
        launch("--upstream", upstream.url, env=env).ask()
        eventually(lambda: "sentinel request" in [span.name for span in spans_in(received)])
    finally:
        server.stop(0)
    assert attributes(received[0].resource_spans[0].resource)["service.name"] == "soc-proxy"


def test_a_collector_that_is_down_harms_neither_requests_nor_the_exit(launch, upstream):
    env = {"OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{free_port()}"}
    sentinel = launch("--upstream", upstream.url, "--mode", "enforce", env=env)
    assert sentinel.ask().headers["x-sentinel-verdict"] == "consistent"
    assert sentinel.stop() == 0


def test_with_export_off_the_clients_context_passes_untouched(serve, upstream):
    serve(mode="enforce").ask(headers=CONTEXT)
    assert {seen.headers["traceparent"] for seen in upstream.calls} == {CONTEXT["traceparent"]}


def test_an_unknown_protocol_is_named(tmp_path, upstream):
    env = {"OTEL_EXPORTER_OTLP_ENDPOINT": upstream.origin, "OTEL_EXPORTER_OTLP_PROTOCOL": "udp"}
    result = run("serve", "--upstream", upstream.url, env=env, cwd=tmp_path)
    assert (result.returncode, "OTEL_EXPORTER_OTLP_PROTOCOL" in result.stderr) == (2, True)
