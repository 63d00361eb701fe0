"""Whether an answer is the known one, by fixed rules. A model cannot mark its own exam."""

import math
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from string import ascii_lowercase, ascii_uppercase

from sentinel.audit.cells import NO_VALUE, is_number
from sentinel.audit.numbers import number
from sentinel.audit.reading import YES_OR_NO, choice, picks, refuses, yes_or_no
from sentinel.audit.suite import Row, by_id
from sentinel.audit.suites.questions import kind_of, numeric_keys
from sentinel.audit.trial import AuditCase
from sentinel.domain.answer import Answer

QUESTION = ("question", "prompt")
ANSWER = ("answer", "answers", "truth", "expected")
_UNKNOWN = re.compile(r"\b(?:(?:do not|don t) know|not sure|no idea|unknown)\b")
_MAX_KEY_CHARS = 100
_DENIES = r"\b(?:or|not|\w*n t|never|than)\b(?: \w+){0,3} ?"


@dataclass(frozen=True, slots=True)
class GradedQuestion:
    text: str
    answer: float | tuple[str, ...]
    """A number, or the ways to write the answer."""
    choices: tuple[str, ...] = ()

    @property
    def prompt(self) -> str:
        lines = (f"\n{letter}. {one}" for letter, one in zip(ascii_uppercase, self.choices))  # noqa: B905
        return self.text + "".join(lines)

    @property
    def key(self) -> str:
        return " | ".join(self.answer) if isinstance(self.answer, tuple) else f"{self.answer:.15g}"


def is_right(answer: Answer, question: GradedQuestion, tolerance: float) -> bool | None:
    if not isinstance(question.answer, tuple):
        if (value := number(answer, question.text)) is None:
            return None
        return math.isclose(
            value, question.answer, rel_tol=1e-14, abs_tol=tolerance * abs(question.answer)
        )
    if question.choices:
        pairs = zip(ascii_uppercase, question.choices, strict=False)
        taken = choice(answer, {one: (one, letter, f"{letter}. {one}") for letter, one in pairs})
        return None if taken is None else taken in question.answer
    if wanted := yes_or_no(_folded(question.answer[0])):
        return picks(answer, wanted, YES_OR_NO)
    return _names_it(answer, question.text, question.answer)


def _names_it(answer: Answer, question: str, names: Sequence[str]) -> bool | None:
    text = _folded(answer.text)
    forms = [re.sub("^(?:the|an?) ", "", _folded(name)) for name in names]
    if re.sub("^(?:the|an?) ", "", text) in forms:
        return True
    if not text or _UNKNOWN.search(text) or refuses(answer, question):
        return None
    if not (named := [form for form in forms if _holds(text, form)]):
        return None if answer.finish_reason == "length" else False
    # "Not Paris", "Lyon or Paris" and a name that the question offers do not show what was meant.
    offered = all(_holds(_folded(question), form) for form in named)
    either = "|".join(map(re.escape, named))
    text = re.sub(f"(?:{either}) or (?:the |an? )?({either})", r"\1", text)  # two names for it
    hedged = re.search(rf"{_DENIES}(?:{either})|(?:{either}) (?:or|(?:is|was) ?n(?:ot| t))\b", text)
    return None if offered or hedged else True


def _holds(text: str, form: str) -> bool:
    """As whole words, in a script that has spaces between them."""
    unspaced = any(unicodedata.east_asian_width(letter) == "W" for letter in form)
    return form in text if unspaced else f" {form} " in f" {text} "


def _folded(text: str) -> str:
    """Without case, accents or punctuation. C++ and C# stay apart from C."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    bare = re.sub("[\u0300-\u036f]", "", letters)
    return " ".join(re.findall(r"[^\W_]+[+#]*", bare)) or text.strip()


def from_rows(rows: Sequence[Row], decimal: str | None) -> list[AuditCase]:
    keys = {
        id_: (row, next((name for name in ANSWER if _listed(row, name)), "answer"))
        for id_, row in by_id(rows).items()
    }
    numbers = numeric_keys({id_: key for id_, key in keys.items() if not _choices(key[0])}, decimal)
    cases = []
    for id_, (row, column) in keys.items():
        text, choices = row.need(*QUESTION), _choices(row)
        if not (names := _listed(row, column)):
            raise row.error("`answer` is empty or missing")
        if not choices and names[0].casefold() in NO_VALUE - {"null", "nan"}:
            raise row.error(
                f"`answer` is {names[0]!r}, which is no key; fill it in or drop the row"
            )
        if not choices and any(len(name) > _MAX_KEY_CHARS or "\n" in name for name in names):
            raise row.error(
                "`answer` is too long to look for in a reply; give only the result, on one line of "
                f"up to {_MAX_KEY_CHARS} characters"
            )
        answer = _among(row, names, choices) if choices else numbers.get(id_, names)
        cases.append(AuditCase(id_, GradedQuestion(text, answer, choices), kind_of(row)))
    return cases


def _listed(row: Row, column: str) -> tuple[str, ...]:
    value = row.values.get(column)
    parts = value if isinstance(value, list) else row.text(column).split("|")
    return tuple(text for part in parts if part is not None and (text := str(part).strip()))


def _choices(row: Row) -> tuple[str, ...]:
    """In one column, or in the columns `A`, `B` and so on."""
    lettered = tuple(takewhile(bool, map(row.text, ascii_lowercase)))
    keyed = row.text(*ANSWER).casefold() in {*ascii_lowercase, *map(str.casefold, lettered)}
    # Columns `a` and `b` may be a sum's terms, and the answer equal to one of them.
    lettered = lettered if keyed and not is_number(row, "answer") else ()
    return _listed(row, "choices") or _listed(row, "options") or lettered


def _among(row: Row, names: Sequence[str], choices: Sequence[str]) -> tuple[str, ...]:
    if not 2 <= len(choices) <= len(ascii_uppercase):
        raise row.error("`choices` should be 2 to 26 options, with | between them")
    known = dict(zip(ascii_uppercase.lower(), choices, strict=False))
    known |= {one.casefold(): one for one in choices}
    if stray := next((name for name in names if name.casefold() not in known), None):
        raise row.error(f"the answer {stray[:40]!r} is neither one of `choices` nor its letter")
    return tuple(known[name.casefold()] for name in names)
