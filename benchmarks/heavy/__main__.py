"""python -m benchmarks.heavy [MEASURE ...] [--budget MIB] [--tls] [OPTION ...]"""

import argparse
import resource
import tempfile
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import uvloop

from benchmarks.heavy.memory import crowds, holds, loads
from benchmarks.heavy.rig import HeavyRig
from benchmarks.heavy.stalls import stalls


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measures", nargs="*", help="stalls, loads, crowds, holds; all by default")
    parser.add_argument("--budget", type=int, default=128, help="max_buffered_bytes, in MiB")
    parser.add_argument("--max-open", type=int, help="max_open_requests; none by default")
    parser.add_argument("--tls", action="store_true", help="HTTPS for `loads` and `crowds`")
    parser.add_argument("--clients", type=int, default=2000, help="of each of the `crowds`")
    parser.add_argument("--holds", type=int, default=10_000)
    parser.add_argument("--only", default="", help="only the rows with this in their name")
    arguments = parser.parse_args()
    memory = {"budget": arguments.budget, "tls": arguments.tls, "only": arguments.only}
    memory["max_open"] = arguments.max_open
    measures = {
        "stalls": partial(stalls, only=arguments.only),
        "loads": partial(loads, **memory),
        "crowds": partial(crowds, count=arguments.clients, **memory),
        "holds": partial(holds, count=arguments.holds),
    }
    if unknown := set(arguments.measures) - set(measures):
        parser.error(f"no such measure: {', '.join(unknown)}")
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    print("| Load | Measured | Target | Met |\n|---|---|---|---|")
    for name in arguments.measures or measures:
        with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
            async for what, result, target, met in measures[name](
                HeavyRig(stack, Path(folder), None)
            ):
                print(f"| {what} | {result} | {target} | {'yes' if met else 'NO'} |", flush=True)


uvloop.run(main())
