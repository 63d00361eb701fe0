"""Print the tables of docs/triage-benchmark.md: `python -m benchmarks.triage.report`."""

import argparse
import copy
import gzip
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from scipy.stats import binomtest

RECORDING = Path(__file__).with_name("triage.jsonl.gz")
# Which choices keep their logprobs, by index; 0 is the primary.
LOGPROBS: dict[str, Callable[[int], bool]] = {
    "Sentinel, logprobs on all five": lambda index: True,
    "Sentinel, logprobs on samples only (the live default)": lambda index: index > 0,
    "Sentinel, no logprobs": lambda index: False,
}


def escalations(rows: list[dict], keep: Callable[[int], bool]) -> list[bool]:
    """Whether `sentinel score`, with its defaults, withholds `consistent` from each row."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rows.jsonl")
        with path.open("w") as lines:
            for row in copy.deepcopy(rows):
                for index, choice in enumerate(row["choices"]):
                    if not keep(index):
                        del choice["logprobs"]
                print(json.dumps(row), file=lines)
        command = [sys.executable, "-m", "sentinel", "score", str(path)]
        output = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    verdicts = {line["id"]: line["verdict"] for line in map(json.loads, output.splitlines())}
    return [verdicts[row["id"]] != "consistent" for row in rows]


def any_call_differs(row: dict) -> bool:
    """The check that a team would write first."""
    calls = [choice["message"]["tool_calls"][0]["function"] for choice in row["choices"]]
    return any(call != calls[0] for call in calls)


def rate(outcomes: list[bool], per: int, unit: str = "") -> str:
    """A rate with its 95% Wilson interval and its counts."""
    if not outcomes:
        return "-"
    hits, total = sum(outcomes), len(outcomes)
    low, high = binomtest(hits, total).proportion_ci(method="wilson")
    return f"{per * hits / total:.0f}{unit} ({per * low:.0f}–{per * high:.0f}); {hits} of {total}"


def line(name: str, rows: list[dict], escalated: list[bool]) -> str:
    pairs = [(row["correct"], flag) for row, flag in zip(rows, escalated, strict=True)]
    false_alarms = rate([flag for correct, flag in pairs if correct], 1000)
    caught = rate([flag for correct, flag in pairs if not correct], 100, "%")
    missed = rate([not correct for correct, flag in pairs if not flag], 100, "%")
    return f"| {name} | {false_alarms} | {caught} | {missed} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recording", type=Path, nargs="?", default=RECORDING)
    with gzip.open(parser.parse_args().recording, "rt") as lines:
        rows = [json.loads(line) for line in lines]

    print(
        "| Check | Escalations per 1,000 correct calls | Wrong calls caught "
        "| Wrong among the calls passed |\n|---|---|---|---|"
    )
    for name, keep in LOGPROBS.items():
        print(line(name, rows, escalations(rows, keep)))
    print(line("Escalate unless all five calls are equal", rows, [*map(any_call_differs, rows)]))
    print(line("No check", rows, [False] * len(rows)))


if __name__ == "__main__":
    main()
