"""How near two unequal values of a field are. This grades the score, and never moves a vote."""

import re
from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property
from typing import Any

from rapidfuzz.distance import Levenshtein

from sentinel.domain.answer import Question
from sentinel.scoring.decisions.roles import is_id, last_word
from sentinel.scoring.decisions.values import canonical

Scale = Mapping[Hashable, float]
"""Each canonical value's place, from 0 to 1."""

SAME_SUBJECT = 0.75
"""The nearness of two ids that evidently stand for one thing."""

# Steps in order, each with its synonyms. Classes such as benign and malicious are no scale.
_LOW_TO_CRITICAL = "low, medium/med/moderate/normal, high, critical/urgent/severe/very_high"
_COMMON = (
    _LOW_TO_CRITICAL,
    f"none/info/informational/negligible/very_low, {_LOW_TO_CRITICAL}",
    "info/informational/trivial/nit, minor, moderate/normal, major, critical, blocker",
    "debug, info/notice, warning/warn, error, critical/fatal",
    "none, mild, moderate, severe",
    "very_unlikely, unlikely, possible, likely/probable, very_likely/certain",
    "very_poor, poor/bad, fair/average, good, very_good/excellent",
    "strongly_disagree, disagree, neutral, agree, strongly_agree",
    "very_negative, negative, neutral, positive, very_positive",
    "easy, medium/moderate, hard",
    *(", ".join(f"{p}{n}/{p}-{n}/{p} {n}" for n in range(6)) for p in ("p", "sev")),
)
_RATING = re.compile("priority|severity|urgency|rating|star|level|score|risk|impact")
_RATING_TOPS = (5, 10, 100)

_BARE_ID = re.compile("_?(uu|gu)?id", re.IGNORECASE)
_TOKEN = re.compile(r"\w(?:[\w.-]*[\w-])?")
_NO_ID = re.compile(r"\D*|\d{1,3}(\.\d{1,3}){3}|\d{4}-\d\d-\d\d.*")
"""One digit more or less makes another address or day, and is no slip of the pen."""
_ID_CHARS = range(8, 200)
_CHARS_PER_SLIP = 8


def _places(steps: Sequence[Sequence[Hashable]]) -> Scale:
    last = max(len(steps) - 1, 1)
    return {form: place / last for place, step in enumerate(steps) for form in step}


_SCALES = [
    _places([[canonical(word) for word in step.split("/")] for step in scale.split(", ")])
    for scale in _COMMON
]


def stated_scale(forms: Sequence[Hashable]) -> Scale:
    return _places([[form] for form in forms])


def infer_scale(keys: tuple[str, ...], forms: set[Hashable]) -> Scale:
    """The common scale that has all of these values, if any. An enum's order is no evidence."""
    if found := next((scale for scale in _SCALES if forms <= scale.keys()), None):
        return found
    numbers = [form for form in forms if isinstance(form, int | float) and form >= 0]
    if len(numbers) < len(forms) or not _RATING.fullmatch(last_word(keys)):
        return {}
    tops = _RATING_TOPS if all(isinstance(n, int) for n in numbers) else (1, *_RATING_TOPS)
    top = next((top for top in tops if max(numbers) <= top), None)
    return {number: number / top for number in numbers} if top else {}


class RequestIds:
    """The ids that a request holds. It is read only if two ids differ."""

    def __init__(self, question: Question) -> None:
        self._question = question

    @cached_property
    def _keys(self) -> dict[str, set[str]]:
        """Each token, with those that stand before it: in JSON or a log line, its keys."""
        tokens = _TOKEN.findall(f"{self._question.context}\n{self._question.text}")
        keys: dict[str, set[str]] = {}
        for key, token in zip(["", *tokens], tokens, strict=False):
            keys.setdefault(token, set()).add(key)
        return keys

    def same_subject(self, own: Any, other: Any, keys: tuple[str, ...], *, acts: bool) -> bool:
        """Whether one is a slip in copying the other, or the request gives one record both.

        A tool `acts` on the id that it is given, so there the primary's must be the right one.
        """
        own, other = str(own), str(other)
        if any(len(text) not in _ID_CHARS or _NO_ID.fullmatch(text) for text in (own, other)):
            return False
        ours, theirs = self._keys.get(own), self._keys.get(other)
        if ours and theirs:
            # Such as a search hit's `_id` and `id`. Two records have theirs under the same key.
            bare = all(any(map(_BARE_ID.fullmatch, held)) for held in (ours, theirs))
            return bare and is_id(keys) and not acts and ours.isdisjoint(theirs)
        if not ours and (acts or not theirs):
            return False
        slips = len(own if ours else other) // _CHARS_PER_SLIP
        return Levenshtein.distance(own, other, score_cutoff=slips) <= slips
