"""Tell which item of a batch is which, so that alert 7 is set against alert 7 in every answer."""

import re
from collections import defaultdict
from collections.abc import Hashable, Mapping
from functools import lru_cache

from sentinel.domain.assessment import FieldRules
from sentinel.scoring.decisions.documents import Document, Item, Leaf
from sentinel.scoring.decisions.paths import names
from sentinel.scoring.decisions.roles import Role, infer_role, is_id, last_word
from sentinel.scoring.decisions.values import canonical

Array = tuple[str | None, int, tuple[str, ...]]
"""An array's tool, depth and keys. At depth 1 it is the calls of that tool."""
Identities = dict[int, dict[Item, tuple[Hashable, ...]]]
"""By answer, the values that identify each item that has any."""

_Leaves = Mapping[int, list[Leaf]]

_SUBJECT = re.compile(
    "id|uuid|guid|key|(host|user|file)(name)?|name|ip|address|domain|url|account|path|hash"
    "|alert|ticket|target|index|number"
)


def array_of(tool: str | None, item: Item) -> Array:
    return tool, len(item), item[-1][0]


def identify(documents: Mapping[int, Document | None], rules: FieldRules) -> Identities:
    """An answer's only call is no batch, so it needs no identity."""
    batch = any(document and len(document.tools) > 1 for document in documents.values())
    fields: defaultdict[tuple[Array, tuple[str, ...]], defaultdict[int, list[Leaf]]]
    fields = defaultdict(lambda: defaultdict(list))
    for index, document in documents.items():
        for leaf in document.leaves if document else ():
            if (batch or len(leaf.item) > 1) and leaf.in_record:
                fields[array_of(leaf.tool, leaf.item), leaf.keys][index].append(leaf)

    identities: Identities = {index: {} for index in documents}
    form = lru_cache(maxsize=None, typed=True)(canonical)  # The answers share their ids.
    # An id comes first, so that it decides the order of the items.
    for array, keys in sorted(fields, key=lambda f: (not is_id(f[1]), f[1])):
        leaves = fields[array, keys]
        if not names((*rules.ignore, *rules.veto), array[0], keys) and _identifies(keys, leaves):
            for index, own in leaves.items():
                known = identities[index]
                for leaf in own:
                    known[leaf.item] = (*known.get(leaf.item, ()), form(leaf.value))
    return identities


def _identifies(keys: tuple[str, ...], leaves: _Leaves) -> bool:
    """No two items share its value. It is named so, or every answer has the same few values."""
    for own in leaves.values():
        if len({(leaf.item[:-1], leaf.value) for leaf in own}) < len(own):
            return False
    if _SUBJECT.fullmatch(last_word(keys)):
        return True
    values = [leaf.value for own in leaves.values() for leaf in own]
    same = 1 < len(set(values)) <= max(map(len, leaves.values()))
    return same and infer_role(keys, {}, values) is Role.DECISION
