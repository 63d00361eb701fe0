"""Record the chance that a llama.cpp server gives each allowed answer, for each prompt.

An answer's first token settles it, so one pass over a prompt says how any number of samples would
fall. The rewordings are made by the code that the proxy uses. Prompts are stored as hashes.
"""

import argparse
import hashlib
import json
import math
from pathlib import Path

import httpx2

from benchmarks.reworded.questions import questions
from sentinel.rewording.variants import Variant, variants
from sentinel.wire import CHAT

REWORDED = 2
RECORDING = Path(__file__).with_name("smollm2-1.7b.jsonl")

Chances = dict[str, float]


def rewordings(body: dict) -> list[Variant]:
    return variants(CHAT.editable(body), CHAT.read_request(body), REWORDED)


def key_of(body: dict) -> str:
    return hashlib.sha256(json.dumps(body).encode()).hexdigest()[:12]


def read(path: Path) -> dict[str, Chances]:
    return dict(map(json.loads, path.read_text().splitlines()))


def chances(client: httpx2.Client, body: dict, allowed: list[str]) -> Chances:
    """Of the likeliest first tokens, those that begin an allowed answer."""
    asked = body | {"max_tokens": 1, "temperature": 0, "logprobs": True, "top_logprobs": 100}
    [choice] = client.post("chat/completions", json=asked).raise_for_status().json()["choices"]
    found = dict.fromkeys(allowed, 0.0)
    for top in choice["logprobs"]["content"][0]["top_logprobs"]:
        begun = [one for one in allowed if one.lower().startswith(top["token"].strip().lower())]
        if len(begun) == 1:
            found[begun[0]] += math.exp(top["logprob"])
    return {answer: round(chance, 5) for answer, chance in found.items()}


def main(server: str, quiz: Path, output: Path) -> None:
    with httpx2.Client(base_url=server, timeout=None) as client, output.open("a") as lines:
        done = set(read(output))
        for row in (row for rows in questions(quiz) for row in rows):
            for body in (row.request, *(one.body for one in rewordings(row.request))):
                if (key := key_of(body)) not in done:
                    done.add(key)
                    line = json.dumps([key, chances(client, body, row.allowed)])
                    print(line, file=lines, flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("server", help="the base URL, such as http://127.0.0.1:8000/v1")
    parser.add_argument("quiz", type=Path, help="such as /usr/share/games/bsdgames/quiz")
    parser.add_argument("output", type=Path, help="JSON Lines; a second run continues it")
    main(**vars(parser.parse_args()))
