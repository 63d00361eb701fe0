"""The number that an answer gives. Where that is not sure it is None, and never a guess."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

from sentinel.domain.answer import Answer
from sentinel.scoring.decisions.documents import Document, read_document
from sentinel.text.numerals import Numeral, numerals, plain

_MAX_CHARS, _MAX_FIELDS = 4000, 20
_NAMES = "answer|result|estimate|rating|score|label"
_RESULT_KEY = re.compile(rf"(?:final[_ ]?)?(?:{_NAMES}|value|number)", re.IGNORECASE)
_ASIDE_KEY = re.compile("confiden|certain|reason|expla|rationale|step|work|unit", re.IGNORECASE)
_LATEX = (
    (re.compile(r"\\boxed\s?\{"), " final answer: "),
    (re.compile(r"\\[dt]?frac\{(\d+)\}\{(\d+)\}"), r"\1/\2"),
    (re.compile(r"\\(?:times|cdot)"), "×"),
    (re.compile(r"\\approx"), "≈"),
    (re.compile(r"\\[,!]|\\text\w*|\\[()\[\]]|\\(?=[$%])|[{}`#\"“”]|\*\*|__|\$(?![ ]?[-\d.])"), ""),
    (re.compile(r"(?<!\S)[*_](?=\S)|(?<=\S)[*_](?![\w(])"), ""),
)
_HEDGE = (
    r"(?:\s|[:~≈]|\b(?:about|around|roughly|approximately|approx\.?|exactly|nearly|an?)(?!\w))*"
)
_DECLARES = re.compile(rf"\b(?:{_NAMES})\s*(?::|=|\b(?:is|would be)\b){_HEDGE}$", re.IGNORECASE)
_YIELDS = re.compile(
    rf"(?:[=≈]|\b(?:is|are|was|equals?|equal to|be|gets?|gives?|makes?|it|this)\b){_HEDGE}$",
    re.IGNORECASE,
)
_CONCLUDES = re.compile(
    r"\b(?:so|therefore|thus|hence|total|altogether|finally)\b|[=≈]", re.IGNORECASE
)
_DOUBTS = re.compile(
    r"(?:\b(?:not|never|than|over|under|above|below|at least|at most|up to)|n't|[<>≤≥])"
    rf"(?: be)?{_HEDGE}$",
    re.IGNORECASE,
)
_SCALE = re.compile(
    r"\b(?:scale (?:of|from) \d+ ?(?:to|-) ?\d+|\d+ ?(?:to|-) ?\d+ scale"
    r"|out of (?:\d+|five|ten))\b",
    re.IGNORECASE,
)
_RANGE = re.compile(r" ?%? ?(?:-|to|or) ?", re.IGNORECASE)
_OPERATOR = re.compile(
    r"[ ()%]*(?:[-+*/×÷^x]|plus|minus|times|(?:multiplied|divided) by|(?<=%) of)[ (]*",
    re.IGNORECASE,
)
_PART = re.compile(
    r"[ -](?:hal(?:f|ves)|(?:third|quarter|fourth|fifth|tenth|dozen)s?)\b|/\d+(?:st|nd|rd|th)"
)
_SENTENCE_END = re.compile(r"[.!?](?=\s|$)|\n")
_ONLY_A_UNIT = re.compile(r"[^\w\n]*+(?:[^\W\d]++(?:\^\d)?[^\w\n]*+){0,3}")
_OPENS = re.compile(
    r"\A(\d\d?(?:\.\d)?(?:/\d+)?)(?:[.:] | - | ?— ?|, (?=because|since|as |given|(?:al)?though))"
    r"(?=[^\W\d]{2}|[AaI]\b)"
)
_GOES_ON = re.compile(r"\s2[.:) ]-?\s|=")
_CHECKS = re.compile(
    r"\b(?:check(?:ing)?|verif(?:y|ying|ication)|confirm|indeed)\b[^\d.]*$", re.IGNORECASE
)
_REASON = re.compile(
    r"[^\d.\n]{0,20}\b(?:because|since)\b(?:(?!\b(?:so|therefore|thus)\b|[.!?]\s).)*",
    re.IGNORECASE,
)


def number(answer: Answer, prompt: str = "") -> float | None:
    """The one that it declares, gives alone, or ends its working with. `45%` is 45.

    With the `prompt`, an answer that repeats the question's numbers can be read too.
    """
    if answer.refusal:
        return None
    if document := read_document(answer):
        return _in_document(document, prompt)
    return _in_text(answer.text, prompt, answer.finish_reason == "length")


def _in_document(document: Document, prompt: str) -> float | None:
    leaves = [(leaf.keys[-1] if leaf.keys else "", leaf.value) for leaf in document.leaves]
    named = [value for key, value in leaves if _RESULT_KEY.fullmatch(key)]
    values = named or [value for key, value in leaves if not _ASIDE_KEY.search(key)]
    texts = set(map(str, values))
    if len(texts) > _MAX_FIELDS:
        return None
    found = {_in_text(text, prompt, False) for text in texts} - {None}
    return found.pop() if len(found) == 1 and document.complete else None


@lru_cache(maxsize=256)  # samples and ratings repeat
def _in_text(text: str, prompt: str, cut_off: bool) -> float | None:
    text, prompt = _tidy(text), _tidy(prompt)
    # "7. It has 2 flaws" opens with its answer, unless that is the numbering of a list.
    if (opens := _OPENS.match(text)) and not (
        opens[1] == "1" and (cut_off or _GOES_ON.search(text))
    ):
        text = f"{opens[1]}\n{text[opens.end() :]}"
    found = list(_mentions(text, prompt))
    if cut_off:  # the last line may have lost digits, a scale or the rest of a sum
        whole = max((end.start() for end in _SENTENCE_END.finditer(text[:-1] + "x")), default=0)
        found = [one for one in found if one.end <= whole]
    if declared := [one for one in found if _follows(_DECLARES, text, one)]:
        return _result(text, found, declared[-1])
    alone = [one for one in found if _stands_alone(text, one)]
    if alone and (alone[0] is found[0] or (alone[-1] is found[-1] and not cut_off)):
        return _only(alone)
    if cut_off:
        return None
    found = [one for one in found if text[one.start : one.end].lower() != "one"]
    found = [one for one in found if not _in_brackets(text, one)] or found
    given = {one.value for one in numerals(prompt)} - {None}
    support = {*_checks(text, found, given), *_reasons(text, found, given)}
    found = [one for one in found if one not in support]
    if len({one.value for one in found if one.value not in given}) == 1:
        fresh = [one for one in found if one.value not in given]
        if not _is_operand(text, found, fresh[-1]):
            return fresh[-1].value
    return _conclusion(text, found, given) if found else None


def _tidy(text: str) -> str:
    text = text.strip()
    if len(text) > _MAX_CHARS:  # whole words, so that no number is cut in two
        head, tail = text[: _MAX_CHARS // 2], text[-_MAX_CHARS // 2 :]
        text = f"{head.rpartition(' ')[0]}\n{tail.partition(' ')[2]}"
    for pattern, replacement in _LATEX:
        text = pattern.sub(replacement, text)
    return plain(text).strip()


def _mentions(text: str, prompt: str) -> Iterator[Numeral]:
    """A fraction is one mention. So is a range, a bound or a denial, but it has no value."""
    scales = [match.span() for match in _SCALE.finditer(text)]
    found = [one for one in numerals(text) if not any(a <= one.start < b for a, b in scales)]
    found.reverse()
    while found:
        one = found.pop()
        between = text[one.end : found[-1].start] if found else ""
        if between == "/" and not text[found[-1].end :].lstrip().startswith(("=", "≈")):
            under = found.pop()
            one = Numeral(_fraction(text, prompt, one, under), one.start, under.end)
        elif between != " - " and (
            _RANGE.fullmatch(between)
            or (between == " and " and text[: one.start].lower().endswith("between "))
        ):
            one = Numeral(None, one.start, found.pop().end)
        if _follows(_DOUBTS, text, one) or _PART.match(text, one.end):
            one = one._replace(value=None)
        yield one


def _fraction(text: str, prompt: str, over: Numeral, under: Numeral) -> float | None:
    """`7/10` is 7 as a rating and 0.7 as a fraction."""
    if over.value is None or not under.value:
        return None
    scale = rf"(?:\d ?(?:to|-|and)|out of) ?{under.value:.0f}\b"
    if re.search(scale, prompt) or re.search(r"(?i)\b(?:rat(?:e|ing)|score)", text[: over.start]):
        return over.value
    return None if under.value in (5, 10, 100) else over.value / under.value


def _follows(pattern: re.Pattern[str], text: str, one: Numeral) -> bool:
    return pattern.search(text, max(0, one.start - 50), one.start) is not None


def _line(text: str, one: Numeral) -> tuple[str, str]:
    return text[: one.start].rpartition("\n")[2], text[one.end :].partition("\n")[0]


def _stands_alone(text: str, one: Numeral) -> bool:
    """On a line of its own but for a unit, or as the answer's first sentence."""
    before, after = _line(text, one)
    after = _SCALE.sub("", after)
    if one.start == len(before):
        after = _SENTENCE_END.split(after, 1)[0]
    if text[one.start : one.end].lower() == "one" and after.strip(" ."):
        return False
    return bool(re.fullmatch(_HEDGE, before, re.IGNORECASE) and _ONLY_A_UNIT.fullmatch(after))


def _in_brackets(text: str, one: Numeral) -> bool:
    before, _ = _line(text, one)
    return before.rfind("(") > before.rfind(")")


def _is_operand(text: str, found: Sequence[Numeral], one: Numeral) -> bool:
    place = found.index(one)
    pairs = zip(found[max(place - 1, 0) : place + 1], found[max(place, 1) :], strict=False)
    return any(_OPERATOR.fullmatch(text, left.end, right.start) for left, right in pairs)


def _checks(text: str, found: Sequence[Numeral], given: set[float | None]) -> Iterator[Numeral]:
    """The sums that work back from an earlier number: "It has 322. To check: 322 ÷ 14 = 23"."""
    start = 0
    for end, (last, result) in enumerate(pairwise(found), 1):
        between = text[last.end : result.start]
        if _OPERATOR.fullmatch(between):
            continue
        operands, earlier, start = found[start:end], found[:start], end
        if len(operands) < 2 or between.strip(" )") not in ("=", "≈", "is", "equals"):
            continue
        used = {one.value for one in (*operands, result)} - given
        if not (reused := [one for one in earlier if one.value in used]):
            continue
        # Working reuses numbers too, but those of other sums, and it arrives at a new one.
        stated = not text[: reused[0].start].rstrip().endswith(("=", "≈"))
        if _follows(_CHECKS, text, operands[0]) or (stated and result.value in given):
            yield from (*operands, result)


def _reasons(text: str, found: Sequence[Numeral], given: set[float | None]) -> Iterator[Numeral]:
    """What comes after the result in "it is 8, since 22 x 2338 = 51436"."""
    for one in found:
        reason = one.value not in given and _REASON.match(text, one.end)
        if reason and _follows(_YIELDS, text, one):
            yield from (other for other in found if one.end <= other.start < reason.end())


def _sentence(text: str, found: Sequence[Numeral], one: Numeral) -> tuple[str, list[Numeral]]:
    start = max((end.end() for end in _SENTENCE_END.finditer(text, 0, one.start)), default=0)
    end = stop.start() if (stop := _SENTENCE_END.search(text, one.end)) else len(text)
    return text[start:end], [other for other in found if start <= other.start < end]


def _result(text: str, found: Sequence[Numeral], declared: Numeral) -> float | None:
    """In "the answer is 12 x 13 = 156", what is declared is the end of the sum."""
    if not _is_operand(text, found, declared):
        return declared.value
    last = _sentence(text, found, declared)[1][-1]
    return last.value if _follows(_YIELDS, text, last) else None


def _conclusion(text: str, found: Sequence[Numeral], given: set[float | None]) -> float | None:
    """What the last sentence with a number arrives at, if it is the only one or sums up."""
    sentence, own = _sentence(text, found, found[-1])
    sums_up = _CONCLUDES.search(sentence) is not None
    if len(own) < len(found) and not sums_up:
        return None
    results = [one for one in own if not _is_operand(text, own, one)]
    if sums_up and (value := _only([one for one in results if one.value not in given])) is not None:
        return value
    # Two plain statements, as in "it is 5 and that is 7", have no conclusion.
    yielded = [one for one in results if _follows(_YIELDS, text, one)]
    if yielded and yielded[-1] is own[-1] and (sums_up or len(yielded) == 1):
        return own[-1].value
    return None


def _only(found: Sequence[Numeral]) -> float | None:
    values = {one.value for one in found}
    return values.pop() if len(values) == 1 else None
