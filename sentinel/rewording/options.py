"""A question's lettered options, and the same options in another order.

The letters stay and the words move, so the question keeps its meaning only if nothing else in the
request names an option by its letter or its place.
"""

import json
import re
from collections.abc import Iterator
from itertools import pairwise

from msgspec import Struct

from sentinel.domain.request import CallPart, MediaPart, OtherPart, Part, Request, Turn
from sentinel.rewording.letters import LETTERS, PLACE, Relabelling, mentions
from sentinel.rewording.literals import Span, spans

_LINE = re.compile(
    r"^ {0,3}(?:[-*] )?(?:\*\*)?(?:[(\[]?([A-Za-z])[)\]]|([A-Za-z])[.:])(?:\*\*)?[ \t]++([^\r\n]+)",
    re.MULTILINE,
)
_CHOICE = re.compile(r"\b(?:choose|choices?|options?|select|pick|which|answers)\b", re.IGNORECASE)
_BY_LETTER = re.compile(
    r"\b(?:(?:the|a|one|its|single|correct|option(?:'s)?) letter|multiple.choice"
    r"|(?-i:A(?:,| or) B))\b|^answer:",
    re.IGNORECASE | re.MULTILINE,
)
_YES_OR_NO = re.compile(r"(?:^|[.!?] )(?:is|are|was|were|do|does|did|can|may|should)\b[^.!?]*+\?\Z")
_SEQUENCE = re.compile(r"\b(?:steps|parts|each of|all (?:parts|questions))\b", re.IGNORECASE)
_CATCH_ALL = re.compile(
    r"(?:(?:all|none|both|neither|any)(?: of (?:the above|these|them|the others?)(?: \w+){0,2})?"
    r"|other|something else)\W{0,3}",
    re.IGNORECASE,
)
_RELATIVE = re.compile(
    r"\b(?:the above|above\W{0,3}$|below\W{0,3}$|of these|previous|preceding|former|latter"
    r"|same as|otherwise)|\?\W{0,3}$|^(?:then|next,|finally|therefore|except|however)\b",
    re.IGNORECASE,
)
_CONTINUED = re.compile(r"\r?\n(?:[ \t]++\S|[a-z])")


class ListedOptions(Struct, frozen=True):
    text: str
    places: tuple[Span, ...]
    """Where each option's words are."""
    start: int
    """Where the first one's line begins."""

    @property
    def words(self) -> list[str]:
        return [self.text[start:end] for start, end in self.places]

    @property
    def movable(self) -> int:
        """How many come before those, such as "none of the above", that must stay last."""
        words = self.words
        while words and _CATCH_ALL.fullmatch(words[-1]):
            words.pop()
        return len(words)

    @property
    def around(self) -> str:
        return f"{self.text[: self.start]}\n{self.text[self.places[-1][1] :]}"

    def rotated(self, steps: int) -> tuple[str, Relabelling]:
        """Every movable option gets another letter, so a liking for one letter shows."""
        words, count = self.words, self.movable
        order = [(at + steps) % count if at < count else at for at in range(len(words))]
        text = self.text
        for (start, end), source in reversed(list(zip(self.places, order, strict=True))):
            text = text[:start] + words[source] + text[end:]
        letters = "".join(LETTERS[source] for source in order)
        return text, Relabelling(letters, tuple(words[source] for source in order))


def movable_options(text: str, request: Request) -> ListedOptions | None:
    """The options in this text of the request, if another order surely means the same."""
    found = _read(text)
    if not found or found.movable < 2 or request.continues:
        return None
    words = found.words
    if len(set(map(str.casefold, words))) < len(words) or _is_quoted(found):
        return None
    if _SEQUENCE.search(found.around) or any(map(_RELATIVE.search, words[: found.movable])):
        return None
    if any(_is_unread(part) for turn in request.turns for part in turn.parts):
        return None
    told = [found.around, *_other_texts(request, found)]
    named = any(_names_one(one, len(words)) for one in (*told, *words))
    return found if _is_offered(found, told) and not named else None


def _is_offered(options: ListedOptions, told: list[str]) -> bool:
    """A dialogue, a timeline and a contract's clauses have letters too, and their order counts."""
    lead = options.text[: options.start].rstrip().rpartition("\n")[2]
    if _CHOICE.search(lead) or any(map(_BY_LETTER.search, told)):
        return True
    if not lead.endswith("?") or ":" in options.text[options.start : options.places[0][0]]:
        return False
    answered = any(word.lower().startswith(("yes", "true")) for word in options.words)
    return answered or " or " in lead or not _YES_OR_NO.search(lead.lower())


def _read(text: str) -> ListedOptions | None:
    """A text's only lettered list, with one line for each option."""
    lines = list(_LINE.finditer(text))
    letters = "".join(line[1] or line[2] for line in lines)
    if len(lines) < 2 or letters not in (LETTERS[: len(lines)], LETTERS[: len(lines)].lower()):
        return None
    if any(text[one.end() : other.start()].strip() for one, other in pairwise(lines)):
        return None
    if _CONTINUED.match(text, lines[-1].end()):
        return None
    places = tuple((line.start(3), line.start(3) + len(line[3].rstrip())) for line in lines)
    return ListedOptions(text, places, lines[0].start())


def _is_unread(part: Part) -> bool:
    """A figure may have the letters in it, and so may a prompt that the provider keeps."""
    return isinstance(part, MediaPart) or (isinstance(part, OtherPart) and part.kind == "prompt")


def _is_quoted(options: ListedOptions) -> bool:
    """Whether a literal reaches beyond one option's words, as a code block around them does."""
    first, last = options.start, options.places[-1][1]
    return any(
        start < last and first < end and not any(a <= start and end <= b for a, b in options.places)
        for start, end in spans(options.text)
    )


def _other_texts(request: Request, options: ListedOptions) -> Iterator[str]:
    """All else that the model reads, less worked examples."""
    users = (turn for turn in reversed(request.turns) if turn.role == "user")
    asked = next((turn for turn in users if options.text in turn.text), None)
    example, before = False, True
    for turn in request.turns:
        before = before and turn is not asked
        if turn.role != "assistant":
            example = before and _is_example(turn, options)
        if not example:
            yield from _texts(turn, options.text if turn is asked else "")
    tools = [(tool.name, tool.description, tool.parameters) for tool in request.tools]
    yield _as_text([tools, request.schema])


def _is_example(turn: Turn, options: ListedOptions) -> bool:
    """An earlier question with options of its own, to which its answer's letter belongs."""
    own = _read(turn.text) if turn.role == "user" else None
    return own is not None and set(own.words) != set(options.words)


def _texts(turn: Turn, left_out: str) -> Iterator[str]:
    for part in turn.parts:
        if isinstance(part, CallPart):
            yield _as_text(part.arguments)
        elif isinstance(part, OtherPart):
            yield _as_text(part.value)
        elif not isinstance(part, MediaPart) and part.text.rstrip() != left_out.rstrip():
            yield part.text


def _as_text(value: object) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text.replace("\\n", "\n")


def _names_one(text: str, count: int) -> bool:
    """A list of all the letters, as in "A, B or C" and "A-C", singles out none."""
    letters = LETTERS[:count]
    between = r"[\s\"'`*(),/|]{1,12}+(?:(?:or|and)[\s\"'`*(]{1,6}+)?"
    every = rf"\b(?:{between.join(letters)}|A ?(?:-|–|to|through) ?{letters[-1]})\b"
    rest = re.sub(every, " ", text, flags=re.IGNORECASE)
    return bool(PLACE.search(rest) or next(mentions(rest, count), None))
