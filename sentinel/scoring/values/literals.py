"""Literals of Python or JSON. Order, case, quoting depth and every character count."""

import ast
import warnings
from collections.abc import Hashable
from typing import Any

_OPENINGS = ("'", '"', "[", "(", "{", "b'", 'b"', "r'", 'r"', "set()", "None", "null")
_JSON_NAMES = {"true": True, "false": False, "null": None}


def literal(text: str) -> Hashable | None:
    if not text.startswith(_OPENINGS) or (tree := parse(text, "eval")) is None:
        return None
    try:
        return form_of(ast.literal_eval(_JsonNames().visit(tree)))
    except (ValueError, TypeError, OverflowError, RecursionError):
        return None


def parse(text: str, mode: str) -> ast.AST | None:
    """Python's own parser, which bounds its depth and runs nothing."""
    try:
        with warnings.catch_warnings(action="ignore"):  # they would quote the answer
            return ast.parse(text, mode=mode)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def form_of(value: Any) -> Hashable:
    """With each type's name, since in Python `True == 1`, and a list cannot be a key."""
    kind = type(value).__name__
    if isinstance(value, dict):
        return kind, frozenset((form_of(key), form_of(item)) for key, item in value.items())
    if isinstance(value, set):
        return kind, frozenset(map(form_of, value))
    if isinstance(value, list | tuple):
        return kind, tuple(map(form_of, value))
    return "number" if kind in ("int", "float") else kind, value


class _JsonNames(ast.NodeTransformer):
    def visit_Name(self, node: ast.Name) -> ast.AST:
        return ast.Constant(_JSON_NAMES[node.id]) if node.id in _JSON_NAMES else node
