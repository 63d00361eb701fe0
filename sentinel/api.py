"""The public Python API: `sentinel score` as a call. `docs/python.md` is its guide.

`import sentinel` runs this module, so the first call imports all that is slow to import.
"""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import cache, partial
from importlib import import_module
from itertools import count
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from sentinel.domain.errors import SentinelError
from sentinel.startup import LIBRARIES, waiting_for

if TYPE_CHECKING:
    from concurrent.futures import Executor

_FROM_A_PROFILE = ("risk", "base_score", "profile")


class InputError(SentinelError, ValueError):
    """An argument cannot be used. The message starts with its name, as in `choices[2]: ...`."""


@dataclass(frozen=True, kw_only=True, repr=False)
class ScoreResult:
    """One output line of `sentinel score`, with an attribute for each key."""

    id: Any
    """The row's own, from `score_many`; otherwise None."""
    verdict: Literal["consistent", "inconsistent", "unscored"]
    score: float | None
    """From 0 to 1, higher is steadier; None when unscored."""
    risk: float | None = None
    """The chance that the primary is wrong. It and the next two need a profile."""
    base_score: float | None = None
    profile: str | None = None
    agreement: float | None
    reason: str | None
    explanation: str
    samples_used: int
    signals: dict[str, float]
    refusals: list[Literal["compliance", "partial", "refusal"]]
    fields: list[dict[str, Any]]
    sentences: list[dict[str, Any]]

    def to_dict(self) -> dict[str, Any]:
        """The line as `sentinel score` prints it."""
        absent = () if self.profile else _FROM_A_PROFILE
        return {key: value for key, value in asdict(self).items() if key not in absent}

    def __repr__(self) -> str:
        names = ("id", "verdict", "score", "risk", "reason", "explanation")
        shown = (f"{name}={value!r}" for name in names if (value := vars(self)[name]) is not None)
        return f"ScoreResult({', '.join(shown)})"


def score(
    request: object,
    choices: object,
    *,
    fields: Mapping[str, Any] | None = None,
    threshold: float | None = None,
    samples: int | None = None,
    adaptive: bool = False,
    profile: str | os.PathLike[str] | None = None,
    config: str | os.PathLike[str] | None = None,
    route: str = "default",
) -> ScoreResult:
    """Measure how well some answers to one request support the first of them.

    Args:
        request: A prompt, a list of messages, or the body of a request to any API that the
            proxy speaks.
        choices: The answers, the primary first: strings, or an SDK's choices, messages or
            whole replies, as objects or dicts. One reply with several choices will do too.
        fields: In place of the route's, such as `{"decide": ["verdict"]}`.
        threshold: A score under this is inconsistent.
        samples: Read only this many answers.
        adaptive: Stop early where more answers would not change the verdict.
        profile: The file of a calibration profile, which adds `risk`.
        config: A settings file. `SENTINEL_*` variables apply as they do to the command.
        route: The route in that file to judge by.

    Raises:
        InputError: An argument cannot be used.
        SentinelError: The models cannot be loaded.
    """
    judge = _judge(fields, threshold, samples, adaptive, profile, config, route)
    return judge(request, choices, None)


async def ascore(
    request: object,
    choices: object,
    *,
    fields: Mapping[str, Any] | None = None,
    threshold: float | None = None,
    samples: int | None = None,
    adaptive: bool = False,
    profile: str | os.PathLike[str] | None = None,
    config: str | os.PathLike[str] | None = None,
    route: str = "default",
) -> ScoreResult:
    """`score` in another thread, so that the event loop goes on."""
    import asyncio

    def work() -> ScoreResult:
        judge = _judge(fields, threshold, samples, adaptive, profile, config, route)
        return judge(request, choices, None)

    return await asyncio.get_running_loop().run_in_executor(_thread(os.getpid()), work)


def score_many(
    rows: Iterable[object],
    *,
    fields: Mapping[str, Any] | None = None,
    threshold: float | None = None,
    samples: int | None = None,
    adaptive: bool = False,
    profile: str | os.PathLike[str] | None = None,
    config: str | os.PathLike[str] | None = None,
    route: str = "default",
) -> Iterator[ScoreResult]:
    """`score` for each row, in order, as the results are asked for.

    A row is a pair `(request, choices)`, or a mapping with those two keys and perhaps an `id`.
    A bad row raises `InputError` in its turn, and the iterator can go on from the next.
    """
    if isinstance(rows, str | bytes | Mapping) or not isinstance(rows, Iterable):
        raise InputError(f"rows: should be a list of rows, not {type(rows).__name__}")
    judge = _judge(fields, threshold, samples, adaptive, profile, config, route)

    def score_row(index: int, row: object) -> ScoreResult:
        if isinstance(row, Mapping) and row.keys() >= {"request", "choices"}:
            arguments = row["request"], row["choices"], row.get("id")
        elif isinstance(row, tuple | list) and len(row) == 2:
            arguments = row[0], row[1], None
        else:
            raise InputError(f"rows[{index}]: should have `request` and `choices`, or be that pair")
        try:
            return judge(*arguments)
        except InputError as error:
            raise InputError(f"rows[{index}].{error}") from None

    return map(score_row, count(), rows)  # a generator would end at its first error


@cache
def _thread(pid: int) -> Executor:
    """Calls that wait their turn must not fill the loop's own pool. A fork keeps no threads."""
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(1, "sentinel")


@cache
def _import_engine() -> None:
    with waiting_for(LIBRARIES):
        import_module("sentinel.settings")
        import_module("sentinel.offline.scoring")  # and with these, nearly all the rest


@contextmanager
def _argument(name: str) -> Iterator[None]:
    try:
        yield
    except (SentinelError, TypeError, ValueError) as error:  # the last two: it is no path
        raise InputError(f"{name}: {str(error).removeprefix(f'--{name}: ')}") from None


def _judge(
    fields: Mapping[str, Any] | None,
    threshold: float | None,
    samples: int | None,
    adaptive: bool,
    profile: str | os.PathLike[str] | None,
    config: str | os.PathLike[str] | None,
    route: str,
) -> Callable[[object, object, Any], ScoreResult]:
    """Check the options, and give a function of a request, its choices and their id."""
    _import_engine()
    from msgspec import structs
    from pydantic import ValidationError

    from sentinel.offline.recorded import read_recording, write_result
    from sentinel.offline.scoring import judge_here, judging_profile, staleness
    from sentinel.policy.route import Policy
    from sentinel.settings import describe_error, load_settings
    from sentinel.wire.document import WireError, encode, parse
    from sentinel.wire.objects import to_recorded

    if samples is not None and not (isinstance(samples, Integral) and samples > 0):
        raise InputError("samples: should be a whole number of 1 or more")
    if not isinstance(adaptive, Hashable) or adaptive not in (True, False):
        raise InputError("adaptive: should be True or False")
    if not isinstance(fields, Mapping | None):
        raise InputError('fields: should be a dict, such as {"decide": ["verdict"]}')
    try:
        given = Policy.model_validate({"threshold": threshold, "fields": fields or {}}).criteria
    except ValidationError as error:
        raise InputError(describe_error(error, Policy)) from None
    with _argument("config"):
        settings = load_settings({}, None if config is None else Path(config))
    with _argument("route"):
        criteria = structs.replace(settings.route(str(route)).criteria, adaptive=adaptive)
    if fields is not None:
        criteria = structs.replace(criteria, fields=given.fields)
    if threshold is not None:
        criteria = structs.replace(criteria, threshold=given.threshold)
    fitted, warn = None, partial(warnings.warn, stacklevel=1)
    if profile is not None:
        with _argument("profile"):
            fitted = judging_profile(Path(profile).expanduser(), given.threshold, warn)

    def judge(request: object, choices: object, id: Any) -> ScoreResult:
        try:
            recording = read_recording(to_recorded(request, choices), samples)
        except WireError as error:
            raise InputError(str(error)) from None
        if stale := staleness(fitted, settings.models, criteria, recording):
            warn(stale)
        result = judge_here(recording, criteria, settings.models, fitted)
        # Through JSON, so that no value is of a type of ours.
        return ScoreResult(**parse(encode(write_result(recording, result))) | {"id": id})

    return judge
