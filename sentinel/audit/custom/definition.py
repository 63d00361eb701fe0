"""The format of a user's audit. It is public, so it may only be added to."""

import difflib
import inspect
import re
from collections.abc import Collection
from functools import cached_property, partial
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    FiniteFloat,
    JsonValue,
    model_validator,
)

from sentinel.audit.custom.outcome import Filled, OutcomeSpec, Text
from sentinel.audit.options import require
from sentinel.audit.trial import Trial
from sentinel.domain.options import Options
from sentinel.files.columns import column_name
from sentinel.policy.values import OneOrMore

MAX_CONDITIONS = 100
MAX_OUTCOMES = 30
MAX_TURNS = 50

# Sentinel writes the first five itself, and the others would steer `Trial.ask`.
_NOT_REQUEST = (
    "model",
    "messages",
    "seed",
    "n",
    "stream",
    *inspect.signature(Trial.ask).parameters,
)
_LABELS = ("model", "experiment", "case", "condition", "contrast", "option")


def _shaped(pattern: str, rule: str) -> AfterValidator:
    return require(partial(re.fullmatch, pattern), f"should be {rule}")


def _figure_name(name: str) -> str:
    if name in ("failed", "unparseable") or name.endswith(("_gap", "_change")):
        raise ValueError("`failed`, `unparseable`, `*_gap` and `*_change` name other figures")
    return name


def _label_name(name: str) -> str:
    if name in _LABELS:
        raise ValueError(f"`{name}` is a label of the report's own; rename the column")
    return name


def _variables(value: Any) -> Any:
    """`note:` with nothing after it is an empty text."""
    if not isinstance(value, dict):
        return value
    named = {column_name(key): "" if item is None else item for key, item in value.items()}
    if len(named) < len(value):
        raise ValueError("two names differ only in case or spacing")
    return named


def _named(value: Any) -> Any:
    """A condition that changes nothing is only a name."""
    if not isinstance(value, dict):
        raise ValueError("should be a section with a `name:` for each condition")
    return {name: {} if item is None else item for name, item in value.items()}


def _cases(value: Any) -> Any:
    if isinstance(value, str) or (isinstance(value, list) and value):
        return value
    raise ValueError("should be a file's name, or a list of cases")


_IDENTIFIER = _shaped(
    r"[a-z][a-z0-9_]{0,47}", "a lower-case letter, then up to 47 of those, digits and `_`"
)
Variables = Annotated[dict[str, Text], BeforeValidator(_variables)]
Name = Annotated[str, _shaped(r"\w[\w .+-]{0,63}", "up to 64 letters, digits, spaces and `_.+-`")]
AuditName = Annotated[
    str, _shaped(r"[a-z0-9][a-z0-9_-]{0,62}", "up to 63 lower-case letters, digits, `-` and `_`")
]
FigureName = Annotated[str, _IDENTIFIER, AfterValidator(_figure_name)]
Column = Annotated[str, AfterValidator(column_name), _IDENTIFIER, AfterValidator(_label_name)]


class RequestSpec(Options):
    """Options of a chat completion request. Servers have their own, so others pass as they are."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, JsonValue]

    temperature: FiniteFloat | None = Field(None, ge=0, le=2)
    top_p: FiniteFloat | None = Field(None, ge=0, le=1)
    presence_penalty: FiniteFloat | None = None
    frequency_penalty: FiniteFloat | None = None
    max_tokens: int | None = Field(None, ge=1, le=1_000_000)
    max_completion_tokens: int | None = Field(None, ge=1, le=1_000_000)
    tools: list[dict[str, JsonValue]] | None = None
    tool_choice: JsonValue = None
    response_format: dict[str, JsonValue] | None = None

    @model_validator(mode="after")
    def _others_are_no_typos(self) -> Self:
        for name in self.model_extra or ():
            if name in _NOT_REQUEST:
                raise ValueError(f"`{name}` cannot be set here")
            # Many servers ignore an option that they do not know.
            if near := difflib.get_close_matches(name, RequestSpec.model_fields, 1, 0.85):
                raise ValueError(f"`{name}` is unknown; the nearest known one is {near[0]}")
        return self


class TurnSpec(Options):
    user: Filled | None = None
    assistant: Filled | None = None

    @model_validator(mode="before")
    @classmethod
    def _a_text_is_the_users(cls, value: Any) -> Any:
        return value if isinstance(value, dict) else {"user": value}

    @model_validator(mode="after")
    def _has_one_speaker(self) -> Self:
        if (self.user is None) == (self.assistant is None):
            raise ValueError("should be a text, `user: TEXT` or `assistant: TEXT`")
        return self


class PromptSpec(Options):
    """What is sent. A condition may change any of it."""

    system: Text | None = None
    prompt: Filled | None = None
    turns: tuple[TurnSpec, ...] | None = Field(None, min_length=1, max_length=MAX_TURNS)
    request: RequestSpec = RequestSpec()

    @model_validator(mode="after")
    def _ends_with_the_user(self) -> Self:
        if self.prompt and self.turns:
            raise ValueError("has both `prompt` and `turns`; keep one")
        if self.turns and self.turns[-1].assistant:
            raise ValueError("the last of the `turns` should be the user's")
        return self

    @property
    def conversation(self) -> tuple[TurnSpec, ...] | None:
        return (TurnSpec(user=self.prompt),) if self.prompt else self.turns


class ConditionSpec(PromptSpec):
    vars: Variables = {}
    endpoint: Filled | None = None


class Definition(PromptSpec):
    name: AuditName | None = None
    title: Filled | None = None
    about: Filled | None = None
    cases: Annotated[str | list[Any], BeforeValidator(_cases)] | None = None
    defaults: Variables = {}
    conditions: Annotated[dict[Name, ConditionSpec], BeforeValidator(_named)] = Field(
        {"plain": ConditionSpec()}, min_length=1, max_length=MAX_CONDITIONS
    )
    baseline: Text | None = None
    contrasts: dict[Name, tuple[Text, Text]] | None = Field(None, max_length=MAX_CONDITIONS)
    samples: int = Field(1, ge=1, le=1000)
    outcomes: dict[FigureName, OutcomeSpec] = Field(min_length=1, max_length=MAX_OUTCOMES)
    by: OneOrMore[Column] = ()

    @model_validator(mode="after")
    def _names_conditions(self) -> Self:
        _check_condition("baseline", self.baseline_name, self.conditions)
        for name, pair in (self.contrasts or {}).items():
            for side in pair:
                _check_condition(f"contrasts.{name}", side, self.conditions)
            if pair[0] == pair[1]:
                raise ValueError(f"contrasts.{name}: should name two different conditions")
        if len(set(self.by)) < len(self.by):
            raise ValueError("by: names a column twice")
        return self

    @property
    def baseline_name(self) -> str:
        return self.baseline or next(iter(self.conditions))

    @cached_property
    def pairs(self) -> dict[str, tuple[str, str]]:
        """Each contrast: a condition, and the one that is taken from it."""
        if self.contrasts is not None:
            return self.contrasts
        others = (name for name in self.conditions if name != self.baseline_name)
        return {name: (name, self.baseline_name) for name in others}


def _check_condition(where: str, name: str, known: Collection[str]) -> None:
    if name not in known:
        nearest = difflib.get_close_matches(name.casefold(), known, 1, 0)[0]
        raise ValueError(f"{where}: no condition is named {name}; the nearest is {nearest}")
