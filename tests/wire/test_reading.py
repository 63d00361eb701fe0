"""A reply reads the same whole and as it arrives, and a request as its server would read it."""

import json
import random

import pytest

from sentinel.wire import CHAT, DIALECTS
from sentinel.wire.document import ErrorReply, WireError, encode
from sentinel.wire.large import members, slices
from sentinel.wire.reading import read_document
from tests.fuzz.mutations import Mutator
from tests.fuzz.wire import exchanges, outcome, read_in_chunks
from tests.support.upstream import event, events

every_dialect = pytest.mark.parametrize("dialect", DIALECTS.values(), ids=DIALECTS)


@every_dialect
def test_a_stream_in_any_chunks_gives_the_answer_of_the_whole_reply(dialect):
    for seed, (body, document, stream) in enumerate(exchanges(dialect)):
        expected = dialect.read_reply(document, body).answer
        for chunks in (
            slices(stream, 1),
            Mutator(seed).chunks(stream),
            slices(encode(document), 3),
        ):
            answer = dialect.read_reply(read_in_chunks(dialect, chunks, body), body).answer
            assert (answer.text, answer.tool_calls) == (expected.text, expected.tool_calls)


@every_dialect
def test_a_cut_or_failed_stream_ends_alike_in_any_chunks(dialect):
    draw, errors = random.Random(0), set()
    for body, _, stream in exchanges(dialect):
        framing = dialect.framing(body)
        raw = [one.raw for one in framing.read_events(stream)]
        failure = dialect.write_stream_error(body, 500, "failed", "It failed.")
        failed = b"".join(raw[: len(raw) // 2 + 1]) + framing.continued(failure)
        for data in (failure, failed, *(stream[: draw.randrange(len(stream))] for _ in range(8))):
            whole = outcome(read_document, dialect, data, body)
            chunks = slices(data, draw.randint(1, 40))
            assert outcome(read_in_chunks, dialect, chunks, body) == whole
            errors.add(whole[0])
    assert errors >= {WireError, ErrorReply}


def test_a_stream_is_found_after_any_padding():
    data = b"\n" * 50_000 + b"".join(events("Paris"))
    document = read_in_chunks(CHAT, slices(data, 1000), {})
    assert CHAT.read_reply(document, {}).answer.text == "Paris"


def test_text_among_geminis_citations_is_joined():
    pieces = [{"citationMetadata": {"note": text}, "finishReason": "STOP"} for text in "ab"]
    data = encode([{"candidates": [piece]} for piece in pieces])
    [candidate] = read_document(DIALECTS["gemini"], data, {})["candidates"]
    assert candidate["citationMetadata"] == {"note": "ab"}


def test_the_first_fault_is_the_one_reported():
    deep = event(b'{"a":' * 5000 + b"1" + b"}" * 5000)
    with pytest.raises(WireError, match="nested too deeply"):
        read_in_chunks(CHAT, [deep, event({"error": "failed"}), *events("Paris")], {})


@pytest.mark.parametrize("size", [1, 2, 7, 1000])
def test_an_object_splits_into_its_members(size):
    pairs = [("a", '\\",}{'), ("a", None), ("b,", {"a": [1, {}], "c": "]"}), ("", []), ("a", 2)]
    data = " {" + " ,\n".join(json.dumps(dict([pair]))[1:-1] for pair in pairs) + "} "
    assert [json.loads(one).popitem() for one in members(data.encode(), size)] == pairs


@pytest.mark.parametrize("name", ["ollama", "ollama_generate"])
@pytest.mark.parametrize(
    "fields",
    [
        '"model": "m", "model": null',
        '"model": "m", "Model": null',
        '"Model": "m", "Model": null, "model": null',
        '"model": null, "MODEL": "m"',
        '"model": "m", "\\u006dodel": null',
        '"Model": "other", "model": "other", "Model": "m"',
        '"model": "m", "options": {"model": "other"}, "model": null, "system": "\\ud83d"',
    ],
)
def test_a_repeated_model_is_the_one_that_ollama_would_use(name, fields):
    dialect = DIALECTS[name]
    body = dialect.from_path(dialect.parse_request(f"{{{fields}}}".encode()), dialect.path)
    assert dialect.read_model(body) == "m"


def test_other_repeated_keys_are_read_as_ollama_reads_them():
    data = b'{"system": "Be short.", "system": null, "stream": true, "Stream": false}'
    assert DIALECTS["ollama"].parse_request(data) == {"system": "Be short.", "stream": False}
