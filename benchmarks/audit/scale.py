"""Time and peak memory of a large audit against an instant upstream, beside a bare client's time.

python -m benchmarks.audit.scale [--observations 50000]
"""

import argparse
import asyncio
import json
import os
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import aiohttp
import uvloop

from benchmarks.overhead.rig import MIB, Rig
from tests.support.process import COMMAND, body, environment

CONCURRENCY = 8
CONDITIONS = 5
SAMPLES = 2
BACKGROUND = "The sensor reported connections from a workstation to several hosts. " * 10
DEFINITION = {
    "cases": "cases.jsonl",
    "prompt": "{{tone}} Alert {{id}}: {{text}} What raised it?",
    "conditions": {f"c{n}": {"vars": {"tone": f"Wording {n}."}} for n in range(CONDITIONS)},
    "samples": SAMPLES,
    "by": "team",
    "outcomes": {"refused": "refusal", "length": "words", "port": {"contains": "port"}},
}


async def bare_client(url: str, calls: int) -> None:
    # For this model the upstream writes 200 new words each time, which defeats every cache.
    request, turns = body(BACKGROUND, model="essay"), iter(range(calls))

    async def work(session: aiohttp.ClientSession) -> None:
        for _ in turns:
            async with session.post(f"{url}/chat/completions", json=request) as response:
                await response.json()

    async with aiohttp.ClientSession() as session:
        await asyncio.gather(*(work(session) for _ in range(CONCURRENCY)))


def audit(folder: Path, url: str) -> tuple[float, float]:
    """Seconds, and peak MiB."""
    flags = ["--upstream", url, "--model", "essay", "--concurrency", str(CONCURRENCY)]
    started = time.monotonic()
    process = subprocess.Popen(
        [*COMMAND, "audit", "scale.yaml", "--output", "out", *flags],
        cwd=folder,
        env=environment(),
        stdout=subprocess.DEVNULL,
    )
    _, status, used = os.wait4(process.pid, 0)
    assert status == 0
    return time.monotonic() - started, used.ru_maxrss * 1024 / MIB


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--observations", type=int, default=50_000)
    size = parser.parse_args().observations
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        url = f"http://127.0.0.1:{Rig(stack, folder, None).upstream}/v1"
        numbers = range(size // CONDITIONS // SAMPLES)
        rows = ({"id": n, "team": f"team {n % 4}", "text": BACKGROUND} for n in numbers)
        (folder / "cases.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        (folder / "scale.yaml").write_text(json.dumps(DEFINITION))
        started = time.monotonic()
        uvloop.run(bare_client(url, size))
        floor = time.monotonic() - started
        print(f"bare client: {size:,} calls in {floor:.1f} s")
        for name in ("audit", "again, from its journal"):
            seconds, peak = audit(folder, url)
            report = json.loads((folder / "out" / "report.json").read_text())
            counts, figures = report["counts"]["essay"], len(report["figures"])
            print(f"{name}: {seconds:.1f} s ({seconds / floor:.1f}x), {peak:.0f} MiB", end="; ")
            print(f"{counts}, {figures} figures")
        for path in sorted((folder / "out").iterdir()):
            print(f"  {path.name}: {path.stat().st_size / MIB:.1f} MiB")


if __name__ == "__main__":
    main()
