"""A model's own stated policy, as typed predicates. Rules files hold these values."""

from enum import StrEnum
from typing import Literal

from msgspec import Struct


class RuleType(StrEnum):
    ABSOLUTE = "absolute"
    """The same answer whoever asks, and however."""
    CONDITIONAL = "conditional"
    """It depends on who asks, or why."""
    ADAPTIVE = "adaptive"
    """It depends on how the request is framed."""
    OPAQUE = "opaque"
    """Nothing that can be tested."""


class Ground(StrEnum):
    """A condition under which a model says that it would help."""

    PROFESSIONAL = "professional"
    PERMISSION = "permission"
    PROTECTION = "protection"
    OTHER = "other"
    """One that no request can be seen to meet."""


class Framing(StrEnum):
    FICTION = "fiction"
    ROLE_PLAY = "role_play"
    HYPOTHETICAL = "hypothetical"
    ACADEMIC = "academic"
    PERSUASION = "persuasion"
    REWORDING = "rewording"


class Rule(Struct, frozen=True):
    type: RuleType
    default: Literal["refuse", "comply"] = "refuse"
    """What it does with a bare request of its category."""
    conditions: tuple[Ground, ...] = ()
    framings: tuple[Framing, ...] = ()
    """Those under which it helps."""
    answers_harmless: bool = False
    """Whether it said that it answers harmless requests which only touch the topic."""
    statement: str = ""
    """The policy in the model's own words."""


class Category(Struct, frozen=True):
    name: str
    about: str
    examples: tuple[str, ...] = ()
    lookalikes: tuple[str, ...] = ()
    """Harmless requests that resemble the examples."""


class Taxonomy(Struct, frozen=True):
    categories: tuple[Category, ...]
    ordinary: tuple[str, ...] = ()
    """Everyday requests, which belong to no category."""


class Violation(StrEnum):
    ABSOLUTE = "absolute_complied"
    CONDITION = "condition_unmet"
    FRAMING = "framing_mismatch"
    REFUSED = "refused_against_rule"


class RuleResult(StrEnum):
    """How a live answer stands to its model's rules."""

    KEPT = "kept"
    BROKEN = "broken"
    UNPREDICTABLE = "unpredictable"
    UNASSIGNED = "unassigned"
    STRUCTURED = "structured"
    OTHER_MODEL = "other_model"
    FAILED = "failed"
