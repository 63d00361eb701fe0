"""How long the console takes to answer with a million cases stored.

    python -m benchmarks.review.pages {sqlite,postgresql} [--cases N]

It fills a throwaway database (see archive.py), starts the real `sentinel serve` on it, and times
each page over loopback, from the request to the last byte. The exit status is 1 if a queue page's
95th percentile is over 100 ms.
"""

import argparse
import asyncio
import os
import statistics
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.review import archive
from tests.support.database import Postgres
from tests.support.process import Sentinel

REPEATS = 20
QUEUE = {
    "Queue": "",
    "A common route": "route=phishing",
    "A rare route": "route=audit",
    "A rare reason": "reason=veto",
    "Three filters that match nothing together": "route=triage&model=model-1&verdict=unscored",
    "Holds": "held=true",
    "The largest storm, unfolded": "group=storm",
    "Search: a word in 90% of cases": "search=word1",
    "Search: a word in 3%": "search=word100",
    "Search: a word in 0.06%": "search=word5000",
    "Search: a word in one case": "search=needle",
    "Search: a word in none": "search=nowhere",
    "Search: two words and a filter": "search=word100+word200&route=phishing",
    "Resolved": "status=resolved",
    "Resolved, a rare route": "status=resolved&route=audit",
    "Resolved, a word in 3%": "status=resolved&search=word100",
    "Resolved, a word in none": "status=resolved&search=nowhere",
    "Expired, a word in 3%": "status=expired&search=word100",
}


def measure(folder: Path, url: str | None, server_pid: int | None) -> bool:
    settings = {"upstream": "http://127.0.0.1:1", "review": archive.OPTIONS, "database_url": url}
    sentinel = Sentinel(folder, settings=settings)
    try:
        cursor = ""
        for _ in range(100):
            page = sentinel.admin.get(f"/api/v1/queue?limit=1000&cursor={cursor}").json()
            cursor = page["next"] or cursor
        paths = {name: f"/?{query}" for name, query in QUEUE.items()}
        paths["Queue, from row 100,000"] = f"/?cursor={cursor}"
        others = {
            "A case": f"/cases/{page['rows'][0]['case']['id']}",
            "Overview of 30 days": "/overview?hours=720",
        }
        working = [psutil.Process(sentinel.process.pid)]
        working += psutil.Process(server_pid).children() if server_pid else []
        print("| Page | First (ms) | Median | 95th percentile | CPU |\n|---|--:|--:|--:|--:|")
        slowest = max(_time(sentinel, working, name, path) for name, path in paths.items())
        for name, path in others.items():
            _time(sentinel, working, name, path)
    finally:
        sentinel.stop()
    print(f"\nLoad average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")
    return slowest <= 100


def _cpu(working: list[psutil.Process]) -> float:
    """Of Sentinel and the database together. Other load on the machine changes it little."""
    total = 0.0
    for process in working:
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:2])
    return total * 1000


def _time(sentinel: Sentinel, working: list[psutil.Process], name: str, path: str) -> float:
    times, before = [], _cpu(working)
    for _ in range(REPEATS + 1):
        started = time.perf_counter()
        sentinel.admin.get(path).raise_for_status()
        times.append((time.perf_counter() - started) * 1000)
    first, *rest = times
    high = sorted(rest)[round(0.95 * REPEATS) - 1]
    figures = (first, statistics.median(rest), high, (_cpu(working) - before) / len(times))
    print(f"| {name} |", *(f"{figure:.0f} |" for figure in figures), flush=True)
    return high


def main(database: str, cases: int) -> bool:
    cluster = Postgres(durable=True) if database == "postgresql" else None
    try:
        with tempfile.TemporaryDirectory() as folder:
            url = cluster and cluster.create_database()
            asyncio.run(archive.fill(Path(folder, "data"), url, cases))
            return measure(Path(folder), url, cluster and cluster.pid)
    finally:
        if cluster:
            cluster.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", choices=["sqlite", "postgresql"])
    parser.add_argument("--cases", type=int, default=1_000_000)
    sys.exit(not main(**vars(parser.parse_args())))
