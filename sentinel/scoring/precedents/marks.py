"""What an answer decides, as keyed hashes. This is a stored format."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import regex

from sentinel.domain.answer import Answer, Question
from sentinel.domain.assessment import FieldRules
from sentinel.domain.precedent import Mark, MarkKind, Marks
from sentinel.scoring.decisions.columns import Column, tabulate
from sentinel.scoring.decisions.documents import TOOL, Document, read_documents
from sentinel.scoring.decisions.hashes import hash_key, hash_value
from sentinel.scoring.decisions.labels import abbreviations_in
from sentinel.scoring.decisions.paths import Key, names, path_of, setting_for
from sentinel.scoring.decisions.roles import (
    Role,
    infer_type,
    is_id,
    is_ordered,
    last_word,
    schema_at,
)
from sentinel.scoring.precedents.vectors import fold, term_of, words_of
from sentinel.scoring.prose.claims import Claim
from sentinel.scoring.prose.overlap import entities
from sentinel.scoring.readings import read
from sentinel.scoring.structure.labelled import CONCLUSION, key_of

MAX_MARKS = 16
_MAX_WORDS = 12
MAX_ITEMS = 100
_MIN_COPIED_CHARS = 4
"""A shorter value, such as 7, stands in many a request by chance."""
OPEN_KEYS = ("answer", "result", "name")
"""Under these keys even a single word is one of many."""
_LABEL = regex.compile(r"(?=.{1,40}$)[\p{L}\p{M}]++(?:[ _()/-]{1,2}[\p{L}\p{M}]++){0,3}[.)]?")


class Marker:
    """Marks the answers to one request. Each is read alone, so the others cannot change it."""

    def __init__(self, secret: bytes, question: Question, rules: FieldRules) -> None:
        self._secret, self._question, self._rules = secret, question, rules
        self._known: dict[tuple[str, str | None], Marks] = {}

    def __call__(self, answer: Answer) -> Marks:
        if answer.refusal or not answer.usable:
            return ()
        if (key := (answer.said, answer.finish_reason)) not in self._known:
            self._known[key] = tuple(self._read(answer))[:MAX_MARKS]
        return self._known[key]

    def has(self, term: int) -> bool:
        """Whether the request has this term anywhere, its system prompt included."""
        return term in self._terms

    def _read(self, answer: Answer) -> Iterator[Mark]:
        document, decisions = self._plain_decisions(answer)
        if not (document and decisions):
            readings = read(self._question, [answer], self._rules)
            if not (readings.decided and (document := readings.documents[0])):
                return self._prose(readings.claims[0])
            decisions = readings.decisions
        keys = {leaf.path: (leaf.tool, leaf.keys) for leaf in document.leaves}
        columns = sorted(decisions, key=lambda column: column.path.count("."))
        marks = (
            self._field(column, keys.get(column.path, (None, (TOOL,))), document)
            for column in columns[: 4 * MAX_MARKS]
            if 0 in column.values
        )
        return filter(None, marks)

    def _plain_decisions(self, answer: Answer) -> tuple[Document | None, list[Column]]:
        """Those of an object or a call, which need no reading of the request's or its own prose."""
        documents = read_documents(self._question, [answer], self._rules)
        if not (document := documents[0]) or (document.literal and "{" not in document.literal):
            return None, []
        columns = tabulate(self._question, documents, self._rules)
        return document, [column for column in columns if column.role is Role.DECISION]

    def _field(self, column: Column, key: Key, document: Document) -> Mark | None:
        """None for a value that is only an identifier from the request, such as a host."""
        (tool, keys), value, question = key, column.values[0], self._question
        items = value if isinstance(value, list) else [value]
        if len(items) > MAX_ITEMS:
            return None
        schema = schema_at(question.tools.get(tool) if tool else question.schema, keys)
        is_tool = bool(document.tools) and key == (None, (TOOL,))
        closed = is_tool or "enum" in schema or all(isinstance(item, bool) for item in items)
        named, labels = names(self._rules.named, *key), all(map(is_label, items))
        type = setting_for(self._rules.types, *key) or (None if closed else infer_type(keys))
        is_class = is_tool or ((closed or labels) and _names_a_class(keys))
        copied = not (closed or is_class or column.on_scale) and any(map(self._is_copied, items))
        if copied and not all(map(_is_name, items)):
            return None
        if is_id(keys) and not closed and not named:
            return None

        if column.on_scale:
            kind = MarkKind.LABEL if named else MarkKind.RATING
        elif is_class or (named and (closed or labels)):
            kind = MarkKind.LABEL
        else:
            offered = labels and all(map(self._is_offered, items))
            kind = MarkKind.OPTION if closed or offered else MarkKind.VALUE
        unordered = not is_ordered(keys, items)
        spellings = [value, *self._spellings(value)]
        values = (hash_value(self._secret, one, type, unordered=unordered) for one in spellings)
        paths = dict.fromkeys(hash_path(self._secret, path_of(one, keys)) for one in (tool, None))
        first = first_term(self._secret, items[0]) if copied else None
        return Mark(tuple(paths), tuple(dict.fromkeys(values)), kind, first)

    def _prose(self, claim: Claim) -> Iterator[Mark]:
        def mark(name: str, kind: MarkKind, values: Sequence[Any]) -> Mark:
            hashes = (hash_value(self._secret, value) for value in values)
            return Mark((hash_key(self._secret, f"\n{name}"),), tuple(hashes), kind)

        if claim.hedged:
            return
        if claim.verdicts:
            for axis, side in claim.verdicts.items():
                yield mark(f"verdict {axis}", MarkKind.LABEL, [side])
        elif claim.polarity is not None:
            yield mark("yes", MarkKind.OPTION, [claim.polarity])
        elif claim.commitment and claim.value:
            yield mark("value", MarkKind.VALUE, [claim.commitment.text])
        elif is_label(claim.plain) and self._is_offered(claim.plain) and len(claim.plain) > 1:
            yield mark("label", MarkKind.LABEL, [claim.plain])
        if terms := (entities(claim) or list(claim.new.values()) or claim.terms)[:_MAX_WORDS]:
            yield mark("words", MarkKind.WORDS, [f"{'not ' * t.negated}{t.key}" for t in terms])

    def _spellings(self, value: Any) -> list[str]:
        """`TP` for `True Positive` and back, where the request or the value glosses it."""
        if not is_label(value):
            return []
        pairs = self._abbreviations | abbreviations_in(value)
        said = {fold(value), *map(fold, abbreviations_in(value))}
        return [one for pair in pairs.items() if said & set(map(fold, pair)) for one in pair]

    def _is_copied(self, value: Any) -> bool:
        text = fold(str(value)[:200])
        # In the request a path may have its backslashes doubled, once or more.
        return len(text) >= _MIN_COPIED_CHARS and text.replace("\\", "") in self._request

    def _is_offered(self, value: Any) -> bool:
        """Whether the request has each of its words, as instructions have their options."""
        return self._words.issuperset(words_of(fold(str(value))))

    @cached_property
    def _request(self) -> str:
        return fold(f"{self._question.context}\n{self._question.text}").replace("\\", "")

    @cached_property
    def _words(self) -> frozenset[str]:
        return frozenset(words_of(self._request))

    @cached_property
    def _terms(self) -> frozenset[int]:
        return frozenset(term_of(self._secret, word) for word in self._words)

    @cached_property
    def _abbreviations(self) -> dict[str, str]:
        return abbreviations_in(self._question.context) | abbreviations_in(self._question.text)


def hash_path(secret: bytes, path: str) -> str:
    """Part by part, as in a record's votes, so that an outcome's label can be set against it."""
    return ".".join(hash_key(secret, part) for part in path.split("."))


def counterpart(mark: Mark, marks: Marks) -> Mark | None:
    """An answer's mark for the same field. A truth may name an argument without its tool."""
    return next((other for other in marks if mark.paths[0] in other.paths), None)


def is_label(value: Any) -> bool:
    return isinstance(value, str) and _LABEL.fullmatch(value.strip()) is not None


def _is_name(value: Any) -> bool:
    """Words, and no identifier."""
    return is_label(value) or (isinstance(value, str) and value[:1].isalpha() and " " in value)


def _names_a_class(keys: tuple[str, ...]) -> bool:
    return (
        bool(keys and CONCLUSION.fullmatch(key_of(keys[-1]))) and last_word(keys) not in OPEN_KEYS
    )


def first_term(secret: bytes, value: Any) -> int | None:
    words = words_of(fold(str(value)[:200]))
    return term_of(secret, words[0]) if words else None
