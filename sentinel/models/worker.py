"""A child process: loads the models, then scores one batch at a time.

It holds no queue, so nothing is lost with it but the batch in hand, and it ends only when its
parent closes the socket, kills it or dies.
"""

import os
import signal
import socket
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from cachetools import LRUCache, cached

from sentinel import startup
from sentinel.domain.assessment import Assessment
from sentinel.domain.errors import SentinelError
from sentinel.domain.rule import Taxonomy
from sentinel.models import messages
from sentinel.models.load import load_models
from sentinel.models.messages import Batch, Beat, Done, Loading, Ready, Work
from sentinel.models.orphan import exit_with
from sentinel.policy.rules.live import RuleInputs, rule_inputs
from sentinel.policy.rules.placing import CategoryIndex
from sentinel.scoring import assess
from sentinel.scoring.models import Models

_SLICE_SECONDS = 0.05
"""After this long the rest of a batch is handed back, in case something more urgent has come."""


class _Channel:
    def __init__(self, connection: socket.socket) -> None:
        connection.setblocking(True)
        self._connection = connection
        self._reader = connection.makefile("rb")
        self._sending = threading.Lock()

    def send(self, message: object) -> None:
        data = messages.frame(message)
        with self._sending:
            self._connection.sendall(data)

    def receive(self) -> Any:
        header = self._reader.read(messages.HEADER.size)
        if not header:
            raise EOFError
        return messages.unframe(self._reader.read(*messages.HEADER.unpack(header)))

    def beat(self) -> None:
        with suppress(OSError):
            while True:
                time.sleep(messages.BEAT_SECONDS)
                self.send(Beat())


def score(batch: Batch, models: Models | None) -> Iterator[Done]:
    slice_end = time.monotonic() + _SLICE_SECONDS
    for number, (deadline, packed) in enumerate(batch, 1):
        outcome = error = None
        if time.monotonic() < deadline:
            try:
                outcome = _do(messages.unpack(packed), models)
            except Exception as failure:
                error = describe_failure(failure)
        last = number == len(batch) or time.monotonic() > slice_end
        yield Done(outcome, error, last)
        if last:
            return


def _do(work: Work, models: Models | None) -> Assessment | RuleInputs:
    question, answers, how = work
    if isinstance(how, bytes):
        assert models, "the settings allow no rules without models"
        return rule_inputs(question, answers[0], _index(how, models), models)
    return assess(question, answers, how, models)


@cached(LRUCache(32))
def _index(taxonomy: bytes, models: Models) -> CategoryIndex:
    return CategoryIndex(msgspec.msgpack.decode(taxonomy, type=Taxonomy), models)


def describe_failure(error: Exception) -> str:
    """Where it failed. Only our own messages are known not to quote an answer."""
    if isinstance(error, SentinelError):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)[-3:]
    places = (f"{Path(frame.filename).name}:{frame.lineno}" for frame in reversed(frames))
    return f"{type(error).__name__} at {' < '.join(places)}"


def main() -> None:
    # A service manager signals every process at once, and the proxy needs us while it drains.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    exit_with(int(sys.argv[1]))
    channel = _Channel(socket.socket(fileno=sys.stdin.fileno()))
    threading.Thread(target=channel.beat, daemon=True).start()
    options = channel.receive()
    startup.begin(quiet_seconds=0)  # the parent knows how long the start has taken
    startup.report_waits(lambda what: channel.send(Loading(what)))
    try:
        models = None if options.preset == "fast" else load_models(options)
    except Exception as error:
        plain = isinstance(error, SentinelError)
        channel.send(Ready(str(error) if plain else f"The models failed to load: {error!r}"))
        return
    # From here on a library's warning could quote an answer, and would break the JSON log.
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())
    channel.send(Ready())
    while True:
        for done in score(channel.receive(), models):
            channel.send(done)


if __name__ == "__main__":
    with suppress(EOFError, ConnectionError):
        main()
    os._exit(0)
