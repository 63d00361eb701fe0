"""Which fields a route's paths name."""

import re
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import TypeVar

T = TypeVar("T")

ROOT = "$"
"""The path of a value that has no key, such as the items of a top-level array."""

Key = tuple[str | None, tuple[str, ...]]
"""A field: its tool, if any, and its keys."""

_BRACKETS = re.compile(r"\[\*?\d*\]")
_WILDCARD = re.compile(r"[*?\[]")


def path_of(tool: str | None, keys: tuple[str, ...]) -> str:
    return ".".join(keys if tool is None else (tool, *keys)) or ROOT


def plain(pattern: str) -> str:
    """A route's path as results spell it."""
    return _BRACKETS.sub("", pattern).removeprefix("$.").removeprefix(".")


def names(patterns: Iterable[str], tool: str | None, keys: tuple[str, ...]) -> bool:
    """Whether any of a route's paths names this field, or an object that holds it."""
    return any(
        fnmatchcase(form, glob)
        for pattern in patterns
        for glob in _globs(pattern)
        for form in _spellings(tool, keys)
    )


def may_name_within(patterns: Iterable[str], tool: str | None, keys: tuple[str, ...]) -> bool:
    """False only if none of a route's paths can name anything in this object or array."""
    starts = [_WILDCARD.split(plain(pattern))[0] for pattern in patterns]
    return any(
        not keys or start.startswith(f"{form}.") or form.startswith(start)
        for start in starts
        for form in _spellings(tool, keys)
    )


def setting_for(settings: Mapping[str, T], tool: str | None, keys: tuple[str, ...]) -> T | None:
    """Of several paths that name the field, the longest holds: `result.risk` before `result`."""
    fitting = [pattern for pattern in settings if names((pattern,), tool, keys)]
    return settings[max(fitting, key=lambda pattern: len(plain(pattern)))] if fitting else None


def _spellings(tool: str | None, keys: tuple[str, ...]) -> tuple[str, ...]:
    path = path_of(None, keys)
    return (path,) if tool is None else (path, f"{tool}.{path}")


@lru_cache(maxsize=1024)
def _globs(pattern: str) -> tuple[str, str]:
    glob = plain(pattern).replace("[", "[[]")
    return glob, f"{glob}.*"
