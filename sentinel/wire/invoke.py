"""Amazon Bedrock's `/invoke` for Anthropic's models: Messages, with Bedrock's paths and streams.

Other vendors' models have other bodies, and are relayed. The ARN of an application's profile or of
provisioned throughput does not name its vendor, so it is scored, and sampled if its body fits.
"""

import re
from dataclasses import replace

from msgspec import structs

from sentinel.domain.request import Request
from sentinel.wire import bedrock
from sentinel.wire.body import without
from sentinel.wire.dialect import Reply
from sentinel.wire.document import Document, as_text, parse
from sentinel.wire.messages import DIALECT as MESSAGES
from sentinel.wire.messages.reply import write_calls
from sentinel.wire.messages.stream import MessagesAssembler
from sentinel.wire.sse import SSE

_OPERATION = bedrock.Operation("invoke", "-with-response-stream", model_key="model")
_MAY_BE_ANTHROPIC = re.compile(r"anthropic\.|:(application-inference-profile|provisioned-model)/")
_VERSION = {"anthropic_version": "bedrock-2023-05-31"}
_GUARDRAIL = "amazon-bedrock-guardrailAction"
_INTERVENED = {_GUARDRAIL: "INTERVENED"}


def _recognises(body: Document) -> bool:
    """Newer SDKs send the same version to every cloud, so the model's name tells."""
    named = _MAY_BE_ANTHROPIC.search(as_text(body.get("model")))
    version = as_text(body.get("anthropic_version"))
    return version.startswith("bedrock-") or bool(version and named)


def _read_request(body: Document) -> Request:
    request = MESSAGES.read_request(body)
    if body.keys() >= {"messages", *_VERSION}:
        return request
    return structs.replace(request, unsafe_to_repeat="a body that is not Anthropic's Messages")


def _intervened(document: Document) -> bool:
    return document.get(_GUARDRAIL) == _INTERVENED[_GUARDRAIL]


class _GuardedAssembler(MessagesAssembler):
    _guarded = False

    def add(self, data: bytes) -> None:
        self._guarded = self._guarded or (_GUARDRAIL.encode() in data and _intervened(parse(data)))
        super().add(data)

    def finish(self) -> Document:
        return super().finish() | (_INTERVENED if self._guarded else {})


def _read_reply(document: Document, body: Document | None = None) -> Reply:
    """A guardrail's own words come as an ordinary message, with a mark beside it."""
    read = document | {"stop_reason": "refusal"} if _intervened(document) else document
    return structs.replace(MESSAGES.read_reply(read, body or {}), document=document)


def _unguarded(document: Document) -> Document:
    """A guardrail's trace quotes the answer that is replaced."""
    return without(document, _GUARDRAIL, "amazon-bedrock-trace")


def _chunks(events: bytes | None) -> bytes:
    return b"".join(map(bedrock.write_chunk, SSE.read_data(events or b"")))


DIALECT = replace(
    MESSAGES,
    name="invoke",
    path="/model/anthropic.MODEL/invoke",
    serves=lambda path: bool(_MAY_BE_ANTHROPIC.search(_OPERATION.model_in(path))),
    prefix="",
    host=bedrock.HOST,
    key_header="authorization",
    key_variable=bedrock.KEY_VARIABLE,
    headers={},
    provider=bedrock.PROVIDER,
    recognises=_recognises,
    from_path=_OPERATION.from_path,
    to_path=_OPERATION.to_path,
    read_request=_read_request,
    write_request=lambda request: _VERSION | MESSAGES.write_request(request),
    framing=lambda body: bedrock.CHUNKS,
    assembler=_GuardedAssembler,
    read_reply=_read_reply,
    read_block=lambda body, status, error: MESSAGES.read_block(body, status, bedrock.nested(error)),
    write_text=lambda primary, text: MESSAGES.write_text(_unguarded(primary), text),
    write_calls=lambda body, document, calls: write_calls(body, _unguarded(document), calls),
    write_stream=lambda *parts: _chunks(MESSAGES.write_stream(*parts)),
    write_rest=lambda *parts: _chunks(MESSAGES.write_rest(*parts)),
    write_error=bedrock.write_error,
    write_stream_error=bedrock.write_stream_error,
)
