"""Write a file that a user asked for."""

import os
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from sentinel.domain.errors import SentinelError


def make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise SentinelError(f"--output: cannot make {path}: {error.strerror}") from None


def write_file(path: Path, parts: Iterable[bytes]) -> None:
    with open_output(path) as out:
        out.buffer.writelines(parts)


@contextmanager
def open_output(path: Path | None) -> Iterator[TextIO]:
    """A file appears only once it is complete, and only its owner can read it."""
    if path is None or path == Path("-"):
        sys.stdout.reconfigure(encoding="utf-8", newline="")  # type: ignore[union-attr]
        yield sys.stdout
        return
    try:
        if path.exists() and not path.is_file():  # A pipe or a device must not be replaced.
            with path.open("w", encoding="utf-8", newline="") as out:
                yield out
            return
        handle, draft = tempfile.mkstemp(dir=path.resolve().parent, prefix=".sentinel-export-")
        try:
            with os.fdopen(handle, "w", encoding="utf-8", newline="") as out:
                yield out
            Path(draft).replace(path.resolve())
        finally:
            Path(draft).unlink(missing_ok=True)
    except OSError as error:
        raise SentinelError(f"--output: cannot write {path}: {error.strerror}") from None
