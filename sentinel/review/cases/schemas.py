"""Checks what an analyst wrote against the client's JSON Schemas.

A schema is a client's input, and a short one can take for ever, through a pattern or through
references that branch. A thread cannot be stopped, so each check has a process of its own.
"""

import asyncio
import json
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from sentinel.review.errors import Invalid

CPU_SECONDS = 3
_WALL_SECONDS = 20.0
"""The wait for a turn included."""
_AT_ONCE = 2
_WORKER = Path(__file__).with_name("schema_worker.py")
_INSTEAD = "so nothing written can be checked against it; approve, pick or reject instead"


class SchemaCheck(NamedTuple):
    subject: str
    """As a message names it: "the answer", or "the call of close_alert"."""
    schema: dict[str, Any]
    value: Any


class SchemaChecker:
    def __init__(self) -> None:
        self._turns = asyncio.Semaphore(_AT_ONCE)

    async def require(self, checks: Sequence[SchemaCheck]) -> None:
        """Raises `Invalid` unless every value fits its schema."""
        if not checks:
            return
        try:
            async with asyncio.timeout(_WALL_SECONDS), self._turns:
                results = await _run(checks)
        except (TimeoutError, OSError):
            raise Invalid("Sentinel is too busy to check that now; send it again") from None
        for check, result in zip(checks, results, strict=True):
            if isinstance(result, str):
                raise Invalid(f"the request's schema for {check.subject} {result}, {_INSTEAD}")
            if result:
                problems = "; ".join(result)
                raise Invalid(f"{check.subject} does not fit the request's schema: {problems}")


async def _run(checks: Sequence[SchemaCheck]) -> list[list[str] | str]:
    job = await asyncio.to_thread(json.dumps, [(one.schema, one.value) for one in checks])
    child = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", _WORKER, str(CPU_SECONDS)),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.DEVNULL,  # A traceback could quote the answer.
    )
    try:
        output, _ = await child.communicate(job.encode())
    finally:
        with suppress(ProcessLookupError):
            child.kill()
    if child.returncode:
        limits = f"{CPU_SECONDS} s of processor time or 1 GiB"
        raise Invalid(f"checking against the request's schema took over {limits}, {_INSTEAD}")
    results: list[list[str] | str] = json.loads(output)
    return results
