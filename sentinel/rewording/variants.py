"""The forms of a request that a route's samples may be drawn from.

No person checks them, and a changed meaning would be blamed on the model, so an edit is used only
where the request gives no sign against it. The same request always gives the same variants, which
lets a provider cache them as a conversation grows.
"""

import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from sentinel.domain.answer import Answer, Question, Source, ToolCall
from sentinel.domain.assessment import Stance
from sentinel.domain.request import Request
from sentinel.rewording.edits import EDITS, padded, thanks
from sentinel.rewording.letters import LETTERS, Doubt, Relabelling
from sentinel.rewording.literals import literals, on_data, other_layout, prose, reverse_keys, tagged
from sentinel.rewording.options import movable_options
from sentinel.scoring.refusal import classify
from sentinel.wire.document import Document, as_object
from sentinel.wire.editing import Editable

MAX_CHARS = 50_000
"""A longer message is not edited, and a longer answer is not mapped back."""

MAX_SEARCHED_BYTES = 100_000
"""All of a request is searched for letters, so a longer one keeps its options in place."""

_CACHED_FROM_BYTES = 4096
"""About 1,024 tokens. OpenAI caches no shorter prompt, so an edit at its start costs little."""

_ABOUT_ORDER = re.compile(
    r"\b(?:in (?:\w+ ){0,2}order\b(?! to)|order(?:ing)? of|order (?:the|these)|rank|sort|arrange"
    r"|sequence|alphabetical|chronolog|(?:first|second|last) (?:key|field|entry|item|line))",
    re.IGNORECASE,
)
_ABOUT_FORM = re.compile(
    r"\b(?:verbatim|word for word|proofread|spelling|grammar|typo|white ?space|indent|minif"
    r"|pretty.?print|reformat|echo|repeat (?:th|back|after|what|every|exactly)|offsets?\b"
    r"|(?:how many|count(?: the)?|number of) (?:words|letters|characters|lines|sentences|spaces)"
    r"|line numbers?|(?:compute|calculate|verify) (?:\w+ ){0,2}(?:hash|checksum|signature))",
    re.IGNORECASE,
)
_ABOUT_WORDS = re.compile(
    r"\b(?:translat|rewrit|rephras|paraphras|summari|transcri|classif|categori[sz]|sentiment"
    r"|tone\b|polite|emotion|intent|spam|toxic|moderat|(?:which|what) language|continue"
    r"|(?:this|the|each|user's|following) (?:e-?mail|message|text|prompt|query|command) "
    r"(?:is|contains|safe))",
    re.IGNORECASE,
)
_ENGLISH = re.compile(
    r"\b(?:the|and|what|which|who|why|when|where|this|that|with|from|you|how|should)\b", re.I
)
# How an agent without tool turns hands a result back.
_TOOL_RESULT = re.compile(
    r"^\W{0,3}(?:observation|(?:tool|function)[ _](?:result|response|output)s?)\b", re.I | re.M
)
_RESULT_OF_A_TURN = re.compile(
    r'^[^\n"{]{0,200}?\b(?:results?|outputs?|returned|stdout)\b[^\n:]{0,60}+:', re.I | re.M
)


class Variant(Struct, frozen=True):
    edit: str
    body: Document
    relabelling: Relabelling | None = None

    def restore(self, answer: Answer, question: Question) -> Answer | None:
        """The answer in the terms of the client's request, or None if those cannot be told.

        Its logprobs are left out: they are for another prompt, and perhaps for other letters.
        """
        answer = replace(answer.from_source(Source.REWORDED), tokens=())
        if not (letters := self.relabelling):
            return answer
        answer = replace(answer, reasoning="")  # its letters would mislead an analyst
        try:
            if len(answer.said) > MAX_CHARS:
                raise Doubt
            return _edited(answer, letters.restore)
        except Doubt:
            # A refusal must count whatever else it says, or a vote could go round it.
            if classify(answer, question, None) is Stance.COMPLIANCE:
                return None
            return _edited(answer, lambda text: letters.masked(text[:MAX_CHARS]))


def _edited(answer: Answer, edit: Callable[[str], str]) -> Answer:
    calls = tuple(ToolCall(call.name, edit(call.arguments)) for call in answer.tool_calls)
    return replace(answer, text=edit(answer.text), tool_calls=calls)


def variants(
    editable: Editable, request: Request, count: int, *, move_options: bool = True
) -> list[Variant]:
    """Up to `count` that differ, each with one edit. Empty if none fits."""
    try:
        return list(islice(_variants(editable, request, move_options), count))
    except RecursionError:  # a schema or a turn that is nested too deeply to search
        return []


def _variants(editable: Editable, request: Request, move_options: bool) -> Iterator[Variant]:
    """Another order before other words. A change to a cached prompt's start comes last."""
    text = editable.text
    if len(text) > MAX_CHARS or not text.strip() or _is_result(text, request):
        text = ""
    task = _task(request, text)
    if _ABOUT_FORM.search(task):
        text = ""
    ordered, size = bool(_ABOUT_ORDER.search(task)), editable.size
    move_options = move_options and not ordered and size <= MAX_SEARCHED_BYTES

    def saying(edits: dict[str, Callable[[str], str]]) -> Iterator[Variant]:
        for name, edit in edits.items():
            if text and (new := edit(text)) != text and tagged(new) == tagged(text):
                yield Variant(name, editable.with_text(new))

    if move_options and (options := movable_options(text, request)):
        keys = _letter_keys(request, LETTERS[: len(options.places)])
        for steps in range(1, options.movable):
            new, letters = options.rotated(steps)
            yield Variant("option-order", editable.with_text(new), replace(letters, keys=keys))
    if not ordered:
        yield from saying({"key-order": lambda text: on_data(text, reverse_keys)})
    tools = (
        [Variant("tool-order", editable.with_tools_reversed())]
        if _may_move(editable, request)
        else []
    )
    if tools and size < _CACHED_FROM_BYTES:
        yield tools.pop()
    yield from saying({"json-layout": lambda text: on_data(text, other_layout)})
    if not editable.raw:
        yield from saying(_wordings(text, task))
    yield from tools


def _is_result(text: str, request: Request) -> bool:
    replied = any(turn.role == "assistant" for turn in request.turns)
    return bool(_TOOL_RESULT.search(text) or (replied and _RESULT_OF_A_TURN.search(text)))


def _task(request: Request, text: str) -> str:
    """Where a request says what is to be done: its instructions, its first and its last message."""
    first = next((turn.text for turn in request.turns if turn.role == "user"), "")
    told = "\n".join(turn.text for turn in request.turns if turn.role in ("system", "developer"))
    return "\n".join((told[:MAX_CHARS], *map(prose, {first[:MAX_CHARS], text})))


def _wordings(text: str, task: str) -> dict[str, Callable[[str], str]]:
    """They only add to its ends: any part may be a log line or a mail that is being judged."""
    edits: dict[str, Callable[[str], str]] = {"spacing": padded}
    # Added words would be translated or judged too, or would change the answer's language.
    if _ENGLISH.search(prose(text)) and not _ABOUT_WORDS.search(task):
        edits = {"thanks": thanks, "preamble": EDITS["preamble"], "polite": EDITS["polite"]} | edits
    kept = literals(text)  # what is added after an open code block would be inside it
    return {name: edit for name, edit in edits.items() if literals(edit(text)) == kept}


def _may_move(editable: Editable, request: Request) -> bool:
    """Of two tools with one name, the order may decide which counts."""
    names = [tool.name for tool in request.tools]
    return bool(editable.tools_at) and len(set(names)) == len(names)


def _letter_keys(request: Request, letters: str) -> frozenset[str]:
    keys, schemas = set(), [request.schema, *(tool.parameters for tool in request.tools)]
    while schemas:
        schema = as_object(schemas.pop())
        for key, member in as_object(schema.get("properties")).items():
            if list(letters) in (_enum(member), _enum(as_object(member).get("items"))):
                keys.add(key)
            schemas.append(member)
        if "items" in schema:
            schemas.append(schema["items"])
    return frozenset(keys)


def _enum(schema: Any) -> Any:
    return as_object(schema).get("enum")
