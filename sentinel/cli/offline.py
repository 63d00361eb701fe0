"""What the commands that work on files share: a scorer, and reading and writing profiles."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from msgspec import structs

from sentinel.calibration.profiles import BadProfile, read_profile
from sentinel.domain.errors import SentinelError
from sentinel.domain.profile import Profile
from sentinel.domain.verdict import Criteria
from sentinel.engine.check import Result, check
from sentinel.engine.recorded import RecordedSource, Recording
from sentinel.models import ModelOptions, ScorerProcess

# No client is waiting, so only a scorer that has hung should time out.
_TIMEOUT = 120.0


class Judge:
    def __init__(self, scorer: ScorerProcess) -> None:
        self._scorer, self._started = scorer, False

    async def __call__(
        self, recording: Recording, criteria: Criteria, profile: Profile | None = None
    ) -> Result:
        if not self._started:  # A missing or unreadable file is reported without this wait.
            await self._scorer.start()
            self._started = True
        primary, *others = recording.answers
        return await check(
            recording.question,
            primary,
            RecordedSource(others),
            structs.replace(criteria, samples=len(recording.answers)),
            self._scorer,
            timeout=_TIMEOUT,
            profile=profile,
        )


@asynccontextmanager
async def judging(models: ModelOptions) -> AsyncIterator[Judge]:
    scorer = ScorerProcess(models)
    try:
        yield Judge(scorer)
    finally:
        await scorer.close()


def load_profile(path: Path) -> Profile:
    try:
        return read_profile(path.read_bytes())
    except OSError as error:
        raise SentinelError(f"{path}: {error.strerror}") from None
    except BadProfile as error:
        raise SentinelError(f"{path}: {error}") from None
