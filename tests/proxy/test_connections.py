"""What connections keep: TLS to upstreams, crowds of transfers, and idle clients."""

import json
import random
import select
import socket
import ssl
import threading
from contextlib import ExitStack, contextmanager, suppress

import aiohttp
import httpx2 as httpx
import pytest
import trustme
from aiohttp import web

from tests.proxy.test_memory import (
    CHAT,
    LARGE,
    MB,
    asking,
    begin,
    counter,
    growth,
    linux,
    padded,
    rest,
)
from tests.support.process import body, eventually
from tests.support.upstream import Gate, Upstream, events, forever, stream

AUTHORITY = trustme.CA()


def context_for(name="127.0.0.1"):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    AUTHORITY.issue_cert(name).configure_cert(context)
    return context


@pytest.fixture
def ca_file(tmp_path):
    AUTHORITY.cert_pem.write_to_path(tmp_path / "ca.pem")
    return str(tmp_path / "ca.pem")


@pytest.fixture
def secure():
    server = Upstream(context_for())
    yield server
    server.close()


@contextmanager
def idle_clients(sentinel, count):
    """Each has had one reply, the first the longest ago."""
    with ExitStack() as stack:
        address = ("127.0.0.1", httpx.URL(sentinel.url).port)
        clients = [stack.enter_context(socket.create_connection(address, 60)) for _ in range(count)]
        assert all(map(is_served, clients))
        yield clients


def is_served(client):
    with suppress(ConnectionError):
        client.sendall(b"GET /_sentinel/nothing HTTP/1.1\r\nHost: x\r\n\r\n")
        return client.recv(4096).startswith(b"HTTP/1.1 404")
    return False


def test_a_tls_connection_is_counted_until_it_closes(launch, secure, ca_file):
    sentinel = launch(settings={"upstream": secure.url, "ca_file": ca_file, "sample_rate": 0})
    secure.script = lambda seen: forever()
    counted = counter(sentinel)
    with asking(sentinel, body()):
        eventually(lambda: secure.calls)
        assert counted() > 50_000
    eventually(lambda: counted() == 0)


def test_a_certificate_for_another_host_is_refused(serve, ca_file):
    impostor = Upstream(context_for("example.org"))
    try:
        sentinel = serve(upstream=impostor.url, ca_file=ca_file)
        counted, response = counter(sentinel), sentinel.ask()
        assert (response.status_code, "TLS handshake" in response.text) == (502, True)
        assert impostor.calls == []
        eventually(lambda: counted() <= 0)
    finally:
        impostor.close()


@pytest.mark.parametrize("answer", [b"", b"HTTP/1.1 400 Bad Request\r\n\r\n"])
def test_an_upstream_that_speaks_no_tls_gives_a_502(serve, background, answer):
    def hang_up():
        with listener.accept()[0] as connection:
            connection.recv(65536)
            connection.sendall(answer)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        background(hang_up)
        url = f"https://127.0.0.1:{listener.getsockname()[1]}/v1"
        assert serve(upstream=url).ask().status_code == 502


@pytest.mark.parametrize("end", ["forged", "cut", "closed in good order"])
def test_a_tls_reply_that_ends_early_is_not_passed_off_as_whole(serve, ca_file, background, end):
    def answer():
        with context_for().wrap_socket(listener.accept()[0], server_side=True) as connection:
            connection.recv(65536)
            connection.sendall(
                b"HTTP/1.1 200 OK\r\nContent-Length: 200032\r\n\r\n" + bytes(200_000)
            )
            if end == "forged":
                socket.socket.sendall(connection, b"\x17\x03\x03\x00\x20" + bytes(32))
                connection.recv(1)
            elif end != "cut":
                connection.unwrap()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        background(answer)
        url = f"https://127.0.0.1:{listener.getsockname()[1]}/v1"
        with pytest.raises(httpx.TransportError) as failure:
            serve(upstream=url, ca_file=ca_file).http.get("/v1/files/1")
        assert not isinstance(failure.value, httpx.TimeoutException)


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_tls_goes_through_an_outbound_proxy(serve, secure, ca_file, scheme):
    def tunnel():
        near = listener.accept()[0]
        if scheme == "https":
            near = context_for().wrap_socket(near, server_side=True)
        with near, socket.create_connection(("127.0.0.1", secure.port)) as far, suppress(OSError):
            asked.append(near.recv(65536).split()[0])
            near.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            while data := (ready := select.select([near, far], [], [])[0][0]).recv(65536):
                (far if ready is near else near).sendall(data)

    secure.answers(padded("Paris", "x" * MB))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        asked, proxy = [], f"{scheme}://127.0.0.1:{listener.getsockname()[1]}"
        threading.Thread(target=tunnel, daemon=True).start()
        sentinel = serve(upstream=secure.url, ca_file=ca_file, proxy=proxy, sample_rate=0)
        assert sentinel.http.post(CHAT, content=LARGE).content.count(b"xxxx") == MB // 4
    assert (asked, secure.calls[0].raw == LARGE) == ([b"CONNECT"], True)


@pytest.mark.parametrize("crowd", [0, 40])
@pytest.mark.parametrize("tls", [False, True])
async def test_bodies_streams_and_websockets_pass_whole(
    serve, upstream, secure, ca_file, tls, crowd
):
    async def echo(seen):
        if seen.request.method == "POST":
            return web.Response(body=seen.raw)
        socket = web.WebSocketResponse()
        await socket.prepare(seen.request)
        async for message in socket:
            await socket.send_bytes(message.data)
        return socket

    async def in_chunks(data):
        for at in range(0, len(data), 5000):
            yield data[at : at + 5000]

    server = secure if tls else upstream
    sentinel = serve({"max_buffered_bytes": MB}, upstream=server.url, ca_file=ca_file)
    server.script = echo
    with idle_clients(sentinel, crowd):
        async with aiohttp.ClientSession(sentinel.url) as session:
            for size in (1, 8192, 16_384, 100_000, MB):
                data = random.Random(size).randbytes(size)
                for path in (CHAT, "/v1/files"):
                    for sent in (data, in_chunks(data)):
                        async with session.post(path, data=sent) as response:
                            assert (await response.read() == data, size) == (True, size)
            async with session.ws_connect("/v1/realtime") as ws:
                await ws.send_bytes(data)
                assert await ws.receive_bytes() == data
            gate, parts = Gate(), events("Paris")
            server.answers(lambda seen: stream(seen, [parts[0], gate, *parts[1:]]), "Paris")
            async with session.post(CHAT, json=body(stream=True)) as response:
                first = await response.content.readany()
                gate.open()
                assert (first + await response.read()).endswith(b"[DONE]\n\n")


@linux
def test_a_crowd_of_stalled_readers_over_tls_stays_within_the_bound(launch, secure, ca_file):
    async def endless(seen):
        response = web.StreamResponse()
        await response.prepare(seen.request)
        with suppress(ConnectionError):
            while True:
                await response.write(bytes(65536))
        return response

    limits = {"max_buffered_bytes": 40 * MB, "client_timeout": 3}
    settings = {"upstream": secure.url, "ca_file": ca_file, "sample_rate": 0, "limits": limits}
    sentinel = launch(settings=settings)
    sentinel.ask()
    secure.script, grown = endless, growth(sentinel)
    with ExitStack() as clients:
        for _ in range(150):
            clients.enter_context(asking(sentinel, body()))
        eventually(lambda: len(sentinel.logs("client_stalled")) == 150, 120)
    assert grown() < 60 * MB


def test_samples_give_way_to_an_overdraft(launch, upstream):
    upstream.script = lambda seen: forever()
    settings = {"upstream": upstream.url, "mode": "enforce", "sample_timeout": 3600}
    sentinel = launch(settings=settings | {"limits": {"max_buffered_bytes": MB}})
    with ExitStack() as clients:
        clients.enter_context(asking(sentinel, body(seed=1)))
        eventually(lambda: len(upstream.samples) == 4)
        for _ in range(400):
            clients.enter_context(begin(sentinel.url, 2, b"{}", "/v1/files"))
        eventually(lambda: all(seen.cancelled for seen in upstream.samples))
        assert not any(seen.cancelled for seen in upstream.primaries)


def test_in_an_overdraft_an_upload_waits_only_behind_many_others(launch, upstream):
    upstream.script = lambda seen: forever() if seen.raw == b"{}" else padded("Paris", "")(seen)
    limits = {"max_buffered_bytes": MB, "client_timeout": 3600}
    sentinel = launch(settings={"upstream": upstream.url, "limits": limits})
    with ExitStack() as clients:
        for _ in range(400):
            clients.enter_context(begin(sentinel.url, 2, b"{}", "/v1/files"))
        eventually(lambda: len(upstream.calls) == 400)
        assert sentinel.http.post(CHAT, content=LARGE).status_code == 200
        upstream.script = lambda seen: forever()
        data = json.dumps(body("word " * 20_000)).encode()
        uploads = [clients.enter_context(begin(sentinel.url, len(data), data)) for _ in range(64)]
        eventually(lambda: len(upstream.calls) == 465)
        last = begin(sentinel.url, len(data), data)
        upstream.answers("Paris")
        assert sentinel.ask().status_code == 200
        assert len(upstream.primaries) == 466
        uploads[0].close()
        assert b"Paris" in rest(last)


def test_the_longest_idle_connections_go_when_they_take_a_quarter_of_the_budget(launch, upstream):
    gate, parts = Gate(), events("Paris")
    upstream.answers(lambda seen: stream(seen, [parts[0], gate, *parts[1:]]), "Paris")
    sentinel = launch(settings={"upstream": upstream.url, "limits": {"max_buffered_bytes": 8 * MB}})
    waiting = asking(sentinel, body(stream=True))
    with idle_clients(sentinel, 400) as clients:
        assert sentinel.metric("sentinel_buffered_bytes") > 2 * MB
        assert clients[0].recv(1) == b""
        eventually(lambda: sentinel.metric("sentinel_buffered_bytes") < 2.5 * MB)
        served = list(map(is_served, clients))
    assert (served[:200], served[-128:]) == ([False] * 200, [True] * 128)
    gate.open()
    assert b"[DONE]" in rest(waiting)
    eventually(lambda: sentinel.metric("sentinel_buffered_bytes") == 0)
