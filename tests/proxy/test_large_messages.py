"""Headers, pipelined requests and WebSocket messages are under the budget too."""

import asyncio
import gc
import json
import random
import socket
import time
from contextlib import ExitStack, suppress

import aiohttp
import httpx2 as httpx
import pytest
from aiohttp import web

from sentinel.inbound.connections import ClientConnection, Listener
from sentinel.inbound.peers import Peers
from sentinel.sampling.limits import Limits, Pool
from tests.proxy.test_memory import CHAT, MB, begin, echo_sizes, growth, linux, rest
from tests.review.support import eventually as until
from tests.support.process import body, eventually
from tests.support.upstream import Gate, forever, reply

ASKED = json.dumps(body()).encode()


def fillers(size):
    return {f"x-filler-{number}": "x" * 8000 for number in range(size // 8000)}


def head(path="/v1/models", **headers):
    lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    return f"GET {path} HTTP/1.1\r\nHost: x\r\n{lines}\r\n".encode()


def connect(sentinel):
    return socket.create_connection(("127.0.0.1", httpx.URL(sentinel.url).port), 60)


def counted(sentinel):
    return sentinel.metric("sentinel_buffered_bytes")


@pytest.fixture
def start(launch, upstream):
    """A process of its own, so that the budget counts nothing of another test."""
    return lambda **limits: launch(settings={"upstream": upstream.url, "limits": limits})


@pytest.fixture
def gate(upstream):
    """The upstream names the path that it was asked for, once this is open."""

    async def script(seen):
        await gate()
        return web.Response(text=f"<{seen.request.path}>")

    gate, upstream.script = Gate(), script
    return gate


def test_headers_are_counted_until_their_check_ends(start, upstream):
    sentinel, primary, samples = start(), Gate(), Gate()

    async def script(seen):
        await (samples if seen.is_sample else primary)()
        return await reply(seen, "Paris")

    upstream.script = script
    client = begin(sentinel.url, len(ASKED), ASKED, **fillers(800_000))
    eventually(lambda: upstream.primaries)
    assert 2.4 * MB < counted(sentinel) < 3 * MB
    primary.open()
    assert b"Paris" in rest(client)
    eventually(lambda: upstream.samples and 2.4 * MB < counted(sentinel) < 3 * MB)
    samples.open()
    eventually(lambda: counted(sentinel) == 0)


def test_an_idle_connection_keeps_no_large_head_and_goes_early_for_a_long_one(start, gate):
    sentinel = start(max_buffered_bytes=2 * MB)
    gate.open()
    with connect(sentinel) as client:
        client.sendall(head(**fillers(80_000)))
        assert rest(client).endswith(b"</v1/models>")
    with ExitStack() as stack:
        clients = [stack.enter_context(connect(sentinel)) for _ in range(8)]
        for client in clients:
            client.sendall(head(**fillers(40_000)))
            assert client.recv(4096).endswith(b"</v1/models>")
        assert counted(sentinel) > 0.9 * MB
        assert clients[0].recv(1) == b""
        eventually(lambda: counted(sentinel) <= 0.5 * MB)
        clients[-1].sendall(head("/v1/again"))
        assert clients[-1].recv(4096).endswith(b"</v1/again>")


@linux
def test_large_heads_take_turns_while_other_requests_pass(start, upstream, gate, background):
    def ask():
        client = connect(sentinel)
        client.sendall(head(**fillers(960_000)))
        return rest(client)

    sentinel = start(max_buffered_bytes=24 * MB, client_timeout=3600)
    grown, replies = growth(sentinel), [background(ask) for _ in range(40)]
    eventually(lambda: upstream.calls and counted(sentinel) > 6 * MB)
    with connect(sentinel) as small:
        small.sendall(head("/v1/small"))
        eventually(lambda: any(seen.request.path == "/v1/small" for seen in upstream.calls))
    time.sleep(1)
    assert len(upstream.calls) < 6
    gate.open()
    assert all(one.result().endswith(b"</v1/models>") for one in replies)
    assert grown() < 36 * MB
    eventually(lambda: counted(sentinel) == 0)


def test_a_head_that_gets_no_turn_is_cut_off_at_the_deadline(start, upstream, gate, background):
    sentinel = start(max_buffered_bytes=MB, client_timeout=0.5)
    with connect(sentinel) as first, connect(sentinel) as second:
        first.sendall(head(**fillers(160_000)))
        eventually(lambda: upstream.calls)
        background(second.sendall, head(**fillers(800_000)))
        eventually(lambda: sentinel.logs("client_stalled"))
        gate.open()
        assert rest(first).endswith(b"</v1/models>")
    assert len(upstream.calls) == 1
    eventually(lambda: counted(sentinel) == 0)


@pytest.mark.parametrize("size", [0, 40_000, 800_000])
def test_pipelined_requests_are_read_only_a_little_ahead(start, upstream, gate, background, size):
    sentinel, padding = start(client_timeout=0.3), bytes(size)
    paths = [f"/v1/files/{number}" for number in range(40)]
    requests = [head(path, **{"content-length": size}) + padding for path in paths]
    with connect(sentinel) as client:
        client.sendall(requests[0])
        eventually(lambda: upstream.calls)
        before = counted(sentinel)
        background(client.sendall, b"".join(requests[1:]) + head(connection="close"))
        eventually(lambda: counted(sentinel) > before)
        time.sleep(1)  # past the deadline, which the upstream's slowness must not start
        assert counted(sentinel) < 1.5 * MB
        gate.open()
        said = rest(client)
    assert [one.partition(">")[0] for one in said.decode().split("<")[1:]] == [*paths, "/v1/models"]
    eventually(lambda: counted(sentinel) == 0)


def test_a_long_pipeline_is_not_counted_for_requests_that_have_been_answered(
    start, upstream, background
):
    async def script(seen):
        if len(upstream.calls) == 200:
            await gate()
        return web.Response(text="<done>")

    sentinel, gate, upstream.script = start(), Gate(), script
    request = head("/v1/files", **{"content-length": 40_000}) + bytes(40_000)
    with connect(sentinel) as client:
        background(client.sendall, request * 250 + head(connection="close"))
        replies = background(rest, client)
        eventually(lambda: len(upstream.calls) == 200)
        assert counted(sentinel) < 1.5 * MB
        gate.open()
        assert replies.result().count(b"<done>") == 251


def test_half_a_head_behind_a_request_has_its_deadline_after_the_reply(start, upstream, gate):
    sentinel = start(client_timeout=0.3)
    with connect(sentinel) as client:
        client.sendall(head())
        eventually(lambda: upstream.calls)
        client.sendall(head()[:-2])
        time.sleep(1)
        gate.open()
        assert rest(client).endswith(b"</v1/models>")
    eventually(lambda: sentinel.logs("client_stalled"))


@pytest.mark.parametrize(("size", "is_served"), [(40_000, True), (960_000, False)])
def test_trailers_have_a_limit(start, gate, size, is_served):
    """aiohttp keeps them until the connection's next request."""
    trailers = "".join(f"{name}: {value}\r\n" for name, value in fillers(size).items())
    request = head("/v1/files", connection="close", **{"transfer-encoding": "chunked"})
    sentinel, said = start(), b""
    gate.open()
    with connect(sentinel) as client, suppress(ConnectionError):
        client.sendall(request + b"1\r\nx\r\n" * 50_000 + f"0\r\n{trailers}\r\n".encode())
        said = rest(client)
    assert said.endswith(b"</v1/files>") == is_served
    eventually(lambda: counted(sentinel) == 0)


@pytest.mark.parametrize("pause", [0, 0.2])
@pytest.mark.parametrize("trailer", [b"", b"x-app: soc\r\n", b"x-app: 0\r\n"])
def test_a_trailer_never_becomes_a_header_of_the_next_request(
    serve, upstream, gate, trailer, pause
):
    sentinel, said = serve(), b""
    gate.open()
    with connect(sentinel) as client:
        chunked = head("/v1/files", **{"transfer-encoding": "chunked"})
        for part in (chunked + b"1\r\nx\r\n", b"0\r\n" + trailer, b"\r\n"):
            client.sendall(part)
            time.sleep(pause)
        assert client.recv(4096).endswith(b"</v1/files>")
        with suppress(ConnectionError):
            client.sendall(head(connection="close"))
            said = rest(client)
    assert said.endswith(b"</v1/models>") == (not trailer)
    assert not any("x-app" in seen.request.headers for seen in upstream.calls)


def test_a_request_behind_the_last_chunk_is_not_taken_for_trailers(start, gate):
    sentinel = start()
    gate.open()
    with connect(sentinel) as client:
        client.sendall(head("/v1/files", **{"transfer-encoding": "chunked"}) + b"1\r\nx\r\n")
        time.sleep(0.3)
        client.sendall(b"0\r\n\r\n" + head(connection="close"))
        assert rest(client).endswith(b"</v1/models>")


@linux
async def test_large_websocket_messages_take_turns_and_arrive_whole(start, upstream):
    async def compare(seen):
        ws = web.WebSocketResponse()
        await ws.prepare(seen.request)
        async for message in ws:
            await ws.send_str(str(message.data == data))
        return ws

    async def send(ws):
        await ws.send_bytes(data)
        return await ws.receive_str()

    upstream.script, data = compare, random.Random(1).randbytes(3 * MB)
    sentinel = start(max_buffered_bytes=32 * MB, client_timeout=3600)
    async with aiohttp.ClientSession(sentinel.url) as session:
        sockets = [await session.ws_connect("/v1/realtime", compress=15) for _ in range(24)]
        assert not any(ws.compress for ws in sockets)
        grown = growth(sentinel)
        assert await asyncio.gather(*map(send, sockets)) == ["True"] * 24
        assert grown() < 48 * MB
        eventually(lambda: counted(sentinel) < MB)


async def test_half_a_message_stays_counted_when_an_earlier_one_is_passed_on(start, upstream):
    async def read_late(seen):
        ws = web.WebSocketResponse(max_msg_size=0)
        await ws.prepare(seen.request)
        seen.request.transport.pause_reading()
        await gate()
        seen.request.transport.resume_reading()
        async for message in ws:
            await ws.send_str(str(len(message.data)))
        return ws

    upstream.script, gate, sentinel = read_late, Gate(), start()
    async with (
        aiohttp.ClientSession(sentinel.url) as session,
        session.ws_connect("/v1/realtime") as ws,
    ):
        await ws.send_bytes(bytes(30 * MB))  # more than the kernel takes for the upstream
        await ws.send_bytes(b"x")
        await until(lambda: counted(sentinel) > 90 * MB)
        transport = ws._writer.transport
        transport.write(b"\x82\xff" + (20 * MB).to_bytes(8) + bytes(4 + 10 * MB))
        await until(lambda: counted(sentinel) > 120 * MB)
        gate.open()
        assert [await ws.receive_str(), await ws.receive_str()] == [str(30 * MB), "1"]
        await until(lambda: 29 * MB < counted(sentinel) < 31 * MB)
        transport.write(bytes(10 * MB))
        assert await ws.receive_str() == str(20 * MB)
        await until(lambda: counted(sentinel) == 0)


async def test_a_long_request_with_a_large_head_does_not_keep_the_turn(start, upstream):
    upstream.script, sentinel = echo_sizes, start(max_buffered_bytes=16 * MB)
    async with (
        aiohttp.ClientSession(sentinel.url) as session,
        session.ws_connect("/v1/realtime", headers=fillers(80_000)),
        session.ws_connect("/v1/realtime") as ws,
    ):
        await ws.send_bytes(bytes(3 * MB))
        assert await ws.receive_str() == str(3 * MB)


@pytest.mark.parametrize("sent", [head()[:-2], head(**{"content-length": 2}) + b"{}"])
async def test_a_closed_connection_is_freed_without_the_garbage_collector(sent):
    """The service collects rarely, so a cycle would keep each connection's buffers uncounted."""

    async def handle(request):
        return web.Response(body=await request.read())

    def alive():
        return sum(type(one) is ClientConnection for one in gc.get_objects())

    listener = Listener(handle, Peers(Limits, Pool(MB), Pool(0)), handler_cancellation=True)
    gc.collect()
    before = alive()
    gc.disable()
    try:
        async with await asyncio.get_running_loop().create_server(listener, "127.0.0.1") as server:
            _, writer = await asyncio.open_connection(*server.sockets[0].getsockname())
            writer.write(sent)
            await until(lambda: alive() > before)
            writer.close()
            await until(lambda: alive() == before)
    finally:
        gc.enable()


def test_past_the_cap_on_open_requests_a_new_one_gets_503_and_a_hold_does_not_count(
    launch, upstream, background
):
    settings = {"upstream": upstream.url, "mode": "enforce", "on_unscored": "hold"}
    sentinel = launch(settings=settings | {"sample_rate": 0, "limits": {"max_open_requests": 2}})
    held = background(sentinel.ask)
    [case] = eventually(sentinel.open_cases)
    eventually(lambda: 0 < counted(sentinel) < 18_000)  # it has let go of its request, and waits
    upstream.script = lambda seen: forever()
    with connect(sentinel) as first, connect(sentinel) as second:
        first.sendall(head())
        second.sendall(head())
        eventually(lambda: len(upstream.calls) == 3)
        refusal = sentinel.http.post(CHAT, json=body())
        assert (refusal.status_code, refusal.headers["connection"]) == (503, "close")
        assert "limits.max_open_requests" in refusal.json()["error"]["message"]
        assert sentinel.metric("sentinel_requests_refused_total", limit="max_open_requests") == 1
        assert len(upstream.calls) == 3
        sentinel.resolve(case["id"], decision="approve")
        assert "Paris" in held.result().text
    eventually(lambda: sentinel.http.get("/_sentinel/nothing").status_code == 404)
