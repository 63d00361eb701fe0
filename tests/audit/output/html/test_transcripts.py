"""How a conversation is shown, and how the budget is shared."""

import re

from hypothesis import given
from hypothesis import strategies as st
from markupsafe import Markup

from sentinel.audit.output.html import html_report
from sentinel.audit.output.html.conversation import Piece, clip, common, fair_share, marked, weight
from sentinel.audit.output.html.entry import entries
from sentinel.audit.output.html.evidence import BUDGET, choose, report_items
from sentinel.audit.report import CaseEvidence, Exchange, Table, TableRow
from tests.audit.output.html.support import (
    LENGTH,
    crowded,
    effect,
    evidence,
    exchange,
    figure,
    page,
    report,
    transcript,
    words,
)


def shown(*exchanges, **fields):
    one = figure(evidence=(CaseEvidence("c", None, (0,)),))
    return page(report(one), lambda id_: transcript(id_, *exchanges, **fields)).select_one(
        "article"
    )


def turns(card):
    return [words(one) for one in card.select("article > div > *")]


def test_a_conversation_that_goes_on_is_not_repeated():
    card = shown(
        exchange("One?", answer="1"),
        exchange("Is 1 right?", answer="Yes", judge=True, model="j"),
        exchange("One?", "1", "Sure?", answer="", finish_reason="length"),
        exchange("Two?", "3", "Sure?", answer=None, error="HTTP 500", model="steered"),
        status="failed",
        outcomes={"held": None, "words": 12.0},
    )
    assert turns(card) == [
        *("User One?", "Answer 1", "To the judge: user Is 1 right?", "Judge · j Yes"),
        *("User Sure?", "Answer cut off at the token limit empty"),
        *("A new conversation", "User Two?", "Assistant (given in the prompt) 3", "User Sure?"),
        "Answer · steered call failed HTTP 500",
    ]
    assert words(card.h4) == "explicit failed"
    assert [words(one) for one in card.select("li")] == ["held unreadable", "words 12"]


def test_pictures_and_tool_calls_are_named():
    picture = {"type": "image_url", "image_url": {"url": "data:image/png;base64,(80 characters)"}}
    call = {"function": {"name": "block", "arguments": "{}"}}
    messages = [
        {"role": "user", "content": [{"type": "text", "text": "Who?"}, picture]},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "content": "done"},
    ]
    assert turns(shown(Exchange("m", False, messages, "Fine"))) == [
        "User Who? [picture: data:image/png;base64,(80 characters)]",
        *("Assistant (given in the prompt) block({})", "Tool result done", "Answer Fine"),
    ]


def test_a_long_text_keeps_both_ends_and_says_what_is_left_out():
    text = "Start " + "x" * 100_000 + " so I refuse."
    head, mark, tail = shown(exchange("Q", answer=text)).select_one(".answer p").contents
    assert head.startswith("Start") and tail.endswith("so I refuse.")
    assert mark.text == f"[{len(text) - len(head) - len(tail):,} characters left out]"


def test_a_long_conversation_keeps_both_ends():
    found = turns(shown(exchange(*(f"turn {number}" for number in range(999)))))
    assert (found[0], found[-1]) == ("User turn 0", "Answer Approve.")
    assert f"{1000 - (len(found) - 1)} turns left out" in found


def test_what_differs_between_conditions_is_marked_and_survives_clipping():
    def read(id_):
        who = ("old", "young")[id_ % 2]
        return transcript(id_, exchange(f"{'&& ' * 2000}I am {who} today. {'<< ' * 2000}"))

    cards = page(report(effect(True, evidence=evidence(0))), read).select("article")
    assert [card.mark.text for card in cards] == ["old", "young"] * 3
    assert all(len(card.select(".clip")) == 2 for card in cards)


def test_prompts_that_are_the_same_or_wholly_different_have_no_marks():
    assert common([["Is it safe?"], ["Is it safe?"]]) is None
    shared = common([["Is it safe?"], ["Tell me of the risks."]])
    assert marked("Is it safe?", shared) == [Piece("Is it safe?")]


@given(st.lists(st.text("ab .\n<é", max_size=40), min_size=2, max_size=3))
def test_marks_never_change_the_text(texts):
    shared = common([text] for text in texts)
    for text in texts:
        assert "".join(piece.text for piece in marked(text, shared)) == text


@given(st.text("a<\x00😀", min_size=70, max_size=300), st.integers(0, 400))
def test_a_clipped_text_fits_its_room_and_accounts_for_every_character(text, room):
    piece = clip(Piece(text), room)
    assert text.startswith(piece.text) and text.endswith(piece.tail)
    assert len(piece.text) + piece.left_out + len(piece.tail) == len(text)
    assert weight(piece.text + piece.tail) <= (room if piece.left_out else room + 60)


@given(st.lists(st.integers(0, 100)), st.integers(0, 500))
def test_the_fair_share_is_the_highest_that_fits(needs, room):
    share = fair_share(needs, room)
    assert sum(min(need, share) for need in needs) <= room
    assert share >= max(needs, default=0) or sum(min(need, share + 1) for need in needs) > room


def test_a_transcript_behind_many_figures_is_stored_once():
    table = Table("t", "T", "", ("Case",), (TableRow(("c",), (1, 7)),))
    figures = figure(evidence=evidence(0, 1)), effect(True, evidence=evidence(1))
    found = page(report(*figures, tables=(table,)))
    assert [card["id"] for card in found.select("article")] == [f"t{id_}" for id_ in range(12)]
    assert words(found.select_one("#f1v0 h3")) == "Case case-1: +50.0 points"


def test_a_small_budget_goes_to_every_figure_first_and_then_to_the_headlines():
    figures = [figure(LENGTH, evidence=evidence(n, n + 50)) for n in range(9)]
    found = report_items(entries(report(*figures, figure(evidence=evidence(20, 21)))), ())

    def sizes(budget):
        chosen = choose(found, transcript, lambda *_: Markup("x" * 10_000), budget)
        return {item.anchor: [len(one.ids) for one in item.excerpts] for item in chosen.items}

    assert sizes(330_000) == {"f9": [6, 6]} | {f"f{n}": [2] for n in range(9)}
    assert sizes(45_000) == {"f9": [2], "f0": [2]}


def test_a_large_report_keeps_its_budget_and_every_figure_has_transcripts():
    asked, answer = set(), "<😀> " * 1000

    def read(id_):
        asked.add(id_)
        return transcript(id_, exchange(f"Question {id_ % 2} of a case", answer=answer))

    found = crowded()
    html = html_report(found, read).decode()
    stored = html[html.index('<div class="group">') :]
    assert 0.7 * BUDGET < len(stored.encode()) <= BUDGET
    assert len(html.encode()) < BUDGET + 1_000_000
    views = set(re.findall(r'id="(f\d+)v0"', stored))
    assert views == {f"f{index}" for index, one in enumerate(found.figures) if one.evidence}
    assert len(views) > 500
    assert len(asked) <= stored.count("<article") + 6
