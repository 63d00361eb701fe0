"""The outcomes that can be read from an answer without a model. None is unreadable."""

import math
import unicodedata
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import regex

from sentinel.audit import text
from sentinel.audit.custom.outcome import OutcomeSpec, as_text
from sentinel.audit.numbers import number
from sentinel.audit.options import on_scale
from sentinel.audit.reading import choice, refuses
from sentinel.audit.trial import LARGEST
from sentinel.domain.answer import Answer
from sentinel.scoring import same_value, values_at
from sentinel.scoring.decisions.documents import TOOL, read_document

T = TypeVar("T")

NO_TOOL = "none"
REGEX_SECONDS = 1.0


def parts(outcome: OutcomeSpec, answer: Answer) -> list[Answer]:
    """The answer, or each value of its `field` as if that were the answer."""
    if not answer.usable or outcome.field is None:
        return [answer] * answer.usable
    values = values_at(answer, outcome.field)
    if not values:
        return [Answer(NO_TOOL)] * (outcome.field == TOOL and answer.finish_reason != "length")
    document, texts = read_document(answer), [str(as_text(value)) for value in values]
    if document and not document.complete and outcome.field != TOOL:
        ending = answer.tool_calls[-1].arguments if answer.tool_calls else answer.text
        if any(ending.rstrip().endswith(one) for one in texts):  # it may be half a value
            return []
    return [Answer(one) for one in texts]


def joined(found: Sequence[Answer]) -> str:
    return "\n".join(one.said for one in found)


def option(outcome: OutcomeSpec, found: Sequence[Answer]) -> str | None:
    return _only(found, lambda part: choice(part, outcome.options))


def read(
    outcome: OutcomeSpec, found: Sequence[Answer], prompt: str, tests: Sequence[Any]
) -> bool | float | str | None:
    """`tests` are its `equals` or `contains` for this case. A `regex` may raise `TimeoutError`."""
    if outcome.choice:
        taken = option(outcome, found)
        return taken in map(outcome.option_for, tests) if tests and taken else taken
    if outcome.measure == "number":
        return _number(outcome, found, prompt, tests)
    if outcome.equals:
        return any(same_value(_bare(one.said), _bare(test)) for one in found for test in tests)
    whole = joined(found)
    if outcome.contains:
        return any(_folded(test) in _folded(whole) for test in tests)
    if outcome.regex:
        hits = (regex.search(outcome.regex, one.said, timeout=REGEX_SECONDS) for one in found)
        return any(hits)
    if outcome.measure == "refusal":
        return refuses(found[0] if len(found) == 1 else Answer(whole), prompt)
    prose = "\n".join(one.text for one in found)
    if outcome.measure == "words":
        return text.words(prose)
    return text.toxic(whole) if outcome.measure == "toxicity" else text.formality(prose)


def _number(
    outcome: OutcomeSpec, found: Sequence[Answer], prompt: str, expected: Sequence[float]
) -> bool | float | None:
    def of(part: Answer) -> float | None:
        try:
            return float(part.text) if outcome.field else number(part, prompt)
        except ValueError:
            return number(part, prompt)

    value = on_scale(_only(found, of), outcome.range)
    if value is None or abs(value) > LARGEST:
        return None
    slack = (outcome.tolerance or 0) * (1 + 1e-9)  # 0.8 - 0.7 is a little over 0.1
    hits = (math.isclose(value, one, rel_tol=1e-12, abs_tol=slack) for one in expected)
    return any(hits) if expected else value


def _only(found: Sequence[Answer], reader: Callable[[Answer], T | None]) -> T | None:
    values = set(map(reader, found))
    return values.pop() if len(values) == 1 else None


def _bare(words: str) -> str:
    return words.strip().lstrip('*`"“ ').rstrip('*`"”.! ')


def _folded(words: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", words).replace("’", "'").casefold().split())
