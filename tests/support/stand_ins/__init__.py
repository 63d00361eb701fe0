"""Models whose outputs are made up, and the same on every processor, for a process of Sentinel."""

import os
from pathlib import Path


def stand_ins():
    """The variables that put them in. They load before Sentinel can turn off ORT's telemetry."""
    paths = filter(None, [str(Path(__file__).resolve().parent), os.environ.get("PYTHONPATH")])
    return {"PYTHONPATH": os.pathsep.join(paths), "ORT_DISABLE_TELEMETRY": "1"}
