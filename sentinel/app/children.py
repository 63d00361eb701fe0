"""The console's long computations, each in a process of its own.

That keeps their libraries and their seconds of arithmetic out of the one that serves clients. A job
goes by standard input, since the database's URL may hold a password.
"""

import asyncio
import os
import sys
from collections.abc import Callable
from contextlib import suppress

from sentinel.domain.errors import SentinelError
from sentinel.review.errors import Invalid

_TIMEOUT = 300
_REFUSED = 2


async def run_child(
    module: str, job: bytes, what: str, advice: str, refusal: type[SentinelError] = Invalid
) -> bytes:
    """`module` calls `child_main`. `advice` is for when `what` takes too long."""
    pipe = asyncio.subprocess.PIPE
    child = await asyncio.create_subprocess_exec(
        sys.executable, "-P", "-m", module, stdin=pipe, stdout=pipe
    )
    try:
        output, _ = await asyncio.wait_for(child.communicate(job), _TIMEOUT)
    except TimeoutError:
        raise Invalid(f"{what} took too long; {advice}") from None
    finally:
        with suppress(ProcessLookupError):
            child.kill()
    if child.returncode == _REFUSED:
        raise refusal(output.decode(errors="replace"))
    if child.returncode:
        raise Invalid(f"{what} failed with status {child.returncode}; see the log")
    return output


def child_main(work: Callable[[bytes], bytes]) -> None:
    os.nice(10)
    try:
        sys.stdout.buffer.write(work(sys.stdin.buffer.read()))
    except SentinelError as error:
        sys.stdout.buffer.write(error.problem.encode(errors="replace"))
        sys.exit(_REFUSED)
