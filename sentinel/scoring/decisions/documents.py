"""Read an answer's fields or tool calls into a flat list of leaves, in linear time."""

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache, partial
from itertools import accumulate, chain
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from sentinel.domain.answer import Answer, Question, ToolCall
from sentinel.domain.assessment import FieldRules
from sentinel.scoring.decisions.paths import Key, may_name_within, names, path_of, plain
from sentinel.scoring.structure.calls import ParsedCall, find_calls
from sentinel.scoring.structure.json_text import Parsed, decoded, find_json, read_arguments
from sentinel.scoring.structure.labelled import CONCLUSION, find_labelled, is_short, key_of
from sentinel.scoring.structure.records import as_record, bare_value, field_labels

TOOL = "tool"
"""The path of the called tools' names."""

_MAX_DEPTH = 12
_MAX_LEAVES = 2_000
"""These two bound only the parts in which the route names no field."""
_MAX_NAMED_DEPTH = 500
"""Not far past this, the JSON parser gives up."""
_MAX_PATH_CHARS = 4_000

_MAX_AROUND = 300
"""The characters of prose beside JSON that is surely the answer."""

_ASKS_FOR_JSON = re.compile(r"JSON(?![.\w]\w)|(?<!import)[ `]json(?![.\w]\w)|\{\s*+\"")
_WRAPPERS = {"", "result", "response", "answer", "output", "root", "analysis", "report"}
_ALL_BUT_BRACKETS = re.compile(r'"(?:[^"\\]|\\.)*+"?|[^][{}"]+', re.DOTALL)

Item = tuple[tuple[tuple[str, ...], int], ...]
"""A call, then each array on the way: its keys, and the position within it."""


class Leaf(Struct, frozen=True):
    tool: str | None
    keys: tuple[str, ...]
    """From the top of the content or the arguments, without array positions."""
    item: Item
    value: Any

    @property
    def path(self) -> str:
        return path_of(self.tool, self.keys)

    @property
    def in_record(self) -> bool:
        """Whether its item is an object, and not this value itself."""
        return self.keys != self.item[-1][0]


class Document(Struct, frozen=True):
    tools: tuple[str, ...]
    """The names called, sorted; empty for JSON content."""
    leaves: tuple[Leaf, ...]
    complete: bool = True
    """False when the JSON was cut off, so that a missing field says nothing."""
    blanks: frozenset[Key] = frozenset()
    """The fields that are null or empty. They leave no leaf, so they equal an absent key."""
    unread: bool = False
    """Whether a part that may hold a named field could not be read."""
    unfinished: Key | None = None
    """The text, number or array in the middle of which it was cut off."""
    literal: str | None = None
    """The object or array as it was written, if the answer holds nothing else."""

    def cut_within(self, tool: str | None, keys: tuple[str, ...]) -> bool:
        cut = self.unfinished
        return cut is not None and cut == (tool, keys[: len(cut[1])])


def read_document(
    answer: Answer, named: Sequence[str] = (), question: Question | None = None
) -> Document | None:
    """The answer's tool calls, or else its JSON, or else the labels that `named` names.

    None for prose. The fields that the paths in `named` name are read at any size.
    """
    return _read_one(answer, named, question) or _read_labelled({0: answer}, named, {}, True).get(0)


def read_documents(
    question: Question, answers: Sequence[Answer], rules: FieldRules
) -> dict[int, Document | None]:
    """Of each usable answer. Whether labelled text has fields depends on the whole set."""
    usable = {index: answer for index, answer in enumerate(answers) if answer.usable}
    documents = {i: _read_one(answer, rules.named, question) for i, answer in usable.items()}
    texts = {index: usable[index] for index, document in documents.items() if document is None}
    documents |= _read_labelled(texts, (*rules.named, *rules.ignore), documents, False)
    if documents.get(0):  # The fields of one that was cut off may have been still to come.
        cut = (i for i, answer in texts.items() if not documents[i] and _is_cut_off(answer))
        documents |= dict.fromkeys(cut, Document((), (), complete=False))
    return documents


def _is_cut_off(answer: Answer) -> bool:
    return answer.finish_reason == "length" and not answer.refusal


def _read_one(answer: Answer, named: Sequence[str], question: Question | None) -> Document | None:
    if named and any(
        map(_too_deep, [call.arguments for call in answer.tool_calls] or [answer.text])
    ):
        tools = tuple(sorted(call.name for call in answer.tool_calls))
        return Document(tools, (), complete=False, unread=True)
    if answer.refusal and not answer.tool_calls:
        return None
    calls, marked, content = _parse(answer.text.strip(), answer.tool_calls, _is_cut_off(answer))
    if calls and (marked or all(_is_offered(call, named, question) for call in calls)):
        return _flatten([(call.name, call.arguments) for call in calls], named)
    if content is None:
        return None
    document = _flatten([(None, content)], named)
    if content.around > _MAX_AROUND and question and _is_example(document, named, question):
        return None
    if content.literal is None and (stated := _stated_beside(answer, document, named)):
        return replace(document, leaves=(*document.leaves, *stated))
    return document


def _is_example(document: Document, named: Sequence[str], question: Question) -> bool:
    """JSON within a long text is a payload or a setting, unless it was asked for or concludes."""
    if question.schema or _ASKS_FOR_JSON.search(f"{question.context}\n{question.text}"):
        return False
    return not document.unread and not any(
        names(named, None, keys) or any(CONCLUSION.fullmatch(key_of(key)) for key in keys)
        for keys in {leaf.keys for leaf in document.leaves}
    )


def _stated_beside(answer: Answer, document: Document, named: Sequence[str]) -> list[Leaf]:
    """JSON that an answer gives as evidence must not hide the `Verdict:` line beside it."""
    if not (found := _labelled(answer.text.strip())) or not document.complete:
        return []
    fields = [*(leaf.keys for leaf in document.leaves), *(keys for _, keys in document.blanks)]
    within = set(map(key_of, set(chain(*fields))))  # Its own lines look like labels too.
    paths = {key_of(plain(path)): plain(path) for path in named}
    return [
        Leaf(None, (paths.get(key, key),), (((), 0),), value)
        for key, value in found.pairs
        if key not in within and (key in paths or CONCLUSION.fullmatch(key))
        if isinstance(value, str | int | float) and is_short(value) and value not in ("{", "[")
    ]


@lru_cache(maxsize=32)  # Each wave, veto and override reads the same answers again.
def _parse(
    text: str, native: tuple[ToolCall, ...], cut_off: bool
) -> tuple[list[ParsedCall], bool, Parsed | None]:
    """The calls, whether they are surely calls, and the JSON."""
    if native:
        calls = [ParsedCall(call.name, read_arguments(call.arguments)) for call in native]
        if cut_off and not isinstance(last := calls[-1].arguments.value, dict | list):
            calls[-1] = ParsedCall(calls[-1].name, Parsed(last, False, ()))
        return calls, True, None
    calls, marked = find_calls(text, cut_off)
    return calls, marked, None if marked else find_json(text)


def _is_offered(call: ParsedCall, named: Sequence[str], question: Question | None) -> bool:
    """Whether a text that only has the shape of a call is one."""
    if question is None:  # Then a route that names the parts of that shape means them as fields.
        as_fields = any(plain(path).startswith(("name", "arg", "param")) for path in named)
        return bool(named) and not as_fields and call.arguments.value is not None
    if question.tools:
        return call.name in question.tools
    # A server with no tool parser is often told of the tools in the system prompt.
    return not question.schema and bool(call.arguments.value) and call.name in question.context


def _read_labelled(
    answers: Mapping[int, Answer],
    named: Sequence[str],
    beside: Mapping[int, Document | None],
    only_named: bool,
) -> dict[int, Document]:
    if only_named and not named:
        return {}
    texts = {i: answer.text.strip() for i, answer in answers.items() if not answer.refusal}
    found = {index: one for index, text in texts.items() if (one := _labelled(text))}
    if not found:
        return {}
    # A label is spelt as the route or another answer's JSON spells it, whatever its case.
    keys = {leaf.keys for d in beside.values() if d and not d.tools for leaf in d.leaves}
    words = [*sorted(chain(*keys)), *(word for path in named for word in plain(path).split("."))]
    spellings = {key_of(word).replace("_", ""): word for word in words}
    tops = {own[0] for own in keys if own} | {plain(path).split(".")[0] for path in named}

    def spell(key: str) -> str:
        return spellings.get(key.replace("_", ""), key)

    def wanted(key: str) -> bool:
        return spell(key) in tops or names(named, None, (spell(key),))

    if only_named and not any(wanted(key) for one in found.values() for key, _ in one.pairs):
        return {}
    whole = {index: text for index, text in texts.items() if not _is_cut_off(answers[index])}
    fields, documents = field_labels(found, whole, wanted), {}
    if fields and len({one.root for one in found.values()} - _WRAPPERS) > 1:  # <allow> or <deny>
        found = {i: replace(v, pairs=(("element", v.root), *v.pairs)) for i, v in found.items()}
        fields.add("element")
    for index, text in texts.items() if fields else ():
        one = found.get(index)
        if one is None and index in whole:
            one = bare_value(text, found.values(), fields)
        if one and (record := as_record(one, fields, spell, index not in whole)):
            documents[index] = _flatten([(None, record)], named)
    return documents


_labelled = lru_cache(maxsize=32)(find_labelled)


def values_at(answer: Answer, path: str) -> list[Any]:
    """The answer's values at a path: one for each call and array item that has it."""
    return values_in(read_document(answer, (path,)), path)


def values_in(document: Document | None, path: str) -> list[Any]:
    if document and document.tools and path == TOOL:
        return list(document.tools)
    return [leaf.value for leaf in leaves_at(document, path)]


def leaves_at(document: Document | None, path: str) -> list[Leaf]:
    fits = cache(partial(names, (path,)))
    return [leaf for leaf in document.leaves if fits(leaf.tool, leaf.keys)] if document else []


def _too_deep(text: str) -> bool:
    if text.count("[") + text.count("{") <= _MAX_NAMED_DEPTH:
        return False
    steps = (1 if bracket in "[{" else -1 for bracket in _ALL_BUT_BRACKETS.sub("", text))
    return any(depth > _MAX_NAMED_DEPTH for depth in accumulate(steps))


def _flatten(parts: Sequence[tuple[str | None, Parsed]], named: Sequence[str]) -> Document:
    """`parts` has each call's tool and arguments, or else no tool and the content."""
    leaves: list[Leaf] = []
    blanks: set[Key] = set()
    unread = False
    wanted = cache(partial(may_name_within, named))
    pending = [Leaf(tool, (), (((), n),), part.value) for n, (tool, part) in enumerate(parts)][::-1]
    while pending:
        node = pending.pop()
        tool, keys, item, value = node.tool, node.keys, node.item, decoded(node.value)
        if not isinstance(value, dict | list) and value is not None:
            leaves.append(node)
            continue
        if not value:
            blanks.add((tool, keys))
            continue
        fits = len(keys) + len(item) <= _MAX_DEPTH and len(leaves) + len(value) <= _MAX_LEAVES
        # Each value within costs the length of its path, so that has a bound even when named.
        too_long = len(keys) + sum(map(len, keys)) > _MAX_PATH_CHARS
        if not fits and (too_long or not wanted(tool, keys)):
            unread |= wanted(tool, keys)
            leaves.append(Leaf(tool, keys, item, _digest(value)))
        elif isinstance(value, dict):
            pending += [Leaf(tool, (*keys, k), item, value[k]) for k in sorted(value, reverse=True)]
        else:
            outer = item[:_MAX_DEPTH]
            pending += [Leaf(tool, keys, (*outer, (keys, n)), v) for n, v in enumerate(value)][::-1]
    tool, last = parts[-1]
    return Document(
        tools=tuple(sorted(tool for tool, _ in parts if tool is not None)),
        leaves=tuple(leaves),
        complete=all(part.complete for _, part in parts),
        blanks=frozenset(blanks),
        unread=unread,
        unfinished=None if last.unfinished is None else (tool, last.unfinished),
        literal=last.literal if tool is None else None,
    )


def _digest(value: Any) -> str:
    """Stands for a part too deep or too large to compare by field, so a change still shows."""
    try:
        text = json.dumps(value, sort_keys=True)
    except RecursionError:
        return "too-deep"
    return "sha256:" + hashlib.sha256(text.encode()).hexdigest()[:16]
