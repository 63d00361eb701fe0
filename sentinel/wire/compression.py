"""Decompress a copy of a body for reading. The relay itself passes the original bytes on."""

import io
import sys
import zlib
from contextlib import suppress

import brotli

from sentinel.wire.document import WireError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_STEP = 64 * 1024


def decompress(body: bytes, content_encoding: str, limit: int) -> bytes:
    """Undo a Content-Encoding, stopping at `limit` bytes so that a small body cannot balloon."""
    for coding in reversed(content_encoding.lower().replace(",", " ").split()):
        try:
            body = _undo(coding, body, limit + 1)
        except (zlib.error, brotli.error, zstd.ZstdError):
            raise WireError("the body's compression is broken") from None
        if len(body) > limit:
            raise WireError(f"the body is over {limit} bytes once decompressed")
    return body


def _undo(coding: str, body: bytes, most: int) -> bytes:
    match coding:
        case "gzip" | "x-gzip" | "deflate":
            try:
                return zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(body, most)
            except zlib.error:  # some servers send deflate without its header
                return zlib.decompressobj(-zlib.MAX_WBITS).decompress(body, most)
        case "br":
            return bytes(brotli.Decompressor().process(body, output_buffer_limit=most))
        case "zstd":
            return _undo_zstd(body, most)
    return body  # as the SDKs do, take an unknown coding for none


def _undo_zstd(body: bytes, most: int) -> bytes:
    """A stream may be many frames, and may have been left before the end of its last."""
    plain = bytearray()
    with zstd.ZstdFile(io.BytesIO(body)) as frames, suppress(EOFError):
        while len(plain) < most and (part := frames.read1(min(most - len(plain), _STEP))):
            plain += part
    return bytes(plain)
