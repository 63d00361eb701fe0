"""Group answers by meaning, asking for as few comparisons as will do."""

import math
from collections.abc import Callable, Sequence
from statistics import fmean

Agreement = Callable[[int, int], float]
"""How surely two answers, by index, are the same answer. It may be slow, and must remember."""

CONSENSUS = 0.75
"""The share of the answers that must back the primary: four of five do, three do not."""
SAME = 0.45
"""Under a half: agreement was fitted on even odds, and in real traffic most pairs agree."""
_DOUBTFUL = 0.15
"""From here up to `SAME`, a cluster's other members get a say."""


def cluster(
    indexes: Sequence[int], agreement: Agreement, contradicted: Callable[[int, int], bool]
) -> list[list[int]]:
    """Each answer joins the first cluster that accepts it, so the primary's comes first."""
    clusters: list[list[int]] = []
    for index in indexes:
        home = next((c for c in clusters if agreement(c[0], index) >= SAME), None)
        if home is None:
            clusters.append([index])
        else:
            home.append(index)
    # One odd wording, the founder's or its own, should not keep an answer out.
    for other in clusters[1:]:
        for index in list(other):
            first = clusters[0]
            doubtful = agreement(first[0], index) >= _DOUBTFUL
            doubtful = doubtful and not contradicted(first[0], index)
            if doubtful and fmean(agreement(member, index) for member in first[:3]) >= SAME:
                other.remove(index)
                first.append(index)
    return [members for members in clusters if members]


def ranked(clusters: Sequence[Sequence[int]], likeness: Agreement) -> tuple[tuple[int, ...], ...]:
    """Largest first, most central member first. Ties go to the earlier answer."""

    def by_centrality(members: Sequence[int]) -> tuple[int, ...]:
        centrality = {a: round(sum(likeness(a, b) for b in members), 6) for a in members}
        return tuple(sorted(members, key=lambda a: (-centrality[a], a)))

    return tuple(by_centrality(members) for members in sorted(clusters, key=len, reverse=True))


def entropy(clusters: Sequence[Sequence[int]]) -> float:
    """Semantic entropy in nats. Each answer counts once, so the shares always sum to 1."""
    total = sum(map(len, clusters))
    return sum(len(members) / total * math.log(total / len(members)) for members in clusters)
