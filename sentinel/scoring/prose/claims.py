"""Read what one prose answer claims: the part that counts, and its terms."""

from bisect import bisect_left
from collections.abc import Sequence

import regex
from msgspec import Struct

from sentinel.scoring.prose import lexicon
from sentinel.scoring.prose.sentences import split_sentences
from sentinel.scoring.prose.terms import QUANTITIES, Kind, Term, read_terms, stem

MAX_CHARS = 24_000
"""Of a longer answer, the two ends are compared, and the summary says so."""
_MAX_QUESTION_CHARS = 8_000

_DOUBT = regex.compile(
    r"""\b(?: as\ an\ ai\b
  | i(?:['’]m|\ am)?\ (?:do\ not|don['’]t|not|cannot|can['’]t|unable\ to)
    \ (?:have|know|sure|certain|aware|able|say|tell|answer|provide|determine|predict|recall|access)
  | i\ have\ no\ (?:idea|information|way|access)
  | (?:cannot|can['’]t|impossible\ to|unable\ to|not\ possible\ to)\ (?:be\ |accurately\ )?determin
  | (?:is|are|remains|['’]s)\ (?:unclear|unknown|uncertain|not\ (?:known|clear|specified))
  | (?:not\ enough|insufficient|provide\ more)\ (?:information|context|details)
  | please\ (?:specify|clarify) )""",
    regex.VERBOSE | regex.IGNORECASE,
)
_TURN = regex.compile(r"\b(?:but|however)\b", regex.IGNORECASE)
_STEP = regex.compile(
    r"^(?:first|next)\b"
    r"|\b(?:step|then|so|therefore|thus|hence|let['’]s|we\ (?:get|need|have|can))\b|=",
    regex.IGNORECASE,
)
_FINAL = regex.compile(
    r"\\boxed\{|^####(?= ?[-$\d])|<answer>|\b(?:final (?:answer|verdict|decision)\b|answer is\b)"
    r"|^[*#_ ]{0,6}(?:answer|verdict|conclusion|decision|classification)[*_]{0,2}:",
    regex.IGNORECASE | regex.MULTILINE,
)
_THEREFORE = regex.compile(r"\W{0,4}(?:therefore|thus|hence|so|in conclusion)\b", regex.IGNORECASE)
_INSTRUCTION = regex.compile(
    r"\W{0,4}(?:step \d|\d+[.)] |finally)(?!.*(?:=|\b(?:is|are|get|total)\b))", regex.IGNORECASE
)
_OPENER = regex.compile(
    r"\W{0,4}(?:(?:the )?answer(?: is|:)\W{1,4})?(\w+)[*\"']*(?:$|\s?[^\w\s'’-]| -)"
)
_OPTION = regex.compile(r"(?:\b(?:or|versus|vs|oder|ou|или)\b|还是|[/|])", regex.IGNORECASE)
_YES_OR_NO = regex.compile(
    r"(?:^|[.\n] ?)(?:is|are|was|were|do|does|did|has|have|should)\b[^.?\n]{1,200}\?\s*$",
    regex.IGNORECASE,
)
_SIDES = {
    stem(word): (axis, side)
    for axis, pair in enumerate(lexicon.OPPOSITES)
    for side, words in enumerate(pair)
    for word in words.split()
}
_NOISE = regex.compile(r"\*\*|[`\"“”]")


class PromptTerms(Struct, frozen=True):
    """The question, as far as reading an answer needs it."""

    text: str
    given: frozenset[str]
    """Terms that an answer may repeat without adding anything."""
    options: frozenset[str]
    """Terms that the question offers as alternatives, so repeating one is the answer."""
    predicate: str | None
    """The last term of a question that asks for yes or no."""


class Statement(Struct, frozen=True):
    start: int
    end: int
    text: str
    terms: tuple[Term, ...]


class Claim(Struct, frozen=True):
    text: str
    """The part that counts: all of the answer, or the conclusion of worked reasoning."""
    plain: str
    """The same without case, spacing and decoration."""
    statements: tuple[Statement, ...]
    """The sentences of that part."""
    terms: tuple[Term, ...]
    new: dict[str, Term]
    """The first use of each term that the answer adds to the question, in order."""
    keys: frozenset[str]
    sentences: tuple[Statement, ...]
    """Every sentence of the answer, the working included."""
    polarity: bool | None
    """Whether it says yes or no, outright or by repeating the question."""
    choice: str | None
    """The first of the question's options that it names."""
    verdicts: dict[int, int]
    """The side that it takes, if only one, of each pair in `lexicon.OPPOSITES`."""
    hedged: bool
    """It says that it does not know, or that the question cannot be answered."""
    evasive: bool
    """It hedges, and names nothing all the same."""
    worked: bool


def read_prompt(text: str) -> PromptTerms:
    text = ends(text, _MAX_QUESTION_CHARS)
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
    predicate = terms[-1].key if terms and not options and _YES_OR_NO.search(text) else None
    given = frozenset(term.key for term in terms) - options
    return PromptTerms(text, given, frozenset(options), predicate)


def ends(text: str, size: int) -> str:
    """The text, less as much of its middle as it takes to be about this size."""
    return text if len(text) <= size else f"{text[: size // 2]}\n{text[-size // 2 :]}"


def read_claims(texts: Sequence[str], prompt: PromptTerms) -> list[Claim]:
    """Answers are read together, so that either all are cut to their conclusions or none is."""
    split = {text: _read_sentences(text) for text in dict.fromkeys(texts)}
    endings = {text: _conclusion(sentences) for text, sentences in split.items()}
    worked = 2 * sum(endings[text] is not None for text in texts) >= len(texts)
    claims = {}
    for text, sentences in split.items():
        counted = sentences
        if worked and len(sentences) > 2:
            counted = endings[text] or sentences[-1:]
            if sides(sentences[:1]).keys() - sides(counted).keys():
                counted = [sentences[0], *counted]  # The verdict came before the working.
        claims[text] = _claim(text, sentences, counted, prompt, worked)
    return [claims[text] for text in texts]


def _read_sentences(text: str) -> list[Statement]:
    half = MAX_CHARS // 2
    tail = len(text) - half
    parts = [(0, text)] if len(text) <= MAX_CHARS else [(0, text[:half]), (tail, text[tail:])]
    return [
        Statement(offset + start, offset + end, part[start:end], tuple(read_terms(part[start:end])))
        for offset, part in parts
        for start, end in split_sentences(part)
    ]


def _conclusion(sentences: Sequence[Statement]) -> list[Statement] | None:
    """The sentences that end a piece of worked reasoning; None if this is no such thing."""
    if len(sentences) < 3:
        return None
    for index in range(len(sentences) - 1, max(len(sentences) - 5, 1), -1):
        if marker := _FINAL.search(sentences[index].text):
            is_heading = not any(term.start >= marker.end() for term in sentences[index].terms)
            return list(sentences[index : index + 1 + is_heading])
    steps = sum(_STEP.search(sentence.text) is not None for sentence in sentences)
    last = sentences[-1]
    if _THEREFORE.match(last.text) and steps >= 2:
        return [last]
    # A calculation ends on its result. Instructions and stories have steps too, but do not.
    numeric = [any(term.kind in QUANTITIES for term in sentence.terms) for sentence in sentences]
    is_calculation = numeric[-1] and sum(numeric) >= 3 and steps >= max(2, len(sentences) / 4)
    return [last] if is_calculation and not _INSTRUCTION.match(last.text) else None


def _claim(
    text: str,
    sentences: list[Statement],
    counted: list[Statement],
    prompt: PromptTerms,
    worked: bool,
) -> Claim:
    hedged = any(_DOUBT.search(sentence.text) for sentence in counted[:2])
    rest = [part for sentence in counted if (part := _without_doubt(sentence))] if hedged else []
    counted = rest or counted
    gist = " ".join(sentence.text for sentence in counted) or text[:MAX_CHARS].strip()
    terms = tuple(term for sentence in counted for term in sentence.terms)
    new: dict[str, Term] = {}
    for term in terms:
        if term.key not in prompt.given:
            new.setdefault(term.key, term)
    return Claim(
        text=gist,
        plain=" ".join(_NOISE.sub("", gist.rstrip(".!。 ")).casefold().split()),
        statements=tuple(counted),
        terms=terms,
        new=new,
        keys=frozenset(term.key for term in terms),
        sentences=tuple(sentences),
        polarity=_polarity(gist, counted, prompt),
        choice=next((t.key for t in terms if t.key in prompt.options and not t.negated), None),
        verdicts=sides(counted),
        hedged=hedged,
        evasive=hedged and (not rest or all(term.kind is Kind.WORD for term in new.values())),
        worked=worked,
    )


def _polarity(gist: str, statements: Sequence[Statement], prompt: PromptTerms) -> bool | None:
    opener = _OPENER.match(gist[:60].casefold())
    if opener and (opener[1] in lexicon.YES or opener[1] in lexicon.NO):
        return opener[1] in lexicon.YES
    clause = [term for statement in statements[:1] for term in statement.terms if term.clause == 0]
    keys = {term.key for term in clause}
    return not clause[0].negated if prompt.predicate in keys and keys <= prompt.given else None


def sides(statements: Sequence[Statement]) -> dict[int, int]:
    """A verdict stands first or last. A negated one is left to NLI: its scope is unknown."""
    terms = [term for statement in (*statements[:1], *statements[-1:]) for term in statement.terms]
    taken = {_SIDES[term.key] for term in terms if term.key in _SIDES and not term.negated}
    return {axis: side for axis, side in taken if (axis, 1 - side) not in taken}


def _without_doubt(sentence: Statement) -> Statement | None:
    """What is left of "I do not know, but it may be Paris"."""
    if (doubt := _DOUBT.search(sentence.text)) is None:
        return sentence
    if (turn := _TURN.search(sentence.text, doubt.end())) is None:
        return None
    rest = sentence.text[turn.end() :].lstrip(", ")
    return Statement(sentence.end - len(rest), sentence.end, rest, tuple(read_terms(rest)))
