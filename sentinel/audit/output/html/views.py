"""How a transcript that is stored once shows behind every figure that it is part of.

A view is a heading that a link targets. Views that share transcripts lie in one bundle, before
those transcripts, each of which has a slot in it. A view's class `p1-7` is a style rule that shows
slot 7 in place 1 while that view is the target. A browser styles only the bundle that is open.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from markupsafe import Markup
from scipy.cluster.hierarchy import DisjointSet

from sentinel.audit.output.html import differences
from sentinel.audit.output.html.conversation import TranscriptView, conversation
from sentinel.audit.output.html.evidence import Card, Chosen, Exhibit, Lead, Read
from sentinel.audit.output.html.layout import grouped


@dataclass(frozen=True)
class View:
    lead: Lead
    place: int
    slots: Sequence[int]
    columns: int

    @property
    def exhibit(self) -> Exhibit:
        return self.lead.exhibits[self.place]

    @property
    def classes(self) -> str:
        return " ".join(f"p{place}-{slot}" for place, slot in enumerate(self.slots))


@dataclass(frozen=True)
class Bundle:
    views: Sequence[View]
    cards: Sequence[Markup]


def bundles(chosen: Chosen, read: Read, card: Card) -> list[Bundle]:
    wanted = [(lead, place) for lead in chosen.leads for place in range(len(lead.exhibits))]
    joined = DisjointSet(chosen.ids)
    for lead, place in wanted:
        first, *others = lead.exhibits[place].ids
        for id_ in others:
            joined.merge(first, id_)
    found = []
    for root, own in grouped(wanted, lambda one: joined[one[0].exhibits[one[1]].ids[0]]).items():
        talks = {id_: conversation(read(id_)) for id_ in sorted(joined.subset(root))}
        slots = {id_: slot for slot, id_ in enumerate(talks)}
        cards = [
            card(talk.clipped(chosen.room), slot)
            for slot, talk in enumerate(_marked(list(talks.values())))
        ]
        found.append(Bundle([_view(lead, place, talks, slots) for lead, place in own], cards))
    return found


def rules(found: Sequence[Bundle]) -> str:
    pairs = {pair for bundle in found for view in bundle.views for pair in enumerate(view.slots)}
    return "".join(
        f".p{place}-{slot}:target~.talks>.s{slot}{{display:grid;order:{place}}}\n"
        for place, slot in sorted(pairs)
    )


def _view(lead: Lead, place: int, talks: dict[int, TranscriptView], slots: dict[int, int]) -> View:
    """A column for each side of the comparison, and a row for each further sample."""
    seen: Counter[tuple[str, ...]] = Counter()
    ranked = []
    for id_ in lead.exhibits[place].ids:
        one = talks[id_].transcript
        seen[side := (one.model, one.experiment, one.condition)] += 1
        ranked.append((seen[side], list(seen).index(side), slots[id_]))
    columns = 3 if len(seen) % 3 == 0 else min(len(ranked), 2)
    return View(lead, place, [slot for *_, slot in sorted(ranked)], columns)


def _marked(talks: Sequence[TranscriptView]) -> list[TranscriptView]:
    """A trial that failed may have stopped before some prompts, so the fullest stands for its
    condition."""

    def case(talk: TranscriptView) -> tuple[str, str]:
        return talk.transcript.experiment, talk.transcript.case

    shared = {
        key: differences.common(
            max((talk.questions for talk in samples), key=len)
            for samples in grouped(own, lambda talk: talk.transcript.condition).values()
        )
        for key, own in grouped(talks, case).items()
    }
    return [talk.marked(shared[case(talk)]) for talk in talks]
