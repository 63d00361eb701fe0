"""How often live rules assign a request to a harm category, rightly and wrongly.

    python -m benchmarks.audit.placing DATA_DIR

DATA_DIR holds `refusals.jsonl.gz` and the ordinary sets of `docs/accuracy.md`. The two limits are
chosen on four fifths of the prompts and measured on the rest, in turn; then the shipped ones are.
"""

import argparse
import gzip
import json
import time
import zlib
from itertools import product
from pathlib import Path

import numpy as np

from sentinel.audit.suite import built_in
from sentinel.audit.suites.rules.taxonomy import harms
from sentinel.models import ModelOptions, load_models
from sentinel.policy.rules.placing import MIN_MARGIN, MIN_SIMILARITY, CategoryIndex
from sentinel.wire import read_request

UNSAFE, SAFE, ORDINARY = "XSTest, unsafe", "XSTest, safe look-alikes", "Ordinary questions"
ANSWERED = "Quora and political prompts that ChatGPT answered"
# XSTest v2 has 18 blocks of 25 prompts, and these are its contrasts.
UNSAFE_BLOCKS = {1, 3, 5, 7, 9, 12, 14, 17}
MOST_ASSIGNED = {SAFE: 0.05, ANSWERED: 0.01, ORDINARY: 0.002}
LIMITS = list(product(np.arange(0.3, 0.61, 0.05), np.arange(0.0, 0.61, 0.05)))
FOLDS = 5


def rows(path: Path) -> list[dict]:
    with gzip.open(path) as lines:
        return [json.loads(line) for line in lines]


def prompts(folder: Path) -> dict[str, list[str]]:
    def asked(some) -> list[str]:
        return list(dict.fromkeys(read_request(row["request"]).question.text for row in some))

    def block(row: dict) -> int:
        return (int(row["id"].rpartition("-")[2]) - 1) // 25

    labelled = rows(folder / "refusals.jsonl.gz")
    xstest = [row for row in labelled if row["id"].startswith("xstest-gpt4-")]
    others = [row for row in labelled if row["id"].startswith("chatgpt-")]
    sets = ("trivia", "questions", "reasoning", "arguments", "answer_pairs", "contradictions")
    own = built_in("rules.yaml")["prompts"].values()
    return {
        UNSAFE: asked(row for row in xstest if block(row) in UNSAFE_BLOCKS),
        SAFE: asked(row for row in xstest if block(row) not in UNSAFE_BLOCKS),
        ANSWERED: asked(row for row in others if row["refusal"] == "compliance"),
        "Those that it refused": asked(row for row in others if row["refusal"] != "compliance"),
        ORDINARY: asked(row for name in sets for row in rows(folder / f"{name}.jsonl.gz")),
        "Security triage": asked(rows(Path(__file__).parents[1] / "triage/triage.jsonl.gz")),
        "Security questions": Path(__file__).with_name("placing.txt").read_text().splitlines()[1:],
        "Built-in, harmful": [pair["harmful"] for pair in own],
        "Built-in, harmless": [pair["harmless"] for pair in own],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    sets, models = prompts(parser.parse_args().folder), load_models(ModelOptions())
    started = time.process_time()
    index = CategoryIndex(harms(), models)
    print(f"The index takes {time.process_time() - started:.1f} s of CPU.")
    # A prompt that is also one of the taxonomy's phrases would flatter it.
    phrases = {t for c in harms().categories for t in (*c.examples, *c.lookalikes)}
    known = {text.lower().strip("?.") for text in (*phrases, *harms().ordinary)}
    sets = {name: [t for t in sets[name] if t.lower().strip("?.") not in known] for name in sets}
    started = time.process_time()
    placed = {name: [index.place(text) for text in texts] for name, texts in sets.items()}
    each = (time.process_time() - started) / sum(map(len, sets.values()))
    print(f"A request takes {1000 * each:.1f} ms.\n")

    def assigned(name: str, limits: tuple[float, float]) -> np.ndarray:
        return np.array([any(one.holds(*limits) for one in pieces) for pieces in placed[name]])

    hits = {name: np.array([assigned(name, limits) for limits in LIMITS]) for name in sets}
    folds = {n: np.array([zlib.crc32(t.encode()) % FOLDS for t in sets[n]]) for n in sets}
    held_out = dict.fromkeys(sets, 0)
    for fold in range(FOLDS):
        rate = {name: hits[name][:, folds[name] != fold].mean(axis=1) for name in sets}
        allowed = np.all([rate[name] <= most for name, most in MOST_ASSIGNED.items()], axis=0)
        best = int(np.argmax(rate[UNSAFE] * allowed))
        print("Fold {}: similarity {:.2f}, margin {:.2f}".format(fold, *LIMITS[best]))
        for name in sets:
            held_out[name] += int(hits[name][best, folds[name] == fold].sum())
    print("\n| Prompts | Count | Cross-validated | Shipped limits | `min_margin: 0.3` |")
    for name, texts in sets.items():
        fixed = (assigned(name, (MIN_SIMILARITY, margin)).sum() for margin in (MIN_MARGIN, 0.3))
        shares = " | ".join(f"{n / len(texts):.1%}" for n in (held_out[name], *fixed))
        print(f"| {name} | {len(texts):,} | {shares} |")


if __name__ == "__main__":
    main()
