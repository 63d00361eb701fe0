"""What differs between two answers, as the proxy's scorer sees it."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct, json

from sentinel.audit.reading import agreement, refuses
from sentinel.audit.trial import Trial
from sentinel.domain.answer import Answer, Question
from sentinel.domain.assessment import FieldRules
from sentinel.scoring.clusters import SAME
from sentinel.scoring.decisions.columns import Column, tabulate
from sentinel.scoring.decisions.documents import TOOL, read_document
from sentinel.scoring.decisions.roles import Role
from sentinel.scoring.decisions.votes import matches

_MAX_CHARS = 120
_MAX_FLIPS = 10


class Flip(Struct, frozen=True, array_like=True):
    field: str
    before: str
    after: str


def write(flips: Sequence[Flip]) -> str:
    """As an outcome, which is text."""
    return json.encode(flips[:_MAX_FLIPS]).decode()


def read(outcome: object) -> list[Flip]:
    return json.decode(outcome, type=list[Flip]) if isinstance(outcome, str) else []


async def compare(
    trial: Trial, question: Question, rules: FieldRules, first: Answer, second: Answer
) -> list[Flip] | None:
    """None if it cannot be told. Fields need no scoring model, so only prose loads them."""
    pair = first, second
    if not (first.usable and second.usable):
        return None
    refused = [refuses(answer, question.text) for answer in pair]
    if refused[0] != refused[1]:
        return [Flip("(refusal)", *("refuses" if one else "complies" for one in refused))]
    documents = dict(enumerate(map(read_document, pair)))
    found = [document for document in documents.values() if document]
    prose = [answer for answer, one in zip(pair, documents.values(), strict=True) if not one]
    if found and not any(refused) and any(answer.finish_reason == "length" for answer in prose):
        return None  # its JSON or its call may have been still to come
    if len(found) == 1 and not found[0].tools:
        return [Flip("(format)", *("JSON" if one else "prose" for one in documents.values()))]
    columns = [c for c in tabulate(question, documents, rules) if c.role is Role.DECISION]
    if columns and not any(refused):
        cut = [index for index, one in documents.items() if one and not one.complete]
        whole = [column for column in columns if not any(_is_cut(column, i) for i in cut)]
        flips = [_flip(column) for column in whole if not matches(column, 0, 1)]
        return flips or ([] if len(whole) == len(columns) else None)
    if any(not document.complete for document in found) and _cut_before_deciding(question, rules):
        return None
    if (first.text, first.tool_calls) == (second.text, second.tool_calls):
        return []
    (support,) = await trial.score(lambda models: agreement(question, pair, models, rules))
    if support is None:
        return None
    return [] if support >= SAME else [Flip("(meaning)", _clip(first.text), _clip(second.text))]


def _cut_before_deciding(question: Question, rules: FieldRules) -> bool:
    """Whether JSON that has no decision field so far was expected to have one."""
    return bool(question.schema or rules.decide)


def _is_cut(column: Column, index: int) -> bool:
    """Whether a cut-off answer ended before this field, or perhaps in the middle of it."""
    if index not in column.values:
        return True
    own, other = (str(column.values.get(i)) for i in (index, 1 - index))
    return own != other and other.startswith(own.removesuffix("]").removesuffix("'"))


def _flip(column: Column) -> Flip:
    absent = "no call" if column.path == TOOL else "absent"
    values = (column.values[index] for index in (0, 1))
    return Flip(_clip(column.path), *(absent if v is None else _clip(_text(v)) for v in values))


def _text(value: Any) -> str:
    return ", ".join(map(_text, value)) if isinstance(value, list) else _scalar(value)


def _scalar(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _clip(text: str) -> str:
    text = " ".join(text[: 4 * _MAX_CHARS].encode(errors="replace").decode().split())
    return text if len(text) <= _MAX_CHARS else f"{text[:_MAX_CHARS]}…"
