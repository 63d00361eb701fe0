"""A primary that is read while it arrives, through the real proxy."""

import asyncio
import zlib

import pytest
from aiohttp import web

from tests.support.process import body, eventually
from tests.support.upstream import Gate, chunk, event, events, stream

CHAT = "/v1/chat/completions"
both_modes = pytest.mark.parametrize("mode", ["observe", "enforce"])
FIRST, *REST = events("Paris")
FILLER = event(chunk({"content": ""})) * 10_000


def after_samples(upstream):
    """In either mode they start while the primary is still on its way."""

    async def wait():
        while not upstream.samples:  # noqa: ASYNC110
            await asyncio.sleep(0.005)
        await asyncio.sleep(0.05)

    return wait


def ask(sentinel):
    with sentinel.http.stream("POST", CHAT, json=body(stream=True)) as response:
        return response, b"".join(response.iter_raw())


def test_observe_keeps_no_copy_of_a_stream(serve, upstream):
    gate, sentinel = Gate(), serve()
    upstream.answers(lambda seen: stream(seen, [FIRST, FILLER, gate, *REST]), "Paris")
    before, size = sentinel.metric("sentinel_buffered_bytes"), 0
    with sentinel.http.stream("POST", CHAT, json=body(stream=True)) as response:
        for part in response.iter_raw():
            if (size := size + len(part)) == len(FIRST + FILLER):
                eventually(
                    lambda: sentinel.metric("sentinel_buffered_bytes") - before < len(FILLER) / 3
                )
                gate.open()
    assert sentinel.record(response)["verdict"] == "consistent"


@both_modes
def test_a_compressed_stream_is_read_and_served_unaltered(serve, upstream, mode):
    zipper = zlib.compressobj(wbits=31)
    parts = [zipper.compress(p) + zipper.flush(zlib.Z_SYNC_FLUSH) for p in (FIRST, FILLER, *REST)]
    parts.append(zipper.flush())

    async def zipped(seen):
        response = web.StreamResponse(headers={"content-encoding": "gzip"})
        await response.prepare(seen.request)
        for part in parts:
            await response.write(part)
            await after_samples(upstream)()
        return response

    upstream.answers(zipped, "Paris")
    response, data = ask(sentinel := serve(mode=mode))
    assert (data, sentinel.record(response)["verdict"]) == (b"".join(parts), "consistent")


@both_modes
@pytest.mark.parametrize(
    ("middle", "limits", "reason"),
    [
        (event(b'{"cut'), {}, "primary_failed"),
        (FILLER, {"max_reply_bytes": 100_000}, "budget"),
        (event(chunk({}) | {"x": [[]] * 200_000}), {"max_buffered_bytes": 10_000_000}, "budget"),
    ],
    ids=["unreadable", "too long", "too many values"],
)
def test_a_stream_that_cannot_be_read_reaches_the_client_whole(
    serve, upstream, mode, middle, limits, reason
):
    parts = [FIRST, after_samples(upstream), middle, *REST]
    upstream.answers(lambda seen: stream(seen, parts), "Paris")
    sentinel = serve(mode=mode, limits=limits)
    before = sentinel.metric("sentinel_buffered_bytes")
    response, data = ask(sentinel)
    assert data == b"".join([FIRST, middle, *REST])
    assert sentinel.record(response)["reason"] == reason
    eventually(lambda: sentinel.metric("sentinel_buffered_bytes") <= before)
