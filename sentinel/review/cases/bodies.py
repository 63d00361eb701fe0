"""The stored form of a case's text."""

from typing import Any

import msgspec
from msgspec.structs import replace

from sentinel.domain.answer import Answer, Source
from sentinel.domain.assessment import Assessment
from sentinel.domain.record import Record
from sentinel.review.store import reasons


class Body(msgspec.Struct, frozen=True):
    """`case_bodies.data`"""

    request: dict[str, Any]
    answers: tuple[Answer, ...]
    assessment: Assessment | None
    explanation: str
    record: Record


_decode = msgspec.json.Decoder(Body).decode


def decode_body(data: str) -> Body:
    body = _decode(data)
    # An answer that was stored without its source reads as a sample.
    primary = (answer.from_source(Source.PRIMARY) for answer in body.answers[:1])
    answers = (*primary, *body.answers[1:])
    return replace(body, record=reasons.restored(body.record), answers=answers)
