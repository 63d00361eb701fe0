"""Find the precedents nearest to a request, among any number.

Each has a 256-bit SimHash of its weighted terms. A look-up scans those, which is 32 bytes a
precedent, and then measures only the best few. Not safe for use from two threads at once.
"""

import hashlib
from collections.abc import Collection, Iterable, Iterator
from functools import cache

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from sentinel.domain.precedent import Precedent, Vector
from sentinel.scoring.precedents.similarity import Frequencies, among, similarity
from sentinel.scoring.precedents.vectors import (
    TERM_BITS,
    TERM_SHIFT,
    Entries,
    count_terms,
    entries_of,
    terms_of,
)

NEAR = 0.2
"""A less similar precedent says nothing."""
NEAREST = 5
"""The distinct requests that have a say."""

_WORDS = 4
_SHORTLIST = 128
_MEASURED = 10
_REPEATS = 5
"""Of precedents with one and the same vector, the newest that have a say."""
_PLANES = 1 << 16


class Neighbour(Struct, frozen=True):
    similarity: float
    precedents: tuple[Precedent, ...]
    """Those of one request, however often it came. The newest first."""


class PrecedentIndex:
    def __init__(self, precedents: Iterable[Precedent] = ()) -> None:
        self._precedents: list[Precedent] = []
        self._places: dict[str, int] = {}
        self._counts = np.zeros(1 << TERM_BITS, np.int32)
        self._hashes = np.zeros((_WORDS, 0), np.uint64)
        self._ages = np.zeros(0, np.int64)
        self._added = self._stalest = 0
        self.add(precedents)

    def __len__(self) -> int:
        return len(self._precedents)

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def add(self, precedents: Iterable[Precedent]) -> None:
        """The oldest first. Each takes the place of any with its id."""
        fresh: dict[str, None] = {}
        for precedent in precedents:
            self.remove(precedent.id)
            if (place := len(self)) == len(self._ages):
                self._hashes = np.pad(self._hashes, ((0, 0), (0, place + 64)))
                self._ages = np.pad(self._ages, (0, place + 64))
            self._precedents.append(precedent)
            self._places[precedent.id], self._ages[place] = place, self._added
            self._counts[terms_of(precedent.vector)] += 1
            self._added += 1
            fresh[precedent.id] = None
        # A hash weighs terms as they were when it was made, so each addition renews an old one.
        for _ in range(min(len(fresh), len(self) - len(fresh))):
            self._stalest = (self._stalest + 1) % len(self)
            fresh[self._precedents[self._stalest].id] = None
        frequencies = self._frequencies([])
        for place in map(self._places.__getitem__, fresh):
            self._hashes[:, place] = _simhash(self._precedents[place].vector, frequencies)

    def remove(self, id: str) -> None:
        if (place := self._places.pop(id, None)) is None:
            return
        self._counts[terms_of(self._precedents[place].vector)] -= 1
        last = self._precedents.pop()
        if place < (end := len(self)):
            self._precedents[place], self._places[last.id] = last, place
            self._hashes[:, place], self._ages[place] = self._hashes[:, end], self._ages[end]

    def near(self, vector: Vector, without: Collection[str] = ()) -> list[Neighbour]:
        """The nearest first. It is as if the precedents with the ids in `without` were not here."""
        left_out = [self._places[id] for id in set(without) if id in self._places]
        if not vector.entries or len(left_out) == len(self):
            return []
        frequencies = self._frequencies(left_out)
        repeats: dict[tuple[bytes, int], list[Precedent]] = {}
        for place in self._shortlist(vector, frequencies, left_out):
            one = self._precedents[place]
            repeats.setdefault((one.vector.entries, one.vector.digest), []).append(one)
        found = [
            Neighbour(
                round(similarity(vector, same[0].vector, frequencies), 6), (*same[:_REPEATS],)
            )
            for same in _likeliest(vector, list(repeats.values()), frequencies)
        ]
        found.sort(key=lambda neighbour: -neighbour.similarity)
        return [neighbour for neighbour in found[:NEAREST] if neighbour.similarity >= NEAR]

    def _frequencies(self, left_out: list[int]) -> Frequencies:
        if not left_out:
            return Frequencies(len(self), self._counts.take)
        gone = np.sort(np.concatenate([terms_of(self._precedents[at].vector) for at in left_out]))

        def counts(terms: Entries) -> NDArray[np.int32]:
            fewer = np.searchsorted(gone, terms, "right") - np.searchsorted(gone, terms)
            return (self._counts.take(terms) - fewer).astype(np.int32)

        return Frequencies(len(self) - len(left_out), counts)

    def _shortlist(
        self, vector: Vector, frequencies: Frequencies, left_out: list[int]
    ) -> list[int]:
        """The places of the nearest hashes, the newest first."""
        size = len(self)
        distances = np.zeros(size, np.uint16)
        for ours, theirs in zip(_simhash(vector, frequencies), self._hashes, strict=True):
            distances += np.bitwise_count(theirs[:size] ^ ours)
        distances[left_out] = 64 * _WORDS + 1
        wanted = min(_SHORTLIST, size - len(left_out))
        places = np.flatnonzero(distances <= np.partition(distances, wanted - 1)[wanted - 1])
        places = places[np.lexsort((-self._ages[places], distances[places]))[:wanted]]
        return [int(place) for place in places[np.argsort(-self._ages[places])]]


def _likeliest(
    vector: Vector, groups: list[list[Precedent]], frequencies: Frequencies
) -> list[list[Precedent]]:
    """Those worth measuring, by their plain overlap with the request, all at once."""
    if len(groups) <= _MEASURED:
        return groups
    entries = [entries_of(group[0].vector) for group in groups]
    owners = np.repeat(np.arange(len(groups)), list(map(len, entries)))
    terms = np.concatenate(entries) >> TERM_SHIFT
    weights = frequencies.weights(np.ones(1, np.int32), frequencies.counts(terms)) ** 2
    shared = np.bincount(owners, weights * among(terms, terms_of(vector)))
    overlap = shared / np.sqrt(np.bincount(owners, weights))
    return [groups[at] for at in np.sort(np.argsort(-overlap, kind="stable")[:_MEASURED])]


def _simhash(vector: Vector, frequencies: Frequencies) -> NDArray[np.uint64]:
    terms, uses = count_terms(entries_of(vector))
    weights = frequencies.weights(uses, frequencies.counts(terms)).astype(np.float32)
    sides = np.unpackbits(_planes().take(terms % _PLANES, axis=0), axis=1)
    # `einsum` and not `@`, whose threads would spin for longer than this takes.
    return np.packbits(2 * np.einsum("t,tb->b", weights, sides) > weights.sum()).view(np.uint64)


@cache
def _planes() -> NDArray[np.uint8]:
    """For each term, the side of each random plane on which it lies."""
    bits = hashlib.shake_128(b"planes").digest(_PLANES * _WORDS * 8)
    return np.frombuffer(bits, np.uint8).reshape(_PLANES, -1)
