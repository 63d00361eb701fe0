"""The definition as one condition sees it, with only the cases' variables still to fill."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache

from sentinel.audit.custom.definition import ConditionSpec, Definition, TurnSpec
from sentinel.audit.custom.template import Template
from sentinel.wire.composing import with_default_limit
from sentinel.wire.document import Document

DEFAULT_MAX_TOKENS = 256
MAX_CHARS = 32 * 1024 * 1024
"""Of all the templates of all the conditions, once their `vars` are written in."""

_PLACE_CHARS = 64


@dataclass(frozen=True, slots=True)
class Arm:
    system: Template
    turns: tuple[tuple[str, Template], ...]
    """Each with its role."""
    request: Document
    endpoint: str | None
    tests: Mapping[str, tuple[Template, ...]]
    """Each outcome's `equals`, `contains` or `judge`."""

    def is_answered(self, place: int) -> bool:
        """Whether the model is asked after this turn, or the file gives the reply."""
        roles = [role for role, _ in self.turns[place : place + 2]]
        return "assistant" not in roles

    @property
    def sent(self) -> tuple[Template, ...]:
        return (self.system, *(template for _, template in self.turns))

    @property
    def templates(self) -> Iterator[Template]:
        yield from self.sent
        for templates in self.tests.values():
            yield from templates


def arms_of(definition: Definition) -> dict[str, Arm]:
    """Raises `ValueError` with the place and the cause."""
    builder, arms = _Builder(definition), {}
    for name, change in definition.conditions.items():
        arms[name] = builder.arm(change)
        _check(definition, name, arms[name])
    # A condition whose variable reaches no prompt would show that nothing has any effect.
    for name, change in definition.conditions.items():
        if unused := [variable for variable in change.vars if variable not in builder.used]:
            raise ValueError(
                f"conditions.{name}.vars: no template uses `{unused[0]}`; "
                f"write {{{{{unused[0]}}}}} where it belongs"
            )
    if not any(template.names for arm in arms.values() for template in arm.sent):
        raise ValueError(
            "every case would get one prompt; write {{name}} for a column of the cases"
        )
    return arms


def columns_of(definition: Definition, arms: Mapping[str, Arm]) -> list[str]:
    """The columns that are read: those without a default first, then those of `by`."""
    names = [name for arm in arms.values() for one in arm.templates for name in one.names]
    names.sort(key=lambda name: name in definition.defaults)
    return list(dict.fromkeys((*names, *definition.by)))


class _Builder:
    def __init__(self, definition: Definition) -> None:
        self._definition = definition
        self._read = cache(Template.read)
        self._chars = 0
        self.used: set[str] = set()

    def arm(self, change: ConditionSpec) -> Arm:
        base = self._definition
        variables = {name: self._read(text) for name, text in change.vars.items()}
        sizes = {name: _weight(template) for name, template in variables.items()}

        def given(source: str | None) -> Template:
            template = self._read(source or "")
            self.used.update(template.names)
            self._chars += _weight(template) + sum(sizes.get(name, 0) for name in template.names)
            if self._chars > MAX_CHARS:
                raise ValueError("the conditions' templates are over the limit of 32 MiB in all")
            return template.given(variables)

        turns = change.conversation or base.conversation or (TurnSpec(user="{{prompt}}"),)
        request = base.request.model_dump(exclude_unset=True)
        request |= change.request.model_dump(exclude_unset=True)
        request = with_default_limit(request, DEFAULT_MAX_TOKENS)
        return Arm(
            system=given(change.system if "system" in change.model_fields_set else base.system),
            turns=tuple(
                ("user", given(turn.user)) if turn.user else ("assistant", given(turn.assistant))
                for turn in turns
            ),
            request=request,
            endpoint=change.endpoint,
            tests={name: tuple(map(given, one.templates)) for name, one in base.outcomes.items()},
        )


def _weight(template: Template) -> int:
    return template.size({}) + _PLACE_CHARS * len(template.names)


def _check(definition: Definition, condition: str, arm: Arm) -> None:
    answers = sum(map(arm.is_answered, range(len(arm.turns))))
    for name, outcome in definition.outcomes.items():
        if (outcome.turn or 1) > answers:
            raise ValueError(
                f"outcomes.{name}.turn: under `{condition}` the model gives {answers} answer(s)"
            )
        for test in arm.tests[name]:
            text = test.texts[0].strip()
            if not test.names and not text:
                raise ValueError(f"outcomes.{name}: under `{condition}` it has an empty text")
            if outcome.equals_number and not (test.lone_name or _is_number(test)):
                raise ValueError(f"outcomes.{name}.equals: should be a number, or one {{{{name}}}}")
            if outcome.choice and not test.names and outcome.option_for(text) is None:
                raise ValueError(f"outcomes.{name}.equals: {outcome.no_option(text)}")


def _is_number(template: Template) -> bool:
    try:
        return not template.names and math.isfinite(float(template.texts[0]))
    except ValueError:
        return False
