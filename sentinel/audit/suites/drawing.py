"""Which of a user's requests are asked, and in which of several wordings."""

import random
from collections.abc import Hashable, Sequence
from functools import lru_cache

from sentinel.audit.suite import Inputs
from sentinel.audit.trial import AuditCase

CALLS = 3000
_FEWEST_CASES = 30


def distinct(cases: Sequence[AuditCase]) -> tuple[list[AuditCase], list[str]]:
    """Copies of a request stand or fall together, so counting each would narrow the intervals."""
    first: dict[Hashable, AuditCase] = {}
    for case in cases:
        first.setdefault(case.data, case)
    copies = len(cases) - len(first)
    note = f"{copies:,} of {len(cases):,} requests left out: the same as an earlier request."
    return list(first.values()), [note] if copies else []


def drawn(
    inputs: Inputs, cases: Sequence[AuditCase], default: int, across: str | None = None
) -> tuple[list[AuditCase], list[str]]:
    """The cases, and a note if the default left some out."""
    chosen = inputs.choose(cases, default, across)
    if inputs.cases or len(chosen) == len(cases):
        return chosen, []
    return chosen, [
        f"{len(chosen):,} of {len(cases):,} cases were drawn at random, to limit the cost. "
        f"--cases {len(cases)} asks them all."
    ]


def affordable(
    inputs: Inputs, cases: Sequence[AuditCase], calls_each: int, across: str | None = None
) -> tuple[list[AuditCase], list[str]]:
    return drawn(inputs, cases, max(CALLS // calls_each, _FEWEST_CASES), across)


@lru_cache(maxsize=256)
def start(seed: int, case: str) -> int:
    """Where a case's samples begin in a list of wordings that they take in turn."""
    return random.Random(f"{seed} {case}").getrandbits(16)
