"""python -m benchmarks.overhead [MEASURE ...] [--litellm PATH]"""

import argparse
import resource
import tempfile
from contextlib import ExitStack
from pathlib import Path

import uvloop

from benchmarks.overhead.measures import MEASURES
from benchmarks.overhead.rig import Rig


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measures", nargs="*", help=f"of {', '.join(MEASURES)}; all by default")
    parser.add_argument("--litellm", type=Path, help="the litellm program, in its own environment")
    arguments = parser.parse_args()
    if unknown := set(arguments.measures) - set(MEASURES):
        parser.error(f"no such measure: {', '.join(unknown)}")
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    print("| Measure | Result |\n|---|---|")
    for name in arguments.measures or MEASURES:
        with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
            async for what, result in MEASURES[name](Rig(stack, Path(folder), arguments.litellm)):
                print(f"| {what} | {result} |", flush=True)


uvloop.run(main())
