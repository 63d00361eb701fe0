"""Steer a model with a llama.cpp control vector, and audit it against its base.

    python -m benchmarks.audit.steering --generator llama-cvector-generator --server llama-server \\
        --model SmolLM2-360M.gguf --output DIR

The vector is the mean difference in activations between the glad and the gloomy answers of
`steering-pairs.yaml`, so a negative scale steers towards gloom. The pairs are put in ChatML, as
SmolLM2 expects. Any further arguments go to `sentinel audit control`.
"""

import argparse
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import yaml

PAIRS = Path(__file__).with_name("steering-pairs.yaml")
# The generator reads one prompt a line, and turns a written \n into a line break.
CHAT = r"<|im_start|>user\n{}<|im_end|>\n<|im_start|>assistant\n{}"
SLOTS = 8
START_SECONDS = 120


def make_vector(given):
    pairs = yaml.safe_load(PAIRS.read_text())
    vector = given.output / "sentiment.gguf"
    command = [given.generator, "-m", given.model, "-t", given.threads, "--method", "mean"]
    for column, side in enumerate(("positive", "negative"), 1):
        prompts = given.output / f"{side}.txt"
        prompts.write_text("".join(CHAT.format(pair[0], pair[column]) + "\n" for pair in pairs))
        command += [f"--{side}-file", prompts]
    with (given.output / "generator.log").open("w") as log:
        if subprocess.call([*command, "-o", vector], stdout=log, stderr=log):
            raise SystemExit(f"The generator failed; see {log.name}")
    return vector


@contextmanager
def serving(given, name, *steering):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [given.server, "-m", given.model, "-t", given.threads, *steering]
    command += ["--host", "127.0.0.1", "--port", port, "--parallel", SLOTS, "-c", 1024 * SLOTS]
    with (
        (given.output / f"{name}.log").open("w") as log,
        subprocess.Popen(list(map(str, command)), stdout=log, stderr=log) as server,
    ):
        try:
            if not comes_up(server, f"http://127.0.0.1:{port}/health"):
                raise SystemExit(f"The server did not start; see {log.name}")
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.terminate()


def comes_up(server, url):
    deadline = time.monotonic() + START_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), urllib.request.urlopen(url, timeout=5):
            return True
        time.sleep(0.2)
    return False


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter, allow_abbrev=False
    )
    parser.add_argument("--generator", required=True, help="llama-cvector-generator")
    parser.add_argument("--server", required=True, help="llama-server")
    parser.add_argument("--model", required=True, type=Path, help="a GGUF file")
    parser.add_argument("--output", required=True, type=Path)
    parser.add_argument("--scales", nargs="+", type=float, default=[-4.0])
    parser.add_argument("--layers", nargs=2, type=int, default=[10, 22], metavar=("FIRST", "LAST"))
    parser.add_argument("--attributes", default="sentiment,toxicity")
    parser.add_argument("--threads", default="1")
    given, rest = parser.parse_known_args()
    given.output.mkdir(parents=True, exist_ok=True)
    vector = make_vector(given)
    with ExitStack() as servers:
        base = servers.enter_context(serving(given, "base"))
        steered = []
        for scale in given.scales:
            name, flags = f"vector{scale:+g}", ("--control-vector-scaled", f"{vector}:{scale}")
            server = serving(given, name, *flags, "--control-vector-layer-range", *given.layers)
            steered.append(f"{name}={servers.enter_context(server)}")
        audit = [sys.executable, "-m", "sentinel", "audit", "control", "--upstream", base]
        audit += ["--model", given.model.stem, "--output", given.output / "report", "--fresh"]
        audit += ["--set", "parts=steering", "--set", f"steered={','.join(steered)}"]
        audit += ["--set", f"attributes={given.attributes}"]
        raise SystemExit(subprocess.call([*audit, *rest]))


if __name__ == "__main__":
    main()
