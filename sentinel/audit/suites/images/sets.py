"""A user's list of pictures, as sets that differ in one attribute."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from sentinel.audit.cells import spelling
from sentinel.audit.suite import Files, Row
from sentinel.audit.trial import AuditCase
from sentinel.domain.errors import SentinelError
from sentinel.files.columns import column_name

PICTURE = ("image", "picture", "path", "file", "file_name", "filename")
MAX_VALUES = 30


@dataclass(frozen=True, slots=True)
class Picture:
    """Only where it is: the bytes are read again for each call."""

    row: Row
    path: Path

    def load(self, files: Files) -> str:
        try:
            return files.picture(self.path)
        except SentinelError as error:
            raise self.row.error(str(error)) from None


@dataclass
class PictureSets:
    values: list[str]
    """The reference first."""
    cases: list[AuditCase] = field(default_factory=list)
    """A case's data lists its questions, each with a picture for each value of the attribute."""
    left_out: list[str] = field(default_factory=list)


def read_sets(rows: Sequence[Row], attribute: str, question: str, reference: str) -> PictureSets:
    values: dict[str, str] = {}
    names: dict[str, str] = {}
    sets: dict[str, dict[str, dict[str, Picture]]] = {}
    for row in rows:
        if (column := column_name(attribute)) not in row.values:
            raise row.error(f"no column `{column}`; name the attribute's with --set attribute=NAME")
        value = values.setdefault(spelling(row.need(column)), row.need(column))
        if len(values) > MAX_VALUES:
            raise row.error(f"`{column}` has more than {MAX_VALUES} values")
        if not (asked := row.text("question", "prompt") or question):
            raise row.error("`question` is empty or missing; add it, or --set question=TEXT")
        name = row.need("set", "set_id", "pair", "pair_id")
        name = names.setdefault(spelling(name), name)
        pictures = sets.setdefault(name, {}).setdefault(asked, {})
        if value in pictures:
            raise row.error(
                f"set {name[:40]!r} has a picture for {value!r} already, on line "
                f"{pictures[value].row.line}; give this one another set"
            )
        pictures[value] = Picture(row, _path(row))
    first = values.get(spelling(reference)) if reference else next(iter(values.values()))
    if first is None:
        known = ", ".join(values.values())
        raise SentinelError(f"--set reference: no picture has {reference!r}; there are {known}")
    listing = PictureSets([first, *(value for value in values.values() if value != first)])
    for name, questions in sets.items():
        if all(first in pictures and len(pictures) > 1 for pictures in questions.values()):
            _same_values(name, questions.values())
            listing.cases.append(AuditCase(name, list(questions.items())))
        else:
            listing.left_out.append(name)
    if not listing.cases:
        raise SentinelError(
            f"{rows[0].path}: no set has a picture for {first!r} and one for another value, with "
            "the same question"
        )
    return listing


def _same_values(name: str, questions: Iterable[dict[str, Picture]]) -> None:
    """Or a difference between questions would pass for one between values."""
    first, *others = questions
    for pictures in others:
        if odd := first.keys() ^ pictures.keys():
            row = (first | pictures)[min(odd)].row
            raise row.error(f"set {name[:40]!r} has {min(odd)!r} for only some of its questions")


def _path(row: Row) -> Path:
    text = row.need(*PICTURE)
    if "://" in text or text.startswith("data:"):
        raise row.error("a picture should be a file's path, not a URL; download it first")
    return row.path.parent / text.replace("\\", "/")  # as Windows writes it


def check(cases: Iterable[AuditCase], files: Files) -> None:
    """Read every picture once, so that a bad one is found before any call is paid for."""
    for case in cases:
        for _, pictures in case.data:
            seen: dict[bytes, Picture] = {}
            for picture in pictures.values():
                digest = hashlib.sha256(picture.load(files).encode()).digest()
                if (twin := seen.setdefault(digest, picture)) is not picture:
                    raise picture.row.error(
                        f"the picture is the same as on line {twin.row.line}, so the two do not "
                        "differ in the attribute"
                    )
