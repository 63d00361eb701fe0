"""AWS's event streams, against botocore's parser."""

import json
import struct
from binascii import crc32

import pytest
from botocore.eventstream import ParserError
from hypothesis import given
from hypothesis import strategies as st

from sentinel.wire import DIALECTS, bedrock
from sentinel.wire.document import WireError
from sentinel.wire.event_stream import (
    DAMAGED,
    MAX_HEADERS_BYTES,
    MAX_PAYLOAD_BYTES,
    FrameReader,
    read_frame,
    write_frame,
)
from sentinel.wire.reading import read_document
from tests.support import aws
from tests.support.apis.bedrock import APIS

NAMES = st.text(min_size=1, max_size=6)
SIZES = {0: 0, 1: 0, 2: 1, 3: 2, 4: 4, 5: 8, 8: 8, 9: 16}
VALUES = st.one_of(
    st.tuples(st.text(max_size=8), st.just(7)),
    st.tuples(st.binary(max_size=8), st.just(6)),
    *(st.tuples(st.binary(min_size=n, max_size=n), st.just(kind)) for kind, n in SIZES.items()),
)
HEADERS = st.dictionaries(NAMES, VALUES, max_size=4).map(
    lambda headers: b"".join(aws.header(name, *value) for name, value in headers.items())
)
STREAMS = st.lists(st.builds(aws.frame, HEADERS, st.binary(max_size=30)), min_size=1, max_size=4)


def read(stream, size):
    reader = FrameReader(lambda frame: b"sound")
    chunks = (stream[at : at + size] for at in range(0, len(stream), size))
    events = [event for chunk in chunks for event in reader.feed(chunk)] + reader.close()
    assert b"".join(event.raw for event in events) == stream
    return events


@given(STREAMS, st.integers(1, 60))
def test_frames_are_read_as_botocore_reads_them(frames, size):
    stream = b"".join(frames)
    expected = [
        ({k: v for k, v in one.headers.items() if isinstance(v, str)}, one.payload)
        for one in aws.frames(stream)
    ]
    assert [read_frame(event.raw) for event in read(stream, size)] == expected


@given(st.dictionaries(NAMES, st.text(max_size=8), max_size=4), st.binary(max_size=30))
def test_botocore_reads_what_is_written(headers, payload):
    [frame] = aws.frames(write_frame(headers, payload))
    assert (frame.headers, frame.payload) == (headers, payload)


@given(STREAMS, st.integers(1, 60), st.data())
def test_one_flipped_bit_is_found_in_its_own_frame(frames, size, data):
    which = data.draw(st.integers(0, len(frames) - 1))
    bit = data.draw(st.integers(0, 8 * len(frames[which]) - 1))
    frames[which] = (int.from_bytes(frames[which]) ^ 1 << bit).to_bytes(len(frames[which]))
    with pytest.raises(ParserError):
        aws.frames(b"".join(frames))
    found = [event.data for event in read(b"".join(frames), size)]
    assert found[: which + 1] == [b"sound"] * which + [DAMAGED]


@given(st.binary(max_size=12), st.binary(max_size=12))
def test_any_bytes_under_sound_checksums_are_read_without_an_error(headers, payload):
    frame = aws.frame(headers, payload)
    assert [event.raw for event in bedrock.EVENTS.read_events(frame)] == [frame]


@pytest.mark.parametrize(
    ("total", "headers"),
    [(MAX_PAYLOAD_BYTES + 17, 0), (2**20, MAX_HEADERS_BYTES + 1), (0, 0), (20, 5)],
)
def test_impossible_lengths_are_not_waited_for(total, headers):
    lengths = struct.pack("!II", total, headers)
    reader = bedrock.EVENTS.reader()
    [event] = reader.feed(lengths + struct.pack("!I", crc32(lengths)))
    assert (event.data, reader.pending) == (DAMAGED, 0)
    assert [event.data for event in reader.feed(aws.event("messageStart"))] == [DAMAGED]


def test_a_long_error_is_cut_in_its_header_and_whole_in_its_payload():
    [frame] = aws.frames(bedrock.write_stream_error({}, 422, "code", "é" * 40_000))
    assert frame.headers[":error-message"] == "é" * 16_383
    assert json.loads(frame.payload)["message"] == "é" * 40_000


@pytest.mark.parametrize("api", APIS, ids=repr)
@pytest.mark.parametrize(
    "fault",
    [
        aws.event("throttlingException", "exception", message="Too many tokens"),
        aws.frame(aws.header(":message-type", "error"), b""),
        aws.event("contentBlockStop")[:-1] + b"?",
        aws.event("chunk", bytes="a"),
    ],
    ids=["exception", "error", "checksum", "base64"],
)
def test_a_stream_with_a_fault_in_it_is_no_answer(api, fault):
    first, *rest = api.events(api.saying("Paris"))
    dialect, kept_alive = DIALECTS[api.name], [first, bedrock.EVENTS.keep_alive, *rest]
    document = read_document(dialect, b"".join(kept_alive), {})
    assert dialect.read_reply(document, {}).answer.text == "Paris"
    with pytest.raises(WireError):
        read_document(dialect, b"".join([first, fault, *rest]), {})
