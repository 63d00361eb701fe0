"""The work of `sentinel score`, and the scorer that the other commands on files share."""

import asyncio
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from pathlib import Path
from typing import cast

from msgspec import structs

from sentinel.calibration.profiles import BadProfile, identified, read_profile
from sentinel.calibration.staleness import fits_scorer, versioned
from sentinel.domain.answer import Answer, Question
from sentinel.domain.assessment import Assessment, FieldRules, UnmatchedPath
from sentinel.domain.errors import SentinelError
from sentinel.domain.profile import Profile
from sentinel.domain.verdict import Criteria
from sentinel.engine.check import Result
from sentinel.engine.provenance import scorer_id
from sentinel.files.records import BadRow
from sentinel.files.rows import read_rows
from sentinel.files.source import MIB, read_bytes
from sentinel.models import ModelOptions, ScorerProcess
from sentinel.models.in_process import assess_here
from sentinel.offline.ordered import in_order
from sentinel.offline.precedents import FilePrecedents
from sentinel.offline.recorded import (
    TIMEOUT,
    Recording,
    read_recording,
    score_recording,
    write_result,
)
from sentinel.offline.summary import Progress, Summary
from sentinel.telemetry.logs import json_logs
from sentinel.wire.document import Document, WireError, encode

_STALE = (
    "the profile is stale: it was fitted for the scorer {}, and this is {} "
    "(its version, a digest of its models and `fields`, and the number of answers)"
)

_NO_LABELS = ("request", "choices", "risk", "base_score", "profile")
"""The last three are results too, and an earlier run's must not pass for this one's."""

_Scored = tuple[int, tuple[Document, Recording, Result] | str]
"""A line's number, and its result or what is wrong with it."""


class Judge:
    """It may be called for several recordings at once."""

    def __init__(self, models: ModelOptions, stack: AsyncExitStack) -> None:
        self._scorer, self._stack = ScorerProcess(models), stack
        self._starting: asyncio.Task[None] | None = None
        # Recordings wait here, not in the scorer's queue, which would shed them or time them out.
        self._workers = asyncio.Semaphore(models.workers)
        self.at_once = 4 * models.workers
        """Enough recordings that one slow one leaves no worker idle."""

    async def __call__(
        self, recording: Recording, criteria: Criteria, profile: Profile | None = None
    ) -> Result:
        if not self._starting:  # A missing or unreadable file is reported without this wait.
            self._stack.enter_context(json_logs("warning"))
            self._stack.push_async_callback(self._scorer.close)
            self._starting = asyncio.create_task(self._scorer.start())
        await self._starting
        assess = partial(self._scorer.assess, timeout=TIMEOUT)
        async with self._workers:
            return await score_recording(recording, criteria, assess, profile)


@asynccontextmanager
async def judging(models: ModelOptions) -> AsyncIterator[Judge]:
    async with AsyncExitStack() as stack:
        yield Judge(models, stack)


def judge_here(
    recording: Recording, criteria: Criteria, models: ModelOptions, profile: Profile | None
) -> Result:
    """As `Judge` does, but in this thread, whether or not an event loop is running in it."""

    async def assess(question: Question, answers: list[Answer], rules: FieldRules) -> Assessment:
        return assess_here(models, question, answers, rules)

    try:  # It has nothing to wait for, so its first step is its last.
        score_recording(recording, criteria, assess, profile).send(None)
    except StopIteration as finished:
        return cast(Result, finished.value)
    raise AssertionError("scoring recorded answers waited for something")


def _say(problem: str) -> None:
    print(f"sentinel: {problem}", file=sys.stderr)


def load_profile(path: Path) -> Profile:
    try:
        return read_profile(read_bytes(path, 64 * MIB))
    except BadProfile as error:
        raise SentinelError(f"{path}: {error}") from None


def judging_profile(
    path: Path, threshold: float | None, warn: Callable[[str], None] = _say
) -> Profile:
    profile = load_profile(path)
    if threshold is not None:
        # With another threshold it is another profile, which promises nothing.
        return identified(structs.replace(profile, threshold=threshold, promise=None))
    if profile.promise and not profile.promise.met:
        warn(f"{path} did not meet the goal that it was fitted for")
    return profile


def _unmatched(one: UnmatchedPath) -> str:
    nearest = f"; the nearest is {one.nearest!r}" if one.nearest else ""
    return f"{one.path!r} in the route's `fields` matches no field{nearest}"


def staleness(
    profile: Profile | None, models: ModelOptions, criteria: Criteria, recording: Recording
) -> str | None:
    """A warning, if the profile was fitted for another scorer than this recording gets."""
    scorer = scorer_id(models, structs.replace(criteria, samples=len(recording.answers)))
    if profile is None or fits_scorer(profile.fitted_for, scorer):
        return None
    return _STALE.format(versioned(profile.fitted_for.scorers[0]), scorer)


async def score_file(
    file: Path,
    samples: int | None,
    criteria: Criteria,
    models: ModelOptions,
    profile: Profile | None,
    precedents: FilePrecedents | None = None,
    *,
    keep_labels: bool = False,
) -> int:
    """Print each row's result as it is read and then a summary. Returns how many rows were bad."""
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    bad_lines, stale = 0, None
    unmatched: set[str] = set()
    progress, summary = Progress(file), Summary(criteria, profile)

    async def score(line: tuple[int, Document | BadRow]) -> _Scored:
        number, row = line
        try:
            if isinstance(row, BadRow):
                raise row
            recording = read_recording(row, samples)
        except (BadRow, WireError) as error:
            return number, str(error)
        if precedents:
            recording = precedents.consult(row, recording)
        return number, (row, recording, await judge(recording, criteria, profile))

    def show(scored: _Scored) -> None:
        nonlocal bad_lines, stale
        number, outcome = scored
        if isinstance(outcome, str):
            bad_lines += 1
            _say(f"{file}, line {number}: {outcome}")
            return
        row, recording, result = outcome
        if not stale and (stale := staleness(profile, models, criteria, recording)):
            _say(stale)
        for one in result.assessment.unmatched if result.assessment else ():
            if one.path not in unmatched:
                unmatched.add(one.path)
                _say(f"{file}, line {number}: {_unmatched(one)}")
        output = write_result(recording, result)
        if keep_labels:
            output |= {key: row[key] for key in row if key not in (*output, *_NO_LABELS)}
        print(encode(output).decode(), flush=True)
        summary.add(row, recording, result)
        progress.step()

    async with judging(models) as judge:
        rows = read_rows(file, ("request", "choices"), "Scoring", tables=False)
        await in_order(rows, score, show, judge.at_once)
    for line in summary.lines():
        print(line, file=sys.stderr)
    return bad_lines
