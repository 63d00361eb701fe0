"""Read what one prose answer claims: the part that counts, and its terms."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import pairwise

import regex
from msgspec import Struct
from msgspec.structs import replace

from sentinel.scoring.prose import lexicon
from sentinel.scoring.prose.commitments import Commitment, find_commitment
from sentinel.scoring.prose.prompts import PromptTerms
from sentinel.scoring.prose.sentences import ends, split_sentences
from sentinel.scoring.prose.terms import QUANTITIES, Kind, Term, read_terms, stem
from sentinel.scoring.prose.verdicts import yes_or_no
from sentinel.scoring.values.amounts import unit_of, with_unit
from sentinel.scoring.values.value import Value, tidy

MAX_CHARS = 24_000
"""Of a longer answer, the two ends are compared, and the summary says so."""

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
_THEREFORE = regex.compile(r"\W{0,4}(?:therefore|thus|hence|so|in conclusion)\b", regex.IGNORECASE)
_INSTRUCTION = regex.compile(
    r"\W{0,4}(?:step \d|\d+[.)] |finally)(?!.*(?:=|\b(?:is|are|get|total)\b))", regex.IGNORECASE
)
_SIDES = {
    stem(word): (axis, side)
    for axis, pair in enumerate(lexicon.OPPOSITES)
    for side, words in enumerate(pair)
    for word in words.split()
}
_AND = ("and", ", and", "and also", "as well as", "&")
_ITEM = regex.compile(r"(?:[-*•]|\d\d?[.)]) |\S+$")
_MAX_LISTED = 50
_NOISE = regex.compile(r"\*\*|[`\"“”]")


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
    listed: tuple[tuple[Term, Term], ...]
    """Terms of one kind that stand side by side in a list."""
    quantities: dict[Value, str]
    """Each amount that has a known unit, and the unit's word."""
    negates: bool
    identifies: bool
    """It names an identifier."""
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
    """Most of the answers work their way to a conclusion."""
    commitment: Commitment | None = None
    concludes: bool = False
    """It has a commitment, or ends on a conclusion."""

    identity: str = ""
    """Equal for answers that say the same to the letter, or in their conclusions."""

    @property
    def value(self) -> Value | None:
        return self.commitment.value if self.commitment else None


def read_claims(texts: Sequence[str], prompt: PromptTerms) -> list[Claim]:
    """Answers are read together, so that either all are cut to their conclusions or none is."""
    split = {text: _read_sentences(text) for text in dict.fromkeys(texts)}
    committed = {
        text: find_commitment(ends(text, MAX_CHARS), [s.text for s in sentences], prompt)
        for text, sentences in split.items()
    }
    endings = {text: _conclusion(sentences) for text, sentences in split.items()}
    concluded = sum(bool(endings[t] or (committed[t] and len(split[t]) > 2)) for t in texts)
    worked = 2 * concluded >= len(texts)
    claims = {}
    for text, sentences in split.items():
        counted, commitment = sentences, committed[text]
        if commitment and not commitment.whole and not commitment.analysis:
            counted = [_statement(commitment.text, 0, len(commitment.text))]
        elif worked and len(sentences) > 2 and not commitment:
            counted = endings[text] or sentences[-1:]
            if sides(sentences[:1]).keys() - sides(counted).keys():
                counted = [sentences[0], *counted]  # The verdict came before the working.
        claim = _claim(text, sentences, counted, prompt, worked)
        claims[text] = replace(
            claim,
            identity=text if commitment else claim.text,
            commitment=commitment,
            concludes=bool(commitment or endings[text]),
        )
    return [claims[text] for text in texts]


def _read_sentences(text: str) -> list[Statement]:
    half = MAX_CHARS // 2
    tail = len(text) - half
    parts = [(0, text)] if len(text) <= MAX_CHARS else [(0, text[:half]), (tail, text[tail:])]
    return [
        _statement(part[start:end], offset + start, offset + end)
        for offset, part in parts
        for start, end in split_sentences(part)
    ]


def _statement(text: str, start: int, end: int) -> Statement:
    text = tidy(text)
    return Statement(start, end, text, tuple(read_terms(text)))


def _conclusion(sentences: Sequence[Statement]) -> list[Statement] | None:
    """The sentences that end a piece of worked reasoning; None if this is no such thing."""
    if len(sentences) < 3:
        return None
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
        listed=tuple(_listed(counted[:_MAX_LISTED])),
        quantities=_quantities(counted),
        negates=any(term.negated for term in terms),
        identifies=any(term.kind is Kind.IDENTIFIER for term in terms),
        sentences=tuple(sentences),
        polarity=_polarity(gist, counted, prompt),
        choice=next((t.key for t in terms if t.key in prompt.options and not t.negated), None),
        verdicts=sides(counted),
        hedged=hedged,
        evasive=hedged and (not rest or all(term.kind is Kind.WORD for term in new.values())),
        worked=worked,
    )


def _quantities(statements: Sequence[Statement]) -> dict[Value, str]:
    numbers = [
        (s.text, t) for s in statements for t in s.terms if t.kind in (Kind.NUMBER, Kind.YEAR)
    ]
    return {
        value: unit
        for text, term in numbers[:_MAX_LISTED]
        if (unit := unit_of(text, term.start, term.end)) and len(term.key) < 27
        if (value := with_unit(Fraction(term.key), unit))
    }


def _listed(statements: Sequence[Statement]) -> Iterator[tuple[Term, Term]]:
    """A comma alone lists only identifiers, since "Paris, France" is one place."""
    for statement in statements:
        for x, y in pairwise(statement.terms):
            if x.kind is y.kind and y.start - x.end > 1 and not (x.negated or y.negated):
                between = statement.text[x.end : y.start].strip("`* ")
                if between in _AND or (between in ",;" and x.kind is Kind.IDENTIFIER):
                    yield x, y
    lines = (one.terms[0] for one in statements if one.terms and _ITEM.match(one.text))
    yield from pairwise(term for term in lines if term.kind is Kind.IDENTIFIER)


def _polarity(gist: str, statements: Sequence[Statement], prompt: PromptTerms) -> bool | None:
    if (answer := yes_or_no(gist)) is not None:
        return answer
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
    return _statement(rest, sentence.end - len(rest), sentence.end)
