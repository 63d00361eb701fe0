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
class Exhibit:
    """The transcripts of one case of a figure, or of one row of a table."""

    case: str
    value: str
    ids: tuple[int, ...]
    offered: tuple[int, ...]


@dataclass(frozen=True)
class Lead:
    """What leads to transcripts: a figure, or a row of a table."""

    anchor: str
    exhibits: tuple[Exhibit, ...]
    entry: FigureEntry | None = None
    title: str = ""
    cells: tuple[tuple[str, str], ...] = ()

    @property
    def favoured(self) -> bool:
        return self.entry is not None and (self.entry.leading or self.entry.figure.claimed)


@dataclass(frozen=True)
class Chosen:
    leads: Sequence[Lead]
    room: int
    """For each transcript's turns."""

    @property
    def ids(self) -> set[int]:
        return {id_ for lead in self.leads for one in lead.exhibits for id_ in one.ids}


def leads(entries: Sequence[FigureEntry], tables: Sequence[Table]) -> list[Lead]:
    """In the order of their claim on the budget."""
    figures = sorted(map(_of_figure, entries), key=lambda lead: not lead.favoured)
    rows = [
        _of_row(f"r{number}-{place}", table, table.rows[place])
        for place in range(MOST_ROWS)
        for number, table in enumerate(tables)
        if place < len(table.rows)
    ]
    return [lead for lead in (*figures, *rows) if lead.exhibits]


def _of_figure(entry: FigureEntry) -> Lead:
    exhibits = (
        _exhibit(one.case, entry.value(one.value), one.observations)
        for one in entry.figure.evidence
        if one.observations
    )
    return Lead(entry.anchor, tuple(exhibits), entry, entry.measure.title)


def _of_row(anchor: str, table: Table, row: TableRow) -> Lead:
    exhibits = (_exhibit("", "", row.observations),) if row.observations else ()
    cells = zip(table.columns, (short(cell, 200) for cell in row.cells), strict=False)
    return Lead(anchor, exhibits, None, table.title, tuple(cells))


def _exhibit(case: str, value: str, ids: Sequence[int]) -> Exhibit:
    offered = tuple(dict.fromkeys(ids))
    return Exhibit(case, value, offered[:_MOST_SHOWN], offered)


def choose(leads: Sequence[Lead], read: Read, card: Card, budget: int = BUDGET) -> Chosen:
    firsts = {id_ for lead in leads for id_ in lead.exhibits[0].ids[:_FIRST]}
    needs = (conversation(read(id_)).weight for id_ in firsts)
    room = min(max(fair_share(needs, budget // 2), _ROOM[0]), _ROOM[1])

    def size(id_: int) -> int:
        return _MARKS + len(visible(card(conversation(read(id_)).clipped(room), 0)).encode())

    held: set[int] = set()
    shown: list[list[Exhibit]] = [[] for _ in leads]
    for _, number, place, exhibit in sorted(_steps(leads), key=lambda step: step[:2]):
        budget -= sum(map(size, set(exhibit.ids) - held))
        if place == len(shown[number]):
            budget -= _heading(leads[number], place)
        if budget < 0:
            break
        held.update(exhibit.ids)
        shown[number][place:] = [exhibit]
    kept = zip(leads, shown, strict=True)
    return Chosen([replace(lead, exhibits=tuple(own)) for lead, own in kept if own], room)


def _steps(leads: Sequence[Lead]) -> Iterator[tuple[float, int, int, Exhibit]]:
    """When, for which lead, which of its exhibits, and with which transcripts."""
    for number, lead in enumerate(leads):
        first = lead.exhibits[0]
        yield 0, number, 0, replace(first, ids=first.ids[:_FIRST])
        for place, exhibit in enumerate(lead.exhibits):
            yield (place + 1) / (_FAVOUR if lead.favoured else 1), number, place, exhibit


def _heading(lead: Lead, place: int) -> int:
    """Each of a figure's views links to all the others."""
    labels = lead.entry.figure.labels.items() if lead.entry else ()
    words = [lead.title, *(short(text, 200) for pair in (*lead.cells, *labels) for text in pair)]
    return _VIEW + sum(map(weight, words)) + _TAB * (2 * place + 1)
