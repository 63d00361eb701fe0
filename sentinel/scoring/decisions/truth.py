"""Set the true values that someone reports against the votes that a record keeps."""

import re
from collections.abc import Mapping
from enum import Enum, auto
from functools import cache, lru_cache, partial
from typing import Any

from msgspec import Struct

from sentinel.domain.votes import LEFT_OUT, RecordedField, Votes
from sentinel.scoring.decisions.documents import TOOL
from sentinel.scoring.decisions.hashes import hash_for, hash_key, hash_value
from sentinel.scoring.decisions.paths import plain

_GAP = re.compile(r"[\s_-]+")


class Incomparable(Enum):
    """Why a true value that is not the primary's does not show the primary to be wrong."""

    FREE_TEXT = auto()
    TOLERANCE = auto()
    BATCH = auto()


class FieldTruth(Struct, frozen=True):
    name: str
    """The path as it was reported."""
    field: RecordedField
    value: str
    """The true value, as a vote."""

    @property
    def right(self) -> bool:
        return self.field.values[0] == self.value

    @property
    def incomparable(self) -> Incomparable | None:
        field = self.field
        if not (field.decision or field.inferred):
            return Incomparable.FREE_TEXT
        if self.value in field.values:
            return None
        if field.batch:
            return Incomparable.BATCH
        return Incomparable.TOLERANCE if field.tolerant else None


class TruthReader:
    """For one report, in which the same few paths and values recur."""

    def __init__(self, secret: bytes) -> None:
        self._secret = secret
        self._names = cache(self._names_field)
        self._scalar = lru_cache(4096, typed=True)(partial(hash_value, secret))

    def read(self, votes: Votes, truth: Mapping[str, Any]) -> list[FieldTruth]:
        """An entry for each path that names just one field of the primary's."""
        found = []
        for name, value in truth.items():
            named = [one for one in votes.fields if self._names(name, one.path, one.tool)]
            if len(named) == 1 and _primary_has(votes, field := named[0]):
                found.append(FieldTruth(name, field, self._vote(field, value)))
        return found

    def _vote(self, field: RecordedField, value: Any) -> str:
        if isinstance(value, list):
            return hash_for(self._secret, field, value)
        return field.aliases.get(found := self._scalar(value, field.type), found)

    def _names_field(self, name: str, path: str, tool: str | None) -> bool:
        """With or without the tool. A heading such as `Threat Level` names `threatLevel` too."""
        given = plain(name).split(".")
        return any(
            len(given) == len(parts) and all(map(self._is_key, given, parts))
            for parts in (path.split("."), path.removeprefix(f"{tool}.").split("."))
        )

    def _is_key(self, given: str, kept: str) -> bool:
        first, *rest = words = _GAP.split(given.casefold())
        spellings = (given, "_".join(words), first + "".join(map(str.capitalize, rest)))
        return "".join(words) == _GAP.sub("", kept.casefold()) or any(
            hash_key(self._secret, spelling) == kept for spelling in spellings
        )


def _primary_has(votes: Votes, field: RecordedField) -> bool:
    """To leave a field out of an object is an answer. A look-up turn or prose has no such field."""
    if field.values[0] != LEFT_OUT or field.tool:
        return True
    content = (one for one in votes.fields if not one.tool and one.path != TOOL)
    return field.path != TOOL and any(one.values[0] != LEFT_OUT for one in content)


def known_values(field: RecordedField) -> set[str]:
    """Those that an answer gave, or that the request or the route offers."""
    return {LEFT_OUT, *filter(None, field.values), *field.readable, *field.aliases.values()}
