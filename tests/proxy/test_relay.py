"""What goes through the proxy comes out as it went in."""

import gzip
import json
import socket
import sys
import zlib

import aiohttp
import brotli
import httpx2 as httpx
import pytest
from aiohttp import web

from tests.support.process import body, eventually, free_port
from tests.support.upstream import Gate, completion, events, forever, stream

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

both_modes = pytest.mark.parametrize("mode", ["observe", "enforce"])
CHAT = "/v1/chat/completions"


def raw_exchange(sentinel, request, until=None):
    """Send bytes that no HTTP client would let through, and read the reply."""
    with socket.create_connection(("127.0.0.1", httpx.URL(sentinel.url).port), 60) as connection:
        connection.sendall(request)
        received = b""
        while not (until and until in received) and (more := connection.recv(65536)):
            received += more
        return received


@both_modes
def test_the_primary_and_its_reply_keep_their_bytes(serve, upstream, mode):
    sent = b'{ "model":"m", "seed":42,\n"messages":[{"role":"user","content":"caf\\u00e9"}] }'
    answered = b"\n\n" + json.dumps(completion("Paris"), indent=3).encode()

    async def exact(seen):
        headers = [("set-cookie", "a=1"), ("set-cookie", "b=2"), ("x-request-id", "r1")]
        return web.Response(body=answered, headers=[*headers, ("x-sentinel-verdict", "forged")])

    upstream.script = exact
    headers = {"authorization": "Bearer k", "x-app": "soc", "x-sentinel-group": "alert-7"}
    sentinel = serve(mode=mode)
    response = sentinel.http.post(f"{CHAT}?a=%2F&b", content=sent, headers=headers)
    [seen] = upstream.primaries
    assert (seen.raw, seen.path) == (sent, f"{CHAT}?a=%2F&b")
    assert (seen.headers["authorization"], seen.headers["x-app"]) == ("Bearer k", "soc")
    assert "content-type" not in seen.headers
    assert not [name for name in seen.headers if name.lower().startswith("x-sentinel")]
    assert response.content == answered
    assert response.headers.get_list("set-cookie") == ["a=1", "b=2"]
    assert response.headers["x-request-id"] == "r1"
    assert "forged" not in response.headers["x-sentinel-verdict"]
    assert sentinel.record(response)["group"] == "alert-7"


@both_modes
@pytest.mark.parametrize(
    ("coding", "compress"),
    [
        ("gzip", gzip.compress),
        ("deflate", zlib.compress),
        ("br", brotli.compress),
        ("zstd", zstd.compress),
    ],
)
def test_compressed_bodies_pass_untouched_and_are_scored(serve, upstream, mode, coding, compress):
    packed = compress(json.dumps(completion("Paris")).encode())

    async def compressed(seen):
        return web.Response(body=packed, headers={"content-encoding": coding})

    upstream.script = compressed
    sentinel, sent = serve(mode=mode), compress(json.dumps(body()).encode())
    headers = {"content-encoding": coding}
    with sentinel.http.stream("POST", CHAT, content=sent, headers=headers) as response:
        assert b"".join(response.iter_raw()) == packed
    assert sentinel.record(response)["verdict"] == "consistent"
    assert upstream.primaries[0].raw == sent
    assert upstream.samples[0].json["messages"] == body()["messages"]


@pytest.mark.parametrize(
    ("base", "asked", "arrives"),
    [
        ("/v1", "/v1/models", "/v1/models"),
        ("/v1/", "/v1/models?limit=2", "/v1/models?limit=2"),
        ("/v1beta/openai", "/v1/models/a%2Fb", "/v1beta/openai/models/a%2Fb"),
        ("/v1beta/openai", "/v1beta/models", "/v1beta/models"),
        ("", "/v1/models", "/v1/models"),
        ("/v1", "/metrics", "/metrics"),
        ("/api?api-version=1", "/v1/models?a=b", "/api/models?api-version=1&a=b"),
    ],
)
def test_the_upstreams_path_replaces_a_leading_v1(serve, upstream, base, asked, arrives):
    serve(upstream=upstream.origin + base).http.get(asked)
    assert [seen.path for seen in upstream.calls] == [arrives]


@pytest.mark.parametrize("method", ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"])
def test_any_method_is_relayed_and_a_redirect_is_not_followed(serve, upstream, method):
    async def moved(seen):
        return web.Response(status=307, headers={"location": "/elsewhere"}, body=b"moved")

    upstream.script = moved
    response = serve().http.request(method, "/v1/files/1")
    assert (response.status_code, response.headers["location"]) == (307, "/elsewhere")
    assert response.headers["content-length"] == "5"
    assert [seen.request.method for seen in upstream.calls] == [method]
    assert "x-sentinel-id" not in response.headers


def test_an_upload_is_streamed_past_the_limit_on_scored_requests(serve, upstream):
    data = bytes(range(256)) * 8192
    sentinel = serve(limits={"max_request_bytes": 1024})
    sentinel.http.post("/v1/files", content=data)
    sentinel.http.post("/v1/files", content=iter([data[:5], data[5:]]))
    assert [seen.raw == data for seen in upstream.calls] == [True, True]
    assert upstream.calls[0].headers["content-length"] == str(len(data))


def test_one_clients_cookie_never_reaches_another(serve, upstream):
    async def sets_cookie(seen):
        return web.Response(headers={"set-cookie": "session=secret"})

    upstream.script = sets_cookie
    sentinel = serve(upstream=f"http://localhost:{upstream.port}/v1")
    for _ in range(2):
        assert httpx.get(f"{sentinel.base_url}/models").headers["set-cookie"] == "session=secret"
    assert "cookie" not in upstream.calls[1].headers


def test_hop_by_hop_headers_stop_here(serve, upstream):
    headers = {"connection": "x-private", "x-private": "1", "proxy-authorization": "Basic eA=="}
    serve().http.get("/v1/models", headers=headers)
    assert not {"x-private", "proxy-authorization"} & set(map(str.lower, upstream.calls[0].headers))


def test_a_header_that_is_not_utf8_does_not_stop_a_request(serve, upstream):
    headers = {b"x-user": b"Zo\xeb", b"x-sentinel-group": b"caf\xe9"}
    sentinel = serve()
    response = sentinel.http.post(CHAT, json=body(), headers=headers)
    assert response.status_code == 200
    assert sentinel.record(response)["verdict"] == "consistent"


def test_no_path_or_header_chooses_the_host(serve, upstream, other_upstream):
    sentinel, decoy = serve(), f"127.0.0.1:{other_upstream.port}"
    for target in (f"http://{decoy}/v1/models", f"//{decoy}/x", f"/@{decoy}/x", f"/\\{decoy}"):
        headers = f"Host: {decoy}\r\nX-Forwarded-Host: {decoy}\r\nConnection: close"
        raw_exchange(sentinel, f"GET {target} HTTP/1.1\r\n{headers}\r\n\r\n".encode())
    assert other_upstream.calls == []
    assert {seen.headers["host"] for seen in upstream.calls} == {f"127.0.0.1:{upstream.port}"}


@pytest.mark.parametrize(
    ("path", "status"),
    [("/v1/../admin", 400), ("/v1/%2e%2e/admin", 400), ("/_sentinel", 404), ("/_sentinel/x", 404)],
)
def test_paths_that_are_not_relayed(serve, upstream, path, status):
    request = f"GET {path} HTTP/1.1\r\nHost: x\r\nConnection: close\r\n\r\n"
    assert raw_exchange(serve(), request.encode()).startswith(b"HTTP/1.1 %d" % status)
    assert upstream.calls == []


@pytest.mark.parametrize(
    "path", [f"{CHAT}/", "/v1//chat//completions", "/v1/chat/%63ompletions", CHAT.upper()]
)
def test_another_spelling_of_a_scored_path_is_still_scored(serve, path):
    response = serve(mode="enforce", match={"path": CHAT}).http.post(path, json=body())
    assert response.headers["x-sentinel-verdict"] == "consistent"


def test_a_client_that_expects_100_continue_gets_it(serve):
    request = (
        f"POST {CHAT} HTTP/1.1\r\nHost: x\r\nExpect: 100-continue\r\nContent-Length: 2\r\n\r\n"
    )
    assert raw_exchange(serve(), request.encode(), b"\r\n\r\n").startswith(b"HTTP/1.1 100")


@both_modes
@pytest.mark.parametrize("sent", [b'{"model": ', b"[1]", b"", b"\xff\xfe", b"[" * 100_000])
def test_malformed_json_is_the_upstreams_to_answer(serve, upstream, mode, sent):
    async def complains(seen):
        return web.Response(status=400, text="bad json")

    upstream.script = complains
    response = serve(mode=mode).http.post(CHAT, content=sent)
    assert (response.status_code, response.text) == (400, "bad json")
    assert [seen.raw for seen in upstream.calls] == [sent]


def own_error(response):
    error = response.json()["error"]
    assert error.keys() == {"message", "type", "param", "code"}
    return response.status_code, error["code"]


@pytest.mark.parametrize("chunked", [False, True])
def test_an_oversized_body_gets_a_json_413(serve, upstream, chunked):
    data = json.dumps(body("x" * 3_000_000)).encode()
    sentinel = serve(limits={"max_request_bytes": "1MiB"})
    response = sentinel.http.post(CHAT, content=iter([data]) if chunked else data)
    assert own_error(response) == (413, "sentinel_request_too_large")
    assert "1048576 bytes" in response.text
    assert upstream.calls == []


def test_a_body_of_32_mib_passes_by_default(serve):
    assert serve(sample_rate=0).ask("x" * 32 * 1024 * 1024).status_code == 200


@both_modes
def test_an_unreachable_upstream_gets_a_json_502(serve, mode):
    sentinel = serve(mode=mode, upstream=f"http://127.0.0.1:{free_port()}/v1")
    response = sentinel.ask()
    assert own_error(response) == (502, "sentinel_upstream_unreachable")
    assert sentinel.record(response)["reason"] == "primary_failed"
    assert own_error(sentinel.http.get("/v1/models")) == (502, "sentinel_upstream_unreachable")


@both_modes
def test_a_silent_upstream_gets_a_json_504(serve, upstream, mode):
    upstream.script = lambda seen: forever()
    response = serve(mode=mode, upstream_timeout=0.2).ask()
    assert own_error(response) == (504, "sentinel_upstream_timeout")
    eventually(lambda: all(seen.cancelled for seen in upstream.calls))


def test_observe_passes_each_chunk_on_before_the_next_exists(serve, upstream):
    gate, parts = Gate(), events("Paris")
    upstream.answers(lambda seen: stream(seen, [parts[0], gate, *parts[1:]]), "Paris")
    with serve().http.stream("POST", CHAT, json=body(stream=True)) as response:
        chunks = response.iter_raw()
        assert next(chunks) == parts[0]
        gate.open()
        assert b"".join(chunks) == b"".join(parts[1:])


def cut_after(parts):
    async def script(seen):
        async def cut():
            seen.request.transport.close()

        return await stream(seen, [*parts, cut])

    return script


def test_a_cut_stream_is_cut_for_the_client_too(serve, upstream):
    upstream.answers(cut_after(events("Paris")[:2]), "Paris")
    sentinel = serve()
    with pytest.raises(httpx.RemoteProtocolError):
        sentinel.ask(stream=True)
    assert sentinel.records()[0]["reason"] == "primary_failed"


def test_a_client_that_has_no_chunks_is_reset_if_its_stream_is_cut(serve, upstream):
    """nginx speaks HTTP/1.0 by default."""

    def ask():
        sent = json.dumps(body(stream=True)).encode()
        head = b"POST /v1/chat/completions HTTP/1.0\r\nContent-Length: %d\r\n\r\n" % len(sent)
        with socket.create_connection(("127.0.0.1", port), 60) as client:
            client.sendall(head + sent)
            return b"".join(iter(lambda: client.recv(65536), b""))

    parts = events("Paris " * 5000)
    upstream.answers(cut_after(parts[:2]))
    port = httpx.URL(serve(sample_rate=0).url).port
    with pytest.raises(ConnectionResetError):
        ask()
    upstream.script = lambda seen: stream(seen, parts)
    assert ask().endswith(b"".join(parts))


def test_enforce_turns_a_cut_stream_into_an_error(serve, upstream):
    upstream.answers(cut_after(events("Paris")[:2]), "Paris")
    assert own_error(serve(mode="enforce").ask(stream=True))[0] == 502


def test_enforce_replays_a_stream_byte_for_byte(serve, upstream):
    parts = [b": ping\r\n\r\n", *events("Paris is the capital.")]
    upstream.answers(lambda seen: stream(seen, parts), "Paris is the capital.")
    response = serve(mode="enforce").ask(stream=True)
    assert response.content == b"".join(parts)
    assert response.headers["content-type"] == "text/event-stream"
    assert response.headers["x-sentinel-verdict"] == "consistent"


async def test_a_websocket_is_relayed(serve, upstream):
    async def echo(seen):
        socket = web.WebSocketResponse(protocols=["realtime"])
        await socket.prepare(seen.request)
        await socket.send_str(await socket.receive_str() + seen.headers["authorization"])
        await socket.send_bytes(await socket.receive_bytes())
        await socket.close(code=4001)
        return socket

    upstream.script = echo
    url, headers = f"{serve().base_url}/realtime?model=m", {"authorization": "Bearer k"}
    async with (
        aiohttp.ClientSession() as session,
        session.ws_connect(url, headers=headers, protocols=["realtime"]) as client,
    ):
        await client.send_str("hello ")
        await client.send_bytes(b"\x00\xff")
        assert await client.receive_str() == "hello Bearer k"
        assert await client.receive_bytes() == b"\x00\xff"
        assert (await client.receive()).data == 4001
        assert client.protocol == "realtime"


def test_a_websockets_redirect_is_not_followed(serve, upstream, other_upstream):
    async def moved(seen):
        return web.Response(status=307, headers={"location": other_upstream.url})

    upstream.script = moved
    upgrade = {"connection": "upgrade", "upgrade": "websocket", "api-key": "k"}
    response = serve().http.get("/v1/realtime", headers=upgrade)
    assert (own_error(response), other_upstream.calls) == ((502, "sentinel_upstream_refused"), [])


def test_the_consoles_cookies_stay_here(serve, upstream):
    sentinel = serve()
    for cookie in ("a=1; sentinel_session=secret; b=2", "sentinel_session=secret", "a=1;b=2"):
        httpx.get(f"{sentinel.base_url}/models", headers={"cookie": cookie})
    assert [seen.headers.get("cookie") for seen in upstream.calls] == ["a=1; b=2", None, "a=1;b=2"]
