"""JSON logs on standard error, which can neither leak an exception's text nor block the proxy."""

import logging
import os
import sys
import threading
import traceback
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

import msgspec
import structlog
from structlog.typing import EventDict

from sentinel.domain.record import Record
from sentinel.domain.verdict import BLOCK_STATUS, Action, Mode

MAX_PENDING_LINES = 10_000
_FLUSH_SECONDS = 0.05
_LEVELS = {name.lower(): level for name, level in logging.getLevelNamesMapping().items()}

log = structlog.get_logger()

_encode = msgspec.json.Encoder(enc_hook=str).encode
_unmatched: set[tuple[str, str]] = set()
"""Each route and path that has had its warning."""


def log_record(record: Record) -> None:
    if _writer.wants("info"):  # past structlog, whose layers cost more than the line
        _writer.add(_render("info", _request_event(record)))
    for path, nearest in record.unmatched_paths.items():
        if (record.route, path) not in _unmatched:
            _unmatched.add((record.route, path))
            log.warning("field_path_unmatched", route=record.route, path=path, nearest=nearest)


def _request_event(record: Record) -> EventDict:
    blocked = record.action is Action.BLOCK and record.mode is Mode.ENFORCE
    event = {
        "event": "request",
        "id": record.id,
        "trace_id": record.trace_id,
        "route": record.route,
        "model": record.model,
        "mode": record.mode,
        "group": record.group,
        "status": BLOCK_STATUS if blocked and not record.block_in_reply else record.status,
        "upstream_status": record.status,
        "verdict": record.verdict,
        "reason": record.reason,
        "score": record.score,
        "action": record.action,
        "case": record.case,
        "signals": record.signals,
        "samples": record.samples,
        "sample_calls": record.sample_calls,
        "check_seconds": round(record.check_seconds, 4),
    }
    if record.rule_result:
        event |= {"rule_result": record.rule_result, "rule_category": record.rule_category}
    if record.unjudged_choices:
        event["unjudged_choices"] = record.unjudged_choices
    return event


class _Writer:
    """Writes from a thread, so that a full pipe or a slow disk costs lines and not requests."""

    def __init__(self) -> None:
        self.level = logging.INFO
        self._lines: deque[bytes] = deque()
        self._dropped = 0
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._run, name="logs", daemon=True)

    def __call__(self, _: object, method: str, event: EventDict) -> EventDict:
        level = "error" if method == "exception" else method
        if self.wants(level):
            self.add(_render(level, event))
        raise structlog.DropEvent

    def wants(self, level: str) -> bool:
        return _LEVELS[level] >= self.level

    def add(self, line: bytes) -> None:
        if len(self._lines) < MAX_PENDING_LINES:
            self._lines.append(line)
        else:
            self._dropped += 1

    def _run(self) -> None:
        while True:
            stopping = self._stop.wait(_FLUSH_SECONDS)
            lines = [self._lines.popleft() for _ in range(len(self._lines))]
            if dropped := self._dropped:
                self._dropped -= dropped
                lines.append(_render("warning", {"event": "log_lines_dropped", "count": dropped}))
            rest = memoryview(b"".join(lines))
            with suppress(OSError):
                while rest:  # not sys.stderr, whose lock a stuck write would hold at exit
                    rest = rest[os.write(2, rest) :]
            if stopping:
                return

    @contextmanager
    def running(self) -> Iterator[None]:
        self._stop.clear()
        self._thread.start()
        try:
            yield
        finally:
            self._stop.set()
            self._thread.join(2)


def _render(level: str, event: EventDict) -> bytes:
    line = {"timestamp": datetime.now(UTC), "level": level, "event": event.pop("event", "")}
    line |= event
    if error := line.pop("exc_info", None):
        line |= _exception(error if isinstance(error, BaseException) else sys.exception())
    try:
        return _encode(line) + b"\n"
    except (UnicodeError, TypeError):
        return _encode({key: ascii(value) for key, value in line.items()}) + b"\n"


def _exception(error: BaseException | None) -> dict[str, object]:
    """The type and the stack, but not the message, which may quote a prompt or a credential."""
    if error is None:
        return {}
    frames = traceback.extract_tb(error.__traceback__)
    stack = [f"{'/'.join(Path(f.filename).parts[-2:])}:{f.lineno} {f.name}" for f in frames]
    return {"exception": type(error).__qualname__, "stack": stack}


class _LibraryHandler(logging.Handler):
    """Libraries' own messages, without their arguments, for the same reason."""

    def emit(self, record: logging.LogRecord) -> None:
        log.log(
            min(record.levelno, logging.ERROR) // 10 * 10,
            "library_message",
            logger=record.name,
            message=str(record.msg).partition("\n")[0].partition("(")[0][:200],
            exc_info=record.exc_info[1] if record.exc_info else None,
        )


_writer = _Writer()


def set_level(level: str) -> None:
    _writer.level = _LEVELS[level.lower()]


@contextmanager
def json_logs(level: str) -> Iterator[None]:
    """Send all logging through the writer. Once per process."""
    set_level(level)
    structlog.configure(processors=[_writer], cache_logger_on_first_use=True)
    logging.basicConfig(handlers=[_LibraryHandler()], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    with _writer.running():
        yield
