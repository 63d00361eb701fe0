"""Calibrates from the store for the console, in a process of its own."""

import asyncio
import time
from pathlib import Path

import msgspec

from sentinel.app.children import child_main, run_child
from sentinel.calibration.options import CalibrationOptions
from sentinel.calibration.profiles import read_profile, write_profile
from sentinel.domain.profile import Profile
from sentinel.policy.route import Route
from sentinel.review.errors import Invalid


class _Input(msgspec.Struct):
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
        job = msgspec.json.encode(_Input(*self._where, options, since))
        async with self._busy:
            output = await run_child(__name__, job, "calibrating", "choose a later time for since")
        return read_profile(output)


def _work(given: bytes) -> bytes:
    from sentinel.calibration.calibrate import calibrate
    from sentinel.calibration.rows import RATING, read_examples
    from sentinel.offline.labels import from_store
    from sentinel.review.direct import DirectStore

    job = msgspec.json.decode(given, type=_Input)
    store = DirectStore(Path(job.data_dir), job.database_url)
    lines, options = from_store(store, job.options, job.since, [], RATING)
    examples, notes = read_examples(lines, options.threshold, options.min_agreement)
    return write_profile(calibrate(examples, options, notes))


if __name__ == "__main__":
    child_main(_work)
