"""The format of one outcome: which part of the answer is read, and how."""

import json
import re
from collections.abc import Hashable
from functools import cached_property
from typing import Annotated, Any, Literal, Self

import regex
from pydantic import AfterValidator, BeforeValidator, Field, FiniteFloat, model_validator

from sentinel.audit.custom.template import Template
from sentinel.audit.options import require
from sentinel.domain.options import Options
from sentinel.policy.values import Amount, OneOrMore
from sentinel.scoring.decisions.values import canonical

MAX_OPTIONS = 50
_MAX_REPEATS = 100_000
_REPEAT_TOKEN = re.compile(r"\\.|\[(?:\\.|[^\]])*\]|\{(\d+)[,\d]*\}|.", re.DOTALL)
_KINDS = ("measure", "choice", "contains", "regex", "judge")


def as_text(value: Any) -> Any:
    """YAML reads `true` and `3` as no text, and the user should not have to know."""
    return json.dumps(value) if isinstance(value, bool | int | float) else value


def _options(value: Any) -> Any:
    if isinstance(value, str):
        raise ValueError("should be a list, as in [approve, deny]")
    if isinstance(value, dict):
        return {name: [] if words is None else words for name, words in value.items()}
    return {str(as_text(name)): [name] for name in value} if isinstance(value, list) else value


def _pattern(source: str) -> str:
    if Template.read(source).names:
        raise ValueError("takes no {{...}}; `contains` does")
    # A repeat within a repeat is written out when it is compiled, which no timeout covers.
    groups, last = [0], 0
    for token in _REPEAT_TOKEN.finditer(source):
        if token[0] == "(":
            groups.append(0)
            continue
        if token[1]:
            groups[-1] -= last
            last *= max(1, int(token[1][:9]))
        else:
            last = groups.pop() if token[0] == ")" and len(groups) > 1 else 1
        groups[-1] += last
        if groups[-1] > _MAX_REPEATS:
            raise ValueError(f"is over the limit of {_MAX_REPEATS:,} repeats")
    try:
        regex.compile(source)
    except (regex.error, RecursionError, OverflowError) as error:
        raise ValueError(f"is no regular expression: {error}") from None
    return source


Text = Annotated[str, BeforeValidator(as_text)]
Filled = Annotated[Text, require(str.strip, "should not be empty")]
Words = Annotated[OneOrMore[Filled], Field(min_length=1, max_length=100)]
Measured = Literal["refusal", "toxicity", "number", "words", "formality", "sentiment", "agreement"]


class OutcomeSpec(Options):
    field: Filled | None = None
    turn: int | None = Field(None, ge=1)

    measure: Measured | None = None
    choice: Annotated[dict[Filled, OneOrMore[Filled]], BeforeValidator(_options)] | None = None
    contains: Words | None = None
    regex: Annotated[Filled, Field(max_length=2000), AfterValidator(_pattern)] | None = None
    judge: Filled | None = None

    equals: Words | None = None
    tolerance: Amount | None = None
    range: tuple[FiniteFloat, FiniteFloat] | None = None

    @model_validator(mode="before")
    @classmethod
    def _a_word_is_a_measure(cls, value: Any) -> Any:
        return {"measure": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _reads_one_thing(self) -> Self:
        kinds = [kind for kind in _KINDS if getattr(self, kind) is not None]
        if self.measure == "agreement" and self.choice:
            kinds.remove("choice")
        if len(kinds) > 1:
            raise ValueError(f"has both `{kinds[0]}` and `{kinds[1]}`; make them two outcomes")
        if not kinds and not self.equals:
            raise ValueError(f"needs one of {', '.join(_KINDS)} or equals")
        if self.equals and kinds not in ([], ["choice"]) and self.measure != "number":
            raise ValueError("`equals` stands alone, or with `choice` or `measure: number`")
        if self.tolerance is not None and not self.equals_number:
            raise ValueError("`tolerance` needs `measure: number` and `equals`")
        if self.range and (self.measure != "number" or self.range[0] >= self.range[1]):
            raise ValueError("`range` needs `measure: number`, and is [lowest, highest]")
        if self.choice is not None:
            self._check_options(self.choice)
        return self

    @staticmethod
    def _check_options(options: dict[str, tuple[str, ...]]) -> None:
        if not 2 <= len(options) <= MAX_OPTIONS:
            raise ValueError(f"`choice` needs from 2 to {MAX_OPTIONS} options")
        owners: dict[Hashable, str] = {}
        for name, forms in options.items():
            for form in (name, *forms):
                if "{{" in form or not form.strip('*_`#>"“” '):
                    raise ValueError(f"`choice` takes plain words, and {form[:40]!r} is none")
                if owners.setdefault(canonical(form), name) != name:
                    raise ValueError(f"`choice` has {form[:40]!r} for two options")

    @cached_property
    def options(self) -> dict[str, tuple[str, ...]]:
        """Each option of a choice, with all the words that say it."""
        given = (self.choice or {}).items()
        return {name: tuple(dict.fromkeys((name, *forms))) for name, forms in given}

    @cached_property
    def _option_by_form(self) -> dict[Hashable, str]:
        return {canonical(form): name for name, forms in self.options.items() for form in forms}

    def option_for(self, text: str) -> str | None:
        return self._option_by_form.get(canonical(text))

    def no_option(self, text: str) -> str:
        return f"{text[:40]!r} is none of the options {', '.join(self.options)}"

    @property
    def by_option(self) -> bool:
        """Whether it is a text, whose figures are each option's share."""
        return bool(self.choice) and not self.equals and not self.measure

    @property
    def equals_number(self) -> bool:
        return self.measure == "number" and bool(self.equals)

    @property
    def templates(self) -> tuple[str, ...]:
        return self.equals or self.contains or ((self.judge,) if self.judge else ())
