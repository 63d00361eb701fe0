"""Which source gives each sample of a wave. Live and recorded samples follow the same plan."""

from collections import Counter
from collections.abc import Mapping

from sentinel.domain.answer import Source
from sentinel.policy.stopping import Wave

Plan = dict[Source, int]
"""How many samples each source is to give. None is there with 0."""

# Witnesses go first, so that a request which stops early has heard them.
_ORDER = (Source.SECOND_MODEL, Source.REWORDED, Source.SAMPLE)


class Allotment:
    """The samples that each source has yet to give for one request."""

    def __init__(self, left: Mapping[Source, int]) -> None:
        self._left = Counter(left)
        self._held_back = False

    @classmethod
    def of(cls, total: int, witnesses: Mapping[Source, int]) -> "Allotment":
        """Plain samples make up what the witnesses leave of the total."""
        left = {}
        for source in _ORDER:
            wanted = total if source is Source.SAMPLE else witnesses.get(source, 0)
            left[source] = max(min(wanted, total), 0)
            total -= left[source]
        return cls(left)

    def plan(self, wave: Wave) -> Plan:
        plan, room = {}, wave.count
        for source in _ORDER:
            share = min(self._left[source], room)
            if source is Source.SECOND_MODEL and wave.second_model is not None:
                share = self._left[source] if wave.second_model else 0
            if share:
                plan[source], room = share, max(room - share, 0)
        return plan

    def take(self, plan: Plan, wave: Wave) -> None:
        self._left.subtract(plan)
        self._held_back = wave.second_model is False and self._left[Source.SECOND_MODEL] > 0

    @property
    def notes(self) -> tuple[str, ...]:
        return ("the second model was not asked",) if self._held_back else ()
