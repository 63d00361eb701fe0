"""The measurements in one line that an analyst can use."""

import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from sentinel.domain.answer import Answer
from sentinel.domain.assessment import FieldVotes, Sentence
from sentinel.scoring.decisions.columns import Column
from sentinel.scoring.decisions.documents import TOOL
from sentinel.scoring.decisions.roles import is_id
from sentinel.scoring.decisions.values import within
from sentinel.scoring.prose.claims import MAX_CHARS
from sentinel.scoring.readings import Readings

_MAX_QUOTE = 70
_MAX_ITEMS = 4
_PARTS = {"verdict": " on the verdict", "choice": " on the option", "code": " on the code"}
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]")


def describe(
    answers: Sequence[Answer],
    readings: Readings,
    refused: Sequence[bool],
    fields: Sequence[FieldVotes],
    clusters: Sequence[Sequence[int]],
    sentences: Sequence[Sentence],
) -> str:
    parts = [f"refused {sum(refused)}, complied {refused.count(False)}"] if any(refused) else []
    if not all(refused):
        parts += _describe_fields(fields, readings.columns)
        if not readings.decided:
            texts = {
                i: (claim.commitment.text if claim.commitment else claim.text)
                or readings.embedded(i)
                for i, claim in readings.claims.items()
            }
            parts.append(_describe_clusters(clusters, texts, _compared(readings)))
            parts += _describe_weakest(answers[0].text, sentences)
    prose = [answers[i].text for i, document in readings.documents.items() if document is None]
    if any(len(text) > MAX_CHARS for text in prose):
        parts.append(f"only the first and last {MAX_CHARS // 2:,} characters were compared")
    return "; ".join(parts)


def _compared(readings: Readings) -> str:
    """Where only a part of the answers was compared, they are said to agree on that alone."""
    primary = readings.claims[0]
    if primary.commitment and not primary.commitment.whole:
        return _PARTS.get(primary.value.type if primary.value else "", " on the final answer")
    return " on the conclusion" if len(primary.statements) < len(primary.sentences) else ""


def _clip(text: str, around: int = 0) -> str:
    """A short, single line of the text that includes the position `around`."""
    start = max(around - _MAX_QUOTE // 2, 0) if around > _MAX_QUOTE - 20 else 0
    start = text.rfind(" ", max(start - 15, 0), start) + 1 or start
    piece = " ".join(_CONTROL.sub(" ", text[start : start + _MAX_QUOTE]).split())
    return ("…" if start else "") + piece + ("…" if text[start + _MAX_QUOTE :].strip() else "")


def _listed(items: Sequence[str], separator: str = ", ") -> str:
    more = [f"{len(items) - _MAX_ITEMS} more"] if len(items) > _MAX_ITEMS else []
    return separator.join([*items[:_MAX_ITEMS], *more])


def _describe_fields(fields: Sequence[FieldVotes], columns: Sequence[Column]) -> list[str]:
    """As in "verdict: malicious 3, benign 2; host unanimous", the most disputed first."""
    decisions = sorted((field for field in fields if field.decision), key=lambda f: f.agreement)
    disputed = [
        _describe_items(field, columns) or f"{_clip(field.path)}: {_listed(_votes(field))}"
        for field in decisions
        if len(field.votes) > 1
    ]
    unanimous = [_clip(field.path) for field in decisions if len(field.votes) == 1]
    parts = [_listed(disputed, "; ")] if disputed else []
    return [*parts, f"{_listed(unanimous)} unanimous"] if unanimous else parts


def _votes(field: FieldVotes) -> list[str]:
    """A long value is quoted where it departs from the first, and the first from the second."""
    first, *others = texts = [_text(field.path, vote.value) for vote in field.votes]
    rivals = [others[0], *[first] * len(others)]
    return [
        f"{_clip(text, _departure(text, rival) if len(text) > _MAX_QUOTE else 0)} {vote.count}"
        for text, rival, vote in zip(texts, rivals, field.votes, strict=True)
    ]


def _describe_items(field: FieldVotes, columns: Sequence[Column]) -> str | None:
    """Long lists would be cut before they differ, so name the first item on which they do."""
    column = next((column for column in columns if column.path == field.path), None)
    if column is None or not (size := _batch_size(column)):
        return None
    forms = [form for form in column.forms.values() if isinstance(form, tuple)]
    differing = (
        place
        for place, held in enumerate(zip(*forms, strict=False))
        if not all(within(held[0], form, column.tolerance) for form in held)
    )
    if not (places := list(differing)):
        return None
    parent = field.path.rpartition(".")[0]
    subjects = (
        one.values[0]
        for one in sorted(columns, key=lambda one: not is_id((one.path,)))
        if one is not column and one.path.rpartition(".")[0] == parent
        if _batch_size(one) == size == len(set(map(str, one.values[0])))
    )
    name = next((f" for {_value('', names[places[0]])}" for names in subjects), "")
    votes = Counter(_value(field.path, values[places[0]]) for values in column.values.values())
    counts = _listed([f"{value} {count}" for value, count in votes.most_common()])
    return f"{_clip(field.path)}{name}: {counts} ({len(places)} of {size} items in dispute)"


def _batch_size(column: Column) -> int:
    """Zero unless every answer has a long list, all of one length."""
    size, *others = {len(v) if isinstance(v, list) else 0 for v in column.values.values()} or {0}
    return size if size > _MAX_ITEMS and not others and 0 in column.values else 0


def _value(path: str, value: Any) -> str:
    return _clip(_text(path, value))


def _text(path: str, value: Any) -> str:
    if value is None:
        return "no call" if path == TOOL else "absent"
    return value if isinstance(value, str) and value else json.dumps(value, ensure_ascii=False)


def _describe_clusters(
    clusters: Sequence[Sequence[int]], texts: Mapping[int, str], compared: str
) -> str:
    """The primary's cluster comes first. Each is quoted where it departs from another."""
    total = sum(map(len, clusters))
    first, *others = (texts[members[0]] for members in clusters)
    if not others:
        return f'all {total} answers agree{compared}: "{_clip(first)}"'
    rivals = [
        f'"{_clip(text, _departure(text, first))}" {len(members)}'
        for text, members in zip(others, clusters[1:], strict=True)
    ]
    own = _clip(first, _departure(first, others[0]))
    return f'{len(clusters[0])} of {total} answers say "{own}"; others: {_listed(rivals)}'


def _departure(text: str, other: str) -> int:
    return next((i for i, (a, b) in enumerate(zip(text, other, strict=False)) if a != b), 0)


def _describe_weakest(text: str, sentences: Sequence[Sentence]) -> list[str]:
    weakest = min(sentences, key=lambda sentence: sentence.support, default=None)
    if weakest is None or len(sentences) < 3 or weakest.support >= 0.5:
        return []
    return [f'least supported: "{_clip(text[weakest.start : weakest.end])}"']
