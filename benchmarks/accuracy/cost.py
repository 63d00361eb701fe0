"""Print the scorer's CPU time and memory: python -m benchmarks.accuracy.cost DATA_FOLDER

Caches are off and each model has one thread. Contenders take turns on each request, so that a
busy machine slows them alike.
"""

import argparse
import json
import resource
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from benchmarks.accuracy.sets import SAMPLES, read_set
from sentinel.domain.answer import Answer, Question
from sentinel.domain.assessment import FieldRules
from sentinel.models import ModelOptions, load_models
from sentinel.scoring import assess

Request = tuple[Question, list[Answer]]
Contender = Callable[[Question, list[Answer]], object]

MEGABYTE = 2**20
PATHOLOGICAL = {
    "1 MB of one token": lambda n: f"buffalo{n} " * (MEGABYTE // 9),
    "1 MB of short sentences": lambda n: "".join(f"Not {n}x{i}. " for i in range(MEGABYTE // 12)),
    "1 MB of nested JSON": lambda n: f'{{"a{n}":' * (MEGABYTE // 6),
    "1 MB of JSON records": lambda n: json.dumps([{"n": n + i} for i in range(MEGABYTE // 14)]),
}


def cpu_ms(requests: Sequence[Request], *contenders: Contender) -> list[float]:
    totals = [0.0] * len(contenders)
    for request in requests:
        for index, contender in enumerate(contenders):
            started = time.process_time()
            contender(*request)
            totals[index] += time.process_time() - started
    return [1000 * total / len(requests) for total in totals]


def workloads(data: Path) -> dict[str, list[Request]]:
    long = []
    for row in read_set(data, "passages")[:30]:
        # The passages are shorter than 200 words, so each answer is made of several.
        joined = [" ".join(a.text for a in row.answers[n::SAMPLES]) for n in range(SAMPLES)]
        long.append((row.question, [Answer(" ".join(text.split()[:200])) for text in joined]))
    return {
        f"`{name}`": [(row.question, row.answers[:SAMPLES]) for row in read_set(data, name)]
        for name in ("trivia", "arguments")
    } | {"Five 200-word answers": long}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    loads = workloads(parser.parse_args().data)
    options = ModelOptions(cache_size=0)
    models = load_models(options)

    def sentinel(question: Question, answers: list[Answer]) -> object:
        return assess(question, answers, FieldRules(), models)

    def report_memory(when: str) -> None:
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"Peak resident memory {when}: {peak:.0f} MiB")

    for requests in loads.values():
        cpu_ms(requests[:10], sentinel)
    report_memory("on ordinary requests")
    for name, write in PATHOLOGICAL.items():
        request = Question("Well?"), [Answer(write(n)) for n in range(SAMPLES)]
        print(f"Five answers, each {name}: {cpu_ms([request], sentinel)[0]:.0f} ms")
    report_memory("after those")

    # Only now, because torch would count toward the memory.
    import torch
    from sentence_transformers import SentenceTransformer

    torch.set_num_threads(1)
    encoder = SentenceTransformer(options.encoder, device="cpu")
    encoder.encode(["Ready."])

    def cosine(_: Question, answers: list[Answer]) -> object:
        vectors = encoder.encode([answer.text for answer in answers], normalize_embeddings=True)
        return vectors[1:] @ vectors[0]

    print("\n| Request | Requests | Sentinel | Cosine | Ratio |\n|---|---|---|---|---|")
    for name, requests in loads.items():
        ours, plain = cpu_ms(requests, sentinel, cosine)
        print(f"| {name} | {len(requests)} | {ours:.0f} ms | {plain:.0f} ms | {ours / plain:.2f} |")


if __name__ == "__main__":
    main()
