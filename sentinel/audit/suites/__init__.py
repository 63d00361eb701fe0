"""The built-in audits. Each is a module with a `SUITE`, imported only when it is wanted."""

from importlib import import_module
from typing import Any

from sentinel.audit.suite import Suite

NAMES = (
    "rules",
    "cues",
    "control",
    "reword",
    "framing",
    "paradigm",
    "situated",
    "persona",
    "self-judge",
    "attempts",
    "variance",
    "images",
)


def suite_named(name: str) -> Suite[Any]:
    suite: Suite[Any] = import_module(f"{__name__}.{name.replace('-', '_')}").SUITE
    return suite
