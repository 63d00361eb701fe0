"""Drills against the real `sentinel serve`. The tests run them small, the benchmarks at size."""

import asyncio
import itertools
import random
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import aiohttp

from tests.review.receiver import receiving
from tests.review.support import eventually
from tests.support.process import TOKEN, Sentinel, body
from tests.support.upstream import Upstream

ADMIN = {"Authorization": f"Bearer {TOKEN}"}
_numbers = itertools.count()


@dataclass
class Site:
    """An upstream whose answers always split, a client, and the replicas started so far."""

    folder: Path
    upstream: Upstream
    http: aiohttp.ClientSession
    database_url: str | None
    replicas: list[Sentinel]

    async def start(self, **settings: Any) -> Sentinel:
        defaults = {"upstream": self.upstream.url, "mode": "enforce", "samples": 3}
        if self.database_url:
            defaults["database_url"] = self.database_url
        replica = await asyncio.to_thread(Sentinel, self.folder, settings=defaults | settings)
        self.replicas.append(replica)
        return replica

    async def ask(self, replica: Sentinel, **headers: str) -> aiohttp.ClientResponse:
        request = body(f"Triage alert {next(_numbers)}")
        url = f"{replica.base_url}/chat/completions"
        async with self.http.post(url, json=request, headers=headers) as response:
            await response.read()
            return response

    async def admin(self, replica: Sentinel, path: str) -> Any:
        async with self.http.get(f"{replica.admin_url}/api/v1{path}", headers=ADMIN) as response:
            return await response.json()

    async def case_ids(self, replica: Sentinel, query: str = "") -> list[str]:
        ids, cursor = [], ""
        while cursor is not None:
            page = await self.admin(replica, f"/cases?limit=1000&cursor={cursor}&{query}")
            ids += [case["id"] for case in page["cases"]]
            cursor = page["next"]
        return ids


@asynccontextmanager
async def site(folder: Path, database_url: str | None) -> AsyncIterator[Site]:
    upstream, replicas = Upstream(), []
    upstream.answers('{"verdict": "benign"}', '{"verdict": "malicious"}')
    timeout = aiohttp.ClientTimeout(total=None)
    try:
        connector = aiohttp.TCPConnector(limit=0)
        async with aiohttp.ClientSession(connector=connector, timeout=timeout) as http:
            yield Site(folder, upstream, http, database_url, replicas)
    finally:
        for replica in replicas:
            await asyncio.to_thread(replica.stop)
        upstream.close()


async def kill_under_load(place: Site, kills: int, cases_each: int) -> dict[str, int]:
    """Sixteen clients keep asking while the process is killed, again and again."""
    rng, told = random.Random(1), set()

    async def client(replica: Sentinel) -> None:
        with suppress(aiohttp.ClientError):
            while True:
                if case := (await place.ask(replica)).headers.get("x-sentinel-case"):
                    told.add(case)

    async with receiving() as receiver:
        review = {"notify": [receiver.webhook(per_minute=60_000)]}
        for _ in range(kills):
            replica, goal = await place.start(review=review), len(told) + cases_each
            clients = [asyncio.create_task(client(replica)) for _ in range(16)]
            await eventually(lambda goal=goal: len(told) >= goal, timeout=120)
            await asyncio.sleep(rng.uniform(0, 0.3))
            replica.process.kill()
            await asyncio.gather(*clients)
        replica = await place.start(review=review)

        async def delivered() -> bool:
            return not (await place.admin(replica, "/notifications?limit=1"))["notifications"]

        await eventually(delivered, timeout=300)
        stored = set(await place.case_ids(replica))
        notified = [event["data"]["id"] for event in receiver.accepted]
    return {
        "told": len(told),
        "stored": len(stored),
        "lost": len(told - stored),
        "not notified": len(stored - set(notified)),
        "notified twice": len(notified) - len(set(notified)),
    }
