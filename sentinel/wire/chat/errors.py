"""Sentinel's own errors in OpenAI's shape."""

from sentinel.wire import sse
from sentinel.wire.document import Document, encode


def write_error(status: int, code: str, message: str) -> Document:
    kind = "server_error" if status >= 500 else "invalid_request_error"
    return {"error": {"message": message, "type": kind, "param": None, "code": code}}


def write_stream_error(status: int, code: str, message: str) -> bytes:
    return sse.write_event(encode(write_error(status, code, message)))
