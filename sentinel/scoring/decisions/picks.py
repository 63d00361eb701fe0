"""What it says of the primary that a person prefers another answer."""

from collections.abc import Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

from sentinel.domain.answer import Answer
from sentinel.domain.assessment import Assessment
from sentinel.scoring.decisions.documents import TOOL, read_document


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


def stands_after_writing(
    answers: Sequence[Answer], assessment: Assessment | None, written: Answer
) -> bool | None:
    """As for a pick, and true too where the primary was only changed outside its decisions."""
    # Calls are written without the text that a model puts beside them.
    bare = [replace(one, text="") if written.tool_calls else one for one in answers]
    for index, answer in enumerate(bare):
        if says_the_same(answer, written):
            return primary_stands(bare, assessment, index)
    fields = assessment.fields if assessment and bare else ()
    if not any(field.decision for field in fields):
        return False
    before, after = _values(bare[0]), _values(written)
    changed = {path for path in before | after if before.get(path) != after.get(path)}
    return bool(after) and changed <= {field.path for field in fields if not field.decision}


def _values(answer: Answer) -> dict[str, list[Any]]:
    if (document := read_document(answer)) is None:
        return {}
    values: dict[str, list[Any]] = {TOOL: [document.tools]}
    for leaf in document.leaves:
        values.setdefault(leaf.path, []).append((type(leaf.value), leaf.value))
    return values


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
