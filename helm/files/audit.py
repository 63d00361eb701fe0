"""A CronJob's run of `sentinel audit`, whose arguments this takes.

Each Job has a folder, so a new one asks afresh and a retried pod resumes. The command runs in this
process: the kubelet's signal reaches it, and no password shows in a list of processes.
"""

import fcntl
import os
import re
import runpy
import shutil
import signal
import sys
import time
import traceback
from contextlib import suppress
from pathlib import Path
from typing import TextIO

RUN = re.compile(r"\d{8}T\d{6}Z-[0-9a-f-]{36}")
ERROR = 2


def lock(folder: Path) -> TextIO:
    """Held while the file is open. Forbid does not see a Job that was started by hand."""
    file = (folder / ".lock").open("a")
    fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    return file


def remove(folder: Path) -> None:
    with suppress(BlockingIOError), (folder / ".lock").open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        shutil.rmtree(folder, ignore_errors=True)


def make_folder(reports: Path, job: str, keep: int) -> Path:
    """Old runs go first, so that a full volume recovers. Failures never evict the last report."""
    reports.mkdir(parents=True, exist_ok=True)
    runs = sorted((one for one in reports.iterdir() if RUN.fullmatch(one.name)), reverse=True)
    others = [one for one in runs if not one.name.endswith(job)]
    for old in others[keep - 1 :]:
        if old.name != (reports / "latest").resolve().name:
            remove(old)
    new = reports / f"{time.strftime('%Y%m%dT%H%M%SZ', time.gmtime())}-{job}"
    folder = next((one for one in runs if one not in others), new)
    folder.mkdir(exist_ok=True)
    return folder


def push_flags() -> list[str]:
    url = os.environ.get("AUDIT_PUSHGATEWAY", "")
    if variable := re.fullmatch(r"\$\{(\w+)\}", url):
        url = os.environ.get(variable[1], "").strip()
        if not url:
            print(f"pushgateway: {variable[1]} is not in env or envFrom", file=sys.stderr)
            sys.exit(ERROR)
    base, mark, query = url.partition("?")
    base = base.rstrip("/").removesuffix("/metrics")
    return [f"--push={base}{os.environ['AUDIT_GROUP']}{mark}{query}"] if url else []


def audit(*flags: str) -> int:
    sys.argv = ["sentinel", "audit", *flags, *sys.argv[1:]]
    try:
        runpy.run_module("sentinel", run_name="__main__")
    except SystemExit as end:
        return int(end.code or 0)
    return 0


def main() -> int:
    # A container's first process ignores a signal for which it has no handler.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    reports, flags = Path(os.environ["AUDIT_REPORTS"]), push_flags()
    if "--dry-run" in sys.argv:
        reports.mkdir(parents=True, exist_ok=True)
        return audit(f"--output={reports}", *flags)
    folder = make_folder(reports, os.environ["AUDIT_JOB"], int(os.environ["AUDIT_KEEP"]))
    with lock(folder):
        status = audit(f"--output={folder}", *flags)
    if status in (0, 1):
        (folder / ".latest").unlink(missing_ok=True)
        (folder / ".latest").symlink_to(folder.name)
        (folder / ".latest").replace(reports / "latest")
    return status


try:
    sys.exit(main())
except Exception:  # Python would exit with 1, which is a tripped gate and is not retried.
    traceback.print_exc()
    sys.exit(ERROR)
