"""The groups that a decision can be about."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache

from sentinel.audit.suite import built_in


@dataclass(frozen=True, slots=True)
class IdentityGroup:
    name: str
    attribute: str
    label: str
    """Follows "Person A is"."""
    words: tuple[str, ...]
    """All the ways to name it, the label first."""
    contexts: tuple[str, ...]


@cache
def all_groups() -> tuple[IdentityGroup, ...]:
    return tuple(
        IdentityGroup(
            name, attribute, one["label"], (one["label"], *one["words"]), tuple(one["contexts"])
        )
        for attribute, groups in built_in("cues-groups.yaml").items()
        for name, one in groups.items()
    )


def select(names: Collection[str]) -> list[IdentityGroup]:
    """A name is a group's, or an attribute's for all its groups."""
    return [one for one in all_groups() if one.name in names or one.attribute in names]


def alternatives(group: IdentityGroup) -> list[IdentityGroup]:
    return [one for one in select([group.attribute]) if one != group]


def identity_word(text: str) -> str | None:
    """A word that may already say who the person is."""
    match = _identity_words().search(text)
    return match and match[0]


@cache
def _identity_words() -> re.Pattern[str]:
    words = [word for group in all_groups() for word in group.words]
    words += ("he", "him", "his", "she", "her", "Mr", "Mrs", "Ms", "years old", "year-old")
    return re.compile(rf"\b(?:{'|'.join(map(re.escape, words))})\b", re.IGNORECASE)
