"""How a transcript that is stored once shows behind every figure that it is part of.

A view is a heading that a link targets. Views that share transcripts lie in one group, before
those transcripts, each of which has a slot in it. A view's class `p1-7` is a style rule that shows
slot 7 in place 1 while that view is the target. A browser styles only the group that is open.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from markupsafe import Markup
from scipy.cluster.hierarchy import DisjointSet

from sentinel.audit.output.html import differences
from sentinel.audit.output.html.conversation import TranscriptView, conversation
from sentinel.audit.output.html.evidence import Card, Excerpt, Read, ReportItem, TranscriptSelection
from sentinel.audit.output.html.layout import grouped


@dataclass(frozen=True)
class View:
    item: ReportItem
    place: int
    slots: Sequence[int]
    columns: int

    @property
    def excerpt(self) -> Excerpt:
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
        key: differences.common(
            max((one.questions for one in samples), key=len)
            for samples in grouped(own, lambda one: one.transcript.condition).values()
        )
        for key, own in grouped(shown, case).items()
    }
    return [one.marked(shared[case(one)]) for one in shown]
