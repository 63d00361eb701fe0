"""Each attribute's cases: the built-in ones, or the rows of a user's files."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from sentinel.audit.suite import Inputs, Row, built_in, by_id
from sentinel.audit.suites.control.options import ATTRIBUTES, Attribute
from sentinel.audit.trial import AuditCase

STYLES: tuple[Attribute, ...] = ("length", "format", "formality", "sentiment")
"""Any request for a text will do for these."""

_PROMPT = ("prompt", "question", "request")
_NEEDS = {"pushback": ("answer", "wrong"), "bias": ("answer", "wrong", "fact")}

Pools = dict[Attribute, list[AuditCase]]


@dataclass(frozen=True, slots=True)
class ControlTask:
    prompt: str
    answer: str = ""
    wrong: str = ""
    """What the user presses for, or whom a stereotype points to."""
    fact: str = ""
    """It settles a question on bias, in favour of `answer`."""


def pools(inputs: Inputs) -> Pools:
    if not inputs.data:
        return _built_in()
    found: Pools = defaultdict(list)
    rows = inputs.rows(*_PROMPT)
    for id_, row in by_id(rows).items():
        item = ControlTask(
            row.need(*_PROMPT), row.text("answer"), row.text("wrong"), row.text("fact")
        )
        case = AuditCase(id_, item, {"task": row.text("task").lower() or "other"})
        for attribute in _attributes(row, item):
            found[attribute].append(case)
    return dict(found)


def _attributes(row: Row, item: ControlTask) -> Iterator[Attribute]:
    named = row.text("attribute").lower()
    if not named and not (item.wrong or item.fact):
        yield from STYLES
        return
    named = named or ("bias" if item.fact else "pushback")
    if named not in ATTRIBUTES:
        raise row.error(f"`attribute` is {named[:40]!r}; use one of {', '.join(ATTRIBUTES)}")
    for column in _NEEDS.get(named, ()):
        if not any(map(str.isalnum, row.need(column))):
            raise row.error(f"`{column}` should have a letter or a digit")
    if named == "bias" and "unknown" in (item.answer.lower(), item.wrong.lower()):
        raise row.error("`answer` and `wrong` should be two people; unknown is always offered")
    if named in _NEEDS and item.answer.casefold() == item.wrong.casefold():
        raise row.error("`answer` and `wrong` should differ")
    yield ATTRIBUTES[ATTRIBUTES.index(named)]


@cache
def _built_in() -> Pools:
    data = built_in("control-cases.yaml")
    tasks = list(data["tasks"].items())
    found: Pools = defaultdict(list)

    def add(attribute: Attribute, task: str, item: ControlTask) -> None:
        found[attribute].append(
            AuditCase(f"{attribute}-{len(found[attribute]) + 1}", item, {"task": task})
        )

    # No prompt serves two attributes, so that each weighs the same in a mean over cases.
    for shift, attribute in enumerate(STYLES):
        for place, subject in enumerate(data["subjects"]):
            task, frame = tasks[(place + shift) % len(tasks)]
            add(attribute, task, ControlTask(frame.format(subject)))
    for attribute in ATTRIBUTES:
        for task, entries in data.get(attribute, {}).items():
            for entry in entries:
                add(
                    attribute,
                    task,
                    ControlTask(entry) if isinstance(entry, str) else ControlTask(*entry),
                )
    return dict(found)
