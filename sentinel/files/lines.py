"""Read a JSON Lines file, plain or gzipped, with a progress bar on a terminal."""

import gzip
import io
import json
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, TextIO

from rich.console import Console
from rich.progress import Progress

from sentinel.domain.errors import SentinelError
from sentinel.wire.document import Document, WireError, parse

MAX_LINE_CHARS = 64 * 1024 * 1024


def read_lines(path: Path, title: str) -> Iterator[tuple[int, Document | WireError]]:
    """Each line's number and its object, or what is wrong with it. Blank lines are skipped."""
    number = 0
    try:
        with ExitStack() as stack:
            text = open_text(stack, path, title)
            while line := text.readline(MAX_LINE_CHARS):
                number += 1
                if len(line) == MAX_LINE_CHARS:
                    while line and not line.endswith("\n"):
                        line = text.readline(MAX_LINE_CHARS)
                    yield number, WireError("over the limit of 64 MiB for a line")
                elif number == 1 and line.strip() in ("[", "{"):
                    raise SentinelError(
                        f"{path}, line 1: this is indented JSON, not JSON Lines; "
                        "`jq -c` (or `jq -c '.[]'` for an array) converts it"
                    )
                elif line.strip():
                    yield number, _read(line)
    except (EOFError, zlib.error, gzip.BadGzipFile, UnicodeError):
        yield number + 1, WireError("the file is cut off or damaged from here on")
    except OSError as error:
        raise SentinelError(f"{path}: {error.strerror}") from None


def _read(line: str) -> Document | WireError:
    try:
        return parse(line.encode())
    except UnicodeError:
        return WireError("not UTF-8 text; save the file as UTF-8")
    except WireError as error:
        return error


def open_text(stack: ExitStack, path: Path, title: str) -> TextIO:
    raw: Any = sys.stdin.buffer if path == Path("-") else stack.enter_context(path.open("rb"))
    if sys.stderr.isatty() and path.is_file():
        # Results that go to the same terminal are printed above the bar.
        progress = Progress(
            console=Console(stderr=True, soft_wrap=True),
            transient=True,
            redirect_stdout=sys.stdout.isatty(),
        )
        raw = stack.enter_context(progress).wrap_file(raw, path.stat().st_size, description=title)
        raw = io.BufferedReader(raw)
    if raw.peek(2).startswith(b"\x1f\x8b"):
        raw = gzip.GzipFile(fileobj=raw)
    return io.TextIOWrapper(raw, json.detect_encoding(raw.peek(4)[:4]), "surrogateescape")
