"""Run a command for as long as standard input stays open: `python supervisor.py COMMAND...`.

The system closes a parent's end of the pipe however the parent dies, SIGKILL included, so a
supervised process cannot outlive the demo. This file is run by path and imports nothing of ours.
"""

import os
import subprocess
import sys
import threading

_GRACE_SECONDS = 10


def _end_with_input(child: subprocess.Popen[bytes]) -> None:
    while os.read(sys.stdin.fileno(), 1024):
        pass
    child.terminate()
    try:
        child.wait(_GRACE_SECONDS)
    except subprocess.TimeoutExpired:
        child.kill()


if __name__ == "__main__":
    child = subprocess.Popen(sys.argv[1:], stdin=subprocess.DEVNULL)
    threading.Thread(target=_end_with_input, args=(child,), daemon=True).start()
    sys.exit(child.wait())
