"""A start that takes over two seconds says what it is waiting for.

Each step that can be slow is wrapped in `waiting_for`. It is reported on standard error, unless
the program has called `report_waits` to have it reported elsewhere.
"""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

LIBRARIES = "Python's libraries to load"
QUIET_SECONDS = 2.0
_INSTANT_SECONDS = 0.1
"""A step that ends this soon is not worth a line, however late it comes."""


def _print(what: str) -> None:
    sys.stderr.write(f"sentinel: waiting for {what}\n")


_report: Callable[[str], None] = _print
_quiet_until: float | None = None


def begin(quiet_seconds: float = QUIET_SECONDS) -> None:
    """Count the quiet time from now, for all steps together. Otherwise each step has its own."""
    global _quiet_until
    _quiet_until = time.monotonic() + quiet_seconds


def report_waits(report: Callable[[str], None]) -> None:
    """`report` is called on another thread."""
    global _report
    _report = report


@contextmanager
def waiting_for(what: str) -> Iterator[None]:
    left = QUIET_SECONDS if _quiet_until is None else _quiet_until - time.monotonic()
    # A thread, since the step may block the event loop, or run without one.
    timer = threading.Timer(max(left, _INSTANT_SECONDS), _report, [what])
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        timer.join()
