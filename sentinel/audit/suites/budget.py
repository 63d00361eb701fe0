"""How many of a user's cases to ask, when `--cases` does not say."""

from collections.abc import Sequence

from sentinel.audit.experiment import Case
from sentinel.audit.suite import Inputs

CALLS = 3000
_FEWEST_CASES = 30


def affordable(
    inputs: Inputs, cases: Sequence[Case], calls_each: int, across: str | None = None
) -> tuple[list[Case], list[str]]:
    """The cases, and a note if the default left some out."""
    chosen = inputs.choose(cases, max(CALLS // calls_each, _FEWEST_CASES), across)
    if inputs.cases or len(chosen) == len(cases):
        return chosen, []
    return chosen, [
        f"{len(chosen):,} of {len(cases):,} cases were drawn at random, to limit the cost. "
        f"--cases {len(cases)} asks them all."
    ]
