"""Whether a profile still describes what is being served. A stale profile stays active."""

from collections import Counter, deque
from collections.abc import Iterable

from msgspec import Struct

from sentinel.calibration.profiles import created_at
from sentinel.domain.profile import FittedFor, Profile
from sentinel.domain.record import Record

CAUSES = ("model", "prompt", "scorer", "age")
DAY = 86_400

_WINDOW = 50
_STRANGERS = 0.25
"""The share of the latest requests that must be unfamiliar, so that a stray one is no news."""
_USUAL = 0.95
_MOST_VALUES = 50


def versioned(scorer: str) -> str:
    """A scorer's id as it is written now. One that was stored without a version is version 1."""
    return scorer if ":" in scorer else f"1:{scorer}"


def fits_scorer(fitted_for: FittedFor, scorer: str) -> bool:
    return not fitted_for.scorers or scorer in map(versioned, fitted_for.scorers)


def usual_values(values: Iterable[str | None]) -> tuple[str, ...]:
    """The commonest values that make up nearly all; none if they are unknown or too varied."""
    counts = Counter(value for value in values if value)
    usual, left = [], _USUAL * counts.total()
    for value, count in counts.most_common(_MOST_VALUES):
        if count > 1:
            usual.append(value)
            if (left := left - count) <= 0:
                return tuple(usual)
    return ()


def _as_known(prompt: str | None, known: tuple[str, ...]) -> str | None:
    """A profile may know a fingerprint without its second digest, which is of the output format."""
    if (
        prompt
        and not prompt.startswith("version:")
        and (first := prompt.partition("-")[0]) in known
    ):
        return first
    return prompt


class Seen(Struct, frozen=True):
    """What `Freshness` needs to go on after a restart, by cause."""

    latest: dict[str, tuple[str | None, ...]] = {}
    """Each request's value if it was unfamiliar."""
    began: dict[str, float] = {}


_NOTHING = Seen()


class Freshness:
    """Watches one profile's requests."""

    def __init__(self, profile: Profile, seen: Seen = _NOTHING) -> None:
        self._fitted_for, self._created_at = profile.fitted_for, created_at(profile)
        self._latest = {
            cause: deque(seen.latest.get(cause, ()), _WINDOW) for cause in ("model", "prompt")
        }
        self._began = dict(seen.began)

    @property
    def seen(self) -> Seen:
        return Seen({cause: tuple(one) for cause, one in self._latest.items()}, dict(self._began))

    @property
    def since(self) -> float | None:
        """When the latest change of model or prompt that makes it stale was first seen."""
        return max((at for cause, at in self._began.items() if self._strange(cause)), default=None)

    def observe(self, record: Record) -> None:
        known = self._fitted_for
        # The store knows the name that the upstream gave, and a file the name that was asked for.
        model = record.model if record.model in known.models else record.served_model
        for cause, value, usual in (
            ("model", model or record.model, known.models),
            ("prompt", _as_known(record.prompt_id, known.prompts), known.prompts),
        ):
            latest, stranger = self._latest[cause], value if usual and value not in usual else None
            if stranger and not any(latest):
                self._began[cause] = record.created_at
            latest.append(stranger)

    def _strange(self, cause: str) -> str | None:
        strangers = Counter(filter(None, self._latest[cause]))
        often = strangers.total() > _STRANGERS * len(self._latest[cause])
        return strangers.most_common(1)[0][0] if often else None

    def stale(self, now: float, max_age_days: float, scorer: str) -> dict[str, str]:
        """Each cause that holds, and what is new."""
        found = {cause: new for cause in self._latest if (new := self._strange(cause))}
        if not fits_scorer(self._fitted_for, scorer):
            found["scorer"] = scorer
        if (days := (now - self._created_at) / DAY) > max_age_days:
            found["age"] = f"{days:.0f} days"
        return found
