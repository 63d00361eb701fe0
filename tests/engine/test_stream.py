"""A primary that is read while it arrives: what it keeps, what it counts, and where it works."""

import asyncio
import gc
import threading
import tracemalloc
import weakref
import zlib
from contextlib import closing
from dataclasses import replace

import pytest

from sentinel.engine.stream import StreamReading
from sentinel.sampling.limits import MIB, Lease, Pool
from sentinel.upstream.call import Call
from sentinel.wire import CHAT, DIALECTS
from sentinel.wire.document import WireError
from sentinel.wire.large import slices
from sentinel.wire.reading import STEP_BYTES
from tests.fuzz.wire import CODINGS
from tests.support.dialects import APIS
from tests.support.upstream import chunk, event, events

KINDS = sorted({(api.name, api.stream_type): api for api in reversed(APIS)}.values(), key=repr)
TEXT = "The host is clean. " * 1000 + "Done."
STREAM = b"".join(events(TEXT))


class Reading(StreamReading):
    def __init__(self, dialect=CHAT, body=None, encoding="", limit=32 * MIB, budget=512 * MIB):
        self.pool, self.stops = Pool(budget), []
        call, memory = Call(dialect, None, body or {}), Lease(self.pool, urgent=True)
        super().__init__(call, encoding, limit, memory, lambda stops=self.stops: stops.append(1))

    async def trickle(self, data, size=1000):
        for part in slices(data, size):
            self.feed(part)
            for _ in range(3):
                await asyncio.sleep(0)

    async def text(self):
        await self.catch_up()
        return (await self.reply()).answer.text


def watched():
    """Chat, and for each event that is read its size and whether that was on the event loop."""
    seen, loop_thread = [], threading.current_thread()

    class Watched:
        def __init__(self):
            self.inner = CHAT.assembler()
            self.finish = self.inner.finish

        def add(self, data):
            seen.append((len(data), threading.current_thread() is loop_thread))
            self.inner.add(data)

    return replace(CHAT, assembler=Watched), seen


@pytest.mark.parametrize("api", KINDS, ids=repr)
async def test_little_but_the_text_is_kept_of_a_long_stream(api):
    dialect, (path, sent) = DIALECTS[api.name], api.addressed(api.request(), True)
    body = dialect.from_path(sent, path)
    stream = b"".join(api.events(api.document(TEXT, body)))
    with closing(Reading(dialect, body)) as reading:
        half = len(stream) // 2
        await reading.trickle(stream[:half])
        assert reading.pool.used < 120_000 < half
        await reading.trickle(stream[half:])
        assert await reading.text() == TEXT
    assert reading.pool.used == 0


GROWING = {
    "text": lambda n: chunk({"content": "x" * 2000}),
    "lists": lambda n: chunk({}, logprobs={"content": [{"bytes": [n]}] * 20}),
    "keys": lambda n: chunk({}) | {f"{n:02000}": 1},
    "choices": lambda n: chunk({"content": "x"}, index=n),
}


@pytest.mark.parametrize("kind", GROWING)
async def test_what_the_document_keeps_is_counted(kind):
    stream = b"".join(event(GROWING[kind](n)) for n in range(500))
    tracemalloc.start()
    with closing(Reading()) as reading:
        await reading.trickle(stream)
        kept, _ = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert reading.pool.used > 0.7 * kept > 200_000


async def test_events_are_read_as_they_come_but_never_within_the_feeding():
    dialect, seen = watched()
    with closing(Reading(dialect)) as reading:
        for number, part in enumerate(events("Paris")):
            reading.feed(part)
            assert len(seen) == number
            await asyncio.sleep(0)
            assert len(seen) == number + 1


@pytest.mark.parametrize("coding", ["", *CODINGS])
@pytest.mark.parametrize("text", [TEXT[:1000], TEXT], ids=["short", "long"])
async def test_no_turn_of_the_loop_reads_much_of_a_burst(coding, text):
    dialect, seen = watched()
    huge = event(chunk({}) | {"padding": "x" * MIB}) if text is TEXT else b""
    stream = huge + b"".join(events(text))
    with closing(Reading(dialect, encoding=coding)) as reading:
        reading.feed(CODINGS[coding](stream) if coding else stream)
        done = asyncio.create_task(reading.text())
        while not done.done():
            before = len(seen)
            await asyncio.sleep(0)
            assert sum(size for size, on_loop in seen[before:] if on_loop) <= 2 * STEP_BYTES
        assert done.result() == text


async def test_a_bomb_stops_at_the_limit():
    with closing(Reading(encoding="deflate", limit=MIB)) as reading:
        reading.feed(zlib.compress(b"data: " + b" " * 50 * MIB))
        with pytest.raises(WireError, match="once decompressed"):
            await reading.text()
        assert reading.pool.used < 4 * MIB


async def test_an_event_of_too_many_values_is_never_parsed():
    dialect, seen = watched()
    with closing(Reading(dialect, budget=5 * MIB)) as reading:
        reading.feed(event(chunk({}) | {"padding": [[]] * 200_000}))
        await reading.catch_up()
        assert (reading.overflowed, reading.stops, reading.pool.used, seen) == (True, [1], 0, [])


async def test_what_waits_to_be_read_is_counted():
    with closing(Reading(budget=len(STREAM) - 1)) as reading:
        reading.feed(STREAM)
        assert reading.overflowed


async def test_a_small_stream_is_read_though_the_budget_is_full():
    with closing(Reading(budget=1)) as reading:
        await reading.trickle(b"".join(events(TEXT[:200])))
        assert await reading.text() == TEXT[:200]


async def test_a_crash_shows_only_in_the_reply():
    class Broken:
        def add(self, data):
            raise ZeroDivisionError

    with closing(Reading(replace(CHAT, assembler=Broken))) as reading:
        await reading.trickle(STREAM)
        await reading.catch_up()
        with pytest.raises(ZeroDivisionError):
            await reading.reply()


async def test_one_that_is_closed_halfway_is_freed_without_the_collector():
    reading = Reading()
    await reading.trickle(STREAM[:5000])
    gc.disable()
    try:
        reading.close()
        reading = weakref.ref(reading)
        await asyncio.sleep(0)
        assert reading() is None
    finally:
        gc.enable()
