"""Infer what a field is for, from its schema, its name and its values."""

import re
from collections.abc import Sequence
from enum import Enum, auto
from typing import Any

from sentinel.scoring.values import read_value


class Role(Enum):
    DECISION = auto()
    """Compared exactly. A split settles the verdict."""
    CONTENT = auto()
    """Text that is the answer or an input to a tool. Compared by meaning."""
    REMARK = auto()
    """A reason or a self-reported confidence: said about the answer, so it weighs least."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_CONFIDENCE = _words("confidence certainty probability likelihood conf prob")
_REMARK = _words(
    "reason reasoning rationale explanation justification summary description detail note comment "
    "thought thinking analysis evidence why because observation remark commentary basis context "
    "step finding recommendation suggestion"
)
_ADVICE = _words("recommendation finding suggestion detail")
"""Under these, a single word is a choice."""
_WRITTEN = _words("note comment summary")
_COMPUTES = _words(
    "calc calculate compute estimate simulate binom binomial distribution probability interval "
    "stat statistic test sample"
)
_CONTENT = _words("message text body content title subject query question prompt search keyword")
_EXACT = _words("path file filename url address name id")
_TYPES = {
    **dict.fromkeys(("command", "cmd", "cmdline"), "shell"),
    **dict.fromkeys(("regex", "pattern", "password", "token", "version"), "exact"),
    **dict.fromkeys(("spl", "kql", "filter", "jql", "expression"), "search"),
    **dict.fromkeys(("script", "snippet"), "code"),
    "sql": "sql",
    "expression": "python",
}
_MAX_TRIED = 20
_ORDERED = _words("args argv command cmd rank ranking ranked order sequence route sort waypoint")
_NAME_PART = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_IDENTIFIER = re.compile(r"\S*[\d/\\@]\S*|[a-zA-Z]:\\.*|/.*")
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u3040-\u30ff\u4e00-\u9fff]")
_MAX_LABEL_WORDS = 3
_MAX_SCHEMA_NODES = 64
_MAX_DECLARED = 1_000


def infer_role(
    keys: tuple[str, ...], schema: dict[str, Any], values: Sequence[Any], tool: str | None = None
) -> Role:
    parts = name_parts(keys)
    head = parts[-1] if parts else ""
    if _CONFIDENCE.intersection(parts) or (
        head in ("score", "level", "value") and _CONFIDENCE.intersection(name_parts(keys[:-1]))
    ):
        return Role.DECISION if tool and _is_parameter(parts, tool) else Role.REMARK
    texts = [value for value in values if isinstance(value, str)]
    if "enum" in schema or "const" in schema or not texts:
        return Role.DECISION
    if head in _ADVICE and all(text.isalpha() and not _UNSPACED.search(text) for text in texts):
        return Role.DECISION
    if tool and head in _WRITTEN and (head in name_parts((tool,)) or "event" in tool.lower()):
        return Role.CONTENT  # It is what the tool writes, and no remark on the call.
    if head in _REMARK or (_REMARK.intersection(parts) and not _labels(texts, words=1)):
        return Role.REMARK
    if infer_type(keys) or 2 * sum(map(_is_typed, texts[:_MAX_TRIED])) > len(texts[:_MAX_TRIED]):
        return Role.DECISION
    if head in _EXACT or "format" in schema or "pattern" in schema:
        return Role.DECISION
    if all(len(text) < 2_000 and _IDENTIFIER.fullmatch(text) for text in texts):
        return Role.DECISION
    return Role.DECISION if head not in _CONTENT and _labels(texts) else Role.CONTENT


def _is_parameter(parts: Sequence[str], tool: str) -> bool:
    """A probability that a tool computes with, and not one that a model reports."""
    reported = parts in (["confidence"], ["confidence", "score"], ["certainty"])
    return not reported and not _COMPUTES.isdisjoint(name_parts((tool,)))


def infer_type(keys: tuple[str, ...]) -> str | None:
    """The type that a field's name gives away. Otherwise each value shows its own."""
    parts = name_parts(keys)
    return _TYPES.get(parts[-1]) if parts else None


def _is_typed(text: str) -> bool:
    value = read_value(text)
    return value is not None and value.type != "literal"


def is_ordered(keys: tuple[str, ...], values: Sequence[Any]) -> bool:
    """Most arrays are sets. Coordinates, rankings and command lines are not."""
    parts = name_parts(keys)
    if parts and parts[-1] in ("id", "port", "pid"):
        return False
    numeric = all(type(value) in (int, float) for value in values)
    return numeric or bool(_ORDERED.intersection(parts))


def is_id(keys: tuple[str, ...]) -> bool:
    return last_word(keys) in ("id", "uuid", "guid")


def last_word(keys: tuple[str, ...]) -> str:
    """The word that says what a field holds: the last of its key."""
    return "".join(name_parts(keys)[-1:])


def name_parts(keys: tuple[str, ...]) -> list[str]:
    """The words of the last key, in the singular."""
    parts = [part.lower() for part in _NAME_PART.findall(keys[-1][:200])] if keys else []
    whole = ("analysis", "basis", "args", "address")
    return [part if part in whole else part.removesuffix("s") for part in parts]


def _labels(texts: Sequence[str], words: int = _MAX_LABEL_WORDS) -> bool:
    """Whether most of the texts are short labels, names or amounts, and not sentences."""

    def is_label(text: str) -> bool:
        if len(text) > 80 or len(_UNSPACED.findall(text)) > 8:
            return False
        # Capitals and digits mark the parts of a name or an address, which may be many.
        parts = text.split()
        return len(parts) <= words or (words > 1 and sum(part.islower() for part in parts) <= 1)

    return 2 * sum(map(is_label, texts)) > len(texts)


def schema_at(root: dict[str, Any] | None, keys: tuple[str, ...]) -> dict[str, Any]:
    """The keywords that apply to a field, through references, unions and arrays."""
    if not root:
        return {}
    nodes = _expand([root], root)
    for key in keys:
        tables = [node["properties"] for node in nodes if isinstance(node.get("properties"), dict)]
        nodes = _expand([table.get(key) for table in tables], root)
    return {keyword: value for node in reversed(nodes) for keyword, value in node.items()}


def declared_keys(root: dict[str, Any] | None) -> list[tuple[str, ...]]:
    """The keys of each field that a schema declares, the shallowest first."""
    found: list[tuple[tuple[str, ...], Any]] = [((), root)]
    for keys, schema in found:  # It grows on the way, and a schema may hold itself.
        for node in _expand([schema], root or {}):
            if isinstance(properties := node.get("properties"), dict):
                found += [((*keys, key), inner) for key, inner in properties.items()]
        if len(found) > _MAX_DECLARED:
            break
    return [keys for keys, _ in found[1:]]


def _expand(pending: list[Any], root: dict[str, Any]) -> list[dict[str, Any]]:
    nodes: list[dict[str, Any]] = []
    while pending and len(nodes) < _MAX_SCHEMA_NODES:  # A reference may be circular.
        if not isinstance(node := pending.pop(0), dict):
            continue
        nodes.append(node)
        pending.append(node.get("items"))
        for keyword in ("anyOf", "oneOf", "allOf"):
            if isinstance(node.get(keyword), list):
                pending.extend(node[keyword])
        if isinstance(reference := node.get("$ref"), str):
            target: Any = root
            for step in reference.split("/")[1:]:
                target = target.get(step) if isinstance(target, dict) else None
            pending.append(target)
    return nodes
