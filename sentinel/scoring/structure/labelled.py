"""The labelled values in one text: lines, headings, Markdown tables, XML tags or YAML.

Whether they make the text a record is for `records` to say, which sees the whole set.
"""

import html
import re
from typing import Any

from msgspec import Struct, structs

from sentinel.scoring.structure.json_text import scalar

REMARK = "remark"
"""The key of whatever is said outside the fields."""

CONCLUSION = re.compile(
    r"(?:\w+_)?(?:verdict|decision|classification|answer|result|severity|priority|rating|score"
    r"|grade|risk|label|category|action|status|outcome|vulnerable|escalate|cwe)(?:_level|_id)?"
)
"""The keys under which an analysis states what it comes to."""

_MAX_DEPTH = 32
_MAX_SHORT_WORDS = 4
_MAX_SHORT_CHARS = 80

_HINT = re.compile(r"[:：<|#]|\*\*")
_LABEL = r"[^\W\d_][\w/'’&?-]{0,40}+(?: [\w/'’&?-]{1,40}+){0,3}+(?: \([^()\n]{1,20}\))?"
_MARKER = r"(?:[-*+•>]|\d{1,3}[.)])"
_LINE = re.compile(
    rf"\s*+(?:(?:{_MARKER}|#{{1,6}}) ++){{0,2}}"
    rf"(?:[^\w\s\x00-\x7f]{{1,2}} ?)?[*_`\"]{{0,3}}({_LABEL})"
    r"[*_`\"]{0,3} ?(?::(?:[*_]{1,3}|(?=\s|\Z))|：)(.*)"
)
_HEADING = re.compile(rf"\s*+(?:#{{1,6}} ++\**|(?=\*\*)\**)(?:\d{{1,2}}\. )?({_LABEL})\**\s*")
_NEXT_LABEL = re.compile(r"(?: \||[,.;]) (?=\*{0,2}[A-Z]\w{0,40}+(?: \w{1,40}+)?\*{0,2}:[* ])")
_ASSIGNED = re.compile(r"([A-Za-z_]\w{0,40}+) ?= ?([\w./:-]++)")
_EMOJI = re.compile(r"\A[\u2600-\u27bf\ufe0f\U0001f300-\U0001faff]{1,3} (?=[\w*])")
_BULLET = re.compile(rf"\s*+{_MARKER} ++(.+)")
_RULE = re.compile(r"\s*+\|?(?: *+:?-++:? *+\|?)++\s*")
_NAMES_ITS_ROWS = re.compile(
    r"field|key|item|attribute|property|aspect|criteri\w+|label|parameter|metric|value|details?|",
    re.IGNORECASE,
)
_CODE = re.compile(
    r"^[ \t]*+(?:(?:def|class|interface|struct|import|function) \w|(?:try|else):)|[{}][ \t]*+$",
    re.MULTILINE,
)
_GLOSSED = re.compile(r"(\S++(?: \S++){0,2}?)(?: [-–—] | (?=\()|, (?=because|since|as ))")
_SENTENCE = re.compile(r"((?:\S++ ){0,2}?[^\s.]++)(?<!\b(?:Dr|Mr|Ms|St))\.\** (?=[A-Z])")
_DECORATION = re.compile(r"(\*{1,3}|__|`|\")((?:(?!\1).)++)\1\.?")
_NOT_IN_KEY = re.compile(r"[\W_]+")
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")
_FENCED = re.compile(r"^```(ya?ml|xml|text|markdown|md|)[ \t]*+\n(.*?)(?:^```|\Z)", re.M | re.S)
_YAML = re.compile(r"(?:---\n)?(?:#.*\n)*+(?:- )?[a-zA-Z_][\w-]*+:\s")
_NESTED = re.compile(r"\n ++[\w-]|: [\[|>{]")
_TAG = re.compile(
    r"<(/?)([^\W\d][\w.-]{0,60}+)((?:\s++[\w:-]++=(?:\"[^\"<]*+\"|'[^'<]*+'))*+)\s*+(/?)>"
)
_ATTRIBUTE = re.compile(r"(?<=\s)([\w:-]++)=([\"'])(.*?)\2", re.DOTALL)
_HTML = re.compile(
    r"html|head|body|div|span|[pabiu]|[uo]l|li|h[1-6r]|br|em|strong|pre|table|t[rdh]|su[bp]|img|svg"
)

Pair = tuple[str, Any]


class Labelled(Struct, frozen=True):
    pairs: tuple[Pair, ...]
    """In the order written, with repeats. Keys are in lower snake case."""
    outside: str = ""
    """The text that is under no label."""
    open_ended: bool = False
    """Whether the last value runs to the very end, where the token limit may have cut it."""
    root: str = ""
    """The one XML element that holds all the others."""


def key_of(label: str) -> str:
    return (
        _NOT_IN_KEY.sub("_", _CAMEL.sub("_", label.partition("(")[0]).lower()).strip("_") or label
    )


def is_short(value: Any) -> bool:
    """Whether it is, or holds, a value such as a label, a number or a name, and not a sentence."""
    if isinstance(value, dict):
        return any(map(is_short, value.values()))
    if isinstance(value, list):
        return any(map(is_short, value))
    text = str(value)
    return len(text) <= _MAX_SHORT_CHARS and len(text.split()) <= _MAX_SHORT_WORDS


def find_labelled(text: str) -> Labelled | None:
    if "=" in text and (assigned := _read_assignments(text)):
        return assigned
    if not _HINT.search(text):
        return None
    language, around = "", ""
    if text.count("```") in (1, 2) and (fenced := _FENCED.search(text)):
        rest = (text[: fenced.start()] + text[fenced.end() :]).strip()
        if len(rest) < len(fenced[2]) + _MAX_SHORT_CHARS and not _has_values(rest):
            language, text, around = fenced[1], fenced[2], rest
    is_yaml = language.startswith("y") or (_YAML.match(text) and _NESTED.search(text))
    found = (_read_yaml(text) if is_yaml else None) or _read_tags(text) or _read_lines(text)
    return found and structs.replace(found, outside=f"{around}\n{found.outside}".strip())


def _read_assignments(text: str) -> Labelled | None:
    """Nothing but lines such as `verdict=benign`. Without a conclusion, they may be code."""
    lines = [_ASSIGNED.fullmatch(line.strip()) for line in text.split("\n")]
    pairs = tuple((key_of(line[1]), scalar(line[2])) for line in lines if line)
    concludes = any(CONCLUSION.fullmatch(key) for key, _ in pairs)
    return Labelled(pairs, open_ended=True) if concludes and len(pairs) == len(lines) > 1 else None


def _has_values(text: str) -> bool:
    return any((line := _LINE.match(one)) and line[2].strip() for one in text.split("\n"))


def plain_value(text: str) -> Any:
    """A value without the emphasis or quotes around it."""
    text = text.strip()
    while len(text) < 200 and (inner := _DECORATION.fullmatch(text)):
        text = inner[2].strip()
    if text.endswith("**") and text.count("**") == 1:  # The label was within the same emphasis.
        text = text[:-2]
    return scalar(text.removesuffix(".") if is_short(text) else text)


def _read_lines(text: str) -> Labelled | None:
    if _CODE.search(text.partition("```")[0]) and not re.search(r"[a-z]\.(?:\s|\Z)", text):
        return None
    pairs: list[Pair] = []
    outside: list[str] = []
    lines, at, open_ended = text.split("\n"), 0, False
    while at < len(lines):
        line, at, open_ended = lines[at], at + 1, False
        if line.lstrip().startswith("```"):
            end = next((n for n in range(at, len(lines)) if "```" in lines[n]), len(lines))
            outside += lines[at:end]
            at = end + 1
        elif "|" in line and at < len(lines) and "|" in lines[at] and _RULE.fullmatch(lines[at]):
            end = next((n for n in range(at, len(lines)) if "|" not in lines[n]), len(lines))
            pairs += _read_table(line, lines[at + 1 : end])
            at, open_ended = end, end == len(lines) and not text.rstrip().endswith("|")
        elif (labelled := _LINE.match(line)) or (labelled := _HEADING.fullmatch(line)):
            first = labelled[2].strip() if labelled.re is _LINE else ""
            if not first and CONCLUSION.fullmatch(key_of(labelled[1])) and _is_bold(lines, at):
                first, at = lines[at].strip(), at + 1
            # Only a record's own explanation runs on over paragraphs.
            below, at = _lines_below(lines, at, first, paragraphs=bool(first) and not outside)
            value = _value_of(first, below)
            if not value or (labelled.re is _HEADING and not is_short(value)):
                outside += [line, *below]
            elif isinstance(value, list):
                pairs.append((key_of(labelled[1]), value))
            else:
                pairs += _split_line(labelled[1], value)
            open_ended = at == len(lines)
        elif line.strip():
            outside.append(line)
    return Labelled(tuple(pairs), "\n".join(outside), open_ended) if pairs else None


def _is_bold(lines: list[str], at: int) -> bool:
    """Whether the line is a few bold words, which under `Verdict` are no heading."""
    return at < len(lines) and lines[at].startswith("**") and bool(_HEADING.fullmatch(lines[at]))


def _lines_below(lines: list[str], at: int, first: str, paragraphs: bool) -> tuple[list[str], int]:
    """The lines that go on with a label's value, and the index of the line after them."""
    below: list[str] = []
    while at < len(lines) and not (first and is_short(first)):
        line = lines[at]
        if _LINE.match(line) or _HEADING.fullmatch(line) or line.lstrip().startswith(("```", "|")):
            break
        if line.strip():
            below.append(line.strip())
        elif (first or below) and not paragraphs:
            break
        at += 1
    return below, at


def _value_of(first: str, below: list[str]) -> str | list[Any]:
    bullets = [_BULLET.match(line) for line in below]
    if below and not first and all(bullets):
        return [plain_value(bullet[1]) for bullet in bullets if bullet]
    return "\n".join([first, *below]).strip()


def _split_line(label: str, text: str) -> list[Pair]:
    """`Verdict: benign | Score: 2` is two fields, and `benign, because …` a field and a remark."""
    pairs: list[Pair] = []
    for _ in range(_MAX_DEPTH):
        gap = _NEXT_LABEL.search(text, 0, 2 * _MAX_SHORT_CHARS)
        rest = gap and is_short(text[: gap.start()]) and _LINE.match(text, gap.end())
        if not gap or not rest:
            break
        pairs.append((key_of(label), plain_value(text[: gap.start()])))
        label, text = rest[1], text[rest.start(2) :].strip()
    if CONCLUSION.fullmatch(key_of(label)):
        text = _EMOJI.sub("", text)
    head = _GLOSSED.match(text) or _SENTENCE.match(text)
    if head and CONCLUSION.fullmatch(key_of(label)) and len(text[head.end() :].split()) > 2:
        return [*pairs, (key_of(label), plain_value(head[1])), (REMARK, text[head.end() :])]
    return [*pairs, (key_of(label), plain_value(text))]


def _read_table(head: str, rows: list[str]) -> list[Pair]:
    labels, *table = (
        row.strip().removeprefix("|").removesuffix("|").split("|") for row in (head, *rows)
    )
    if len(labels) == 2 and any(_NAMES_ITS_ROWS.fullmatch(cell.strip("* ")) for cell in labels):
        cells = [(row[0], "|".join(row[1:])) for row in table]
    else:
        cells = [cell for row in table for cell in zip(labels, row, strict=False)]
    return [(key_of(label[:_MAX_SHORT_CHARS]), plain_value(value)) for label, value in cells]


class _Element(Struct):
    name: str
    pairs: list[Pair]
    texts: list[str]


def _read_tags(text: str) -> Labelled | None:
    """Models write `&` and `<` unescaped and omit the root, so an XML parser would refuse most."""
    if "</" not in text or "```" in text:
        return None
    stack, position = [_Element("", [], [])], 0

    def close() -> None:
        element = stack.pop()
        inner = html.unescape("".join(element.texts)).strip()
        own = [("value" if is_short(inner) else REMARK, plain_value(inner))] if inner else []
        value = _as_object(element.pairs + own) if element.pairs else plain_value(inner)
        stack[-1].pairs.append((key_of(element.name), value))

    for tag in _TAG.finditer(text):
        closing, name, attributes, empty = tag.groups()
        if closing and len(stack) > 2 and stack[-2].name == name != stack[-1].name:
            stack[-2].texts += stack.pop().texts  # It was no tag, but such as `List<String>`.
        if _HTML.fullmatch(name) or (
            stack[-1].name != name if closing else len(stack) > _MAX_DEPTH
        ):
            continue
        stack[-1].texts.append(text[position : tag.start()])
        position = tag.end()
        if not closing:
            given = [(key_of(key), scalar(v)) for key, _, v in _ATTRIBUTE.findall(attributes)]
            stack.append(_Element(name, given, []))
        if closing or empty:
            close()
    stack[-1].texts.append(text[position:])
    open_ended = len(stack) > 1
    while len(stack) > 1:
        close()
    pairs, outside = stack[0].pairs, "".join(stack[0].texts).strip()
    root = ""
    if len(pairs) == 1 and isinstance(pairs[0][1], dict):  # A root only holds the fields.
        root, pairs = pairs[0][0], list(pairs[0][1].items())
    if not pairs or _has_values(outside):
        return None
    return Labelled(tuple(pairs), outside, open_ended, root)


def _as_object(pairs: list[Pair]) -> dict[str, Any]:
    grouped: dict[str, list[Any]] = {}
    for key, value in pairs:
        grouped.setdefault(key, []).append(value)
    return {key: values if len(values) > 1 else values[0] for key, values in grouped.items()}


def _read_yaml(text: str) -> Labelled | None:
    import yaml

    # This loader builds only texts, lists and mappings, so "no" and "12:30" stay as written.
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    depth = 0
    try:
        for event in yaml.parse(text, loader):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > _MAX_DEPTH or isinstance(event, yaml.AliasEvent):  # An alias can multiply.
                return None
        value = _typed(yaml.load(text, loader))
    except (yaml.YAMLError, ValueError):
        return None
    records = value if isinstance(value, list) else [value]
    if not all(isinstance(record, dict) for record in records) or _CODE.match(text):
        return None
    pairs = tuple(pair for record in records for pair in record.items())
    return Labelled(pairs, open_ended=True) if pairs else None


def _typed(value: Any) -> Any:
    if isinstance(value, dict):
        return {key_of(key): _typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_typed(item) for item in value]
    return scalar(value.strip()) if value else None
