"""What it says of the primary that a person prefers another answer."""

from collections.abc import Sequence
from typing import Any

import msgspec

from sentinel.domain.answer import Answer
from sentinel.domain.assessment import Assessment


def primary_stands(
    answers: Sequence[Answer], assessment: Assessment | None, picked: int
) -> bool | None:
    """None for prose that only the scorer takes for the same, since labels must test the scorer."""
    if is_repeat(answers, assessment, picked):
        return True
    if assessment is None or not _clustered(assessment, picked):
        return False
    decisions = [field for field in assessment.fields if field.decision]
    if not decisions:
        return None
    return all(any({0, picked} <= set(vote.answers) for vote in f.votes) for f in decisions)


def is_repeat(answers: Sequence[Answer], assessment: Assessment | None, index: int) -> bool:
    """Whether that answer is the primary over again. Redaction can make two look so."""
    told_apart = assessment and assessment.clusters and not _clustered(assessment, index)
    return index == 0 or (not told_apart and says_the_same(answers[0], answers[index]))


def says_the_same(a: Answer, b: Answer) -> bool:
    """But for the spacing round a text, and JSON's layout and order of keys."""
    return _content(a) == _content(b)


def _clustered(assessment: Assessment, index: int) -> bool:
    return any({0, index} <= set(cluster) for cluster in assessment.clusters)


def _content(answer: Answer) -> tuple[Any, ...]:
    calls = sorted((call.name, _tidy(call.arguments)) for call in answer.tool_calls)
    return answer.refusal, _tidy(answer.text), calls


def _tidy(text: str) -> str:
    try:
        return msgspec.json.encode(msgspec.json.decode(text), order="sorted").decode()
    except (msgspec.MsgspecError, UnicodeError, RecursionError):
        return text.strip()
