"""Decompress a copy of a body for reading. The relay itself passes the original bytes on."""

import io
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial

import brotli

from sentinel.wire.document import WireError
from sentinel.wire.large import PIECE_BYTES, slices

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_MAX_CODINGS = 4
_ZLIB_MARK_BYTES = 2
"""So many tell a gzip or a zlib header from none."""


def decompress(body: bytes, content_encoding: str, limit: int) -> bytes:
    """Undo a Content-Encoding, stopping at `limit` bytes so that a small body cannot balloon."""
    if not content_encoding:
        return body
    plain = io.BytesIO()
    plain.writelines(decompressed(body, content_encoding, limit))
    return plain.getvalue()


def decompressed(body: bytes, content_encoding: str, limit: int) -> Iterator[bytes]:
    """The same in small parts, none of them empty."""
    decompressor = Decompressor(content_encoding, limit)
    for chunk in slices(body):
        yield from filter(None, decompressor.feed(chunk))


class Decompressor:
    """For a body that is still arriving, and may be left before its end. Raises `WireError`."""

    def __init__(self, content_encoding: str, limit: int) -> None:
        codings = content_encoding.lower().replace(",", " ").split() or [""]
        if len(codings) > _MAX_CODINGS:
            raise WireError(f"the body is compressed more than {_MAX_CODINGS} times")
        self._layers = [_layer(coding) for coding in reversed(codings)]
        self._sizes, self._limit = [0] * len(codings), limit

    def feed(self, chunk: bytes) -> Iterator[bytes]:
        """A small part after each step of the work, so some are empty. All must be taken."""
        try:
            yield from self._undo(chunk, 0)
        except (zlib.error, brotli.error, zstd.ZstdError):
            raise WireError("the body's compression is broken") from None

    def _undo(self, chunk: bytes, depth: int) -> Iterator[bytes]:
        for part in self._layers[depth](chunk):
            self._sizes[depth] += len(part)
            if self._sizes[depth] > self._limit:
                raise WireError(f"the body is over {self._limit} bytes once decompressed")
            if part and depth + 1 < len(self._layers):
                yield from self._undo(part, depth + 1)
            else:
                yield part


def _layer(coding: str) -> Callable[[bytes], Iterable[bytes]]:
    match coding:
        case "gzip" | "x-gzip" | "deflate":
            return _Zlib().undo
        case "br":
            return partial(_undo_brotli, brotli.Decompressor())
        case "zstd":
            return _Zstd().undo
    return lambda chunk: (chunk,)  # as the SDKs do, take an unknown coding for none


class _Zlib:
    def __init__(self) -> None:
        self._stream = zlib.decompressobj(zlib.MAX_WBITS | 32)
        self._start = b""

    def undo(self, chunk: bytes) -> Iterator[bytes]:
        if len(self._start) < _ZLIB_MARK_BYTES:
            chunk = self._start + chunk
            self._start = chunk[:_ZLIB_MARK_BYTES]
            if len(chunk) < _ZLIB_MARK_BYTES:
                return
            try:
                self._stream.copy().decompress(self._start)
            except zlib.error:  # some servers send deflate without its header
                self._stream = zlib.decompressobj(-zlib.MAX_WBITS)
        while not self._stream.eof and (part := self._stream.decompress(chunk, PIECE_BYTES)):
            chunk = self._stream.unconsumed_tail
            yield part
        yield b""


def _undo_brotli(stream: brotli.Decompressor, chunk: bytes) -> Iterator[bytes]:
    while part := stream.process(chunk, output_buffer_limit=PIECE_BYTES):
        chunk = b""
        yield part
    yield b""


class _Zstd:
    """A body may be many frames."""

    def __init__(self) -> None:
        self._frame = zstd.ZstdDecompressor()

    def undo(self, chunk: bytes) -> Iterator[bytes]:
        while chunk or not self._frame.needs_input:
            yield self._frame.decompress(chunk, PIECE_BYTES)
            chunk = b""
            if self._frame.eof:
                chunk, self._frame = self._frame.unused_data, zstd.ZstdDecompressor()
