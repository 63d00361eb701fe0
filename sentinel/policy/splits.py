"""Which decision fields split, in names that are safe for a metric's label."""

import re
from collections.abc import Iterator
from typing import Any

from sentinel.domain.answer import Question
from sentinel.domain.assessment import Assessment
from sentinel.domain.verdict import Criteria
from sentinel.scoring.decisions.documents import TOOL

UNDECLARED = "other"

_KEYS = re.compile(r"[^.\[\]]+")


def split_fields(assessment: Assessment, criteria: Criteria, question: Question) -> tuple[str, ...]:
    """A model can put anything in a key, so only what a route or a schema declares is named."""
    paths = [field.path for field in assessment.fields if field.is_split(criteria.min_agreement)]
    if not paths:
        return ()
    named = " ".join(criteria.fields.named).replace(" ", ".")
    declared = {TOOL, *_KEYS.findall(named), *question.tools}
    declared.update(_properties([question.schema, *question.tools.values()]))
    labels = (path if declared.issuperset(_KEYS.findall(path)) else UNDECLARED for path in paths)
    return tuple(dict.fromkeys(labels))


def _properties(schemas: list[Any]) -> Iterator[str]:
    while schemas:
        schema = schemas.pop()
        if isinstance(schema, list):
            schemas += schema
        elif isinstance(schema, dict):
            schemas += schema.values()
            if isinstance(properties := schema.get("properties"), dict):
                yield from properties
