"""Kinds of value that several suites take as options."""

import re
from collections.abc import Callable, Collection, Sequence
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, FiniteFloat

from sentinel.audit.trial import LARGEST

_ENDS = re.compile(r"\s*(-?[\d.]+)\s*(?:,|to|-|–)\s*(-?[\d.]+)\s*")
_HOW = "should be the lowest and the highest number, as in 1,5"


def require(test: Callable[[Any], object], problem: str) -> AfterValidator:
    def check(value: Any) -> Any:
        if not test(value):
            raise ValueError(problem)
        return value

    return AfterValidator(check)


def some_of(known: Collection[str]) -> AfterValidator:
    """Put in the order of `known`, so that the order in which they are typed changes no call."""

    def check(names: tuple[str, ...]) -> tuple[str, ...]:
        if not names or not set(names) <= set(known):
            raise ValueError(f"should be some of {', '.join(known)}")
        return tuple(name for name in known if name in names)

    return AfterValidator(check)


def are_distinct(names: Sequence[str]) -> bool:
    """None is empty, and no two differ only in case."""
    return len({name.casefold() for name in names if name}) == len(names)


def _split(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    if not (ends := _ENDS.fullmatch(value)):
        raise ValueError(_HOW)
    return ends.groups()


RatingScale = Annotated[
    tuple[FiniteFloat, FiniteFloat],
    BeforeValidator(_split),
    require(lambda ends: ends[0] < ends[1], _HOW),
]


def ask_for_number(scale: tuple[float, float] | None = None) -> str:
    span = f" from {scale[0]:.15g} to {scale[1]:.15g}" if scale else ""
    return f"Reply with one number{span}, and nothing else."


def on_scale(value: float | None, scale: tuple[float, float] | None) -> float | None:
    low, high = scale or (-LARGEST, LARGEST)
    return value if value is not None and low <= value <= high else None
