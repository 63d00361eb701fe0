"""JSON that is read or written in pieces comes out as it would have whole."""

import gzip
import json
import random
import tracemalloc
import zlib

import brotli
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sentinel.wire.compression import decompress, decompressed
from sentinel.wire.document import WireError, encode, encode_large, parse
from sentinel.wire.large import decode_in_pieces, slices, take_apart, weigh

TEXTS = st.text('ab,[]{}":\\\n é😀', max_size=6)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-9, 9) | TEXTS,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(TEXTS, inner, max_size=4),
    max_leaves=30,
)
SIZES = st.integers(1, 24)


def in_pieces(data, size):
    return decode_in_pieces(data, lambda piece, _: json.loads(piece.decode()), size)


def outcome(read, *arguments):
    try:
        return json.dumps(read(*arguments))  # so that the order of keys counts
    except ValueError:
        return "refused"


@settings(max_examples=300)
@given(VALUES, SIZES, st.booleans(), st.sampled_from([None, 1]))
def test_any_value_reads_the_same_wherever_it_is_cut(value, size, escaped, indent):
    data = json.dumps(value, ensure_ascii=escaped, indent=indent).encode()
    assert outcome(in_pieces, data, size) == json.dumps(value)


@pytest.mark.parametrize("escaped", [False, True])
def test_a_long_string_reads_and_is_written_the_same_wherever_it_is_cut(escaped):
    draw = random.Random(1)
    for _ in range(500):
        letters = draw.sample([*'au,"\\\né中😀', "ud83d", "abcdefg"], 3)
        texts = ["".join(draw.choices(letters, k=draw.randrange(80))) for _ in range(4)]
        value = {texts[0]: texts[1], "b": [{texts[2]: [texts[3], 1]}]}
        data = json.dumps(value, ensure_ascii=escaped).encode()
        assert in_pieces(data, draw.randrange(1, 30)) == value
    large = {"a": 'a"\\😀中\n' * 100_000}
    assert encode_large(large) == encode(large)
    lengths = []
    data = json.dumps(large, ensure_ascii=escaped).encode()
    assert decode_in_pieces(data, lambda p, _: lengths.append(len(p)) or json.loads(p)) == large
    assert max(lengths) < 100_000


def test_damaged_text_is_refused_exactly_when_it_would_be_whole():
    draw, refused = random.Random(1), 0
    text = r'{"a":[1,{"b":"x,\"]\\","a":[]},[[2,3],{}]],"b":{"a":1,"b":2,"a":[4,[5,6]]},"a":[7,8]}'
    for _ in range(5000):
        data = bytearray(text.encode())
        for _ in range(draw.randrange(3)):
            at = draw.randrange(len(data))
            data[at : at + draw.randrange(2)] = draw.choice([*'[]{},":\\1', ""]).encode()
        whole = outcome(json.loads, data.decode())
        refused += whole == "refused"
        assert outcome(in_pieces, bytes(data), draw.randrange(1, 30)) == whole, data
    assert 1000 < refused < 4000


def test_a_large_body_is_read_as_leniently_as_a_small_one():
    items = ", ".join(['{"a": -Infinity, "b": "\\ud83d"}'] * 10_000)
    data = b"\xef\xbb\xbf" + f'{{"items": [{items}]}}'.encode()
    assert parse(data) == {"items": [{"a": float("-inf"), "b": "\ufffd"}] * 10_000}


def test_an_error_names_its_place_in_the_whole():
    data = b'{"a": [' + b"1, " * 100_000 + b"x]}"
    with pytest.raises(WireError, match=f"character {data.index(b'x') + 1}"):
        parse(data)


@pytest.mark.parametrize("opening", [b"[", b"[0,", b'{"a":0,"b":'])
def test_deep_nesting_is_refused(opening):
    with pytest.raises(WireError, match="nested too deeply"):
        parse(b'{"a":' + opening * 200_000)


@given(VALUES, st.integers(0, 200))
def test_any_value_is_written_the_same(value, copies):
    whole = {"a": [value] * copies, "b": {str(n): value for n in range(copies)}, "c": value}
    assert encode_large(whole) == encode(whole)


@given(VALUES)
def test_taking_apart_changes_nothing_that_others_still_use(value):
    whole = {"a": [value] * 100}
    before = encode(whole)
    take_apart([whole])
    assert encode(whole) == before


def test_commas_and_brackets_in_text_are_no_values():
    assert weigh(slices(encode({"csv": '1,"[",{\\' * 100_000}), 1001), 10).values == 1


def test_weighing_stops_at_the_limit_without_inflating_the_rest():
    bomb = gzip.compress(b"[" + b"[]," * 5_000_000)
    weight = weigh(decompressed(bomb, "gzip", 2**30), 100_000)
    assert weight.values > 100_000
    assert weight.size < 200_000


@pytest.mark.parametrize(
    "value",
    [
        ["word " * 200_000],
        ["word " * 200_000 + "😀"],
        [[] for _ in range(100_000)],
        [{"role": "user", "content": f"Alert {n}"} for n in range(20_000)],
        [{"token": f"t{n}", "logprob": -0.5, "bytes": [116, 49]} for n in range(20_000)],
    ],
    ids=["text", "wide", "lists", "turns", "logprobs"],
)
def test_the_weight_is_near_the_memory_that_parsing_takes(value):
    data = encode({"a": value})
    tracemalloc.start()
    parsed = parse(data)
    taken, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert parsed == {"a": value}
    assert 0.85 < weigh(slices(data), 10**7).memory / taken < 3


@pytest.mark.parametrize(
    ("coding", "compress"),
    [
        ("gzip", gzip.compress),
        ("deflate", lambda data: zlib.compress(data, wbits=-15)),
        ("br", lambda data: brotli.compress(data, quality=1)),
        ("gzip, br", lambda data: brotli.compress(gzip.compress(data), quality=1)),
    ],
)
def test_a_large_body_is_inflated_whole_in_small_parts(coding, compress):
    data = random.Random(1).randbytes(200_000) + bytes(3_000_000) + b"end"
    assert decompress(compress(data), coding, len(data)) == data
    assert max(map(len, decompressed(compress(data), coding, len(data)))) < 200_000


@pytest.mark.parametrize(("opening", "closing"), [(b"[", b"]"), (b'{"a":', b"}")])
def test_a_long_string_may_lie_as_deep_as_a_short_one(opening, closing):
    data = opening * 700 + b'"%b"' % (b"x" * 20_000) + closing * 700
    assert in_pieces(data, 2000) == json.loads(data)
