"""AWS's binary event streams (`application/vnd.amazon.eventstream`), under any chunking.

A frame is its total length, its headers' length, a CRC-32 of those two, the headers, the payload,
and a CRC-32 of all before it. Nothing after a damaged frame can be found again.
"""

import struct
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple
from zlib import crc32

from sentinel.wire.document import WireError
from sentinel.wire.framing import Event, EventReader

CONTENT_TYPE = "application/vnd.amazon.eventstream"
DAMAGED = b"damaged"
"""The data of what is no sound frame. It is no JSON, so its stream is never taken for an answer."""

# The limits of AWS's SDKs.
MAX_HEADERS_BYTES = 128 * 1024
MAX_PAYLOAD_BYTES = 24 * 1024 * 1024
_MAX_VALUE_BYTES = 2**15 - 1

_PRELUDE = struct.Struct(">III")
_CRC_BYTES = 4
_BYTES, _STRING = 6, 7
_FIXED_SIZES = {0: 0, 1: 0, 2: 1, 3: 2, 4: 4, 5: 8, 8: 8, 9: 16}
"""By a header's type: true, false, four sizes of integer, a time and a UUID."""


class Frame(NamedTuple):
    headers: Mapping[str, str]
    """Only those whose values are strings."""
    payload: bytes


class FrameReader(EventReader):
    def __init__(self, data_of: Callable[[Frame], bytes | None]) -> None:
        """`data_of` gives a frame's `Event.data`, and may raise `WireError`."""
        super().__init__()
        self._data_of, self._lost = data_of, False

    def close(self) -> list[Event]:
        self._lost = True
        return super().close()

    def _ends(self, searched: int) -> Iterator[int]:
        buffer, end = self._buffer, 0
        while not self._lost and len(buffer) >= end + _PRELUDE.size:
            size = _frame_size(buffer[end : end + _PRELUDE.size])
            self._lost = not size
            if self._lost or (end := end + size) > len(buffer):
                break
            yield end
        if self._lost and buffer:
            yield len(buffer)

    def _data(self, raw: bytes) -> bytes | None:
        try:
            return DAMAGED if self._lost else self._data_of(read_frame(raw))
        except WireError:
            return DAMAGED


def starts(stream: bytes) -> bool:
    return len(stream) >= _PRELUDE.size and _frame_size(stream) > 0


def _frame_size(stream: bytes | bytearray) -> int:
    """0 if the lengths are damaged or over the limits."""
    total, headers, checksum = _PRELUDE.unpack_from(stream)
    payload = total - headers - _PRELUDE.size - _CRC_BYTES
    fits = headers <= MAX_HEADERS_BYTES and 0 <= payload <= MAX_PAYLOAD_BYTES
    return total if fits and checksum == crc32(stream[:8]) else 0


def read_frame(raw: bytes) -> Frame:
    """`raw` is as long as its prelude says."""
    if crc32(raw[:-_CRC_BYTES]) != int.from_bytes(raw[-_CRC_BYTES:]):
        raise WireError("a frame's checksum is wrong")
    end = _PRELUDE.size + _PRELUDE.unpack_from(raw)[1]
    try:
        return Frame(_read_headers(raw[_PRELUDE.size : end]), raw[end:-_CRC_BYTES])
    except (LookupError, UnicodeError):
        raise WireError("a frame's headers cannot be read") from None


def _read_headers(data: bytes) -> dict[str, str]:
    headers, at = {}, 0
    while at < len(data):
        end = at + 1 + data[at]
        name, kind, at = data[at + 1 : end].decode(), data[end], end + 1
        if kind in (_BYTES, _STRING):
            size, at = int.from_bytes(data[at : at + 2]), at + 2
        else:
            size = _FIXED_SIZES[kind]
        if kind == _STRING:
            headers[name] = data[at : at + size].decode()
        at += size
    if at > len(data):
        raise IndexError
    return headers


def write_frame(headers: Mapping[str, str], payload: bytes) -> bytes:
    """A value that is too long for a header is cut, between two characters."""
    head = b""
    for name, text in headers.items():
        value = text.encode(errors="replace")[:_MAX_VALUE_BYTES].decode(errors="ignore").encode()
        key = name.encode()
        head += bytes([len(key), *key, _STRING]) + len(value).to_bytes(2) + value
    lengths = struct.pack(">II", _PRELUDE.size + len(head) + len(payload) + _CRC_BYTES, len(head))
    frame = lengths + crc32(lengths).to_bytes(_CRC_BYTES) + head + payload
    return frame + crc32(frame).to_bytes(_CRC_BYTES)
