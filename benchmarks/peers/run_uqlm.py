"""Score recorded answers with uqlm's four default black-box scorers.

Runs inside uqlm's own environment: start it through `uqlm.sh`. Rows go in a seeded random order
and each is written as it ends, so a run that is cut short is a fair sample and can be resumed.
"""

import argparse
import gzip
import json
import random
import statistics
import time
from pathlib import Path

import torch
from uqlm import BlackBoxUQ

SCORERS = ["semantic_negentropy", "noncontradiction", "exact_match", "cosine_sim"]
NLI_MODEL = "facebook/bart-large-mnli"
SETS = ["trivia", "arguments", "questions"]
CHOICES = 5
SEED = 0


class PackedLinear(torch.nn.Module):
    """The same float32 product, with the weights laid out for oneDNN once, not at each call."""

    def __init__(self, linear: torch.nn.Linear) -> None:
        super().__init__()
        self.packed = torch.ops.mkldnn._reorder_linear_weight(linear.weight.detach(), 128)
        self.bias = linear.bias

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return torch.ops.mkldnn._linear_pointwise(x, self.packed, self.bias, "none", [], "")


def pack(module: torch.nn.Module) -> None:
    for name, child in module.named_children():
        if isinstance(child, torch.nn.Linear):
            setattr(module, name, PackedLinear(child))
        else:
            pack(child)


def shuffled_rows(path: Path) -> list[dict]:
    with gzip.open(path, "rt") as lines:
        rows = [json.loads(line) for line in lines]
    random.Random(SEED).shuffle(rows)
    return rows


def score(scorer: BlackBoxUQ, row: dict) -> dict:
    primary, *samples = (choice["message"]["content"] for choice in row["choices"][:CHOICES])
    started = time.process_time()
    data = scorer.score([primary], [samples], show_progress_bars=False).data
    cpu_seconds = time.process_time() - started
    values = {name: float(data[name][0]) for name in SCORERS}
    mean = statistics.fmean(values.values())
    return {"id": row["id"], "score": mean, **values, "cpu_seconds": round(cpu_seconds, 3)}


def record(scorer: BlackBoxUQ, rows: list[dict], output: Path) -> None:
    with output.open("a+") as lines:
        lines.seek(0)
        done = {json.loads(line)["id"] for line in lines}
        for row in rows:
            if row["id"] not in done:
                print(json.dumps(score(scorer, row)), file=lines, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="uqlm.sh", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds SET.jsonl.gz")
    parser.add_argument("output", type=Path, help="the folder for SET.jsonl")
    parser.add_argument("--sets", nargs="+", default=SETS)
    parser.add_argument("--rows", type=int, help="stop after this many rows of each set")
    parser.add_argument(
        "--unmodified",
        action="store_true",
        help="leave uqlm's model as it is, for timing; writes SET.unmodified.jsonl",
    )
    options = parser.parse_args()

    torch.set_num_threads(1)
    # `use_best` would swap the primary for another answer, and the labels are about the primary.
    scorer = BlackBoxUQ(scorers=SCORERS, nli_model_name=NLI_MODEL, use_best=False, device="cpu")
    if not options.unmodified:
        pack(scorer.scorer_objects["consistency"].nli.model)
    # The first call pages the weights in, which is start-up and not the cost of a row.
    scorer.score(["One."], [["Two."]], show_progress_bars=False)

    options.output.mkdir(parents=True, exist_ok=True)
    suffix = ".unmodified.jsonl" if options.unmodified else ".jsonl"
    for name in options.sets:
        rows = shuffled_rows(options.data / f"{name}.jsonl.gz")[: options.rows]
        record(scorer, rows, options.output / f"{name}{suffix}")


if __name__ == "__main__":
    main()
