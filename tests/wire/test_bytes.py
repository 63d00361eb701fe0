"""From a body's bytes to JSON: compression, what servers write though JSON forbids it, and tags."""

import gzip
import math
import zlib

import brotli
import pytest

from sentinel.wire.compression import Decompressor, decompress, zstd
from sentinel.wire.document import WireError, encode, parse
from sentinel.wire.large import slices
from sentinel.wire.reasoning import split_reasoning

CODINGS = [
    ("gzip", gzip.compress),
    ("deflate", zlib.compress),
    ("deflate", lambda data: zlib.compress(data, wbits=-15)),
    ("br", lambda data: brotli.compress(data, quality=1)),
    ("zstd", zstd.compress),
    ("zstd", lambda data: zstd.compress(data[:7]) + zstd.compress(data[7:])),
    ("GZIP, br", lambda data: brotli.compress(gzip.compress(data))),
]


@pytest.mark.parametrize(("coding", "compress"), CODINGS)
def test_each_coding_is_undone_up_to_the_limit(coding, compress):
    body = b"Paris " * 1000
    assert decompress(compress(body), coding, len(body)) == body
    with pytest.raises(WireError, match="over 5999 bytes"):
        decompress(compress(body), coding, len(body) - 1)


@pytest.mark.parametrize(("coding", "compress"), CODINGS)
@pytest.mark.parametrize("size", [1, 3, 1000])
def test_each_coding_is_undone_as_it_arrives(coding, compress, size):
    body = b"".join(b"Paris %d " % (number % 50) for number in range(20_000))
    decompressor = Decompressor(coding, len(body))
    parts = [part for chunk in slices(compress(body), size) for part in decompressor.feed(chunk)]
    assert b"".join(parts) == body


@pytest.mark.parametrize("coding", ["gzip", "br", "zstd"])
def test_broken_compression_is_a_wire_error(coding):
    with pytest.raises(WireError):
        decompress(b"\xff" * 64, coding, 1000)


@pytest.mark.parametrize(("coding", "compress"), [("gzip", gzip.compress), ("zstd", zstd.compress)])
def test_a_stream_that_was_left_before_its_trailer_is_still_read(coding, compress):
    if coding == "zstd":
        body = zstd.ZstdCompressor().compress(b"data: [DONE]", zstd.ZstdCompressor.FLUSH_BLOCK)
    else:
        body = compress(b"data: [DONE]")[:-8]
    assert decompress(body, coding, 100) == b"data: [DONE]"


@pytest.mark.parametrize("coding", ["", "identity", "utf-8"])
def test_an_unknown_coding_is_taken_for_none(coding):
    assert decompress(b"{}", coding, 100) == b"{}"


@pytest.mark.parametrize(
    ("data", "value"),
    [
        (b'\n\n\n{"a": 1}', 1),
        (b'\xef\xbb\xbf{"a": 1}', 1),
        (b'{"a": -Infinity}', -math.inf),
        (b'{"a": "\\ud83d"}', "\ufffd"),
        (b'{"a": "\xe5\xb7"}', "\ufffd"),
        (b'{"a": "x\ny"}', "x\ny"),
    ],
)
def test_json_is_read_as_servers_write_it_and_can_be_written_again(data, value):
    assert parse(data) == {"a": value}
    assert "a" in parse(encode(parse(data)))


@pytest.mark.parametrize(
    "data",
    [
        b"",
        b"<html>CANARY",
        b'["CANARY"]',
        b'{"CANARY',
        b"[" * 10**5,
        b'{"a":' + b"1" * 10**4 + b"}",
    ],
    ids=["empty", "html", "array", "cut", "deep", "long number"],
)
def test_what_is_no_json_object_is_an_error_that_quotes_nothing(data):
    with pytest.raises(WireError) as caught:
        parse(data)
    assert "CANARY" not in str(caught.value)


@pytest.mark.parametrize(
    ("content", "parts"),
    [
        ("<think>hmm</think>\n\n4", ("hmm", "4")),
        ("\n<thinking>hmm</thinking>4", ("hmm", "4")),
        ("hmm\n</think>4", ("hmm", "4")),
        ("<think>hmm, and so", ("hmm, and so", "")),
        ("Write <think>x</think> first.", ("", "Write <think>x</think> first.")),
        ('{"tag": "</think>"}', ("", '{"tag": "</think>"}')),
    ],
)
def test_hidden_reasoning_is_split_from_the_answer(content, parts):
    assert split_reasoning(content) == parts
