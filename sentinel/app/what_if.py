"""Judges stored traffic again for the console, in a process of its own."""

import asyncio
from pathlib import Path

import msgspec

from sentinel.app.children import child_main, run_child
from sentinel.calibration.tuning.what_if import WhatIf
from sentinel.offline.what_if import WhatIfJob, run
from sentinel.review.direct import DirectStore
from sentinel.review.errors import StoreUnavailable


class WhatIfProcess:
    def __init__(self, data_dir: Path, database_url: str | None) -> None:
        self._where = str(data_dir), database_url
        self._turn = asyncio.Lock()

    async def __call__(self, job: WhatIfJob) -> WhatIf | None:
        given = msgspec.json.encode((*self._where, job))
        async with self._turn:
            output = await run_child(
                __name__, given, "judging again", "choose fewer days", StoreUnavailable
            )
        found: WhatIf | None = msgspec.json.decode(output, type=WhatIf | None)
        return found


def _work(given: bytes) -> bytes:
    folder, url, job = msgspec.json.decode(given, type=tuple[str, str | None, WhatIfJob])
    return msgspec.json.encode(run(DirectStore(Path(folder), url), job))


if __name__ == "__main__":
    child_main(_work)
