"""The client against servers on bare sockets, which show its bytes and choose their own."""

import asyncio
import random
import re
import socket
import ssl
import struct
from contextlib import suppress

import aiohttp
import pytest
import trustme
from multidict import CIMultiDict

from sentinel.upstream.client import TRANSPORT_ERRORS, UpstreamClient
from sentinel.upstream.offload import READ_BUFFER_BYTES
from sentinel.upstream.target import Target

OK = b"HTTP/1.1 200 Fine\r\nContent-Length: 2\r\n\r\nok"
CHUNKED = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"


class Server:
    """`script(reader, writer)` answers each head. It returns true to close the connection."""

    def __init__(self, client):
        self.client, self.heads, self.bodies, self.tasks = client, [], [], []
        self.script, self.ended = self.answer, asyncio.Event()

    async def serve(self, reader, writer):
        self.tasks.append(asyncio.current_task())
        try:
            with suppress(asyncio.IncompleteReadError, ConnectionError):
                while True:
                    self.heads.append(await reader.readuntil(b"\r\n\r\n"))
                    if await self.script(reader, writer):
                        break
        finally:
            writer.close()
            self.ended.set()

    async def answer(self, reader, writer):
        if length := re.search(rb"(?i)content-length: (\d+)", self.heads[-1]):
            self.bodies.append(await reader.readexactly(int(length[1])))
        elif b"chunked" in self.heads[-1]:
            self.bodies.append(await reader.readuntil(b"0\r\n\r\n"))
        writer.write(OK)

    def replies(self, *parts, pause=0.0, then_close=False):
        async def script(reader, writer):
            for part in parts:
                writer.write(part)
                await asyncio.sleep(pause)
            return then_close

        self.script = script

    async def send(self, body=None, method="POST", seconds=30.0, headers=(), **target):
        target = {"upstream": f"http://{self.address}/v1"} | target
        to = Target(path="/v1/a%20b?c=d", headers=CIMultiDict(headers), timeout=seconds, **target)
        return await self.client.send(to, body, method=method)

    async def call(self, *arguments, **options):
        async with await self.send(*arguments, **options) as response:
            return response.status, await response.content.read()


@pytest.fixture
async def server():
    async with UpstreamClient() as client:
        server = Server(client)
        async with await asyncio.start_server(server.serve, "127.0.0.1", 0) as listening:
            server.address = f"127.0.0.1:{listening.sockets[0].getsockname()[1]}"
            yield server
            for task in server.tasks:
                task.cancel()


async def parts(*chunks):
    for chunk in chunks:
        yield chunk


async def test_only_the_host_and_the_length_are_added_to_a_call(server):
    assert await server.call(b"{}", headers=[("X-A", "1"), ("X-A", "é")]) == (200, b"ok")
    lines = ["POST /v1/a%20b?c=d HTTP/1.1", f"Host: {server.address}", "X-A: 1", "X-A: é"]
    assert server.heads == ["\r\n".join([*lines, "Content-Length: 2\r\n\r\n"]).encode()]


async def test_each_body_is_framed_by_its_own_length_on_a_reused_connection(server):
    rng = random.Random(0)
    bodies = [rng.randbytes(size) for size in (0, 1, 65_536, 65_537, 3, 1_000_000, 2)]
    for body in bodies:
        assert await server.call(body, headers={"content-length": "7"}) == (200, b"ok")
        await asyncio.sleep(0.01)
    assert server.bodies == bodies
    assert len(server.tasks) < len(bodies)


async def test_a_body_that_flows_is_chunked_unless_its_length_is_known(server):
    await server.call(parts(b"ab", b"", b"c"))
    await server.call(parts(b"ab", b"c"), headers={"content-length": "3"})
    assert server.bodies == [b"2\r\nab\r\n1\r\nc\r\n0\r\n\r\n", b"abc"]


@pytest.mark.parametrize(("method", "stated"), [("GET", False), ("POST", True), ("DELETE", True)])
async def test_no_body_is_stated_where_the_method_may_have_one(server, method, stated):
    await server.call(None, method)
    assert (b"Content-Length: 0" in server.heads[0]) == stated


async def test_a_line_break_in_a_header_sends_nothing(server):
    with pytest.raises(ValueError, match="header"):
        await server.call(headers={"x-a": "1\r\nx-b: 2"})
    await server.ended.wait()
    assert not server.heads


@pytest.mark.parametrize("pause", [0, 0.01])
async def test_interim_responses_are_skipped(server, pause):
    early = b"HTTP/1.1 100 Continue\r\n\r\n", b"HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n"
    server.replies(*([*early, OK] if pause else [b"".join([*early, OK])]), pause=pause)
    assert [await server.call(), await server.call()] == [(200, b"ok")] * 2


@pytest.mark.parametrize(("method", "status"), [("HEAD", 200), ("GET", 204), ("GET", 304)])
async def test_a_reply_that_has_no_body_is_not_waited_for(server, method, status):
    server.replies(
        b"HTTP/1.1 %d X\r\n%b\r\n" % (status, b"Content-Length: 9\r\n" * (status != 204))
    )
    assert [await server.call(None, method) for _ in range(2)] == [(status, b"")] * 2


async def test_a_reply_without_a_length_ends_with_its_connection(server):
    server.replies(b"HTTP/1.0 200 OK\r\n\r\na", b"b", pause=0.01, then_close=True)
    assert [await server.call(), await server.call()] == [(200, b"ab")] * 2


async def test_a_reply_without_a_length_is_cut_if_its_connection_is_reset(server):
    begun = asyncio.Event()

    async def script(reader, writer):
        writer.write(b"HTTP/1.0 200 OK\r\n\r\na")
        await begun.wait()
        linger = struct.pack("ii", 1, 0)
        writer.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, linger)
        return True

    server.script = script
    async with await server.send() as response:
        begun.set()
        with pytest.raises(TRANSPORT_ERRORS):
            await response.content.read()
        assert not response.is_whole


@pytest.mark.parametrize("reply", [b"", b"garbage\r\n\r\n", OK[:20], OK[:-1], CHUNKED + b"2\r\nok"])
async def test_a_cut_or_broken_reply_is_a_transport_error(server, reply):
    server.replies(reply, then_close=True)
    with pytest.raises(TRANSPORT_ERRORS):
        await server.call()


async def test_a_chunk_that_cannot_be_parsed_ends_a_reply_that_has_begun(server):
    begun = asyncio.Event()

    async def script(reader, writer):
        writer.write(CHUNKED + b"2\r\nok\r\n")
        await begun.wait()
        writer.write(b"HTTP/1.1 500 Internal Server Error\r\n\r\n")

    server.script = script
    async with asyncio.timeout(10), await server.send() as response:
        begun.set()
        with pytest.raises(aiohttp.ClientPayloadError):
            await response.content.read()


async def test_a_call_that_is_given_up_does_not_wait_to_send_the_rest_of_its_body(server):
    async def deaf(reader, writer):
        writer.write(CHUNKED)
        await asyncio.Event().wait()

    server.script = deaf
    async with await server.send(parts(bytes(32 * 2**20))) as response:
        protocol = response.connection.protocol
        assert protocol.transport.get_write_buffer_size()
        closed = protocol.closed
    await asyncio.wait_for(closed, 10)


async def test_the_rest_of_an_abandoned_reply_never_reaches_the_next_call(server):
    server.replies(CHUNKED + b"3\r\nold\r\n")
    async with await server.send() as response:
        pass
    with pytest.raises(aiohttp.ClientConnectionError):
        await response.content.read()
    await server.ended.wait()
    server.replies(OK)
    assert await server.call() == (200, b"ok")


async def test_a_cancelled_call_closes_its_connection(server):
    async def cancel(reader, writer):
        call.cancel()

    server.script, call = cancel, asyncio.create_task(server.call())
    await server.ended.wait()
    assert call.cancelled()


async def test_a_refusal_that_comes_before_the_bodys_end_is_heard_and_ends_the_upload(server):
    stopped = asyncio.Event()

    async def endless():
        try:
            yield b"a"
            await asyncio.Event().wait()
        finally:
            stopped.set()

    server.replies(b"HTTP/1.1 413 Too Large\r\nContent-Length: 2\r\n\r\nno")
    assert await server.call(endless()) == (413, b"no")
    await stopped.wait()
    await server.ended.wait()


async def test_a_body_whose_source_fails_is_not_ended_in_good_order(server):
    async def failing():
        yield b"a"
        raise ConnectionResetError

    with pytest.raises(aiohttp.ClientConnectionError):
        await server.call(failing())
    await server.ended.wait()
    assert not server.bodies


@pytest.mark.parametrize(("method", "calls"), [("GET", 2), ("POST", 1)])
async def test_only_a_call_that_is_safe_to_repeat_is_sent_again_and_only_once(
    server, method, calls
):
    server.replies(then_close=True)
    with pytest.raises(aiohttp.ServerDisconnectedError):
        await server.call(None, method)
    assert len(server.heads) == calls


@pytest.mark.parametrize(
    "reply",
    [[], [CHUNKED], [CHUNKED, b"1\r\na\r\n"], [b"HTTP/1.1 102 Processing\r\n\r\n"]],
    ids=["head", "body", "rest", "after an interim response"],
)
async def test_a_silence_ends_the_call_also_on_a_connection_that_had_a_longer_limit(server, reply):
    await server.call(seconds=600)
    server.replies(*reply)
    with pytest.raises(TimeoutError):
        await server.call(seconds=0.1)


@pytest.mark.parametrize("part", [b"X-A: 1\r\n", b"\r\nHTTP/1.1 102 Processing\r\n"])
async def test_a_trickle_earns_the_head_no_more_time(server, part):
    async def trickle(reader, writer):
        writer.write(b"HTTP/1.1 102 Processing\r\n")
        while not writer.is_closing():
            writer.write(part)
            await asyncio.sleep(0.02)

    server.script = trickle
    with pytest.raises(TimeoutError):
        await server.call(seconds=0.2)


async def test_a_stream_may_outlast_the_timeout(server):
    server.replies(CHUNKED, *[b"1\r\na\r\n"] * 60, b"0\r\n\r\n", pause=0.025)
    assert await server.call(seconds=1) == (200, b"a" * 60)


async def test_neither_a_slow_reader_nor_an_idle_connection_counts_as_a_silence(server):
    server.replies(b"HTTP/1.1 200 OK\r\nContent-Length: 2000000\r\n\r\n" + bytes(2_000_000))
    async with await server.send(seconds=0.5) as response:
        await asyncio.sleep(0.8)
        assert len(await response.content.read()) == 2_000_000
    server.replies(OK)
    await asyncio.sleep(0.8)
    assert await server.call() == (200, b"ok")
    assert len(server.tasks) == 1


@pytest.mark.parametrize("taken", [READ_BUFFER_BYTES + 2048, None], ids=["slow reader", "idle"])
async def test_nor_do_they_once_a_paused_parser_has_gone_on(server, taken):
    """What it had kept back makes it pause again, or ends the reply."""
    size = 1024 * (200 if taken else 80)
    server.replies(CHUNKED + b"400\r\n%s\r\n" % bytes(1024) * (size // 1024) + b"0\r\n\r\n")
    async with await server.send(seconds=0.5) as response:
        await asyncio.sleep(0.1)
        first = await response.content.readexactly(taken or size)
        await asyncio.sleep(0.8)
        assert len(first + await response.content.read()) == size
    server.replies(OK)
    assert await server.call() == (200, b"ok")


async def test_what_comes_on_an_idle_connection_is_no_reply_to_the_next_call(server):
    async def script(reader, writer):
        server.script = server.answer
        writer.write(OK)
        await idle.wait()
        writer.write(OK.replace(b"ok", b"no"))

    server.script, idle = script, asyncio.Event()
    await server.call()
    idle.set()
    await asyncio.sleep(0.1)
    assert await server.call() == (200, b"ok")


async def test_an_outbound_proxy_gets_the_whole_url_and_its_credentials_with_each_call(server):
    for _ in range(2):
        await server.call(upstream="http://model.invalid/v1", proxy=f"http://u:p@{server.address}")
    lines = "POST http://model.invalid/v1/a%20b?c=d HTTP/1.1", "Host: model.invalid"
    head = "\r\n".join([*lines, "Proxy-Authorization: Basic dTpw", "Content-Length: 0\r\n\r\n"])
    assert server.heads == [head.encode()] * 2


async def test_tls_passes_an_outbound_proxy_in_one_tunnel_that_alone_has_its_credentials(
    server, tmp_path
):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("model.invalid").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")

    async def tunnel(reader, writer):
        server.script = server.answer
        writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        await writer.start_tls(context)

    server.script = tunnel
    way = {"proxy": f"http://u:p@{server.address}", "ca_file": tmp_path / "ca.pem"}
    for _ in range(2):
        found = await server.call(
            headers={"x-key": "k"}, upstream="https://model.invalid/v1", **way
        )
        assert found == (200, b"ok")
    opening, *calls = server.heads
    assert opening.startswith(b"CONNECT model.invalid:443 ")
    assert (b"Basic dTpw" in opening, b"x-key" in opening) == (True, False)
    head = b"POST /v1/a%20b?c=d HTTP/1.1\r\nHost: model.invalid\r\nx-key: k\r\nContent-Length: 0"
    assert calls == [head + b"\r\n\r\n"] * 2


def tiny_chunks(server, first, then_close=False):
    """So many come at once, and the last two when the returned event is set."""
    go_on = asyncio.Event()

    async def script(reader, writer):
        writer.write(CHUNKED + b"1\r\na\r\n" * first)
        await go_on.wait()
        writer.write(b"1\r\nb\r\n1\r\nc\r\n0\r\n\r\n")
        return then_close

    server.script = script
    return go_on


@pytest.mark.parametrize("first", [READ_BUFFER_BYTES // 16 + more for more in range(3)])
async def test_a_burst_of_tiny_chunks_does_not_hide_the_streams_end(server, first):
    """aiohttp's parser pauses for their number, and one that is told so too late pauses later."""
    go_on = tiny_chunks(server, first)
    async with await server.send(seconds=5) as response:
        await response.content.readexactly(first)
        go_on.set()
        assert await response.content.readexactly(2) == b"bc"
        assert await response.content.readany() == b""


@pytest.mark.parametrize("first", [READ_BUFFER_BYTES // 16 + more for more in range(3)])
async def test_nor_does_it_when_the_connection_ends_before_the_reader_goes_on(server, first):
    go_on = tiny_chunks(server, first, then_close=True)
    async with await server.send() as response:
        closed = response.connection.protocol.closed
        await response.content.readexactly(first)
        go_on.set()
        await closed
        assert await response.content.read() == b"bc"
