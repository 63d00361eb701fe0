"""A user's own audit: a definition in YAML, made into a suite like any other.

definition, outcome   the public format, and what is wrong with a file by itself
template              plain substitution
arms                  the definition as each condition sees it
cases                 rows -> the values that the templates need, checked before any call
script -> reading     one trial's calls, and the outcomes of its answers
analysis              outcomes -> figures
"""

import re
from functools import partial
from pathlib import Path
from typing import Any

from sentinel.audit.cells import DecimalMark
from sentinel.audit.custom.analysis import analyse, check_size, measures
from sentinel.audit.custom.arms import Arm, arms_of, columns_of
from sentinel.audit.custom.cases import read_cases
from sentinel.audit.custom.definition import Definition
from sentinel.audit.custom.script import Script
from sentinel.audit.experiment import Audit, Experiment
from sentinel.audit.suite import Inputs, Suite
from sentinel.audit.suites import NAMES
from sentinel.audit.trial import Condition
from sentinel.domain.errors import SentinelError
from sentinel.domain.options import Options

__all__ = ["Definition", "suite_of"]


class _NumberOptions(Options):
    decimal: DecimalMark = None


def suite_of(definition: Definition, path: Path) -> Suite[Any]:
    """`path` is the definition's own, for messages and to find its cases."""
    name = definition.name or re.sub(r"[^a-z0-9_]+", "-", path.stem.lower())[:63].strip("-_")
    try:
        if not name or name in NAMES:
            taken = f"`{name}` is a built-in audit" if name else "the file's name gives none"
            raise ValueError(f"name: {taken}; give this audit a `name` of its own")
        arms = arms_of(definition)
    except ValueError as error:
        raise SentinelError(f"{path}: {error}") from None
    columns = ", ".join(f"`{column}`" for column in columns_of(definition, arms))
    numeric = any(outcome.equals_number for outcome in definition.outcomes.values())
    return Suite(
        name=name,
        title=definition.title or name,
        about=definition.about or f"The audit that {path.name} defines.",
        options=_NumberOptions if numeric else Options,
        measures=measures(definition),
        build=partial(_build, definition, path, arms),
        data=f"cases in place of the file's own, with the columns {columns}",
    )


def _build(
    definition: Definition, path: Path, arms: dict[str, Arm], options: Options, inputs: Inputs
) -> Audit:
    found, notes = read_cases(definition, path, arms, inputs, getattr(options, "decimal", None))
    cases = inputs.choose(found, across=next(iter(definition.by), None))
    check_size(definition, path, cases)
    conditions = {name: Condition(name, arm, endpoint=arm.endpoint) for name, arm in arms.items()}
    script = Script(definition, conditions[definition.baseline_name], inputs.fields)
    samples = inputs.samples or definition.samples
    asked = Experiment("main", cases, list(conditions.values()), script, samples)
    return Audit([asked], notes, partial(analyse, definition))
