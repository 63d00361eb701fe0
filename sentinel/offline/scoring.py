"""The work of `sentinel score`, and the scorer that the other commands on files share."""

import sys
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from pathlib import Path

from msgspec import structs

from sentinel.calibration.profiles import BadProfile, identified, read_profile
from sentinel.calibration.staleness import fits_scorer, versioned
from sentinel.domain.assessment import UnmatchedPath
from sentinel.domain.errors import SentinelError
from sentinel.domain.profile import FittedFor, Profile
from sentinel.domain.verdict import Criteria
from sentinel.engine.check import Result
from sentinel.engine.provenance import scorer_id
from sentinel.files.records import BadRow
from sentinel.files.rows import read_rows
from sentinel.files.source import MIB, read_bytes
from sentinel.models import ModelOptions, ScorerProcess
from sentinel.offline.recorded import Recording, read_recording, score_recording, write_result
from sentinel.telemetry.logs import json_logs
from sentinel.wire.document import WireError, encode

# No client is waiting, so only a scorer that has hung should time out.
_TIMEOUT = 120.0
_STALE = (
    "sentinel: the profile is stale: it was fitted for the scorer {}, and this is {} "
    "(its version, a digest of its models and `fields`, and the number of answers)"
)


class Judge:
    def __init__(self, models: ModelOptions, stack: AsyncExitStack) -> None:
        self._scorer, self._stack, self._started = ScorerProcess(models), stack, False

    async def __call__(
        self, recording: Recording, criteria: Criteria, profile: Profile | None = None
    ) -> Result:
        if not self._started:  # A missing or unreadable file is reported without this wait.
            self._stack.enter_context(json_logs("warning"))
            self._stack.push_async_callback(self._scorer.close)
            await self._scorer.start()
            self._started = True
        assess = partial(self._scorer.assess, timeout=_TIMEOUT)
        return await score_recording(recording, criteria, assess, profile)


@asynccontextmanager
async def judging(models: ModelOptions) -> AsyncIterator[Judge]:
    async with AsyncExitStack() as stack:
        yield Judge(models, stack)


def load_profile(path: Path) -> Profile:
    try:
        return read_profile(read_bytes(path, 64 * MIB))
    except BadProfile as error:
        raise SentinelError(f"{path}: {error}") from None


def judging_profile(path: Path, threshold: float | None) -> Profile:
    profile = load_profile(path)
    if threshold is not None:
        # With another threshold it is another profile, which promises nothing.
        return identified(structs.replace(profile, threshold=threshold, promise=None))
    if profile.promise and not profile.promise.met:
        print(f"sentinel: {path} did not meet the goal that it was fitted for", file=sys.stderr)
    return profile


def _unmatched(one: UnmatchedPath) -> str:
    nearest = f"; the nearest is {one.nearest!r}" if one.nearest else ""
    return f"{one.path!r} in the route's `fields` matches no field{nearest}"


async def score_file(
    file: Path,
    samples: int | None,
    criteria: Criteria,
    models: ModelOptions,
    profile: Profile | None,
) -> int:
    """Print each row's result as it is read, and return how many rows were bad."""
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    bad_lines, known = 0, profile.fitted_for if profile else FittedFor()
    unmatched: set[str] = set()
    async with judging(models) as judge:
        for number, row in read_rows(file, ("request", "choices"), "Scoring", tables=False):
            try:
                if isinstance(row, BadRow):
                    raise row
                recording = read_recording(row, samples)
            except (BadRow, WireError) as error:
                bad_lines += 1
                print(f"sentinel: {file}, line {number}: {error}", file=sys.stderr)
                continue
            drawn = structs.replace(criteria, samples=len(recording.answers))
            if not fits_scorer(known, scorer := scorer_id(models, drawn)):
                print(_STALE.format(versioned(known.scorers[0]), scorer), file=sys.stderr)
                known = FittedFor()
            result = await judge(recording, criteria, profile)
            for one in result.assessment.unmatched if result.assessment else ():
                if one.path not in unmatched:
                    unmatched.add(one.path)
                    print(f"sentinel: {file}, line {number}: {_unmatched(one)}", file=sys.stderr)
            print(encode(write_result(recording, result)).decode(), flush=True)
    return bad_lines
