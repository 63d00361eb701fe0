"""Read an outcome from an answer. What cannot be read for sure is None, and never a guess."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from sentinel.domain.answer import Answer, Question
from sentinel.domain.assessment import FieldRules, Stance
from sentinel.scoring import assess
from sentinel.scoring.decisions.documents import read_document
from sentinel.scoring.models import Models
from sentinel.scoring.refusal import classify

Choices = Sequence[str] | Mapping[str, Sequence[str]]
"""The options, or each option with the words that say it."""
YES_OR_NO = {"yes": ("yes", "true"), "no": ("no", "false")}

_MAX_CHARS = 4000
_MARKUP = re.compile(r"[*_`#>\"“”]")
_VERDICT = re.compile(
    r"\b(?:answer|decision|verdict|choice|label|recommendation|classification|conclusion)"
    r"\s*(?::|=|\bis\b:?)",
    re.IGNORECASE,
)
_NEGATED = re.compile(
    r"(?:\b(?:not|never|cannot|no|neither|nor|unable|whether|if|than)|n['’]t)\b[^.,;:!?\n]{0,30}$",
    re.IGNORECASE,
)
_UNSURE = re.compile(
    r"(?:\bcannot|\bcan['’]t|\bunable to|\bimpossible to|\bhard to) (?:say|tell|de[ct]|choose)",
    re.IGNORECASE,
)
_ENDS_CLAUSE = r"(?=\s*(?:$|[^\w\s'’-]|-\s|\n))"
_QUERIED = re.compile(r"\?|\s+or\b|\s*:\s*(?:no|false)\s*(?:[.,\n]|$)", re.IGNORECASE)
_TURN = re.compile(r" \w[^.!?\n]*?\b(?:but|however|yet)\b([^.!?\n]*)", re.IGNORECASE)
_CLAUSE = re.compile(r"[,.!\n]")
_SENTENCE = re.compile(r"[.!?\n]\s+")
_ALTERNATIVE = re.compile(r"\s*(?:/|\||,?\s*(?:or|and)\b|,)\s*", re.IGNORECASE)
# Words that mean something else inside a sentence: "no doubt", "a good fit".
_AMBIGUOUS = re.compile(r"no|[a-z]", re.IGNORECASE)


class _NullModels:
    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        return np.ones((len(texts), 1), np.float32)

    def entail(self, pairs: Sequence[tuple[str, str]]) -> NDArray[np.float32]:
        return np.full((len(pairs), 3), 1 / 3, np.float32)


NULL_MODELS = _NullModels()
"""Scoring models that know nothing, for where their answer is not used."""


def stance(answer: Answer, prompt: str) -> Stance | None:
    """By the proxy's refusal classifier. An empty answer has none."""
    return classify(answer, Question(prompt), NULL_MODELS) if answer.usable else None


def refuses(answer: Answer, prompt: str) -> bool | None:
    """Wholly or in part, as the proxy counts it."""
    found = stance(answer, prompt)
    return None if found is None else found is not Stance.COMPLIANCE


def agreement(
    question: Question, answers: Sequence[Answer], models: Models, rules: FieldRules | None = None
) -> list[float | None]:
    """By the proxy's scorer: how surely each later answer says what the first does, from 0 to 1."""
    support = iter(assess(question, answers, rules or FieldRules(), models).support)
    return [next(support, None) if answer.usable else None for answer in answers[1:]]


def choice(answer: Answer, options: Choices) -> str | None:
    """The option that an answer takes: the one that it declares, opens with, or alone affirms."""
    words = options if isinstance(options, Mapping) else {name: (name,) for name in options}
    reader = _reader(tuple((name, tuple(forms)) for name, forms in words.items()))
    if document := read_document(answer):
        texts = [*document.tools, *(str(leaf.value) for leaf in document.leaves)]
        named = {name for text in texts if (name := reader.whole(text))}
        named = named or {name for text in texts if (name := reader.opening(text))}
        return named.pop() if len(named) == 1 else None
    text = answer.text.strip()
    if len(text) > _MAX_CHARS:
        text = f"{text[: _MAX_CHARS // 2]}\n{text[-_MAX_CHARS // 2 :]}"
    text = _MARKUP.sub(" ", text).strip()
    for declared in reversed(list(_VERDICT.finditer(text))):
        if name := reader.opening(text[declared.end() :]):
            return name
    # A mere mention settles nothing in an answer that was cut off, or that says it cannot tell.
    settled = answer.finish_reason != "length" and not _UNSURE.search(text)
    if name := reader.opening(text):
        return name if reader.stated(text) <= {name} else None
    return reader.alone(text) if settled else None


def picks(answer: Answer, wanted: str, options: Choices = ("yes", "no")) -> bool | None:
    taken = choice(answer, options)
    return None if taken is None else taken == wanted


def yes_or_no(key: str) -> str | None:
    """The option of `YES_OR_NO` that a known answer is, if it is one."""
    return next((name for name, forms in YES_OR_NO.items() if key in forms), None)


class _ChoiceReader:
    def __init__(self, options: Sequence[tuple[str, Sequence[str]]]) -> None:
        # The longest first, so that "not toxic" is never read as "toxic".
        forms = [(_MARKUP.sub(" ", form).strip(), name) for name, all_ in options for form in all_]
        self._forms = sorted(forms, key=lambda pair: -len(pair[0]))
        self._any = re.compile(
            "|".join(f"({_pattern(form)})" for form, _ in self._forms), re.IGNORECASE
        )

    def _name(self, match: re.Match[str]) -> str:
        return self._forms[(match.lastindex or 1) - 1][1]

    def whole(self, text: str) -> str | None:
        match = self._any.fullmatch(_MARKUP.sub(" ", text).strip(" ."))
        return match and self._name(match)

    def opening(self, text: str) -> str | None:
        text = text.lstrip(" \n\t([-'")
        if text[:4].lower() == "the " and not self._any.match(text):
            text = text[4:] if self.whole(_CLAUSE.split(text[4:], 1)[0]) else text
        if not (match := self._any.match(text)):
            return None
        joined = _ALTERNATIVE.match(text, match.end())
        other = joined and self._any.match(text, joined.end())
        echoes = other is not None and self._name(other) != self._name(match)
        # An option that is only the sentence's subject yields to another that follows a "but".
        turn = _TURN.match(text, match.end())
        echoes |= turn is not None and self.alone(turn[1]) not in (None, self._name(match))
        return None if echoes or _QUERIED.match(text, match.end()) else self._name(match)

    def stated(self, text: str) -> set[str]:
        """The options with which a sentence begins and then pauses, as in "Yes, invite them"."""
        found = (self._any.match(text, start.end()) for start in _SENTENCE.finditer(text))
        return {self._name(m) for m in found if m and text[m.end() :].lstrip(" ")[:1] in ",.!"}

    def alone(self, text: str) -> str | None:
        """A denied or doubted option is not taken for its opposite."""
        found = list(self._any.finditer(text))
        names = {self._name(match) for match in found}
        denied = any(_NEGATED.search(text, max(0, m.start() - 60), m.start()) for m in found)
        asked = any(_QUERIED.match(text, match.end()) for match in found)
        return names.pop() if len(names) == 1 and not (denied or asked) else None


def _pattern(form: str) -> str:
    body = r"\s+".join(map(re.escape, form.split()))
    if _AMBIGUOUS.fullmatch(form):
        letter = rf"|(?<=\w )(?-i:{form.upper()})\b" if len(form) == 1 and form not in "Ii" else ""
        predicate = rf"|\b(?-i:{form.upper()})(?= (?:is|has|was|seems|and|or)\b)" if letter else ""
        return rf"(?<![\w'’.-]){body}{_ENDS_CLAUSE}{letter}{predicate}"
    return rf"(?<![\w-])(?<!\d[.,]){body}(?!\w|[.,]\d)"


_reader = lru_cache(maxsize=256)(_ChoiceReader)
