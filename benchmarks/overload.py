"""More traffic than the real scorer can do: python -m benchmarks.overload

Capacity is what the same process scores with its queue always full, just before and after a row.
`--cold` simulates a route's first minute instead, in virtual time.
"""

import argparse
import asyncio
import itertools
import random
import tempfile
import time
from pathlib import Path
from statistics import median

import aiohttp
import uvloop
from aiohttp import web

from tests.models.simulation import Traffic, simulate
from tests.support.process import Sentinel, body
from tests.support.upstream import Upstream, completion

WORDS = "host scan login token admin script beacon domain user process port file backup".split()  # noqa: SIM905
CLIENTS, CAPACITY_SECONDS = 4, 6
AFTER_LOAD, AFTER_SECONDS = 0.5, 8
ROWS = (("enforce", 1.5, 0.85), ("enforce", 3, 0.7), ("observe", 3, 0.7))

COLD = {
    "10 times capacity, at 100 ms a request": Traffic(100, 0.1, 15),
    "The same, with every call 15 s": Traffic(100, 0.1, lambda draw, now: 15),
    "10 times capacity, at 220 ms": Traffic(45, 0.22, 15),
    "10 times capacity, at 500 ms": Traffic(20, 0.5, 15),
    "10 times capacity, one in ten at 500 ms and the rest at 5 ms": Traffic(
        180, lambda draw, now: 0.5 if draw.random() < 0.1 else 0.005, 15
    ),
    "1,000 at once, at 2.4 ms": Traffic(1, 0.0024, 15, burst=1000, end=1),
    "100 a second, at 2.4 ms": Traffic(100, 0.0024, 15),
    "70% of capacity, at 23 ms": Traffic(30, 0.023, 15),
    "85% of capacity, at 23 ms": Traffic(37, 0.023, 15),
}


def essay(sentences: int) -> str:
    """Words that no cache has seen."""
    parts = (" ".join(random.choices(WORDS, k=20)).capitalize() for _ in range(sentences))
    return ". ".join(parts) + "."


class Load:
    def __init__(self, sentinel: Sentinel, session: aiohttp.ClientSession) -> None:
        self._sentinel, self._session = sentinel, session

    async def ask(self, route: str, latency: float) -> tuple[float, str]:
        """When it was sent, and its id."""
        sent, url = time.monotonic(), f"{self._sentinel.base_url}/chat/completions"
        async with self._session.post(url, json=body(model=route, user=latency)) as response:
            await response.read()
            assert response.status == 200
            return sent, response.headers["x-sentinel-id"]

    async def records(self, ids: list[str]) -> list[dict]:
        while True:
            found = {line["id"]: line for line in self._sentinel.logs("request")}
            if found.keys() >= set(ids):
                return [found[one] for one in ids]
            await asyncio.sleep(0.25)

    async def capacity(self) -> float:
        start = time.monotonic()

        async def client() -> list[str]:
            ids = []
            while time.monotonic() < start + CAPACITY_SECONDS:
                ids.append((await self.ask("capacity", 0))[1])
            return ids

        ids = [*itertools.chain(*await asyncio.gather(*(client() for _ in range(CLIENTS))))]
        seconds = time.monotonic() - start
        assert all(record["verdict"] != "unscored" for record in await self.records(ids))
        return len(ids) / seconds

    async def offer(self, route: str, rate: float, seconds: float, latency: float) -> list:
        """Poisson arrivals, each on time however slow the others are."""
        start, asked = time.monotonic(), []
        for at in sorted(random.uniform(0, seconds) for _ in range(round(rate * seconds))):
            await asyncio.sleep(start + at - time.monotonic())
            asked.append(asyncio.create_task(self.ask(route, latency)))
        return asked


async def row(load: Load, route: str, rate: float, after: float, flags: argparse.Namespace) -> dict:
    start = time.monotonic()
    during = await load.offer(route, rate, flags.seconds, flags.latency)
    end = time.monotonic()
    later = await load.offer(route, after, AFTER_SECONDS, flags.latency)
    sent, ids = zip(*await asyncio.gather(*during, *later), strict=True)
    records = await load.records(list(ids))
    scored = [one for one in records[: len(during)] if one["verdict"] != "unscored"]
    lost = [
        (at, one) for at, one in zip(sent, records, strict=True) if one["verdict"] == "unscored"
    ]
    waits = [one["check_seconds"] for one in scored]
    return {
        "scored": len(scored),
        "sent": len(during),
        # The queue that is left at the end is scored later, so that time counts too.
        "rate": len(scored) / (end - start + median(waits[-5:] or [0])),
        "wasted": sum(one.get("sample_calls", 0) for _, one in lost)
        / sum(one.get("sample_calls", 0) for one in records),
        "recovery": max([0, *(at - end for at, _ in lost)]),
    }


async def measure(sentinel: Sentinel, flags: argparse.Namespace) -> None:
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:
        load = Load(sentinel, session)
        await asyncio.gather(*(load.ask("capacity", 0) for _ in range(CLIENTS)))
        before = await load.capacity()
        print("| Load | Capacity | Scored | Of capacity | Sample calls wasted | Full rate after |")
        print("|---|--:|--:|--:|--:|--:|")
        for mode, times, target in ROWS:
            got = await row(load, f"{mode}-{times}", times * before, AFTER_LOAD * before, flags)
            after = await load.capacity()
            capacity, before = (before + after) / 2, after
            print(
                f"| {times} times, `{mode}` | {capacity:.1f} a second "
                f"| {got['scored']} of {got['sent']} "
                f"| {got['rate'] / capacity:.0%} (at least {target:.0%}) "
                f"| {got['wasted']:.1%} (under 10%) | {got['recovery']:.1f} s (within 5) |",
                flush=True,
            )


def cold_starts() -> None:
    print("| Traffic | Samples wasted | Without a slow start | Scored | Without | Deferred |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, traffic in COLD.items():
        both = [
            [simulate(traffic, seed=seed, slow_start=slow) for seed in range(3)]
            for slow in (True, False)
        ]
        wasted = [max(run.wasted for run in runs) for runs in both]
        scored = [min(run.scored for run in runs) for runs in both]
        shares = " | ".join(f"{share:.1%}" for share in wasted + scored)
        deferred = [one.at for one in both[0][0] if one.deferred]
        last = max(deferred, default=0)
        print(f"| {name} | {shares} | {len(deferred):,}, in the first {last:.0f} s |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=25, help="of each overload")
    parser.add_argument("--latency", type=float, default=2, help="the upstream's mean, in seconds")
    parser.add_argument("--sentences", type=int, default=5, help="in an answer, of 20 words each")
    parser.add_argument("--cold", action="store_true", help="simulate cold starts, and no more")
    flags = parser.parse_args()
    if flags.cold:
        cold_starts()
        return
    random.seed(0)

    async def script(seen):
        await asyncio.sleep(seen.json["user"] * random.uniform(0.5, 1.5))
        return web.json_response(completion(essay(flags.sentences)))

    upstream = Upstream()
    upstream.script = script
    # Each row has a route of its own, which starts with no knowledge of its costs.
    modes = {f"{mode}-{times}": mode for mode, times, _ in ROWS}
    routes = [{"name": name, "match": {"model": name}, "mode": modes[name]} for name in modes]
    settings = {"upstream": upstream.url, "mode": "enforce", "threshold": 0}
    routes.append({"name": "capacity", "score_timeout": 600})
    with tempfile.TemporaryDirectory() as folder:
        sentinel = Sentinel(Path(folder), settings=settings | {"routes": routes})
        try:
            uvloop.run(measure(sentinel, flags))
        finally:
            sentinel.stop()
            upstream.close()


if __name__ == "__main__":
    main()
