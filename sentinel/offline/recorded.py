"""Recorded answers: a line of JSON in, a line of results out, through the proxy's own check."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from sentinel.domain.answer import Answer, Question
from sentinel.engine.check import Result
from sentinel.wire import as_chat_request, chat
from sentinel.wire.chat.request import content_text
from sentinel.wire.document import Document, WireError, as_object


class Recording(Struct, frozen=True):
    id: Any
    question: Question
    answers: tuple[Answer, ...]
    offset: int
    """Where the primary's answer starts in its content, after any hidden reasoning."""


class RecordedSource:
    shortfall = None

    def __init__(self, samples: Sequence[Answer]) -> None:
        self._samples = samples
        self._collected = 0
        self.drawn = 0

    def start(self, count: int) -> bool:
        before, self.drawn = self.drawn, min(self.drawn + count, len(self._samples))
        return self.drawn > before

    async def collect(self) -> list[Answer]:
        before, self._collected = self._collected, self.drawn
        return list(self._samples[before : self.drawn])


def read_recording(row: Document, samples: int | None) -> Recording:
    """Only `id`, `request` and `choices` are read, so a label cannot reach the scorer."""
    choices = row.get("choices")
    if not isinstance(row.get("request"), dict):
        raise WireError("`request` should be an object")
    if not isinstance(choices, list) or not choices:
        raise WireError("`choices` should be a list with at least one choice")
    answers = tuple(_read_choice(choice, index) for index, choice in enumerate(choices[:samples]))
    content = content_text(as_object(choices[0].get("message")).get("content"))
    offset = max(0, len(content) - len(answers[0].text))
    question = chat.read_question(as_chat_request(row["request"]))
    return Recording(row.get("id"), question, answers, offset)


def _read_choice(choice: Any, index: int) -> Answer:
    if not isinstance(choice, dict):
        raise WireError(f"choices[{index}] should be an object")
    if choice.get("error") or choice.get("finish_reason") == "error":
        return Answer()  # a failed call, as a gateway records it
    try:
        return chat.read_choice(choice)
    except WireError:
        raise WireError(f"choices[{index}] should have a `message` object") from None


def write_result(recording: Recording, result: Result) -> Document:
    judgement, assessment, calibrated = result.judgement, result.assessment, result.calibrated
    fitted = {"risk": calibrated.risk, "base_score": calibrated.base_score}
    return {
        "id": recording.id,
        "verdict": judgement.verdict,
        "score": judgement.score,
        **(fitted | {"profile": calibrated.profile} if calibrated.profile else {}),
        "agreement": calibrated.agreement,
        "reason": judgement.reason,
        "explanation": judgement.explanation,
        "samples_used": len(result.answers),
        "signals": assessment.signals if assessment else {},
        "refusals": assessment.refusals if assessment else [],
        "fields": [
            {
                "path": field.path,
                "decision": field.decision,
                "votes": [{"value": vote.value, "count": vote.count} for vote in field.votes],
            }
            for field in (assessment.fields if assessment else ())
        ],
        "sentences": [
            {
                "start": sentence.start + recording.offset,
                "end": sentence.end + recording.offset,
                "support": sentence.support,
            }
            for sentence in (assessment.sentences if assessment else ())
        ],
    }
