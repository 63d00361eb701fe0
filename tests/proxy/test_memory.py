"""All that a request keeps is under one budget, and clients that stall have a deadline."""

import asyncio
import gzip
import json
import os
import random
import resource
import signal
import socket
import sqlite3
import ssl
import time
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from unittest import mock

import aiohttp
import httpx2 as httpx
import pytest
import trustme
from aiohttp import web

from sentinel.proxy.holds import Holds
from sentinel.review.errors import StoreUnavailable
from tests.support.process import TOKEN, body, eventually
from tests.support.upstream import Gate, completion, events, forever, reply, stream

CHAT = "/v1/chat/completions"
MB = 1_000_000
BOMB = gzip.compress(b'{"model":"m","messages":[' + b"[]," * (20 * MB) + b"[]]}", 1)
LARGE = json.dumps(body("word " * 400_000)).encode()
BLOCKING = {"mode": "enforce", "on_inconsistent": "block", "on_unscored": "block"}
HOLDING = {"mode": "enforce", "on_inconsistent": "hold", "on_unscored": "hold"}
NOISE = random.Random(1).randbytes(MB // 2).hex()
linux = pytest.mark.skipif(not Path("/proc/self/status").exists(), reason="needs Linux")


def begin(url, length, sent=b"", path=CHAT, **headers):
    """A client that has sent its headers and this much of its body, and has read nothing."""
    client = socket.socket()
    client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 64 * 1024)
    client.settimeout(60)
    client.connect(("127.0.0.1", httpx.URL(url).port))
    headers = {"host": "x", "connection": "close", "content-length": length} | headers
    lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    client.sendall(f"POST {path} HTTP/1.1\r\n{lines}\r\n".encode() + sent)
    return client


def asking(sentinel, request):
    data = json.dumps(request).encode()
    return begin(sentinel.url, len(data), data)


def rest(client):
    with client, client.makefile("rb") as reader:
        return reader.read()


def counter(sentinel):
    """What the budget counts, beyond what other tests have left in the shared process."""
    before = sentinel.metric("sentinel_buffered_bytes")
    return lambda: sentinel.metric("sentinel_buffered_bytes") - before


def growth(sentinel):
    """How far the peak of resident memory rises from now on."""
    folder = Path(f"/proc/{sentinel.process.pid}")
    (folder / "clear_refs").write_text("5")

    def peak():
        return 1024 * int((folder / "status").read_text().split("VmHWM:")[1].split()[0])

    before = peak()
    return lambda: peak() - before


def padded(answer, padding):
    async def respond(seen):
        answers = [answer] * seen.json.get("n", 1)
        document = completion(*answers)
        for choice in document["choices"]:
            choice["padding"] = padding
        return web.json_response(document)

    return respond


def test_a_stranger_is_refused_before_sending_any_of_the_body(serve, upstream):
    by_model = {"name": "by-model", "match": {"model": "gpt-*"}, "callers": ["sk-other"]}
    sentinel = serve(routes=[by_model], callers=["sk-test"])
    with begin(sentinel.url, len(BOMB), authorization="Bearer sk-stranger") as client:
        assert client.recv(4096).startswith(b"HTTP/1.1 401")
    assert sentinel.ask(model="gpt-5").status_code == 401
    assert upstream.calls == []


@linux
def test_a_body_of_too_many_values_is_relayed_without_being_inflated(serve, upstream):
    sentinel = serve()
    grown = growth(sentinel)
    response = sentinel.http.post(CHAT, content=BOMB, headers={"content-encoding": "gzip"})
    assert (response.status_code, sentinel.record(response)["verdict"]) == (200, "unscored")
    assert [seen.raw == BOMB for seen in upstream.calls] == [True]
    assert grown() < 20 * MB


def test_a_large_compressed_body_is_sampled(serve, upstream):
    sent = body(messages=[{"role": "user", "content": f"1,[{n}"} for n in range(20_000)])
    zipped, headers = gzip.compress(json.dumps(sent).encode()), {"content-encoding": "gzip"}
    response = serve(mode="enforce").http.post(CHAT, content=zipped, headers=headers)
    assert response.headers["x-sentinel-verdict"] == "consistent"
    assert all(seen.json["messages"] == sent["messages"] for seen in upstream.samples)


@pytest.mark.parametrize("chunked", [False, True])
@pytest.mark.parametrize("budget", [MB, 5 * MB], ids=["to read", "to parse"])
def test_observe_relays_a_body_that_has_no_room(serve, upstream, chunked, budget):
    sentinel = serve(limits={"max_buffered_bytes": budget})
    counted = counter(sentinel)
    response = sentinel.http.post(CHAT, content=iter([LARGE]) if chunked else LARGE)
    assert response.json() == completion("Paris")
    assert [seen.raw == LARGE for seen in upstream.calls] == [True]
    assert sentinel.record(response)["reason"] == "budget"
    eventually(lambda: counted() <= 0)


def test_a_body_that_has_no_room_does_not_slip_past_a_blocking_route(serve):
    response = serve(limits={"max_buffered_bytes": MB}, **BLOCKING).http.post(CHAT, content=LARGE)
    assert (response.status_code, response.headers["x-sentinel-reason"]) == (422, "budget")


def test_a_body_whose_model_chooses_the_upstream_waits_for_room(
    serve, upstream, other_upstream, background
):
    elsewhere = {"name": "elsewhere", "match": {"model": "m"}, "upstream": other_upstream.url}
    sentinel = serve({"max_buffered_bytes": 6 * MB}, [elsewhere])
    counted = counter(sentinel)
    with begin(sentinel.url, len(LARGE), LARGE[:-1]):
        eventually(lambda: counted() > len(LARGE))
        before = counted()
        pending = background(sentinel.http.post, CHAT, content=LARGE)
        eventually(lambda: counted() > before)
        assert other_upstream.calls == []
        assert sentinel.ask(model="small").status_code == 200
    assert pending.result().status_code == 200
    assert [seen.raw == LARGE for seen in other_upstream.primaries] == [True]


def test_large_requests_that_come_at_once_are_all_held_in_turn(serve, upstream, background):
    upstream.answers("Lyon", "Paris")
    sentinel = serve({"max_buffered_bytes": 5 * MB}, **HOLDING)
    texts = (f"Alert {number}. " + "word " * 100_000 for number in range(12))
    tickets = [background(sentinel.ask, text, {"x-sentinel-wait": "0"}) for text in texts]
    assert [ticket.result().status_code for ticket in tickets] == [202] * 12


def test_a_body_too_large_for_the_budget_is_read_if_it_must_be_and_logged(serve):
    sentinel = serve({"max_buffered_bytes": MB}, **HOLDING)
    before = len(sentinel.logs("over_budget"))
    response = sentinel.http.post(CHAT, content=LARGE, headers={"x-sentinel-wait": "0"})
    assert (response.status_code, response.headers["x-sentinel-reason"]) == (202, "budget")
    entry = eventually(lambda: sentinel.logs("over_budget")[before:])[-1]
    assert entry["setting"] == "limits.max_buffered_bytes"
    assert entry["needs"] > 3 * len(LARGE)


def test_a_wait_for_room_ends_in_an_error_that_is_retried(serve, upstream):
    upstream.script = lambda seen: forever()
    sentinel = serve({"max_buffered_bytes": 8 * MB, "client_timeout": 0.5}, **HOLDING)
    refused = partial(
        sentinel.metric, "sentinel_requests_refused_total", limit="max_buffered_bytes"
    )
    before = refused()
    with begin(sentinel.url, len(LARGE), LARGE):
        eventually(lambda: upstream.calls)
        response = sentinel.http.post(CHAT, content=LARGE)
    assert (response.status_code, response.json()["error"]["code"]) == (503, "sentinel_unavailable")
    assert refused() == before + 1
    assert "x-should-retry" not in response.headers


def test_stalled_uploads_are_counted_and_leave_room_for_checks(launch, upstream):
    limits = {"max_buffered_bytes": 20 * MB, "client_timeout": 600}
    sentinel = launch(settings={"upstream": upstream.url, "mode": "enforce", "limits": limits})
    counted = counter(sentinel)
    with ExitStack() as clients:
        for number in range(1, 16):
            clients.enter_context(begin(sentinel.url, len(LARGE), LARGE[:-1]))
            if number <= 4:  # in turn, or they could all find the room short at once
                eventually(lambda number=number: counted() > number * len(LARGE))
        assert 4 * len(LARGE) < counted() < 20 * MB
        assert sentinel.ask().headers["x-sentinel-verdict"] == "consistent"
    eventually(lambda: counted() <= 0)


@pytest.mark.parametrize("sent", [0, 10, len(LARGE) - 1])
def test_an_upload_that_stalls_gets_a_408(serve, upstream, sent):
    sentinel = serve(limits={"client_timeout": 0.3})
    with begin(sentinel.url, len(LARGE), LARGE[:sent]) as client:
        answer = client.recv(4096)
    assert answer.startswith(b"HTTP/1.1 408")
    assert b"limits.client_timeout" in answer
    assert "Stalled" not in sentinel.log_text
    assert upstream.calls == []


def test_a_trickle_does_not_keep_a_large_upload_alive(serve):
    sentinel = serve(limits={"client_timeout": 0.5})
    with begin(sentinel.url, len(LARGE), LARGE[:-2000]) as client:
        client.settimeout(0.05)

        def answered():
            client.sendall(b" ")
            try:
                return client.recv(4096)
            except TimeoutError:
                return None

        assert eventually(answered).startswith(b"HTTP/1.1 408")


def test_an_upload_that_stalls_on_an_unscored_path_is_cut_off(serve, upstream):
    sentinel = serve(limits={"client_timeout": 0.3})
    assert rest(begin(sentinel.url, 1000, b"some", "/v1/files")) == b""


def test_unfinished_headers_are_counted_and_cut_off(serve):
    sentinel = serve()
    counted = counter(sentinel)
    with socket.create_connection(("127.0.0.1", httpx.URL(sentinel.url).port), 60) as client:
        client.sendall(b"POST / HTTP/1.1\r\n" + (b"x-filler: " + b"x" * 50_000 + b"\r\n") * 40)
        eventually(lambda: counted() > MB)  # what earlier tests left may be freed meanwhile
        serve(limits={"client_timeout": 0.3})
        assert client.recv(4096) == b""
    assert counted() <= 0


async def echo_sizes(seen):
    socket = web.WebSocketResponse()
    await socket.prepare(seen.request)
    async for message in socket:
        await socket.send_str(str(len(message.data)))
    return socket


def test_a_websocket_is_cut_off_within_a_message_but_not_between_two(serve, upstream):
    def frame(length):
        return b"\x82\xff" + length.to_bytes(8) + bytes(4)

    upstream.script = echo_sizes
    sentinel = serve(limits={"client_timeout": 0.3})
    with socket.create_connection(("127.0.0.1", httpx.URL(sentinel.url).port), 60) as client:
        client.sendall(
            b"GET /v1/realtime HTTP/1.1\r\nHost: x\r\nConnection: upgrade\r\nUpgrade: websocket\r\n"
            b"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n"
        )
        assert client.recv(4096).startswith(b"HTTP/1.1 101")
        for pause in (1, 0):
            client.sendall(frame(MB) + bytes(MB))
            assert client.recv(4096).endswith(b"1000000")
            time.sleep(pause)
        client.sendall(frame(2 * MB) + bytes(MB))
        assert client.recv(4096) == b""


async def test_a_websocket_is_not_cut_off_for_its_pings_or_for_a_busy_upstream(serve, upstream):
    async def count_later(seen):
        socket = web.WebSocketResponse()
        await socket.prepare(seen.request)
        await socket.receive()
        await asyncio.sleep(1.5)
        await socket.send_str(str(sum([len((await socket.receive()).data) for _ in range(30)])))
        return socket

    upstream.script = count_later
    url = serve(limits={"client_timeout": 0.3}).url + "/v1/realtime"
    async with aiohttp.ClientSession() as session, session.ws_connect(url, autoping=False) as ws:
        for _ in range(600):
            await ws.ping(bytes(125))
            assert (await ws.receive()).type is aiohttp.WSMsgType.PONG
        await asyncio.sleep(1)
        for _ in range(31):
            await ws.send_bytes(bytes(MB))
        assert await ws.receive_str() == str(30 * MB)


def test_a_slow_but_steady_client_outlasts_the_deadline_both_ways(serve, upstream):
    upstream.answers(padded("Paris", "x" * 8 * MB))
    sentinel, data = serve({"client_timeout": 2}, sample_rate=0), json.dumps(body()).encode()
    client, read = begin(sentinel.url, len(data)), b""
    for at in range(0, len(data), 4):
        client.sendall(data[at : at + 4])
        time.sleep(0.1)
    for _ in range(25):
        read += client.recv(MB)
        time.sleep(0.1)
    assert (read + rest(client)).count(b"xxxx") == 2 * MB


@pytest.mark.parametrize(("mode", "kept"), [("observe", 100_000), ("enforce", 16 * MB)])
def test_a_reply_that_nobody_reads_is_counted_until_its_deadline(serve, upstream, mode, kept):
    upstream.answers(padded("Paris", "x" * 16 * MB), "Paris")
    sentinel = serve(mode=mode)
    counted, client = counter(sentinel), asking(sentinel, body())
    if mode == "enforce":
        sentinel.records()
    eventually(lambda: counted() > kept)
    serve(mode=mode, limits={"client_timeout": 0.3})
    eventually(lambda: counted() <= 0)
    assert len(rest(client)) < 16 * MB


@pytest.mark.parametrize("crowd", [0, 40])
@pytest.mark.parametrize("secure", [False, True])
@pytest.mark.parametrize("framing", ["length", "chunks", "none"])
def test_a_reply_read_in_steps_is_whole_though_its_connection_ends_with_it(
    serve, tmp_path, background, secure, framing, crowd
):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")

    def answer_and_hang_up(data):
        plain = listener.accept()[0]
        with context.wrap_socket(plain, server_side=True) if secure else plain as connection:
            received = b""
            while not received.endswith(b"]}"):
                received += connection.recv(65536)
            parts = (data[at : at + 5000] for at in range(0, len(data), 5000))
            chunks = b"".join(b"%x\r\n%b\r\n" % (len(part), part) for part in parts)
            framed = {
                "length": b"Content-Length: %d\r\n\r\n%b" % (len(data), data),
                "chunks": b"Transfer-Encoding: chunked\r\n\r\n%b0\r\n\r\n" % chunks,
                "none": b"\r\n" + data,
            }
            connection.sendall(b"HTTP/1.1 200 OK\r\nConnection: close\r\n" + framed[framing])

    with socket.create_server(("127.0.0.1", 0)) as listener, ExitStack() as others:
        url = f"http{'s' * secure}://127.0.0.1:{listener.getsockname()[1]}/v1"
        limits = {"max_buffered_bytes": MB} if crowd else {}
        sentinel = serve(limits, upstream=url, ca_file=str(tmp_path / "ca.pem"), sample_rate=0)
        address = ("127.0.0.1", httpx.URL(sentinel.url).port)
        for _ in range(crowd):
            others.enter_context(socket.create_connection(address))
        for size in (32_768, 65_537, 100_000, 300_000, MB, 6 * MB):
            for pause in (0, 0.05):
                background(answer_and_hang_up, data := random.Random(size).randbytes(size))
                with sentinel.http.stream("POST", CHAT, json=body()) as response:
                    time.sleep(pause)
                    assert (response.read() == data, size) == (True, size)


def test_stalled_readers_go_sooner_once_the_budget_is_overdrawn(serve, upstream):
    upstream.answers(padded("Paris", "x" * 8 * MB))
    sentinel = serve({"max_buffered_bytes": MB, "client_timeout": 3600}, sample_rate=0)
    before = len(sentinel.logs("client_stalled"))
    with ExitStack() as clients:
        for _ in range(24):
            clients.enter_context(asking(sentinel, body()))
        eventually(lambda: sentinel.logs("client_stalled")[before:])
        assert sentinel.ask().content.count(b"xxxx") == 2 * MB


@linux
def test_an_idle_connection_does_not_keep_its_last_reply(serve, upstream):
    upstream.answers(padded("Paris", "x" * 10 * MB), "Paris")
    sentinel = serve(mode="enforce")
    sentinel.ask()
    grown = growth(sentinel)
    with ExitStack() as clients:
        for _ in range(12):
            clients.enter_context(httpx.Client(timeout=60)).post(sentinel.url + CHAT, json=body())
        assert grown() < 80 * MB


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize(
    ("decision", "served"),
    [({"decision": "approve"}, "Lyon"), ({"decision": "replace", "answer": 1}, "Paris")],
)
def test_a_waiting_hold_keeps_neither_its_request_nor_its_replies(
    serve, upstream, streamed, decision, served
):
    upstream.answers(padded("Lyon", NOISE), padded("Paris", NOISE))
    sentinel = serve(**HOLDING)
    counted = counter(sentinel)
    client = asking(sentinel, body("word " * 100_000, stream=streamed))
    [case] = eventually(sentinel.open_cases)
    eventually(lambda: 0 < counted() < 30_000)
    sentinel.resolve(case["id"], **decision)
    answer = rest(client)
    assert served.encode() in answer
    assert streamed or NOISE.encode() in answer
    eventually(lambda: counted() <= 0)


@pytest.mark.parametrize(
    ("route", "said"),
    [
        ({"hold": {"default": "pass"}}, NOISE),
        ({}, "Its case was deleted"),
        ({"on_block": "reply"}, "Declined: no tool was called."),
    ],
    ids=["pass", "block", "decline"],
)
def test_a_large_hold_takes_its_default_without_the_stored_reply(serve, upstream, route, said):
    upstream.answers(padded("Lyon", NOISE), padded("Paris", NOISE))
    sentinel = serve(**HOLDING, **route)
    client = asking(sentinel, body())
    [case] = eventually(sentinel.open_cases)
    sentinel.admin.delete(f"/api/v1/cases/{case['id']}").raise_for_status()
    assert said.encode() in rest(client)


@contextmanager
def frozen(sentinel):
    """Stopped at a moment when it does not lock its database."""

    def stopped():
        sentinel.process.send_signal(signal.SIGSTOP)
        os.waitpid(sentinel.process.pid, os.WUNTRACED)
        try:
            with closing(sqlite3.connect(sentinel.data_dir / "sentinel.db", timeout=0)) as database:
                database.execute("BEGIN IMMEDIATE")
        except sqlite3.OperationalError:
            sentinel.process.send_signal(signal.SIGCONT)
            return False
        return True

    eventually(stopped)
    try:
        yield
    finally:
        sentinel.process.send_signal(signal.SIGCONT)


def test_a_hold_that_is_decided_and_then_deleted_gives_that_answer_or_an_error(launch, upstream):
    """Its replica learns of both at once, and must not take the default for the decision."""
    passing = {"name": "pass", "match": {"model": "pass"}, "hold": {"default": "pass"}}
    settings = {"upstream": upstream.url, "routes": [passing | HOLDING]} | HOLDING
    waited_on, analysts = launch(settings=settings), launch(settings=settings)
    approve, reject = {"decision": "approve"}, {"decision": "reject"}
    replace, deleted = {"decision": "replace", "answer": 1}, "its case was deleted with the answer"
    holds, decisions = [], {}

    def open_ids():
        return {case["id"] for case in waited_on.admin.get("/api/v1/cases").json()["cases"]}

    for default, padding, decision, said in [
        ("block", NOISE, approve, deleted),
        ("block", "", approve, "Lyon"),
        ("pass", NOISE, approve, "Lyon"),
        ("pass", NOISE, reject, "An analyst rejected it"),
        ("pass", NOISE, replace, deleted),
        ("pass", "", replace, deleted),
    ]:
        upstream.answers(padded("Lyon", padding), padded("Paris", padding))
        for streamed in (False, True):
            request = body(f"Alert {len(holds)}", model=default, stream=streamed)
            holds.append((asking(waited_on, request), streamed, said))
            [case_id] = eventually(lambda: open_ids() - set(decisions))
            decisions[case_id] = decision
    with frozen(waited_on):
        for case_id, decision in decisions.items():
            analysts.resolve(case_id, **decision)
            analysts.admin.delete(f"/api/v1/cases/{case_id}").raise_for_status()
    for client, streamed, said in holds:
        answer = rest(client).decode()
        assert said in answer
        assert ("Lyon" in answer) == (said == "Lyon")
        if said == deleted:
            assert answer.startswith("HTTP/1.1 200" if streamed else "HTTP/1.1 503")
            assert '"code":"sentinel_unavailable"' in answer


@pytest.mark.parametrize(("each", "reason", "lost"), [(80_000, None, 0), (120_000, "budget", 4)])
def test_each_sample_in_a_reply_to_n_has_the_limit_of_one_reply(
    serve, upstream, each, reason, lost
):
    sentinel = serve(mode="enforce", limits={"max_reply_bytes": 100_000})
    sentinel.ask()  # `n` is tried only once the upstream has answered
    upstream.answers("Paris", padded("Paris", "x" * each))
    assert sentinel.ask().headers.get("x-sentinel-reason") == reason
    assert [seen.json.get("n") for seen in upstream.samples[4:]] == [4]
    assert sentinel.metric("sentinel_sample_failures_total", route=sentinel.route) == lost


@pytest.mark.parametrize("large", ["primary", "sample"])
def test_a_reply_counts_at_its_parsed_size(serve, upstream, large):
    dense = padded("Paris", [[]] * 200_000)
    upstream.answers(*((dense, "Paris") if large == "primary" else ("Paris", dense)))
    response = serve(mode="enforce", limits={"max_buffered_bytes": 10 * MB}).ask()
    assert (response.status_code, response.headers["x-sentinel-reason"]) == (200, "budget")


@linux
def test_samples_give_up_their_file_descriptors_to_primaries(launch, upstream):
    gate, parts = Gate(), events("Paris")
    upstream.answers(lambda seen: stream(seen, [parts[0], gate, *parts[1:]]), lambda _: forever())
    timeouts = {"sample_timeout": 3600, "score_timeout": 3600}  # so that no request is deferred
    sentinel = launch(settings={"upstream": upstream.url, **timeouts})
    resource.prlimit(sentinel.process.pid, resource.RLIMIT_NOFILE, (200, 200))
    seeded = body(stream=True, seed=1)  # so that each sample is a call of its own
    clients = [asking(sentinel, seeded) for _ in range(10)]
    eventually(lambda: len(upstream.samples) == 40)
    clients += [asking(sentinel, seeded) for _ in range(62)]
    eventually(lambda: len(upstream.primaries) == 72)
    eventually(lambda: all(seen.cancelled for seen in upstream.samples))
    gate.open()
    assert all(b"[DONE]" in rest(client) for client in clients)
    assert [record["reason"] for record in sentinel.records(72)][:10] == ["budget"] * 10
    upstream.script = lambda seen: reply(seen, "Paris")
    eventually(lambda: sentinel.record(sentinel.ask())["verdict"] == "consistent")


@linux
def test_the_admin_port_inflates_only_what_a_known_caller_may_send(serve):
    sentinel, zipped = serve(), {"content-encoding": "gzip"}
    grown = growth(sentinel)
    for path, token, status, said in [
        ("/api/v1/score", "unknown", 401, "admin token"),
        ("/api/v1/score", TOKEN, 400, "over 10,000,000 values"),
        ("/api/v1/queue/next", TOKEN, 400, "once decompressed"),
    ]:
        headers = zipped | {"authorization": f"Bearer {token}"}
        response = sentinel.admin.post(path, content=BOMB, headers=headers)
        assert (response.status_code, said in response.text) == (status, True), response.text
    assert grown() < 20 * MB
    outcomes = {"outcomes": [{"id": f"unknown-{n}", "correct": True} for n in range(2000)]}
    sent = gzip.compress(json.dumps(outcomes).encode())
    response = sentinel.admin.post("/api/v1/outcomes", content=sent, headers=zipped)
    assert len(response.json()["unknown"]) == 2000


def test_the_admin_port_has_the_same_deadline(serve):
    sentinel, token = serve(limits={"client_timeout": 0.3}), f"Bearer {TOKEN}"
    with begin(sentinel.admin_url, 100, b"{", "/api/v1/score", authorization=token) as client:
        assert client.recv(4096).startswith(b"HTTP/1.1 408")


async def test_a_decided_reply_is_fetched_again_until_the_deadline():
    holds, down = Holds(None, None, None), StoreUnavailable("down")
    with mock.patch.object(holds, "fetch", side_effect=[down, down, "state", down]):
        assert await holds.fetch_by(time.monotonic() + 60, "id", None) == "state"
        with pytest.raises(StoreUnavailable):
            await holds.fetch_by(time.monotonic(), "id", None)
