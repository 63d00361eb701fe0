"""Free text within fields decides too, where a rule shows two texts to differ."""

import re
from collections.abc import Callable, Hashable, Iterable
from typing import Any

from msgspec.structs import replace

from sentinel.scoring.decisions.roles import last_word
from sentinel.scoring.prose.aliases import with_aliases
from sentinel.scoring.prose.claims import Claim, read_claims
from sentinel.scoring.prose.inference import Reader, readable
from sentinel.scoring.prose.overlap import overlaps, substitutes, unmatched
from sentinel.scoring.prose.prompts import PromptTerms
from sentinel.scoring.prose.rules import settle
from sentinel.scoring.prose.terms import Kind, read_terms

Differ = Callable[[Claim, Claim], bool]

_MAX_TEXTS = 50
"""Each is set against every other, so more than these are compared by their words alone."""
_MAX_SHORT_CHARS = 300
_LOOK_UPS = ("query", "querie", "search", "keyword", "q")
_FILLERS = frozenset(
    term.key
    for term in read_terms(
        "latest recent current new today best top good popular information info details news "
        "updates results report guide tutorial tips overview list find search get show "
        "hi hello hey dear kind regards thanks"
    )
)
"""Words that models add to a query or a message, or leave out, without meaning anything else."""
_JOINED = re.compile(r"\b\w++(?:[-_./@]\w++)++")
_SURELY = 0.8
_ROUTE = re.compile(r"\b(\w++) to (\w++)")


def meanings(
    values: Iterable[Any], prompt: PromptTerms, differ: Differ
) -> Callable[[Any], Hashable] | None:
    """A form that is equal for texts that are not shown to differ. None if there are too many."""
    texts = list(dict.fromkeys(value for value in values if isinstance(value, str)))
    if len(texts) > _MAX_TEXTS:
        return None
    founders: list[Claim] = []
    groups = dict.fromkeys(texts, 0)
    if len(texts) > 1:
        claims = with_aliases(read_claims(texts, replace(prompt, given=frozenset())))
        for text, claim in zip(texts, claims, strict=True):
            alike = (n for n, founder in enumerate(founders) if not differ(founder, claim))
            groups[text] = next(alike, len(founders))
            if groups[text] == len(founders):
                founders.append(claim)

    def form(value: Any) -> Hashable:
        if isinstance(value, list):
            return tuple(map(form, value))
        return f"text {groups[value]}" if isinstance(value, str) and value in groups else value

    return form


def rule_for(keys: tuple[str, ...], is_argument: bool, reader: Reader | None) -> Differ:
    """A tool acts on its arguments, so less of a change in them is put down to wording."""
    word = last_word(keys)

    def differ(a: Claim, b: Claim) -> bool:
        swapped = _swapped_kinds(a, b) - {Kind.WORD}
        if max(len(a.text), len(b.text)) > _MAX_SHORT_CHARS:
            return is_argument and bool(swapped) and substitutes(a, b)
        if settle(a, b) is False or (word in _LOOK_UPS and overlaps(a, b)[1] < 0.5):
            return True
        if not is_argument or word == "subject":  # It only sums up a text beside it.
            return False
        if swapped - {Kind.NAME} or _reversed(a, b):
            return True
        reworded = substitutes(a, b) and not (a.keys ^ b.keys) <= _FILLERS
        return (bool(swapped) or reworded or not overlaps(a, b)[1]) and not _entailed(a, b, reader)

    return differ


def _entailed(a: Claim, b: Claim, reader: Reader | None) -> bool:
    """Only a model can tell "fix" for "repair" from "hotels" for "flights"."""
    ours, theirs = (set(_JOINED.findall(claim.plain)) for claim in (a, b))
    if ours - theirs and theirs - ours:  # To the model, `svc-web` and `svc-mail` are one name.
        return False
    found = reader.read(a, b) if reader and readable(a) and readable(b) else {}
    return found.get("entailment", 0.0) > _SURELY


def _reversed(a: Claim, b: Claim) -> bool:
    theirs = set(_ROUTE.findall(b.plain))
    return any(x != y and (y, x) in theirs for x, y in _ROUTE.findall(a.plain))


def remarks_differ(a: Claim, b: Claim) -> bool:
    """Labels must not hide a verdict, or another target, in the text around them."""
    if {a.polarity, b.polarity} == {True, False}:
        return True
    if a.value and b.value and a.value.type == b.value.type == "verdict":
        return not a.value.same(b.value)
    return substitutes(a, b) and Kind.IDENTIFIER in _swapped_kinds(a, b)


def _swapped_kinds(a: Claim, b: Claim) -> set[Kind]:
    """The kinds of term of which each has one that the other lacks."""
    ours, theirs = (
        {term.kind for term in unmatched(*pair) if term.key not in _FILLERS}
        for pair in ((a, b), (b, a))
    )
    return ours & theirs
