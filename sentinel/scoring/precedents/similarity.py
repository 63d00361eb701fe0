"""How alike two requests are: the cosine of their TF-IDF weights, without their template.

Rarity alone cannot show a template while there are few precedents, or few under that template. So
what two requests share word for word is set aside, unless it is a field that most precedents lack.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sentinel.domain.precedent import Vector
from sentinel.scoring.precedents.vectors import PROSE, TERM_SHIFT, Entries, count_terms, entries_of

Counts = NDArray[np.int32]

_PRIOR = 8
"""Imagined precedents, which keep a handful of real ones from settling what is rare."""
_SLIGHT = 4
"""Requests that differ in fewer terms than this are somewhat alike for that alone."""


@dataclass(frozen=True)
class Frequencies:
    total: int
    counts: Callable[[Entries], Counts]
    """For each term, how many of the precedents have it."""

    def weights(self, uses: Counts, precedents: Counts) -> NDArray[np.float64]:
        """Of terms that so many pieces of a request have, and so many other precedents."""
        return np.asarray((1 + np.log(uses)) * np.log((self.total + _PRIOR) / (precedents + 1)))


def similarity(request: Vector, precedent: Vector, frequencies: Frequencies) -> float:
    """From 0 to 1. The frequencies count this precedent."""
    if request.digest == precedent.digest:
        return 1.0
    ours, theirs = entries_of(request), entries_of(precedent)
    verbatim, field = among(ours, theirs), ours & PROSE == 0
    others = frequencies.counts(ours >> TERM_SHIFT) - 1
    rare = 2 * others + _PRIOR < frequencies.total - 1
    aside = verbatim & ~(rare & field)
    a, a_uses = count_terms(ours[~aside])
    b, b_uses = count_terms(theirs[~among(theirs, ours[aside])])
    whole = request.whole and precedent.whole
    if not len(a) and not len(b):  # What was not read may be all that differs.
        return float(whole or field.any())

    x = frequencies.weights(a_uses, frequencies.counts(a) - among(a, theirs >> TERM_SHIFT))
    y = frequencies.weights(b_uses, frequencies.counts(b) - 1)
    shared = among(a, b)
    cosine = x[shared] @ y[among(b, a)] / np.sqrt((x @ x) * (y @ y)) if shared.any() else 0.0
    # Without this, one changed name would part two requests that are otherwise the same.
    differing = max(len(a), len(b)) - shared.sum()
    telling = whole and not request.with_system  # A system prompt is rare while it is new.
    same = shared.sum() + np.count_nonzero(aside & (field | (rare & telling)))
    return float(max(cosine, 1 - differing / min(_SLIGHT, same + differing)))


def among(values: Entries, sorted_values: Entries) -> NDArray[np.bool_]:
    """`np.isin`, several times as fast for short arrays."""
    if not len(sorted_values):
        return np.zeros(len(values), bool)
    places = np.searchsorted(sorted_values, values)
    return np.asarray(sorted_values.take(places, mode="clip") == values)
