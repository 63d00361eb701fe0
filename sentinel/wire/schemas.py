"""The JSON Schemas that the providers can hold a model to. Each refuses any other with 400."""

from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from typing import Any

from sentinel.wire.document import Document, as_json, as_list, as_object, as_objects, as_text
from sentinel.wire.turns import listed

_MAPS = ("properties", "$defs", "definitions")
_MAX_DEPTH = 32

_SHARED = frozenset(
    (*_MAPS, "items", "anyOf", "$ref", "type", "enum", "const", "required", "format", "pattern")
) | {"additionalProperties", "title", "description", "minItems"}
_OPENAI = _SHARED | {
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "maxItems")
}
_ANTHROPIC = _SHARED | {"allOf", "default"}
_FORMATS = (
    *("date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"),
)
_KINDS = ("type", "enum", "const", "anyOf", "allOf", "$ref")


class Unfit(Exception):
    """No schema that the API takes allows the same answers."""


def strict_for_openai(schema: Document | None) -> bool:
    """Whether `strict` is allowed: every object is closed, and requires all its properties."""
    try:
        return bool(schema and schema.get("type") == "object") and all(
            node.keys() <= _OPENAI
            and node.get("format", "date") in _FORMATS
            and not node.keys().isdisjoint(_KINDS)
            and (not _is_object(node) or _is_full(node))
            for node in _nodes(schema or {})
        )
    except Unfit:
        return False


def strict_for_anthropic(schema: Document | None) -> bool:
    try:
        return bool(schema) and for_anthropic(schema or {}) == schema
    except Unfit:
        return False


def for_anthropic(schema: Document) -> Document:
    """Objects are closed, and a constraint that the API lacks is put in words, as its SDK does."""
    _require_finite(schema)
    return _fit(schema)


def _fit(node: Any) -> Document:
    if not isinstance(node, dict):
        raise Unfit
    if "oneOf" in node and "anyOf" not in node:
        node = {"anyOf" if key == "oneOf" else key: value for key, value in node.items()}
    if node.keys().isdisjoint(_KINDS) or ("anyOf" in node and node.keys() & {"type", "properties"}):
        raise Unfit
    fitted = {key: value for key, value in node.items() if _anthropic_takes(key, value)}
    if worded := {k: v for k, v in node.items() if k not in fitted and not k.startswith("$")}:
        said = (as_text(node.get("description")), f"Must also meet: {as_json(worded)}")
        fitted["description"] = "\n\n".join(filter(None, said))
    for key in fitted.keys() & _MAPS:
        fitted[key] = {name: _fit(child) for name, child in as_object(node[key]).items()}
    for key in fitted.keys() & {"anyOf", "allOf"}:
        fitted[key] = list(map(_fit, as_list(node[key])))
    if "items" in node:
        fitted["items"] = _fit(node["items"])
    if _is_object(node):
        # Closing a form changes little, but a map with free keys could then hold nothing.
        free = node.get("additionalProperties", not node.get("properties"))
        if free is not False or "patternProperties" in node:
            raise Unfit
        fitted["additionalProperties"] = False
    return fitted


def _anthropic_takes(key: str, value: Any) -> bool:
    if key == "format":
        return value in (*_FORMATS, "uri")
    return value in (0, 1) if key == "minItems" else key in _ANTHROPIC


def _require_finite(schema: Document) -> None:
    """Every reference is to one of its own definitions, and none leads back to itself."""
    waiting = {
        f"#/{key}/{name}": _references(as_object(definition))
        for key in _MAPS[1:]
        for name, definition in as_object(schema.get(key)).items()
    }
    if not _references(schema) <= waiting.keys():
        raise Unfit
    try:
        TopologicalSorter(waiting).prepare()
    except CycleError:
        raise Unfit from None


def _references(schema: Document) -> set[str]:
    return {as_text(node["$ref"]) for node in _nodes(schema) if "$ref" in node}


def _nodes(node: Document, depth: int = 0) -> Iterator[Document]:
    if depth > _MAX_DEPTH:
        raise Unfit
    yield node
    named = (child for key in _MAPS for child in as_object(node.get(key)).values())
    others = (one for key in ("items", "anyOf", "allOf", "oneOf") for one in listed(node.get(key)))
    for child in as_objects([*named, *others]):
        yield from _nodes(child, depth + 1)


def _is_object(node: Document) -> bool:
    return "object" in listed(node.get("type"))


def _is_full(node: Document) -> bool:
    required = set(map(as_text, as_list(node.get("required"))))
    closed = node.get("additionalProperties") is False
    return closed and required == as_object(node.get("properties")).keys()
