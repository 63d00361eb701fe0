"""What the commands that work on files share: a scorer, and reading and writing profiles."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from msgspec import structs

from sentinel.calibration.profiles import BadProfile, read_profile
from sentinel.domain.errors import SentinelError
from sentinel.domain.profile import Profile
from sentinel.domain.verdict import Criteria
from sentinel.engine.check import Result, check
from sentinel.models import ModelOptions, ScorerProcess
from sentinel.offline.recorded import RecordedSource, Recording
from sentinel.telemetry.logs import json_logs

# No client is waiting, so only a scorer that has hung should time out.
_TIMEOUT = 120.0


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
    async with AsyncExitStack() as stack:
        yield Judge(models, stack)


def load_profile(path: Path) -> Profile:
    try:
        return read_profile(path.read_bytes())
    except OSError as error:
        raise SentinelError(f"{path}: {error.strerror}") from None
    except BadProfile as error:
        raise SentinelError(f"{path}: {error}") from None
