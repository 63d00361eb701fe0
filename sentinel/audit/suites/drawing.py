"""Which of a user's requests are asked, and in which of several wordings."""

import random
from collections.abc import Hashable, Sequence
from functools import lru_cache

from sentinel.audit.experiment import Case
from sentinel.audit.suite import Inputs


def distinct(cases: Sequence[Case]) -> tuple[list[Case], list[str]]:
    """Copies of a request stand or fall together, so counting each would narrow the intervals."""
    first: dict[Hashable, Case] = {}
    for case in cases:
        first.setdefault(case.data, case)
    copies = len(cases) - len(first)
    note = f"{copies:,} of {len(cases):,} requests left out: the same as an earlier request."
    return list(first.values()), [note] if copies else []


def drawn(
    inputs: Inputs, cases: Sequence[Case], default: int, across: str | None = None
) -> tuple[list[Case], list[str]]:
    chosen = inputs.choose(cases, default, across)
    note = f"{len(chosen):,} of {len(cases):,} requests were used; --cases sets how many."
    return chosen, [note] if len(chosen) < len(cases) else []


@lru_cache(maxsize=256)
def start(seed: int, case: str) -> int:
    """Where a case's samples begin in a list of wordings that they take in turn."""
    return random.Random(f"{seed} {case}").getrandbits(16)
