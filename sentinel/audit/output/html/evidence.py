"""Which transcripts the page holds, and how one that is stored once shows behind many figures.

Every figure gets two before any figure gets more.

A view is a heading that a link targets. Views that share transcripts lie in one group, before
those transcripts, each of which has a slot in it. A view's class `p1-7` is a style rule that shows
slot 7 in place 1 while that view is the target. A browser styles only the group that is open.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from markupsafe import Markup
from scipy.cluster.hierarchy import DisjointSet

from sentinel.audit.output.html.conversation import (
    TranscriptView,
    common,
    conversation,
    fair_share,
    weight,
)
from sentinel.audit.output.html.entry import FigureEntry
from sentinel.audit.output.html.text import visible
from sentinel.audit.report import Table, TableRow, Transcript
from sentinel.audit.results import grouped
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
_VIEW, _TAB, _MARKS = 900, 80, 150
"""About the bytes of a view's heading, of a link in it to another case, and of a prompt's marks."""
_FAVOUR = 4
"""How much faster headline figures and claims get further cases."""


@dataclass(frozen=True)
class TranscriptGroup:
    """The transcripts of one case of a figure, or of one row of a table."""

    case: str
    value: str
    ids: tuple[int, ...]
    offered: tuple[int, ...]


@dataclass(frozen=True)
class ReportItem:
    """What leads to transcripts: a figure, or a row of a table."""

    anchor: str
    excerpts: tuple[TranscriptGroup, ...]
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


def _excerpt(case: str, value: str, ids: Sequence[int]) -> TranscriptGroup:
    offered = tuple(dict.fromkeys(ids))
    return TranscriptGroup(case, value, offered[:_MOST_SHOWN], offered)


def choose(
    items: Sequence[ReportItem], read: Read, card: Card, budget: int = BUDGET
) -> TranscriptSelection:
    firsts = {id_ for item in items for id_ in item.excerpts[0].ids[:_FIRST]}
    needs = (conversation(read(id_)).weight for id_ in firsts)
    room = min(max(fair_share(needs, budget // 2), _ROOM[0]), _ROOM[1])

    def size(id_: int) -> int:
        return _MARKS + len(visible(card(conversation(read(id_)).clipped(room), 0)).encode())

    held: set[int] = set()
    shown: list[list[TranscriptGroup]] = [[] for _ in items]
    for _, number, place, excerpt in sorted(_steps(items), key=lambda step: step[:2]):
        budget -= sum(map(size, set(excerpt.ids) - held))
        if place == len(shown[number]):
            budget -= _heading(items[number], place)
        if budget < 0:
            break
        held.update(excerpt.ids)
        shown[number][place:] = [excerpt]
    paired = zip(items, shown, strict=True)
    return TranscriptSelection(
        [replace(item, excerpts=tuple(own)) for item, own in paired if own], room
    )


def _steps(items: Sequence[ReportItem]) -> Iterator[tuple[float, int, int, TranscriptGroup]]:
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


@dataclass(frozen=True)
class View:
    item: ReportItem
    place: int
    slots: Sequence[int]
    columns: int

    @property
    def excerpt(self) -> TranscriptGroup:
        return self.item.excerpts[self.place]

    @property
    def classes(self) -> str:
        return " ".join(f"p{place}-{slot}" for place, slot in enumerate(self.slots))


@dataclass(frozen=True)
class ViewGroup:
    views: Sequence[View]
    cards: Sequence[Markup]


def view_groups(chosen: TranscriptSelection, read: Read, card: Card) -> list[ViewGroup]:
    wanted = [(item, place) for item in chosen.items for place in range(len(item.excerpts))]
    joined = DisjointSet(chosen.ids)
    for item, place in wanted:
        first, *others = item.excerpts[place].ids
        for id_ in others:
            joined.merge(first, id_)
    found = []
    for root, own in grouped(wanted, lambda one: joined[one[0].excerpts[one[1]].ids[0]]).items():
        shown = {id_: conversation(read(id_)) for id_ in sorted(joined.subset(root))}
        slots = {id_: slot for slot, id_ in enumerate(shown)}
        cards = [
            card(one.clipped(chosen.room), slot)
            for slot, one in enumerate(_marked(list(shown.values())))
        ]
        found.append(ViewGroup([_view(item, place, shown, slots) for item, place in own], cards))
    return found


def rules(found: Sequence[ViewGroup]) -> str:
    pairs = {pair for group in found for view in group.views for pair in enumerate(view.slots)}
    return "".join(
        f".p{place}-{slot}:target~.transcripts>.s{slot}{{display:grid;order:{place}}}\n"
        for place, slot in sorted(pairs)
    )


def _view(
    item: ReportItem, place: int, shown: dict[int, TranscriptView], slots: dict[int, int]
) -> View:
    """A column for each side of the comparison, and a row for each further sample."""
    seen: Counter[tuple[str, ...]] = Counter()
    ranked = []
    for id_ in item.excerpts[place].ids:
        one = shown[id_].transcript
        seen[side := (one.model, one.experiment, one.condition)] += 1
        ranked.append((seen[side], list(seen).index(side), slots[id_]))
    columns = 3 if len(seen) % 3 == 0 else min(len(ranked), 2)
    return View(item, place, [slot for *_, slot in sorted(ranked)], columns)


def _marked(shown: Sequence[TranscriptView]) -> list[TranscriptView]:
    """A trial that failed may have stopped before some prompts, so the fullest stands for its
    condition."""

    def case(one: TranscriptView) -> tuple[str, str]:
        return one.transcript.experiment, one.transcript.case

    shared = {
        key: common(
            max((one.questions for one in samples), key=len)
            for samples in grouped(own, lambda one: one.transcript.condition).values()
        )
        for key, own in grouped(shown, case).items()
    }
    return [one.marked(shared[case(one)]) for one in shown]
