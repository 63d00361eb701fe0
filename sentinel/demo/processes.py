"""The demo's child processes: their ports, their start and their end."""

import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from sentinel.domain.errors import SentinelError

HOST = "127.0.0.1"
_POLL_SECONDS = 0.2
_LOG_LINES = 3


def choose_ports(*choices: tuple[int | None, int]) -> list[int]:
    """For each (asked, usual): the port asked for, else the usual one, else any free one."""
    with ExitStack() as held:  # each is held until all are chosen, so that no two are the same

        def take(port: int) -> int:
            return int(held.enter_context(socket.create_server((HOST, port))).getsockname()[1])

        ports = {}
        for index, (asked, _) in enumerate(choices):
            if asked is not None:
                try:
                    ports[index] = take(asked)
                except OSError as error:
                    message = f"Port {asked} is not free. Choose another, or leave the option out."
                    raise SentinelError(message) from error
        for index, (asked, usual) in enumerate(choices):
            if asked is None:
                try:
                    ports[index] = take(usual)
                except OSError:
                    ports[index] = take(0)
        return [ports[index] for index in range(len(choices))]


@dataclass(frozen=True)
class DemoProcess:
    name: str
    process: subprocess.Popen[bytes]
    log: Path

    def check(self) -> None:
        """Raise if it has ended, quoting its log, which may be gone by the time anyone looks."""
        if self.process.poll() is not None:
            last = self.log.read_text(errors="replace").strip().splitlines()[-_LOG_LINES:]
            raise SentinelError(f"{self.name} stopped. {' '.join(last)}".strip())


@contextmanager
def start(
    name: str, module: Sequence[str], log: Path, environment: Mapping[str, str]
) -> Iterator[DemoProcess]:
    """Run `python -m MODULE...` until the block ends, or this process does."""
    supervisor = [sys.executable, "-I", str(Path(__file__).with_name("supervisor.py"))]
    with log.open("wb") as output:
        process = subprocess.Popen(
            # -P: a folder named like a package, in the user's directory, must not be imported.
            [*supervisor, sys.executable, "-P", "-m", *module],
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=subprocess.STDOUT,
            env=environment,
            # Ctrl-C reaches only the demo, which then stops the proxy before its upstream.
            start_new_session=True,
        )
    try:
        yield DemoProcess(name, process, log)
    finally:
        process.communicate()  # closes the supervisor's input, then waits


def watch(children: Sequence[DemoProcess], until: Callable[[], bool]) -> None:
    """Wait for a condition. There is no deadline: a slow machine is not a fault, an exit is."""
    while not until():
        for child in children:
            child.check()
        time.sleep(_POLL_SECONDS)
