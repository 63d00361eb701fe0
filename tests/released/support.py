"""Each release's folder, and the comparison of what it wrote with what is given now."""

import io
import tarfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.process import Sentinel
from tests.support.stand_ins import stand_ins

HERE = Path(__file__).resolve().parent
RELEASES = sorted(HERE.glob("[0-9]*"))
CENTURY = 36_500
KEEP_ALL = {"retention_days": CENTURY, "expire_hours": CENTURY * 24}


@contextmanager
def serving(folder, settings, env=None):
    """`sentinel serve` on `folder / "data"`. Unless `env` is given, its models are stand-ins."""
    sentinel = Sentinel(folder, settings=settings, env=env or stand_ins())
    try:
        yield sentinel
    finally:
        sentinel.stop()


def pack(folder):
    def anonymous(member):
        return member.replace(uid=0, gid=0, uname="", gname="", deep=False)

    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:xz") as tar:
        for path in sorted(folder.iterdir()):
            tar.add(path, path.name, filter=anonymous)
    return archive.getvalue()


def unpack(archive, folder):
    with tarfile.open(archive) as tar:
        tar.extractall(folder, filter="data")
    return folder


def differences(now, then, tolerance=1e-9, at=""):
    """Every value of `then` that `now` has lost or changed. Later releases may add keys."""
    if isinstance(then, dict) and isinstance(now, dict):
        pairs = [(now.get(key, "(missing)"), then[key], f"{at}.{key}") for key in then]
    elif isinstance(then, list) and isinstance(now, list) and len(now) == len(then):
        pairs = [(a, b, f"{at}[{n}]") for n, (a, b) in enumerate(zip(now, then, strict=True))]
    else:
        wanted = (
            pytest.approx(then, abs=tolerance, rel=tolerance / 1000)
            if isinstance(then, float)
            else then
        )
        return [] if now == wanted else [f"{at}: was {then!r:.200}, is {now!r:.200}"]
    return [line for a, b, where in pairs for line in differences(a, b, tolerance, where)]
