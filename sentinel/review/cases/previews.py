"""What a row of the queue shows of a case: the values in dispute, and the facts of its question.

It is made when the case opens, since a list cannot afford to read conversations.
"""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import msgspec
import sqlalchemy as sa

from sentinel.domain.answer import Answer
from sentinel.domain.assessment import Assessment, FieldVotes
from sentinel.domain.request import Request
from sentinel.review.store.tables import case_previews, cases
from sentinel.scoring.decisions.documents import TOOL, read_document, values_in
from sentinel.scoring.structure.json_text import decoded
from sentinel.text.differences import excerpt
from sentinel.text.formats import short
from sentinel.text.unicode import encodable

Votes = tuple[tuple[str, int], ...]

_MAX_DISPUTES = 4
_MAX_CHIP = 36
_MAX_FACTS = 40
_MAX_FACT = 120
_MAX_LEAVES = 2000
_MAX_TEXT = 1 << 20
_CUT = re.compile(r"…|sha256:[0-9a-f]{16}")
"""How the scorer's votes spell a value that was too large to keep."""
_JSON_START = re.compile(r'\{\s*"|\[\s*\{')
_PIECE = re.compile(rf"\S.{{0,{_MAX_FACT - 1}}}?(?:[.!?](?=\s)|$)|\S.{{{_MAX_FACT - 1}}}", re.M)
_TELLING = tuple(
    re.compile(pattern)
    for pattern in (
        r"(title|subject|summary|signature|(rule|alert|detection|threat|finding).?(name|desc\w*))$",
        r"(host|computer|device|agent|asset|endpoint|machine)(.?name)?$",
        r"(?<!parent)(command.?line|cmdline|url|query)$",
        r"(file|file.?name|path|full.?log)$",
        r"(description|message|reason)$",
        r"(user|account)(.?name)?$|(\b|_|src|dst)ip$|address$|image$|domain$",
        r"(name|severity|level|time|timestamp)$",
        r"^_?(source.|alert.?)?id$",
    )
)
"""The names that alerts and tickets give to their most telling fields, the best first."""


class Dispute(msgspec.Struct, frozen=True, array_like=True):
    text: str
    """The field's path if there are votes, else a clause of the explanation."""
    votes: Votes = ()


class Fact(msgspec.Struct, frozen=True, array_like=True):
    path: str
    """Empty for a piece of prose."""
    value: str


class Preview(msgspec.Struct, frozen=True):
    disputes: tuple[Dispute, ...] = ()
    facts: tuple[Fact, ...] = ()
    """The most telling first."""


def make_preview(request: Request, answers: Sequence[Answer], found: Assessment | None) -> str:
    """As it is stored."""
    fields = [one for one in found.fields if len(one.votes) > 1] if found else []
    vetoes = found.vetoes if found else ()
    fields = [one for one in fields if one.decision or one.path in vetoes]
    fields.sort(key=lambda field: (field.path not in vetoes, field.agreement))
    disputes = tuple(_dispute(field, answers) for field in fields[:_MAX_DISPUTES])
    return msgspec.json.encode(Preview(disputes, read_facts(request))).decode()


def read_previews(connection: sa.Connection, ids: Sequence[str]) -> dict[str, Preview]:
    query = sa.select(cases.c.id, case_previews.c.data).join(case_previews)
    rows = connection.execute(query.where(cases.c.id.in_(ids)))
    return {row.id: msgspec.json.decode(row.data, type=Preview) for row in rows}


def vote_texts(field: FieldVotes, answers: Sequence[Answer]) -> list[str]:
    """Each vote's value, whole, and never the same text for a number and a string."""
    values = [vote.value for vote in field.votes]
    spelt = [json.dumps(value, ensure_ascii=False) for value in values]
    if len(set(spelt)) < len(spelt) or any(map(_CUT.search, spelt)):
        for at, vote in enumerate(field.votes):
            for answer in (answers[i] for i in vote.answers[:1] if i < len(answers)):
                if whole := values_in(read_document(answer, (field.path,)), field.path):
                    values[at] = whole[0] if len(whole) == 1 else whole
    absent = "(no call)" if field.path == TOOL else "(absent)"
    spelt = [absent if one is None else json.dumps(one, ensure_ascii=False) for one in values]
    bare = [
        value if isinstance(value, str) and value and value == value.strip() else text
        for value, text in zip(values, spelt, strict=True)
    ]
    return [encodable(text) for text in (bare if len(set(bare)) == len(bare) else spelt)]


def _dispute(field: FieldVotes, answers: Sequence[Answer]) -> Dispute:
    texts = vote_texts(field, answers)
    votes = zip(texts[:_MAX_DISPUTES], field.votes, strict=False)
    chips = tuple((excerpt(text, texts, _MAX_CHIP).text, vote.count) for text, vote in votes)
    rest = sum(vote.count for vote in field.votes[_MAX_DISPUTES:])
    return Dispute(short(field.path), (*chips, ("(others)", rest)) if rest else chips)


def read_facts(request: Request) -> tuple[Fact, ...]:
    """The values of a question that is mostly JSON, or else its sentences and lines."""
    asked = (turn.text for turn in reversed(request.turns) if turn.role == "user")
    text = next(asked, "")[:_MAX_TEXT]
    leaves = list(islice(_leaves(_record_in(text), ""), _MAX_LEAVES))
    if not leaves:
        pieces = [piece[0] for piece in islice(_PIECE.finditer(text), _MAX_LEAVES)]
        # A template's own words come first, and what was put into it comes last.
        del pieces[_MAX_FACTS // 4 : -3 * _MAX_FACTS // 4]
        return tuple(Fact("", piece) for piece in pieces)
    # One of each rank in turn, or the kinds of which there are many would crowd out the rest.
    taken: dict[int, int] = {}
    ranked = []
    for path, value in sorted(leaves, key=lambda leaf: leaf[0].count(".")):
        rank = _rank(path.lower())
        taken[rank] = taken.get(rank, 0) + 1
        ranked.append((rank == len(_TELLING), taken[rank], rank, path, value))
    ranked.sort(key=lambda one: one[:3])
    return tuple(
        Fact(encodable(short(path)), encodable(short(" ".join(value.split()), _MAX_FACT)))
        for *_, path, value in ranked[:_MAX_FACTS]
    )


def _record_in(text: str) -> Any:
    """The longest object or list of objects, if it is more than an aside or a format's example."""
    best, size, at = None, len(text) // 3, 0
    for _ in range(20):
        if not (start := _JSON_START.search(text, at)):
            break
        try:
            value, at = json.JSONDecoder(strict=False).raw_decode(text, start.start())
        except (ValueError, RecursionError):
            at = start.end()
            continue
        if at - start.start() > size:
            best, size = value, at - start.start()
    return best


def _leaves(value: Any, path: str, depth: int = 20) -> Iterator[tuple[str, str]]:
    value = decoded(value)
    if isinstance(value, dict):
        for key, item in value.items() if depth else ():
            yield from _leaves(item, f"{path}.{key[:100]}".removeprefix("."), depth - 1)
    elif isinstance(value, list):
        for item in value if depth else ():
            yield from _leaves(item, path, depth - 1)
    elif value is not None and str(value).strip():
        yield path, value if isinstance(value, str) else json.dumps(value)


def _rank(path: str) -> int:
    return next((n for n, names in enumerate(_TELLING) if names.search(path)), len(_TELLING))
