"""Calibrates from the store for the console, in a process of its own.

That keeps SciPy, scikit-learn and seconds of arithmetic out of the one that serves clients.
"""

import asyncio
import os
import sys
import time
from contextlib import suppress
from pathlib import Path

import msgspec

from sentinel.calibration.options import CalibrationOptions
from sentinel.calibration.profiles import read_profile, write_profile
from sentinel.domain.errors import SentinelError
from sentinel.domain.profile import Profile
from sentinel.policy.route import Route
from sentinel.review.errors import Invalid

_TIMEOUT = 300
_REFUSED = 2


class _Input(msgspec.Struct):
    """It goes by standard input, since the database's URL may hold a password."""

    data_dir: str
    database_url: str | None
    options: CalibrationOptions
    since: float | None


class CalibrationProcess:
    def __init__(self, data_dir: Path, database_url: str | None) -> None:
        self._where = str(data_dir), database_url
        self._busy = asyncio.Lock()

    async def __call__(
        self, route: Route, target_risk: float, reviews_per_hour: float | None, since: float | None
    ) -> Profile:
        """Raises `Invalid` with the cause."""
        if self._busy.locked():
            raise Invalid("a calibration is running already; try again when it has ended")
        options = CalibrationOptions.for_route(
            route, target_risk=target_risk, reviews_per_hour=reviews_per_hour, now=time.time()
        )
        async with self._busy:
            pipe = asyncio.subprocess.PIPE
            child = await asyncio.create_subprocess_exec(
                sys.executable, "-P", "-m", __name__, stdin=pipe, stdout=pipe
            )
            try:
                job = msgspec.json.encode(_Input(*self._where, options, since))
                output, _ = await asyncio.wait_for(child.communicate(job), _TIMEOUT)
            except TimeoutError:
                raise Invalid("calibrating took too long; choose a later time for since") from None
            finally:
                with suppress(ProcessLookupError):
                    child.kill()
        if child.returncode == _REFUSED:
            raise Invalid(output.decode(errors="replace"))
        if child.returncode:
            raise Invalid(f"calibrating failed with status {child.returncode}; see the log")
        return read_profile(output)


def _main() -> int:
    os.nice(10)
    from sentinel.calibration.calibrate import calibrate
    from sentinel.calibration.rows import RATING, read_examples
    from sentinel.offline.labels import from_store
    from sentinel.review.direct import DirectStore

    job = msgspec.json.decode(sys.stdin.buffer.read(), type=_Input)
    store = DirectStore(Path(job.data_dir), job.database_url)
    try:
        lines, options = from_store(store, job.options, job.since, [], RATING)
        examples, notes = read_examples(lines, options.threshold, options.min_agreement)
        sys.stdout.buffer.write(write_profile(calibrate(examples, options, notes)))
    except SentinelError as error:
        sys.stdout.buffer.write(error.problem.encode(errors="replace"))
        return _REFUSED
    return 0


if __name__ == "__main__":
    sys.exit(_main())
