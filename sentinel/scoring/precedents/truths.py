"""From what people said of a request to its precedent."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any

from msgspec import msgpack
from msgspec.structs import replace

from sentinel.domain.assessment import FieldRules
from sentinel.domain.precedent import Mark, MarkKind, Marks, Precedent, Ruling, Vector
from sentinel.domain.votes import HASHED
from sentinel.scoring.decisions.hashes import hash_key, hash_value
from sentinel.scoring.decisions.paths import plain, setting_for
from sentinel.scoring.decisions.roles import infer_type, last_word
from sentinel.scoring.precedents.marks import (
    MAX_ITEMS,
    MAX_MARKS,
    OPEN_KEYS,
    counterpart,
    first_term,
    hash_path,
    is_label,
)


def precedent_of(
    id: str,
    vector: Vector,
    primary: Marks,
    *,
    correct: bool | None = None,
    truth: Marks = (),
    better: Marks = (),
) -> Precedent | None:
    """None if what is known decides nothing. `better` is an answer chosen over the primary."""
    right, wrong = truth, Marks()
    if not any(counterpart(mark, primary) for mark in truth):
        right = truth + (primary if correct else better)
        wrong = primary if correct is False else ()
    if not (vector.entries and (right or wrong)):
        return None
    return Precedent(id, vector, msgpack.encode(Ruling(right, wrong)))


def stated_truth(
    secret: bytes, truth: Mapping[str, Any], primary: Marks, rules: FieldRules
) -> Marks:
    """From true values by path, as a row has them."""
    return tuple(islice(_stated(secret, truth, primary, rules), MAX_MARKS))


def stored_truth(secret: bytes, truth: Mapping[str, str], answers: Sequence[Marks]) -> Marks:
    """From an outcome's label: votes by recorded path. Only the answers show what they are."""
    found = []
    for path, vote in truth.items():
        parts = (p if p.startswith(HASHED) else hash_key(secret, p) for p in path.split("."))
        hashed = ".".join(parts)
        if given := [mark for mark in chain(*answers) if mark.paths[0] == hashed]:
            unseen = replace(given[0], values=(vote,), copied=None)
            mark = next((mark for mark in given if vote in mark.values), unseen)
            found.append(
                mark if mark.kind is MarkKind.VALUE else replace(mark, kind=MarkKind.LABEL)
            )
    return tuple(found[:MAX_MARKS])


def _stated(
    secret: bytes, truth: Mapping[str, Any], primary: Marks, rules: FieldRules
) -> Iterator[Mark]:
    pending = [(plain(path), value) for path, value in truth.items()]
    for path, value in pending:  # It grows on the way.
        if isinstance(value, dict):
            pending += [(f"{path}.{key}", inner) for key, inner in value.items()]
            continue
        items, keys = value if isinstance(value, list) else [value], tuple(path.split("."))
        if len(items) > MAX_ITEMS or any(isinstance(item, dict | list) for item in items):
            continue
        # Only an answer shows how its field is compared, so this takes each way that it may be.
        types = dict.fromkeys([setting_for(rules.types, None, keys) or infer_type(keys), None])
        hashes = (
            hash_value(secret, value, type, unordered=unordered)
            for type in types
            for unordered in (False, True)
        )
        first = first_term(secret, items[0]) if items else None
        mark = Mark((hash_path(secret, path),), (*dict.fromkeys(hashes),), MarkKind.VALUE, first)
        answered = counterpart(mark, primary)
        if answered and answered.kind is not MarkKind.VALUE:
            yield replace(mark, kind=MarkKind.LABEL)
        elif all(isinstance(one, bool) or is_label(one) for one in items):
            yield mark if last_word(keys) in OPEN_KEYS else replace(mark, kind=MarkKind.LABEL)
        else:
            yield mark
