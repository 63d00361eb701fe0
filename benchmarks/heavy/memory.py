"""The proxy's peak resident memory, under clients that make it keep things."""

import asyncio
import itertools
import re
import socket
import time
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from pathlib import Path

import msgspec

from benchmarks.heavy.rig import HeavyRig, Rows, exchange, post, start, websocket_message
from benchmarks.overhead.rig import MIB, port_of
from tests.support.process import Sentinel, body

SECONDS = 8
HOLDS_MIB = 300
"""For 10,000 of them."""

_STEADILY = "read slowly but steadily"


def _memory(sentinel: Sentinel, field: str) -> float:
    """In MiB. The kernel keeps the peak, `VmHWM`, so no spike falls between two readings."""
    found = re.search(
        rf"{field}:\s*(\d+)", Path(f"/proc/{sentinel.process.pid}/status").read_text()
    )
    assert found
    return int(found[1]) / 1024


async def _idle(sentinel: Sentinel) -> float:
    """After one small request of each kind, and with the peak reset."""
    for route in ("observe", "enforce", "hold"):
        await exchange(port_of(sentinel), post(x_route=route, x_reply="split", x_sentinel_wait=0))
    Path(f"/proc/{sentinel.process.pid}/clear_refs").write_text("5")  # noqa: ASYNC240
    return _memory(sentinel, "VmRSS")


def _requests(budget: int) -> dict[str, list[bytes]]:
    """Were nothing counted, each load would take over three times the budget."""
    prompt, times = "The host is clean.\n" * 250_000, budget // 2
    large = msgspec.json.encode(body(prompt))
    held = (msgspec.json.encode(body(prompt, user=str(n))) for n in range(times // 2))
    slowly = [post(x_route=route, x_reply="large") for route in ("observe", "enforce", "unsampled")]
    fillers = {f"x_filler_{number}": "x" * 50_000 for number in range(100)}
    waiting = post(x_route="observe", x_reply="never", **fillers)
    return {
        "held requests of 5 MB": [post(one, x_route="hold", x_reply="split") for one in held],
        "replies of 8 MB that nobody reads": slowly * times,
        "uploads of 5 MB that stall": [post(large, x_route="observe")[:-1000]] * 2 * times,
        "bodies of 5 MB, all at once": [post(large, x_route=r) for r in ("observe", "enforce")]
        * times,
        "requests with 5 MB of headers": [waiting] * 2 * times,
        "WebSocket messages of 5 MB": [websocket_message(5_000_000)] * 2 * times,
    }


def _crowds(count: int) -> dict[str, list[bytes]]:
    """So many that what each connection keeps matters more than any one body."""
    large = msgspec.json.encode(body("The host is clean.\n" * 50_000))
    seeded = msgspec.json.encode(body(seed=1))  # so that each sample is a call of its own
    routes = ("observe", "enforce", "unsampled")
    replies = [post(x_route=route, x_reply="large") for route in routes]
    slowly = list(itertools.islice(itertools.cycle(replies), count))
    return {
        "idle connections": [post(x_route="unsampled", connection="keep-alive")] * count,
        "calls that wait for the upstream": [post(x_route="observe", x_reply="never")] * count,
        "calls that wait, with samples": [post(seeded, x_route="enforce", x_reply="never")] * count,
        "uploads of 1 MB that stall": [post(large, x_route="observe")[:-1000]] * count,
        "replies of 8 MB that nobody reads": slowly,
        f"replies of 8 MB {_STEADILY}": slowly,
    }


async def _keep_open(
    port: int, requests: Iterable[bytes], probe: Callable[[], Awaitable[None]], *, reads: bool
) -> None:
    clients = [asyncio.create_task(start(port, data)) for data in requests]

    async def read_a_little() -> None:
        while reads:
            await asyncio.sleep(0.5)
            for client in filter(asyncio.Task.done, clients):
                with suppress(OSError):
                    client.result().recv(64 * 1024)

    reading = asyncio.create_task(read_a_little())
    await asyncio.sleep(0.2)
    await probe()  # it is accepted after all the others
    end = time.monotonic() + SECONDS
    while time.monotonic() < end:
        await asyncio.gather(probe(), asyncio.sleep(0.2))
    for task in (reading, *clients):
        task.cancel()
    for opened in await asyncio.gather(*clients, return_exceptions=True):
        if isinstance(opened, socket.socket):
            opened.close()


def loads(rig: HeavyRig, budget: int, tls: bool, only: str, max_open: int | None) -> Rows:
    kinds = _requests(budget)
    mixed = itertools.chain.from_iterable(itertools.zip_longest(*kinds.values()))
    kinds["all six together"] = list(filter(None, mixed))
    return _in_turn(rig, kinds, budget, tls, only, max_open)


def crowds(
    rig: HeavyRig, count: int, budget: int, tls: bool, only: str, max_open: int | None
) -> Rows:
    return _in_turn(rig, _crowds(count), budget, tls, only, max_open)


async def _in_turn(
    rig: HeavyRig,
    kinds: dict[str, list[bytes]],
    budget: int,
    tls: bool,
    only: str,
    max_open: int | None,
) -> Rows:
    """One process meets them all, so what one load leaves behind counts against the next."""
    sentinel = rig.proxy(tls=tls, max_buffered_bytes=budget * MIB, max_open_requests=max_open)
    port, idle = port_of(sentinel), await _idle(sentinel)
    for _ in range(100):  # so that a crowd's samples are neither deferred nor shed as too dear
        await exchange(port, post(x_route="enforce"))
    good, statuses = post(msgspec.json.encode(body("word " * 40_000)), x_route="observe"), []

    async def probe() -> None:
        statuses.append((await exchange(port, good))[9:12])

    for name, requests in kinds.items():
        if only not in name:
            continue
        statuses.clear()
        Path(f"/proc/{sentinel.process.pid}/clear_refs").write_text("5")  # noqa: ASYNC240
        await _keep_open(port, requests, probe, reads=_STEADILY in name)
        grown = _memory(sentinel, "VmHWM") - idle
        refused = statuses.count(b"503") if max_open else 0
        harmed = len(statuses) - statuses.count(b"200") - refused
        result = (
            f"peak {grown:.0f} MiB over the idle {idle:.0f}, {grown / budget:.2f} times the budget "
            f"of {budget} MiB; {harmed} of {len(statuses)} requests in `observe` harmed"
        ) + f", and {refused} refused at the cap" * bool(max_open)
        met = grown <= 1.5 * budget and not harmed
        yield f"{name} ({len(requests)} clients{', TLS' * tls})", result, "1.5 times; none", met
        await asyncio.sleep(1)


async def holds(rig: HeavyRig, count: int) -> Rows:
    """Half of them are streams. Each has a prompt of 4 kB, and is held unsampled to save time."""
    sentinel = rig.proxy(max_holds=count + 1)
    port, idle, clients = port_of(sentinel), await _idle(sentinel), []

    async def opened() -> float:
        text = await asyncio.to_thread(lambda: sentinel.admin.get("/metrics").text)
        held = re.findall(r'(?m)^sentinel_actions_total\{action="hold".* (\S+)$', text)
        return sum(map(float, held)) - 1

    async def until_held(number: int) -> None:
        while await opened() < number:  # noqa: ASYNC110
            await asyncio.sleep(0.1)

    async with asyncio.timeout(600):
        for number in range(count):
            sent = body(f"Alert {number}. " + "word " * 800, stream=bool(number % 2))
            data = post(msgspec.json.encode(sent), x_route="hold-all")
            clients.append(await start(port, data))
            if len(clients) % 100 == 0:
                await until_held(len(clients) - 100)
        await until_held(count)
    await asyncio.sleep(1)
    grown = _memory(sentinel, "VmRSS") - idle
    counted = sentinel.metric("sentinel_buffered_bytes") / MIB
    for client in clients:
        client.close()
    result = f"{grown:.0f} MiB, {1024 * grown / count:.0f} KiB each; {counted:.0f} MiB counted"
    most = HOLDS_MIB * count / 10_000
    yield f"{count:,} waiting holds", result, f"{most:.0f} MiB", grown <= most
