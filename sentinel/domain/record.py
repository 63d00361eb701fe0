"""The one record of a request, from which metrics, logs, spans and the store are all fed.

It never holds a prompt, an answer or a credential. Only the store gets one with its `votes`.
"""

from msgspec import Struct

from sentinel.domain.answer import Usage
from sentinel.domain.assessment import Stance
from sentinel.domain.rule import RuleResult
from sentinel.domain.verdict import Action, Mode, Reason, Verdict
from sentinel.domain.votes import Votes

MAX_GROUP_CHARS = 256


class Record(Struct, frozen=True, kw_only=True):
    id: str
    created_at: float
    """When the request arrived, in Unix seconds."""
    route: str
    model: str
    mode: Mode
    verdict: Verdict
    action: Action
    """In `observe`, the action that `enforce` would have taken."""
    group: str | None = None
    reason: Reason | None = None
    score: float | None = None
    signals: dict[str, float] = {}
    base_score: float | None = None
    """The scorer's own score. `score` differs where a profile has weighed the signals anew."""
    agreement: float | None = None
    """The highest `min_agreement` under which it could pass; 0 if anything else bars it."""
    risk: float | None = None
    """The chance that the primary is wrong, by the profile."""
    profile: str | None = None
    spot_check: bool = False
    spot_check_rate: float = 0.0
    """The chance of review that a consistent request had; an inconsistent one's is 1."""
    served_model: str | None = None
    """As the upstream named it."""
    prompt_id: str | None = None
    """A digest of the instructions, tools and schema, or the client's name for their version."""
    scorer: str | None = None
    refusals: tuple[Stance, ...] = ()
    split_fields: tuple[str, ...] = ()
    """Declared paths only; any other is `other`."""
    vetoed_fields: tuple[str, ...] = ()
    """The route's paths on which a veto was cast."""
    unmatched_paths: dict[str, str | None] = {}
    """The route's paths that named no field, each with the nearest real one that is safe to say."""
    unjudged_choices: int = 0
    """With a client's `n` above 1, only choice 0 is judged. The others are read for vetoes."""
    rule_result: RuleResult | None = None
    """None on a route without rules, and where the upstream gave an error."""
    rule_category: str | None = None
    case: bool = False
    """Whether a case was stored under this id."""
    trace_id: str | None = None
    samples: int = 0
    """Usable answers, the primary included."""
    sample_calls: int = 0
    """Extra calls made, failed ones included."""
    sample_failures: int = 0
    sample_usage: Usage = Usage()
    sample_cost: float | None = None
    """In the currency of the route's prices; None without prices."""
    primary_usage: Usage = Usage()
    status: int | None = None
    """The upstream's status for the primary; None when it gave none."""
    block_in_reply: bool = False
    """Whether a block reached the client inside a reply with the upstream's status."""
    check_seconds: float = 0.0
    """From the end of the primary to the verdict: what `enforce` adds to the latency."""
    votes: Votes | None = None
    """For the store alone. None if no answers were compared, or an earlier release wrote it."""

    @property
    def disputed_fields(self) -> set[str]:
        return {*self.split_fields, *self.vetoed_fields}

    @property
    def refused(self) -> bool:
        """Whether the primary refused, in whole or in part."""
        return self.refusals[:1] not in ((), (Stance.COMPLIANCE,))
