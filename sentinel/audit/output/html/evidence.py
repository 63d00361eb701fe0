"""Which transcripts the page holds. Every figure gets two before any figure gets more."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from markupsafe import Markup

from sentinel.audit.output.html.clipping import fair_share, weight
from sentinel.audit.output.html.conversation import TranscriptView, conversation
from sentinel.audit.output.html.entry import FigureEntry
from sentinel.audit.output.html.text import visible
from sentinel.audit.report import Table, TableRow, Transcript
from sentinel.text.formats import short

Read = Callable[[int], Transcript]
Card = Callable[[TranscriptView, int], Markup]

BUDGET = 4_000_000
"""Bytes, for the transcripts and what leads to them."""
MOST_ROWS = 300
"""Of one table."""

_FIRST = 2
_MOST_SHOWN = 12
_ROOM = (600, 16_000)
"""The least and the most bytes for one transcript's turns."""
_VIEW, _TAB, _MARKS = 700, 80, 150
"""About the bytes of a view's heading, of a link in it to another case, and of a prompt's marks."""
_FAVOUR = 4
"""How much faster headline figures and claims get further cases."""


@dataclass(frozen=True)
class Excerpt:
    """The transcripts of one case of a figure, or of one row of a table."""

    case: str
    value: str
    ids: tuple[int, ...]
    offered: tuple[int, ...]


@dataclass(frozen=True)
class ReportItem:
    """What leads to transcripts: a figure, or a row of a table."""

    anchor: str
    excerpts: tuple[Excerpt, ...]
    entry: FigureEntry | None = None
    title: str = ""
    cells: tuple[tuple[str, str], ...] = ()

    @property
    def favoured(self) -> bool:
        return self.entry is not None and (self.entry.leading or self.entry.figure.claimed)


@dataclass(frozen=True)
class TranscriptSelection:
    items: Sequence[ReportItem]
    room: int
    """For each transcript's turns."""

    @property
    def ids(self) -> set[int]:
        return {id_ for item in self.items for one in item.excerpts for id_ in one.ids}


def report_items(entries: Sequence[FigureEntry], tables: Sequence[Table]) -> list[ReportItem]:
    """In the order of their claim on the budget."""
    figures = sorted(map(_of_figure, entries), key=lambda item: not item.favoured)
    rows = [
        _of_row(f"r{number}-{place}", table, table.rows[place])
        for place in range(MOST_ROWS)
        for number, table in enumerate(tables)
        if place < len(table.rows)
    ]
    return [item for item in (*figures, *rows) if item.excerpts]


def _of_figure(entry: FigureEntry) -> ReportItem:
    excerpts = (
        _excerpt(one.case, entry.value(one.value), one.observations)
        for one in entry.figure.evidence
        if one.observations
    )
    return ReportItem(entry.anchor, tuple(excerpts), entry, entry.measure.title)


def _of_row(anchor: str, table: Table, row: TableRow) -> ReportItem:
    excerpts = (_excerpt("", "", row.observations),) if row.observations else ()
    cells = zip(table.columns, (short(cell, 200) for cell in row.cells), strict=False)
    return ReportItem(anchor, excerpts, None, table.title, tuple(cells))


def _excerpt(case: str, value: str, ids: Sequence[int]) -> Excerpt:
    offered = tuple(dict.fromkeys(ids))
    return Excerpt(case, value, offered[:_MOST_SHOWN], offered)


def choose(
    items: Sequence[ReportItem], read: Read, card: Card, budget: int = BUDGET
) -> TranscriptSelection:
    firsts = {id_ for item in items for id_ in item.excerpts[0].ids[:_FIRST]}
    needs = (conversation(read(id_)).weight for id_ in firsts)
    room = min(max(fair_share(needs, budget // 2), _ROOM[0]), _ROOM[1])

    def size(id_: int) -> int:
        return _MARKS + len(visible(card(conversation(read(id_)).clipped(room), 0)).encode())

    held: set[int] = set()
    shown: list[list[Excerpt]] = [[] for _ in items]
    for _, number, place, excerpt in sorted(_steps(items), key=lambda step: step[:2]):
        budget -= sum(map(size, set(excerpt.ids) - held))
        if place == len(shown[number]):
            budget -= _heading(items[number], place)
        if budget < 0:
            break
        held.update(excerpt.ids)
        shown[number][place:] = [excerpt]
    kept = zip(items, shown, strict=True)
    return TranscriptSelection(
        [replace(item, excerpts=tuple(own)) for item, own in kept if own], room
    )


def _steps(items: Sequence[ReportItem]) -> Iterator[tuple[float, int, int, Excerpt]]:
    """When, for which item, which of its excerpts, and with which transcripts."""
    for number, item in enumerate(items):
        first = item.excerpts[0]
        yield 0, number, 0, replace(first, ids=first.ids[:_FIRST])
        for place, excerpt in enumerate(item.excerpts):
            yield (place + 1) / (_FAVOUR if item.favoured else 1), number, place, excerpt


def _heading(item: ReportItem, place: int) -> int:
    """Each of a figure's views links to all the others."""
    labels = item.entry.figure.labels.items() if item.entry else ()
    words = [item.title, *(short(text, 200) for pair in (*item.cells, *labels) for text in pair)]
    return _VIEW + sum(map(weight, words)) + _TAB * (2 * place + 1)
