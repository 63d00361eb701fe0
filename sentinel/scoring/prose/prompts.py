"""The question, as far as reading an answer needs it."""

import re
from bisect import bisect_left
from functools import lru_cache

from msgspec import Struct

from sentinel.domain.answer import Question
from sentinel.scoring.prose.choices import read_options
from sentinel.scoring.prose.sentences import ends
from sentinel.scoring.prose.terms import Kind, read_terms
from sentinel.scoring.prose.verdicts import Judgment, read_judgment
from sentinel.scoring.values.value import tidy

_MAX_CHARS = 8_000
_OPTION = re.compile(r"(?:\b(?:or|versus|vs|oder|ou|или)\b|还是|[/|])", re.IGNORECASE)
_YES_OR_NO = re.compile(
    r"(?:^|[.\n] ?)(?:is|are|was|were|do|does|did|has|have|should)\b[^.?\n]{1,200}\?\s*$",
    re.IGNORECASE,
)
_HAS_CODE = re.compile(r"```|\bdef \w+\(|\bassert |\b(?:print|console\.log)\(")
# The verb must be a request: an "out-of-bounds write" and a "command injection" ask for nothing.
_ASKS_FOR_CODE = re.compile(
    r"(?:^|[.?!:,] |\b(?:please|you|and|to) )"
    r"(?:write|give|generate|create|implement|fix|complete|convert|rewrite|refactor)\b"
    r"|\b(?:command|query|script|one-liner|regex)\b(?! injection)",
    re.IGNORECASE | re.MULTILINE,
)


class PromptTerms(Struct, frozen=True):
    text: str
    given: frozenset[str]
    """Terms that an answer may repeat without adding anything."""
    options: frozenset[str]
    """Terms that the question offers as alternatives, so repeating one is the answer."""
    predicate: str | None
    """The last term of a question that asks for yes or no."""
    lettered: dict[str, str]
    """A multiple choice: each option's letter and text."""
    judgment: Judgment | None
    """What it asks to be judged, if it does."""
    has_code: bool
    asks_for_code: bool


def read_prompt(question: Question) -> PromptTerms:
    return _read(ends(question.text, _MAX_CHARS), ends(question.context, _MAX_CHARS // 4))


@lru_cache(maxsize=16)  # each wave of a request reads it again
def _read(text: str, context: str) -> PromptTerms:
    text = tidy(text)
    terms = read_terms(text)
    starts = [term.start for term in terms]
    options: set[str] = set()
    for match in _OPTION.finditer(text):
        after = bisect_left(starts, match.end())
        first = after - 1
        while first > 0 and text[terms[first - 1].end : terms[first].start].strip() == ",":
            first -= 1
        options.update(term.key for term in terms[max(first, 0) : after + 1])
    # An identifier from the question is one that the answer chose among those at hand.
    identifiers = {term.key for term in terms if term.kind is Kind.IDENTIFIER}
    options |= identifiers if len(identifiers) > 1 else set()
    return PromptTerms(
        text=text,
        given=frozenset(term.key for term in terms) - options,
        options=frozenset(options),
        predicate=terms[-1].key if terms and not options and _YES_OR_NO.search(text) else None,
        lettered=read_options(text),
        judgment=read_judgment(text, context),
        has_code=_HAS_CODE.search(text) is not None,
        asks_for_code=_ASKS_FOR_CODE.search(text) is not None,
    )
