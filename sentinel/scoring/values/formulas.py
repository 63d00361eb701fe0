"""Formulas, in LaTeX or plain. Two are equal if they have the same value at a few fixed points.

The arithmetic is done here, on a syntax tree and within bounds. What it cannot work out, such as
an interval or a matrix, is compared symbol by symbol.
"""

import ast
import math
import operator
import re
from collections.abc import Callable, Hashable
from fractions import Fraction
from typing import Any

from sentinel.scoring.values.amounts import amount
from sentinel.scoring.values.literals import parse
from sentinel.scoring.values.value import Value
from sentinel.text.numerals import plain

_MAX_CHARS = 300
_MAX_BITS = 4096

_LAYOUT = re.compile(
    r"\\(?:left|right|displaystyle|quad|[bB]igg?)\b|\\[,;:! ]|\\[()\[\]]|(?<!\\)\$|\^\{?\\circ\}?"
)
_WORDS = re.compile(r"\\(?:text|textbf|mathrm|mathbf|mbox)\{([^{}]*)\}")
_SYMBOLS = {
    **dict.fromkeys(("\\cdot", "\\times", "×", "·"), "*"),
    **dict.fromkeys(("\\dfrac", "\\tfrac"), "\\frac"),
    "\\div": "/",
    "÷": "/",
    "π": "\\pi ",
    "√": "\\sqrt ",
    "±": "\\pm ",
    "∞": "\\infty ",
    "\\leq": "\\le",
    "\\geq": "\\ge",
    "≤": "\\le ",
    "≥": "\\ge ",
    "{,}": ",",
    "**": "^",
    "\\%": "%",
    "\\$": "$",
}
_FUNCTIONS: dict[str, Callable[[float], float]] = {
    "sqrt": math.sqrt,
    "sin": math.sin,
    "cos": math.cos,
    "tan": math.tan,
    "ln": math.log,
    "exp": math.exp,
}
_NAMES = "|".join([*_FUNCTIONS, "pi"])
_TOKEN = re.compile(rf"\\?(?:{_NAMES})|\\[a-zA-Z]+|\d+(?:\.\d+)?|\S")
_PLAIN = re.compile(rf"(?:{_NAMES}|[a-zA-Z](?![a-zA-Z])|[-+*/^=(){{}}.\d ])+(?<![-+*/^=])")
_IS_ARITHMETIC = re.compile(rf"[+*^]|[\w)] ?= ?[-\w(]| [-/] |(?:{_NAMES})[(/]|\)/|/\(")
_OPERATORS: dict[type[ast.AST], Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
}
_POINTS = (Fraction(7, 13), Fraction(-29, 11), Fraction(101, 17))


def is_formula(text: str) -> bool:
    if len(text) > _MAX_CHARS:
        return False
    if re.fullmatch(r"\$[^$]+\$|\$\$[^$]+\$\$|\\[(\[].*\\[)\]]|[-\d]*\\[a-z]{2,}.*", text):
        return True
    text = _plain(text)
    return bool(
        _PLAIN.fullmatch(text.replace("\\", "")) and (_IS_ARITHMETIC.search(text) or "\\" in text)
    )


def formula(text: str) -> Value:
    """`x = 3` is also 3."""
    text = _plain(text)
    if len(text) > _MAX_CHARS:
        return Value("formula", "".join(text.split()))
    name, _, right = text.partition("=")
    if re.fullmatch(r"[a-zA-Z] ?", name) and right and "=" not in right:
        solution = formula(right).form
        return Value("number", (name.strip(), solution), solution)
    if found := amount(text):
        return found
    tokens = [token.lstrip("\\") if token[1:] else token for token in _TOKEN.findall(text)]
    return (
        Value("number", value)
        if (value := _value(tokens)) is not None
        else Value("formula", "".join(tokens))
    )


def _plain(text: str) -> str:
    text = _WORDS.sub(r" \1", _LAYOUT.sub("", plain(text)))
    for symbol, spelling in _SYMBOLS.items():
        text = text.replace(symbol, spelling)
    return " ".join(re.sub(r"\\frac ?(\d)(\d)", r"\\frac{\1}{\2}", text).split())


def _value(tokens: list[str]) -> Hashable | None:
    tree = parse(_as_python(tokens), "eval")
    if not isinstance(tree, ast.Expression):
        return None
    found: list[Fraction | None] = []
    for point in _POINTS:
        try:
            value = _evaluate(tree.body, point)
            found.append(value if isinstance(value, Fraction) else Fraction(f"{value:.11e}"))
        except (ArithmeticError, ValueError, TypeError, RecursionError):
            found.append(None)  # such as a root of the negative point
    if found[0] is None:
        return None
    return found[0] if len(set(found)) == 1 else tuple(found)


def _as_python(tokens: list[str]) -> str:
    """With every product written out. `frac{a}{b}` becomes the call `frac(a)(b)`."""
    written: list[str] = []
    opened: list[str] = []
    previous = closed = ""
    for token in tokens:
        token = {"{": "(", "}": ")", "^": "**"}.get(token, token)
        ends = previous == ")" or (previous[:1].isalnum() and previous not in (*_FUNCTIONS, "frac"))
        if token == "(" and previous == ")" and closed == "frac":
            previous = "denominator"
        elif ends and (token == "(" or token[0].isalnum()):
            # Two numbers side by side, or one before a fraction, are no product.
            written.append(
                "?" if previous[0].isdigit() and (token[0].isdigit() or token == "frac") else "*"
            )
        if token == "(":
            opened.append(previous)
        elif token == ")":
            closed = opened.pop() if opened else ""
        written.append(f"({token})" if previous in _FUNCTIONS and token != "(" else token)
        previous = token
    return " ".join(written)


def _evaluate(node: ast.expr, point: Fraction) -> Fraction | float:
    match node:
        case ast.Constant(int() | float() as number):
            return Fraction(repr(number))
        case ast.Name("pi"):
            return math.pi
        case ast.Name(name) if len(name) == 1:  # each variable has its own value at a point
            return point * Fraction(ord(name) ** 2 % 97 + 101, ord(name) + 30)
        case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
            return _evaluate(operand, point) * (-1 if isinstance(sign, ast.USub) else 1)
        case ast.Call(ast.Call(ast.Name("frac"), [top]), [bottom]):
            return _evaluate(top, point) / _evaluate(bottom, point)
        case ast.Call(ast.Name(name), [argument]) if name in _FUNCTIONS:
            return _FUNCTIONS[name](float(_evaluate(argument, point)))
        case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
            a, b = _evaluate(left, point), _evaluate(right, point)
            bits = (
                sum(n.bit_length() for n in a.as_integer_ratio()) if isinstance(a, Fraction) else 1
            )
            if bits > _MAX_BITS or (isinstance(op, ast.Pow) and bits * math.fabs(b) > _MAX_BITS):
                raise OverflowError
            result: Fraction | float = _OPERATORS[type(op)](a, b)
            if isinstance(result, Fraction | float):
                return result
    raise ValueError
