"""The event reader and the logprob stripper, under any chunking and any line ending."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sentinel.wire import DIALECTS, sse
from sentinel.wire.reading import read_document
from sentinel.wire.stripping import LogprobStripper
from tests.support.dialects import BENIGN, CHAT, COMPLETIONS, RESPONSES
from tests.support.upstream import completion, events

BOM = b"\xef\xbb\xbf"
ENDINGS = st.sampled_from([b"\n", b"\r\n", b"\r"])
SIZES = st.lists(st.integers(1, 40), min_size=1, max_size=8)
LINES = st.text(st.characters(exclude_characters="\r\n", codec="utf-8") | st.just("\u2028"))


def cut(data, sizes):
    chunks, start = [], 0
    while start < len(data):
        size = sizes[len(chunks) % len(sizes)]
        chunks.append(data[start : start + size])
        start += size
    return chunks


def read(chunks):
    reader = sse.SSE.reader()
    return [event for chunk in chunks for event in reader.feed(chunk)] + reader.close()


def strip(chunks, dialect=DIALECTS["chat"], limit=10**6):
    stripper = LogprobStripper(dialect, {}, limit)
    return b"".join(map(stripper.feed, chunks)) + stripper.close()


@given(st.lists(st.lists(LINES, min_size=1, max_size=3), max_size=5), ENDINGS, SIZES, st.booleans())
def test_the_data_is_the_same_however_it_arrives(messages, ending, sizes, marked):
    stream = BOM * marked + b"".join(
        b"".join(b"data: " + line.encode() + ending for line in lines) + b": a comment" + ending * 2
        for lines in messages
    )
    found = [event.data for event in read(cut(stream, sizes)) if event.data is not None]
    assert found == ["\n".join(lines).encode() for lines in messages]


@given(st.lists(st.sampled_from([b"\n", b"\r", b"data:", b":", b" ", b"x", b"\xff"])), SIZES)
def test_no_byte_is_lost_and_mixed_endings_read_alike(parts, sizes):
    stream = b"".join(parts)
    found = read(cut(stream, sizes))
    assert b"".join(event.raw for event in found) == stream
    assert [event.data for event in found if event.data] == sse.SSE.read_data(stream)


def test_a_last_event_needs_no_blank_line_and_data_needs_no_space():
    assert sse.SSE.read_data("data:a\u2028b\x85c\n\nid: 1\ndata:  d".encode()) == [
        "a\u2028b\x85c".encode(),
        b" d",
    ]


@pytest.mark.parametrize(
    ("body", "streamed"),
    [
        (b": OPENROUTER PROCESSING\n\n", True),
        (BOM + b"\r\nevent: ping\n", True),
        (b'\n\n\n{"data:": 1}', False),
        (b"<html>", False),
    ],
)
def test_a_body_shows_by_its_start_whether_it_is_a_stream(body, streamed):
    assert sse.SSE.starts(body) is streamed


@given(st.sampled_from([CHAT, COMPLETIONS, RESPONSES]), ENDINGS, SIZES, st.booleans())
def test_the_stripper_takes_out_the_logprobs_and_nothing_else(api, ending, sizes, streamed):
    dialect = DIALECTS[api.name]
    document = api.document(BENIGN, dialect.ask_logprobs(api.request()))
    body = b"".join(api.events(document)) if streamed else json.dumps(document, indent=1).encode()
    out = strip(cut(body.replace(b"\n", ending), sizes), dialect)
    before, after = (dialect.read_reply(read_document(dialect, one, {})) for one in (body, out))
    assert before.answer.tokens
    assert b"-0.05" not in out
    assert (after.answer.text, after.answer.tokens, after.usage) == (BENIGN, (), before.usage)
    assert out.count(b"event: ") == body.count(b"event: ")


@given(st.binary() | st.just(b"".join(events("Paris"))), SIZES)
def test_a_reply_without_logprobs_passes_byte_for_byte(body, sizes):
    assert strip(cut(body, sizes)) == body


def test_a_byte_order_mark_does_not_hide_the_first_events_logprobs():
    out = strip([BOM + events("Paris", -0.05)[-2]])
    assert json.loads(*sse.SSE.read_data(out))["choices"][0]["logprobs"] is None


def test_an_event_is_passed_on_as_soon_as_it_is_whole():
    stripper = LogprobStripper(DIALECTS["chat"], {}, 10**6)
    assert all(stripper.feed(event) == event for event in events("Paris"))


@pytest.mark.parametrize("opening", [b"", b"data: "])
def test_what_is_too_large_to_hold_passes_untouched(opening):
    body = opening + json.dumps(completion("Paris " * 50, logprob=-0.05)).encode() + b"\n\n"
    stripper = LogprobStripper(DIALECTS["chat"], {}, 100)
    assert b"".join(map(stripper.feed, cut(body, [30]))) == body
