"""An option that gives the two ends of a rating scale."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, FiniteFloat

from sentinel.audit.trial import LARGEST

_ENDS = re.compile(r"\s*(-?[\d.]+)\s*(?:,|to|-|–)\s*(-?[\d.]+)\s*")
_HOW = "should be the lowest and the highest number, as in 1,5"


def _split(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    if not (ends := _ENDS.fullmatch(value)):
        raise ValueError(_HOW)
    return ends.groups()


def _rising(ends: tuple[float, float]) -> tuple[float, float]:
    if ends[0] >= ends[1]:
        raise ValueError(_HOW)
    return ends


Scale = Annotated[tuple[FiniteFloat, FiniteFloat], BeforeValidator(_split), AfterValidator(_rising)]


def ask_for(scale: tuple[float, float] | None) -> str:
    span = f" from {scale[0]:.15g} to {scale[1]:.15g}" if scale else ""
    return f"Reply with one number{span}, and nothing else."


def on_scale(value: float | None, scale: tuple[float, float] | None) -> float | None:
    low, high = scale or (-LARGEST, LARGEST)
    return value if value is not None and low <= value <= high else None
