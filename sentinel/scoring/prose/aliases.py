"""Let a term match another answer's way of writing it: an acronym, a rounding, other units."""

import math
from collections.abc import Sequence
from fractions import Fraction
from itertools import groupby, pairwise

import regex
from msgspec import structs

from sentinel.scoring.prose.claims import Claim
from sentinel.scoring.prose.terms import Kind, stem

_ROUGHLY = regex.compile(r"(?:about|around|roughly|approximately|nearly|~|≈) ?\$?$", regex.I)
_ROUNDING = 0.02
_MAX_NUMBERS = 20
_WORDS = (Kind.WORD, Kind.NAME)


def with_aliases(claims: Sequence[Claim]) -> list[Claim]:
    """The claims, each with the other answers' forms of its terms added to its keys."""
    used = frozenset().union(*(claim.keys for claim in claims))
    numbers = [_numbers(claim) for claim in claims]
    everyone = {number for found in numbers for number in found}
    measured = {value: unit for claim in claims for value, unit in claim.quantities.items()}
    widened = []
    for claim, own in zip(claims, numbers, strict=True):
        near = {
            theirs
            for ours, rough in own
            for theirs, also_rough in everyone
            if (rough or also_rough) and math.isclose(float(ours), float(theirs), rel_tol=_ROUNDING)
        }
        forms = {value.form for value in claim.quantities}
        for value, unit in measured.items():
            if value.form in forms:
                near |= {_key(value.bare), stem(unit.casefold())} & used
        # A share is also its plain number, and that number is the share.
        shares = [(_key(v.form), _key(v.bare)) for v in measured if isinstance(v.form, Fraction)]
        near |= {key for pair in shares if not claim.keys.isdisjoint(pair) for key in pair} & used
        widened.append(
            structs.replace(
                claim, keys=claim.keys | near | (_joined(claim, used) | _acronyms(claim) & used)
            )
        )
    return widened


def _key(number: object) -> str:
    assert isinstance(number, Fraction)
    return str(number) if number.denominator == 1 else f"{float(number):.12g}"


def _joined(claim: Claim, used: frozenset[str]) -> set[str]:
    """One word that another answer writes as two, as in "collar bone"."""
    pairs = (
        stem((s.text[x.start : x.end] + s.text[y.start : y.end]).casefold())
        for s in claim.statements[:2]
        for x, y in pairwise(s.terms)
        if y.start - x.end == 1 and x.kind in _WORDS and y.kind in _WORDS
    )
    return set(used.intersection(pairs))


def _acronyms(claim: Claim) -> set[str]:
    runs = groupby(claim.terms, key=lambda term: (term.kind, term.clause))
    initials = ["".join(t.key[0] for t in run) for (kind, _), run in runs if kind is Kind.NAME]
    return {letters for letters in initials if len(letters) > 1}


def _numbers(claim: Claim) -> list[tuple[str, bool]]:
    """Each number, and whether the answer says that it is approximate. Years never are."""
    numbers = [(s.text, t) for s in claim.statements for t in s.terms if t.kind is Kind.NUMBER]
    return [
        (term.key, _ROUGHLY.search(text, max(term.start - 20, 0), term.start) is not None)
        for text, term in numbers[:_MAX_NUMBERS]
    ]
