"""One function a measure. Each yields rows of what was measured and the result."""

import asyncio
import itertools
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable
from statistics import median, quantiles

import aiohttp

from benchmarks.overhead.client import Timing, at_rate, flat_out, one_by_one, request
from benchmarks.overhead.rig import Rig, port_of, resident
from benchmarks.overhead.upstream import QUOTA, QUOTA_SECONDS
from tests.support import faults
from tests.support.process import Sentinel, body, eventually
from tests.support.upstream import Upstream

Rows = AsyncIterator[tuple[str, str]]
Run = tuple[int, Callable[[], bytes], int]
"""A port, the request to send, and how many to send in each round."""

ROUNDS = 5
PLAIN = request()


async def _medians(*runs: Run) -> list[float]:
    """In milliseconds. The runs take turns, so that a noisy moment falls on all alike."""
    timings: list[list[Timing]] = [[] for _ in runs]
    for turn in range(ROUNDS + 1):
        for kept, run in zip(timings, runs, strict=True):
            measured = await one_by_one(*run)
            kept += measured if turn else []  # the first round warms up
    return [1000 * median(timing.seconds for timing in kept) for kept in timings]


def _verdicts(sentinel: Sentinel, count: int) -> dict[str, int]:
    eventually(lambda: sentinel.metric("sentinel_verdicts_total") >= count, 120)
    names = ("consistent", "inconsistent", "unscored")
    return {name: int(sentinel.metric("sentinel_verdicts_total", verdict=name)) for name in names}


async def unsampled(rig: Rig) -> Rows:
    floor, ours, peer = rig.floor(1), port_of(rig.sentinel(sample_rate=0)), rig.litellm()
    runs = [(floor, lambda: PLAIN, 500), (ours, lambda: PLAIN, 500)]
    runs += [(peer, lambda: PLAIN, 40)] if peer else []
    low, mine, *theirs = await _medians(*runs)
    text = f"{mine:.2f} ms, {mine / low:.2f} times the floor's {low:.2f} ms"
    yield "Unsampled, median latency", text + "".join(f"; LiteLLM {ms:.1f} ms" for ms in theirs)

    rates = [[await flat_out(port, PLAIN, 2) for port, *_ in runs] for _ in range(3)]
    low, mine, *theirs = map(median, zip(*rates, strict=True))
    text = f"{mine:,.0f} a second, {mine / low:.2f} of the floor's {low:,.0f}"
    text += "".join(f"; {mine / rate:.0f} times LiteLLM's {rate:.0f}" for rate in theirs)
    yield "Unsampled, throughput of one process", text


async def enforce(rig: Rig) -> Rows:
    sentinel, numbers = rig.sentinel(mode="enforce"), itertools.count(1024)
    floor, ours = rig.floor(5), port_of(sentinel)

    def fresh() -> bytes:
        return request(content="What raised the alert?", model="paraphrase", user=next(numbers))

    low, same, new = await _medians(
        (floor, lambda: PLAIN, 200), (ours, lambda: PLAIN, 200), (ours, fresh, 20)
    )
    assert not _verdicts(sentinel, 1)["unscored"]
    text = f"{same:.2f} ms, {same / low:.2f} times the floor's {low:.2f} ms for five calls"
    yield "`enforce`, five identical answers, median latency", text
    yield "`enforce`, five uncached paraphrases", f"{new:.1f} ms, {new / low:.0f} times the floor's"
    rate = await flat_out(ours, PLAIN, 4)
    yield "`enforce`, five identical answers, throughput", f"{rate:,.0f} a second"


async def first_token(rig: Rig, rounds: int = 25) -> Rows:
    live = {"mode": "enforce", "stream": "live", "verdict_in_body": True}
    routes = {
        "observe": {},
        "live": live,
        "live, holding": live | {"on_inconsistent": "hold", "on_unscored": "hold"},
        "buffered": {"mode": "enforce"},
    }
    named = [{"name": n, "match": {"header": {"x-route": n}}} | r for n, r in routes.items()]
    sentinel, done = rig.sentinel(routes=named), 0
    async with aiohttp.ClientSession() as session:

        async def seconds(route: str, delay: int) -> float:
            url, sent = f"{sentinel.base_url}/chat/completions", body(model="paced", stream=True)
            start = time.perf_counter()
            async with session.post(
                url, json=sent | {"user": delay}, headers={"x-route": route}
            ) as response:
                await response.content.readuntil(b'"content"')
                first = time.perf_counter() - start
                assert (await response.read()).endswith(b"[DONE]\n\n")
            return first

        for delay in (0, 50):
            timings: dict[str, list[float]] = {route: [] for route in routes}
            for _, route in itertools.product(range(rounds), routes):
                timings[route].append(await seconds(route, delay))
                done += 1
                assert _verdicts(sentinel, done)["consistent"] == done  # its samples are over
            base, *others = (1000 * median(kept) for kept in timings.values())
            ratios = zip(list(routes)[1:], others, strict=True)
            text = "; ".join(f"{name} {ms:.1f} ms, {ms / base:.2f} times" for name, ms in ratios)
            yield f"First token, upstream's after {delay} ms", f"observe {base:.1f} ms; {text}"


async def quota(rig: Rig) -> Rows:
    sentinel, rate = rig.sentinel(), 0.7 * QUOTA / QUOTA_SECONDS
    timings = await at_rate(port_of(sentinel), request(model="metered"), rate, 4 * QUOTA_SECONDS)
    limited = sum(timing.status == 429 for timing in timings)
    scored = len(timings) - _verdicts(sentinel, len(timings))["unscored"]
    text = f"{limited} of {len(timings)} primaries got a 429; {scored} were scored"
    yield "`observe`, primaries using 70% of a quota", text


async def saturated(rig: Rig) -> Rows:
    def p99(timings: list[Timing]) -> float:
        return 1000 * quantiles((timing.seconds for timing in timings), n=100)[98]

    sentinel, essay = rig.sentinel(), request(model="essay")
    direct = p99(await at_rate(rig.upstream, essay, 100, 5))
    through = p99(await at_rate(port_of(sentinel), essay, 100, 20))
    shed = _verdicts(sentinel, 2000)["unscored"]
    text = (
        f"{through - direct:.1f} ms ({through:.1f} against {direct:.1f}); {shed} of 2,000 unscored"
    )
    yield "`observe`, scorer saturated, p99 added", text


async def streams(rig: Rig, count: int = 1000, earlier: int = 25) -> Rows:
    sentinel, control = rig.sentinel(sample_timeout=300), f"http://127.0.0.1:{rig.upstream}"
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:

        async def whole() -> bool:
            url, sent = f"{sentinel.base_url}/chat/completions", body(model="open", stream=True)
            async with session.post(url, json=sent) as response:
                return (await response.read()).endswith(b"[DONE]\n\n")

        for _ in range(earlier):  # or the route's slow start would keep most samples back
            await asyncio.to_thread(sentinel.ask)
        _verdicts(sentinel, earlier)
        clients = asyncio.gather(*(whole() for _ in range(count)))
        async with asyncio.timeout(120):
            while await (await session.get(control)).json() < 5 * count:  # noqa: ASYNC110
                await asyncio.sleep(0.2)
        memory = sum(resident(sentinel))
        await session.get(f"{control}/release")
        dropped = (await clients).count(False)
    scored = _verdicts(sentinel, earlier + count)["consistent"] - earlier
    memory = max(memory, sum(resident(sentinel)))
    text = f"{dropped} dropped, {scored:,} scored; {memory:.0f} MiB resident with the scorer"
    yield f"{count:,} open streams, each with four open samples", text


async def sizes(rig: Rig) -> Rows:
    port = port_of(rig.sentinel(mode="enforce"))
    prompt = "The host is clean. " * 1000
    shapes = {
        "request (19 kB to 190 kB)": lambda times: request(content=prompt * times),
        "reply (500 to 5,000 words)": lambda times: request(model="sized", max_tokens=500 * times),
        "stream (500 to 5,000 words)": lambda times: request(
            model="sized", max_tokens=500 * times, stream=True
        ),
    }
    for name, make in shapes.items():
        small, large = make(1), make(10)
        usual, tenfold = await _medians((port, small.__bytes__, 10), (port, large.__bytes__, 10))
        text = f"{tenfold / usual:.1f} times the time ({usual:.1f} to {tenfold:.1f} ms)"
        yield f"`enforce`, ten times the {name}", text


async def soak(rig: Rig, count: int = 1_000_000) -> Rows:
    upstream = Upstream()
    rig.stack.callback(upstream.close)
    sentinel = rig.sentinel(**faults.settings(upstream, sample_rate=0.2))
    outcomes, memory, step = Counter[str](), [], count // 10
    for part in range(10):
        if part in (3, 6):  # once a crash, once a hang
            for scorer in faults.scorers(sentinel):
                scorer.kill() if part == 3 else scorer.suspend()
        outcomes += await faults.run(sentinel, upstream, range(part * step, (part + 1) * step))
        memory.append(resident(sentinel))
    verdicts = _verdicts(sentinel, count)
    restarts = sentinel.metric("sentinel_scorer_restarts_total")
    (proxy, scorer), last = memory[0], memory[-1]
    yield (
        f"{count:,} requests with faults",
        f"{outcomes['altered']} altered, {count - outcomes['none']:,} with a faulty primary; "
        f"{sum(verdicts.values()):,} counted, {count - verdicts['unscored']:,} scored; "
        f"{restarts:.0f} scorer restarts; proxy {proxy:.0f} MiB after the first tenth, "
        f"then at most {max(one for one, _ in memory):.0f}; "
        f"scorer {scorer:.0f} MiB, at the end {last[1]:.0f}",
    )


MEASURES = {
    measure.__name__: measure
    for measure in (unsampled, enforce, first_token, quota, saturated, streams, sizes, soak)
}
