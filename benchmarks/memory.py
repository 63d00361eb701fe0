"""The resident memory of a real `sentinel serve`, as it scores recorded answers.

python -m benchmarks.memory DATA_FOLDER
"""

import argparse
import tempfile
from itertools import islice
from pathlib import Path

import psutil

from sentinel.files.rows import read_rows
from tests.support.process import Sentinel
from tests.support.upstream import Upstream

REQUESTS = {"trivia": 100, "passages": 25}


def show(sentinel: Sentinel, when: str) -> None:
    proxy = psutil.Process(sentinel.process.pid)
    scorer = sum(child.memory_info().rss for child in proxy.children(recursive=True))
    print(f"| {when} | {proxy.memory_info().rss >> 20} MiB | {scorer >> 20} MiB |", flush=True)


def measure(data: Path, sentinel: Sentinel, upstream: Upstream) -> None:
    print("| When | Proxy | Scorer |\n|---|--:|--:|")
    show(sentinel, "At the start")
    for name, count in REQUESTS.items():
        rows = read_rows(data / f"{name}.jsonl.gz", ("request", "choices"), name, tables=False)
        for _, row in islice(rows, count):
            upstream.answers(*(choice["message"]["content"] for choice in row["choices"][:5]))
            reply = sentinel.http.post("/v1/chat/completions", json=row["request"])
            assert "x-sentinel-score" in reply.headers, reply.headers
        show(sentinel, f"After {count} `{name}` requests")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    data, upstream = parser.parse_args().folder, Upstream()
    settings = {"upstream": upstream.url, "mode": "enforce", "score_timeout": 50}
    with tempfile.TemporaryDirectory() as folder:
        sentinel = Sentinel(Path(folder), settings=settings)
        try:
            measure(data, sentinel, upstream)
        finally:
            sentinel.stop()
            upstream.close()


if __name__ == "__main__":
    main()
