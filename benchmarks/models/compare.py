"""The candidate models, and what ONNX Runtime and int8 do to their accuracy and CPU time.

python -m benchmarks.models.compare DATA_FOLDER
"""

import argparse
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from scipy.stats import spearmanr
from sentence_transformers import SentenceTransformer
from sklearn.metrics import roc_auc_score

from benchmarks.accuracy.sets import read_set
from sentinel.models import ModelOptions, fetch
from sentinel.models.graph import Graph
from sentinel.models.local import Encoder, Nli
from sentinel.models.store import ModelSource, prepare

NLI_MODELS = ("cross-encoder/nli-MiniLM2-L6-H768", "cross-encoder/nli-deberta-v3-xsmall")


def race(runners: dict[str, Callable], calls: Sequence) -> dict[str, tuple[np.ndarray, float]]:
    """Each runner's rows and CPU milliseconds a call. They take turns, so load hits all alike."""
    rows, seconds = {name: [] for name in runners}, dict.fromkeys(runners, 0.0)
    for start in range(0, len(calls), 10):
        for name, run in runners.items():
            began = time.thread_time()
            rows[name] += map(run, calls[start : start + 10])
            seconds[name] += time.thread_time() - began
    return {n: (np.concatenate(rows[n]), 1000 * seconds[n] / len(calls)) for n in runners}


def graphs(names: Sequence[str], kind: str) -> dict[str, Graph]:
    wanted = [ModelSource(name, kind, int8) for name in names for int8 in (False, True)]
    return {
        f"{source.name} {'int8' if source.int8 else 'float32'}": Graph(folder)
        for source, folder in zip(wanted, prepare(wanted), strict=True)
    }


def compare_nli(folder: Path) -> None:
    runners = {name: Nli(graph).entail for name, graph in graphs(NLI_MODELS, "nli").items()}
    rows = read_set(folder, "contradictions")
    agree = np.array([row.good for row in rows])
    results = race(runners, [[(row.answers[0].text, row.answers[1].text)] for row in rows])
    draws = np.random.default_rng(0).integers(len(rows), size=(500, len(rows)))
    for name, (probabilities, cost) in results.items():
        score = -probabilities[:, 0]
        low, high = np.percentile([roc_auc_score(agree[d], score[d]) for d in draws], [2.5, 97.5])
        auroc = roc_auc_score(agree, score)
        print(f"{name}: AUROC {auroc:.3f} ({low:.3f} to {high:.3f}), {cost:.1f} ms a pair")


def compare_encoders(folder: Path) -> None:
    name = ModelOptions().encoder
    torch.set_num_threads(1)
    runners = {"sentence-transformers": SentenceTransformer(str(fetch(name)), device="cpu").encode}
    runners |= {label: Encoder(graph).embed for label, graph in graphs([name], "encoder").items()}

    def five(name: str, rows: int) -> list[list[str]]:
        return [[a.text for a in row.answers[:5]] for row in read_set(folder, name)[:rows]]

    rows = read_set(folder, "similarity")
    texts = [answer.text for row in rows for answer in row.answers]
    rated = race(runners, [texts[start : start + 100] for start in range(0, len(texts), 100)])
    short, long = race(runners, five("trivia", 100)), race(runners, five("passages", 20))
    for label, (vectors, _) in rated.items():
        cosines = (vectors[0::2] * vectors[1::2]).sum(axis=1)
        spearman = spearmanr(cosines, [row.labels["similarity"] for row in rows]).statistic
        likeness = (vectors * rated["sentence-transformers"][0]).sum(axis=1)
        print(
            f"{label}: Spearman {spearman:.3f}, cosine to the original {likeness.mean():.3f} "
            f"(least {likeness.min():.3f}), five short answers {short[label][1]:.1f} ms, "
            f"five passages {long[label][1]:.0f} ms"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    compare_nli(folder)
    compare_encoders(folder)


if __name__ == "__main__":
    main()
