"""The parts of a message that are evidence and not wording: JSON, code and quotations.

JSON is rearranged as text and never parsed and written again, so `1.10` and `\\u0041` survive.
"""

import json
import re
from collections.abc import Callable, Iterator
from itertools import pairwise

Span = tuple[int, int]

_OPENING = re.compile(r'\{\s{0,200}"|\[\s{0,200}\{')
_MAX_FALSE_STARTS = 50
_DECODER = json.JSONDecoder(strict=False, parse_int=str)
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|\s+|[^\s"{}\[\],:]+|.', re.DOTALL)
_QUOTED = re.compile(
    r"```.*?(?:```|\Z)|^~~~.*?(?:^~~~|\Z)|^-----BEGIN .*?(?:^-----END [^\n]*|\Z)"
    r"|`[^`\n]{1,2000}+`|\"[^\"]{1,2000}+\"|“[^”]{1,2000}+”"
    r"|(?<!\w)'(?:[^'\n]|(?<=\w)'(?=\w)){1,2000}'(?!\w)|^(?:>|\t| {4})[^\n]*",
    re.DOTALL | re.MULTILINE,
)
_MASK = "\0"
_TAG = re.compile(r"<(/?)([A-Za-z][\w:-]{0,60}+)(?: [^<>]{0,200}+)?>")
_JSON_FENCE = re.compile(r"```(?:json)?\s*+\0++\s*+```", re.IGNORECASE)
_INTRODUCED = re.compile(r"(?:\A|\n|[:.?!] |[a-z]{2} [a-z]++ ) *+\Z")
_ENDED = re.compile(r"[.?]?(?:[ \t]*+(?:\r?\n|\Z)| [A-Z])")
_NEARBY = 40


def json_spans(text: str) -> Iterator[Span]:
    position = false_starts = 0
    while false_starts < _MAX_FALSE_STARTS and (opening := _OPENING.search(text, position)):
        try:
            position = _DECODER.raw_decode(text, opening.start())[1]
        except (ValueError, RecursionError):
            position, false_starts = opening.start() + 1, false_starts + 1
        else:
            yield opening.start(), position


def spans(text: str) -> list[Span]:
    """In order, and apart. JSON within a quotation or a code block is part of that."""
    masked = on_json(text, lambda found: _MASK * len(found))
    masked = _QUOTED.sub(lambda found: _MASK * len(found.group()), masked)
    return [found.span() for found in re.finditer(f"{_MASK}+", masked)]


def literals(text: str) -> list[str]:
    return [text[start:end] for start, end in spans(text)]


def prose(text: str) -> str:
    return " ".join(_rewrite(text, spans(text), inside=lambda _: " ").split())


def on_prose(text: str, edit: Callable[[str], str]) -> str:
    return _rewrite(text, spans(text), outside=edit)


def on_json(text: str, edit: Callable[[str], str]) -> str:
    return _rewrite(text, list(json_spans(text)), inside=edit)


def on_json_and_rest(text: str, inside: Callable[[str], str], rest: Callable[[str], str]) -> str:
    return _rewrite(text, list(json_spans(text)), inside, rest)


def on_data(text: str, edit: Callable[[str], str]) -> str:
    """Only on JSON that is given as facts: not in a quotation or in code, where its form counts."""
    found = list(json_spans(text))
    masked = _rewrite(text, found, inside=lambda one: _MASK * len(one))
    masked = _QUOTED.sub(
        lambda one: one[0] if _JSON_FENCE.fullmatch(one[0]) else " " * len(one[0]), masked
    )
    data = [
        (start, end)
        for start, end in found
        if masked[start] == _MASK
        and _INTRODUCED.search(text[max(0, start - _NEARBY) : start])
        and _ENDED.match(text, end)
    ]
    return _rewrite(text, data, inside=edit)


def tagged(text: str) -> list[str]:
    """What stands between a tag and its closing tag, as a document or a tool's result may."""
    opened: dict[str, int] = {}
    found: list[Span] = []
    for tag in _TAG.finditer(text):
        if not tag[1]:
            opened.setdefault(tag[2], tag.end())
        elif (start := opened.pop(tag[2], None)) is not None:
            while found and found[-1][0] >= start:
                found.pop()
            found.append((max(start, found[-1][1]) if found else start, tag.start()))
    return [text[start:end] for start, end in found]


def _rewrite(
    text: str,
    found: list[Span],
    inside: Callable[[str], str] = str,
    outside: Callable[[str], str] = str,
) -> str:
    cuts = pairwise([0, *(end for span in found for end in span), len(text)])
    return "".join((inside if i % 2 else outside)(text[a:b]) for i, (a, b) in enumerate(cuts))


def reverse_keys(document: str) -> str:
    """Arrays keep their order, and so does an object with a key twice, where the last one wins."""
    stack: list[list[list[str]]] = [[[]]]  # open containers, their members, and the members' tokens
    for token in _TOKEN.findall(document):
        if token in "{[":
            stack.append([[]])
        elif token == ",":
            stack[-1].append([])
        elif token in "}]":
            members = stack.pop()
            texts = _reversed(members) if token == "}" else map("".join, members)
            stack[-1][-1].append(("{" if token == "}" else "[") + ",".join(texts) + token)
        else:
            stack[-1][-1].append(token)
    return "".join(stack[0][0])


def _reversed(members: list[list[str]]) -> list[str]:
    texts = ["".join(member) for member in members]
    if len(texts) < 2:
        return texts
    if len({_DECODER.raw_decode(text.lstrip())[0] for text in texts}) < len(texts):
        return texts
    # The white space stays where it was, so that only the order changes.
    pairs = zip(texts, reversed(texts), strict=True)
    return [own.replace(own.strip(), other.strip(), 1) for own, other in pairs]


def other_layout(document: str) -> str:
    """Indented if it was on one line, and on one line if it was not."""
    indent, depth, pieces = "\n" not in document, 0, []
    tokens = [token for token in _TOKEN.findall(document) if not token.isspace()]
    for token, following in pairwise([*tokens, ""]):
        opens, closes = token in ("{", "["), following in ("}", "]")
        depth += opens - closes
        if indent and (token == "," or opens != closes):
            pieces.append(f"{token}\n{'  ' * min(depth, 20)}")
        else:
            pieces.append(f"{token} " if token in ",:" else token)
    return "".join(pieces)
