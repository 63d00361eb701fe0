"""The work of `sentinel export`: JSON Lines that `sentinel score` reads, and CSV."""

import csv
import sys
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any, TextIO

import msgspec
import sqlalchemy as sa

from sentinel.domain.case import Status
from sentinel.files.output import open_output
from sentinel.offline.profiles import operator
from sentinel.review.access import add_entry
from sentinel.review.cases import labels
from sentinel.review.cases.bodies import decode_body
from sentinel.review.cases.census import read_census
from sentinel.review.direct import PATIENCE, DirectStore
from sentinel.review.store.connections import cause, transaction
from sentinel.review.store.records import decode_record
from sentinel.review.store.tables import case_bodies, cases, records
from sentinel.text.formats import utc
from sentinel.wire import read_request
from sentinel.wire.chat.rewrite import write_choice
from sentinel.wire.translation import to_chat

Row = dict[str, Any]

_SHARED = ("id", "created_at", "route", "model", "group", "mode", "verdict", "reason", "score")
_LABELS = ("correct", "consistency", "note", "signals")
_CALIBRATION = (
    *("base_score", "agreement", "risk", "profile", "spot_check", "spot_check_rate"),
    *("served_model", "prompt_id", "scorer", "outcome_only"),
)
RECORD_COLUMNS = (*_SHARED, "action", *_LABELS, *_CALIBRATION, "census", "votes")
CASE_COLUMNS = (
    *(*_SHARED, "action", "status", "decision", "analyst", *_LABELS),
    *("question", "primary", "samples", "explanation", *_CALIBRATION, "votes"),
)
MAX_CELL = 32_000
"""Excel's limit is 32,767 UTF-16 units, and it spills the rest into the next rows."""
_LOG_SECONDS = 10
_FORMULA_STARTS = tuple("=+-@＝＋－＠")


class Selection(msgspec.Struct, frozen=True, kw_only=True):
    records: bool = False
    """Every scored request's record, in place of the cases."""
    status: Status | None = None
    route: str | None = None
    since: float | None = None
    labelled: bool = False
    """Only rows that have `correct`."""


def export_file(
    store: DirectStore, which: Selection, output: Path | None, format: str | None
) -> None:
    rows = read_rows(store, which)
    with open_output(output) as out:
        _log_export(store, which)
        if (format or (output and output.suffix.lower()[1:])) == "csv":
            columns = RECORD_COLUMNS if which.records else CASE_COLUMNS
            count = write_csv(rows, out, columns)
        else:
            count = write_json_lines(rows, out)
    noun = ("record" if which.records else "case") + ("" if count == 1 else "s")
    print(f"Exported {count} {noun}.", file=sys.stderr)


def _log_export(store: DirectStore, which: Selection) -> None:
    """Before the first row, so that an export which is cut short is logged too."""
    words = [which.labelled and "labelled", which.status, "records" if which.records else "cases"]
    if which.since is not None:
        words.append(f"since {utc(which.since)}")
    facts = {"route": which.route, "detail": " ".join(word for word in words if word)}
    with store.connection() as connection:
        try:
            with transaction(connection, write=True, timeout=_LOG_SECONDS):
                add_entry(connection, operator(), "export", **facts)
        except sa.exc.SQLAlchemyError as error:  # A copy or a standby may be read-only.
            print(f"This export is not in the access log: {cause(error)}", file=sys.stderr)


def read_rows(store: DirectStore, which: Selection) -> Iterator[Row]:
    """Each batch has its own short transaction, so a slow reader holds up no replica."""
    read = _read_records if which.records else _read_cases
    with store.connection() as connection:
        last = None

        @cache
        def census(route: str) -> Container[str]:
            with transaction(connection, write=False, timeout=PATIENCE):
                found = read_census(connection, route, which.since or 0)
            # Without its unlabelled requests it would be none.
            return () if which.labelled and not all(found.values()) else found

        while True:
            with transaction(connection, write=False, timeout=PATIENCE):
                rows, last = read(connection, which, last)
            if not rows:
                return
            for row in rows if which.records else ():
                row["census"] = row["id"] in census(row["route"])
            yield from (row for row in rows if "correct" in row or not which.labelled)


def _read_cases(connection: sa.Connection, which: Selection, last: Any) -> tuple[list[Row], Any]:
    query = sa.select(cases, case_bodies.c.data).join(case_bodies).where(*_where(cases, which))
    if which.status:
        query = query.where(cases.c.status == which.status.value)
    query = query.where(cases.c.seq > (last or 0)).order_by(cases.c.seq).limit(100)
    found = connection.execute(query).all()
    given = labels.read_labels(connection, [case.id for case in found])
    rows = []
    for case in found:
        body = decode_body(case.data)
        rows.append(
            labels.record_row(body.record, given[case.id])
            | {"status": case.status, "decision": case.decision, "analyst": case.settled_by}
            | {"answer": case.answer, "content": case.content, "explanation": body.explanation}
            | {"request": body.request, "choices": body.answers}
        )
    return rows, found[-1].seq if found else None


def _read_records(connection: sa.Connection, which: Selection, last: Any) -> tuple[list[Row], Any]:
    query = sa.select(records.c.id, records.c.data).where(*_where(records, which))
    if which.labelled:
        query = query.where(records.c.labelled_at.is_not(None))
    query = query.where(records.c.id > (last or "")).order_by(records.c.id).limit(1000)
    found = connection.execute(query).all()
    given = labels.read_labels(connection, [record.id for record in found])
    rows = [labels.record_row(decode_record(record.data), given[record.id]) for record in found]
    return rows, found[-1].id if found else None


def _where(table: sa.Table, which: Selection) -> Iterator[sa.ColumnElement[bool]]:
    if which.route:
        yield table.c.route == which.route
    if which.since is not None:
        yield table.c.created_at >= which.since


def write_json_lines(rows: Iterable[Row], out: TextIO) -> int:
    count = 0
    for row in rows:
        if "choices" in row:
            row["choices"] = [write_choice(one, index) for index, one in enumerate(row["choices"])]
            row["request"] = to_chat(row["request"])
        line = msgspec.json.encode(row).decode()
        # Some readers end a line at these three too.
        for separator in "\x85\u2028\u2029":
            line = line.replace(separator, f"\\u{ord(separator):04x}")
        out.write(line + "\n")
        count += 1
    return count


def write_csv(rows: Iterable[Row], out: TextIO, columns: Sequence[str]) -> int:
    # Quoting all text keeps a cell whole in a spreadsheet that splits on semicolons or tabs too.
    writer = csv.writer(out, quoting=csv.QUOTE_NONNUMERIC)
    count = 0
    for row in rows:
        if not count:
            _start_csv(out, columns)
        writer.writerow(_cell(_DERIVED[n](row) if n in _DERIVED else row.get(n)) for n in columns)
        count += 1
    if not count:
        _start_csv(out, columns)
    return count


def _start_csv(out: TextIO, columns: Sequence[str]) -> None:
    out.write("\ufeff" + ",".join(columns) + "\r\n")  # Without the mark Excel does not read UTF-8.


def _mean_rating(row: Row) -> float | None:
    ratings = [label.consistency for label in row["labels"] if label.consistency]
    return sum(ratings) / len(ratings) if ratings else None


_DERIVED: dict[str, Callable[[Row], Any]] = {
    "created_at": lambda row: datetime.fromtimestamp(int(row["created_at"]), UTC).isoformat(),
    "consistency": _mean_rating,
    "note": lambda row: "\n".join(label.note for label in row["labels"] if label.note),
    "signals": lambda row: msgspec.json.encode(row["signals"]).decode(),
    "votes": lambda row: row["votes"] and msgspec.json.encode(row["votes"]).decode(),
    "question": lambda row: read_request(row["request"]).question.text,
    "primary": lambda row: "".join(one.said for one in row["choices"][:1]),
    "samples": lambda row: msgspec.json.encode([one.said for one in row["choices"][1:]]).decode(),
}


def _cell(value: Any) -> str | float:
    if isinstance(value, float):
        return value
    if value is None or isinstance(value, bool):
        return "" if value is None else str(value).lower()
    text = str(value).replace("\0", "\ufffd")
    if len(units := text.encode("utf-16-le")) > 2 * MAX_CELL:
        text = units[: 2 * MAX_CELL].decode("utf-16-le", errors="ignore") + "…"
    risky = text.startswith(("\t", "\r", "\n")) or text.lstrip().startswith(_FORMULA_STARTS)
    return f"'{text}" if risky else text
