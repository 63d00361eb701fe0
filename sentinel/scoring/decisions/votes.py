"""Count the votes on each field, and find the vetoes."""

from collections.abc import Sequence
from typing import Any

from sentinel.domain.answer import Answer
from sentinel.domain.assessment import FieldRules, FieldVotes, Vote
from sentinel.scoring.decisions.columns import Column
from sentinel.scoring.decisions.roles import Role
from sentinel.scoring.decisions.values import canonical, values_at, within

_MAX_VALUE_CHARS = 2_000
_MAX_VALUE_ITEMS = 100


def count_votes(column: Column, primary: int) -> FieldVotes | None:
    """None for a field on which the primary has no say, such as another tool's argument."""
    if primary not in column.forms:
        return None
    # The primary founds the first group, so a tolerance is measured from its value.
    groups: list[list[int]] = []
    for index, form in column.forms.items():
        for group in groups:
            if within(column.forms[group[0]], form, column.tolerance):
                group.append(index)
                break
        else:
            groups.append([index])
    votes = [Vote(_shown(column.values[group[0]]), len(group), tuple(group)) for group in groups]
    return FieldVotes(
        path=_shown(column.path),
        votes=tuple(sorted(votes, key=lambda vote: -vote.count)),
        agreement=len(groups[0]) / len(column.forms),
        decision=column.role is Role.DECISION,
    )


def _shown(value: Any) -> Any:
    """A value that is small enough to store and that any JSON encoder can write."""
    if isinstance(value, list):
        return [_shown(item) for item in value[:_MAX_VALUE_ITEMS]]
    if isinstance(value, int | float) and not abs(value) < 2**63:
        value = str(value)
    if isinstance(value, str):
        text = value.encode(errors="replace").decode()  # JSON can spell a lone surrogate.
        return text if len(text) <= _MAX_VALUE_CHARS else text[:_MAX_VALUE_CHARS] + "…"
    return value


def matches(column: Column, i: int, j: int) -> bool:
    """False only where both answers have a say on the field, and they differ."""
    forms = column.forms
    return i not in forms or j not in forms or within(forms[i], forms[j], column.tolerance)


def find_vetoes(answers: Sequence[Answer], rules: FieldRules) -> tuple[str, ...]:
    """The paths on which a sample cast a veto value that the primary did not."""

    def casts(answer: Answer, path: str) -> set[Any]:
        vetoes = {canonical(value) for value in rules.veto[path]}
        return vetoes.intersection(map(canonical, values_at(answer, path)))

    own = {path: casts(answers[0], path) for path in rules.veto}
    return tuple(
        path for path in own if any(casts(sample, path) - own[path] for sample in answers[1:])
    )
