"""Print the tables of docs/triage-benchmark.md: `python -m benchmarks.triage.report`."""

import argparse
import copy
import gzip
import json
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from scipy.stats import binomtest

from benchmarks.triage.agent import DECISIONS

RECORDING = Path(__file__).with_name("triage.jsonl.gz")
LIVE_DEFAULT = "Sentinel, logprobs on samples only (the live default)"
# Which choices keep their logprobs, by index; 0 is the primary.
LOGPROBS: dict[str, Callable[[int], bool]] = {
    "Sentinel, logprobs on all five": lambda index: True,
    LIVE_DEFAULT: lambda index: index > 0,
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


def dissent(row: dict) -> int:
    """How many samples differ from the primary on the tool, its identifier or its enum."""

    def decision(choice: dict) -> object:
        call = choice["message"]["tool_calls"][0]["function"]
        if choice["finish_reason"] != "tool_calls":
            return call
        arguments = json.loads(call["arguments"])
        return call["name"], [arguments[key] for key in DECISIONS[call["name"]][:2]]

    primary, *samples = map(decision, row["choices"])
    return sum(sample != primary for sample in samples)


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
    results = {name: escalations(rows, keep) for name, keep in LOGPROBS.items()}
    for name, escalated in results.items():
        print(line(name, rows, escalated))
    print(line("Escalate unless all five calls are equal", rows, [*map(any_call_differs, rows)]))
    print(line("No check", rows, [False] * len(rows)))

    print(
        "\n| Samples that decide otherwise | Correct calls escalated | Wrong calls escalated |"
        "\n|---|---|---|"
    )
    groups = defaultdict(list)
    for row, flag in zip(rows, results[LIVE_DEFAULT], strict=True):
        groups[min(dissent(row), 2), row["correct"]].append(flag)
    for count, name in enumerate(["None", "One", "Two or more"]):
        cells = [groups[count, correct] for correct in (True, False)]
        print(f"| {name} |", *(f"{sum(cell)} of {len(cell)} |" for cell in cells))


if __name__ == "__main__":
    main()
