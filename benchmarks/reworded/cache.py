"""How much of each reworded prompt llama.cpp reads from its cache, after the client's own request.

Start the server with `--parallel 1 --cache-ram 0`, so that it remembers only the last prompt, and
with a chat template that shows tools.
"""

import argparse
import json

import httpx2

from benchmarks.accuracy.measures import table
from benchmarks.triage.agent import DECISION_TOOLS, PLAYBOOK
from sentinel.domain.answer import Usage
from sentinel.rewording.variants import variants
from sentinel.wire import CHAT

ALERT = {"id": "A-113", "host": "ws-17", "file": "invoice.exe", "engines": 52, "running": True}
QUESTION = "Which action fits?\nA. Close it\nB. Isolate the host\nC. Block the address\nD. Escalate"
BODY = {
    "messages": [
        {"role": "system", "content": PLAYBOOK},
        {"role": "user", "content": f"Here is the alert:\n{json.dumps(ALERT)}\n\n{QUESTION}"},
    ],
    "tools": DECISION_TOOLS,
    "max_tokens": 1,
}


def _usage(client: httpx2.Client, body: dict) -> Usage:
    document = client.post("chat/completions", json=body).raise_for_status().json()
    return CHAT.read_reply(document, body).usage


def main(server: str) -> None:
    found = variants(CHAT.editable(BODY), CHAT.read_request(BODY), 20)
    bodies = {"none": BODY} | {variant.edit: variant.body for variant in found}
    lines = []
    with httpx2.Client(base_url=server, timeout=None) as client:
        for edit, body in bodies.items():
            _usage(client, BODY)
            usage = _usage(client, body)
            lines.append([edit, f"{usage.cached_tokens} of {usage.input_tokens}"])
    print(table(["Edit", "Cached tokens"], lines))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("server", help="the base URL, such as http://127.0.0.1:8000/v1")
    main(parser.parse_args().server)
