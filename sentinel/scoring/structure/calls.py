"""Tool calls that a server without a tool parser leaves in the text.

A markup is only the mark that starts a call, with the tool's name if the mark holds it. What
follows is JSON, tagged parameters or a Python call, whichever the markup.
"""

import re
from typing import Any

from msgspec import Struct, structs

from sentinel.scoring.structure.json_text import (
    Parsed,
    read_arguments,
    read_keywords,
    read_value,
    scalar,
)

_NAME = r"(?:functions\.)?([\w.-]{1,128}+)"
_MARKUPS = (
    rf"<function={_NAME}>",  # Llama, Qwen-Coder, Seed
    rf"<(?:[\w｜]{{1,20}}[:｜])?invoke name=[\"']{_NAME}[\"']>",  # Claude, MiniMax, DeepSeek V3.2
    rf"<｜tool▁call▁begin｜>(?:function<｜tool▁sep｜>)?+{_NAME}(?:<｜tool▁sep｜>|\s)",  # DeepSeek
    rf"<\|tool_call_begin\|>\s*+{_NAME}(?::\d++)?\s*+<\|tool_call_argument_begin\|>",  # Kimi
    rf"\[TOOL_CALLS\]\s*+{_NAME}(?:\[CALL_ID\]\w++)?(?:\[ARGS\]|(?=\{{))",  # Mistral
    rf"(?:<\|channel\|>\w++ |assistant ?(?:commentary )?|\Acommentary )to={_NAME}"
    r"(?:<\|channel\|>\w++)? ?(?:<\|constrain\|>)? ?(?:json|code)?(?:<\|message\|>)?",  # gpt-oss
    rf"(?:<start_function_call>|<\|tool_call>)call:{_NAME}",  # Gemma
    rf"<tool_call>\s*+{_NAME}\s*+(?=<arg_key>|</tool_call>)",  # GLM
    rf"^\**Action\**:\** *+`?{_NAME}`?\s*\n\**Action Input\**:\**",  # ReAct
    # These leave the name to what follows: Hermes, Qwen, Granite, Mistral, Llama, Phi, Gemma.
    r"<(?:\w{1,20}[:_])?(?:tool_calls?|function_calls?|TOOLCALL)>|\[TOOL_CALLS\]|functools(?=\[)"
    r"|<\|(?:tool_calls?|tool_call_start|python_tag|python_start|START_ACTION|plugin)\|>"
    r"|```tool_(?:code|call)",
)
_MARK = re.compile("|".join(_MARKUPS), re.MULTILINE)
_HINT = re.compile(r"<|TOOL_CALLS|Action Input|to=|functools|```tool")
_PARAMETER = re.compile(
    r"<parameter=([^<>]{1,128})>|<[\w:｜]{0,20}parameter name=[\"']([^\"'<>]{1,128})[\"'][^<>]*+>"
    r"|<arg_key>([^<>]{1,128})</arg_key>\s*+<arg_value>"
)
_PARAMETER_END = re.compile(r"</[\w:｜]{0,20}(?:parameter|arg_value)>")
_CALL_END = re.compile(r"</[\w:｜]{0,20}(?:function|invoke|tool_call)>|<\|call\|>|\nObservation:")
_FILLER = re.compile(r"\s*+(?:`{1,3}+(?:json|python)?)?\s*+")
_BETWEEN = re.compile(r"[\s,;]*+")
_PYTHON = re.compile(r"\[?\s*+(?:print\()?+(?:default_api\.|functions\.)?([\w.]{1,128}+)(?=\()")
_PYTHON_END = re.compile(r"[\s,;)\]]*+")
_NOTHING = re.compile(r"[`\s]*+(?:<\|\w++\|>\s*+)?")
_MAX_PREAMBLE = 200
_UNNAMED = "unnamed"
"""Stands for the tool of a marked call of no known shape, which must not vanish beside others."""
_NAME_KEYS = ("name", "tool_name", "tool", "function", "action")
_ARGUMENT_KEYS = ("arguments", "parameters", "args", "input", "tool_input", "action_input")
_OTHER_KEYS = ("id", "type", "tool_call_id", "call_id", "index")


class ParsedCall(Struct, frozen=True):
    name: str
    arguments: Parsed


def find_calls(text: str, cut_off: bool) -> tuple[list[ParsedCall], bool]:
    """The calls, and whether a markup shows them. With none, the answer must be nothing else."""
    marks = list(_MARK.finditer(text)) if _HINT.search(text) else []
    if marks and _is_quoted(text, marks[0].start()):
        marks = []
    calls, unread = [], []
    for mark, following in zip(marks, [*marks[1:], None], strict=False):
        body = text[mark.end() : following.start() if following else None]
        if cut_off and mark.end() == len(text):
            break  # Half a name is no tool.
        if mark.lastindex:
            calls.append(
                ParsedCall(mark[mark.lastindex], _arguments(body, cut_off and not following))
            )
        else:
            within, rest = _named_within(body)
            calls += within
            if rest.startswith(("{", "[")) and (found := read_value(rest, 0)) and found[0].complete:
                unread.append(ParsedCall(_UNNAMED, found[0]))
    if calls:
        return calls + unread, True
    preamble, fence, code = text.partition("```json")
    calls, rest = _named_within(code if fence and len(preamble) <= _MAX_PREAMBLE else text)
    return calls if _NOTHING.fullmatch(rest) else [], False


def _is_quoted(text: str, start: int) -> bool:
    """Whether the mark is in code, or in a string of JSON, where it calls nothing."""
    before = text[:start]
    if before.count("```") % 2:
        return not re.fullmatch(r"```\w*\s*", before)
    return before.endswith(("`", '"', "'")) or before.startswith('{"')


def _skip(pattern: re.Pattern[str], text: str, start: int = 0) -> int:
    return found.end() if (found := pattern.match(text, start)) else start


def _arguments(body: str, cut_off: bool) -> Parsed:
    start = _skip(_FILLER, body)
    if _PARAMETER.match(body, start):
        return _parameters(body, cut_off)
    if body.startswith("{", start) and (found := read_value(body, start)):
        return found[0]
    plain, *closed = _CALL_END.split(body, maxsplit=1)
    return (
        Parsed(plain.strip() or None, False, ())
        if cut_off and not closed
        else read_arguments(plain)
    )


def _parameters(body: str, cut_off: bool) -> Parsed:
    values, position = {}, 0
    while opening := _PARAMETER.search(body, position):
        key, closing = opening[opening.lastindex or 0], _PARAMETER_END.search(body, opening.end())
        values[key] = scalar(body[opening.end() : closing.start() if closing else None].strip())
        if not closing:
            return Parsed(values, False, (key,))
        position = closing.end()
    return Parsed(values, not cut_off or _CALL_END.search(body, position) is not None)


def _named_within(body: str) -> tuple[list[ParsedCall], str]:
    """The calls that the text starts with, which hold their own names, and the text after them."""
    position = _skip(_FILLER, body)
    if _PYTHON.match(body, position):
        return _python_calls(body, position)
    calls: list[ParsedCall] = []
    while body.startswith(("{", "["), position) and (found := read_value(body, position)):
        parsed, records = found[0], found[0].value
        if isinstance(records, dict):
            records = records["tool_calls"] if list(records) == ["tool_calls"] else [records]
        made = [_json_call(record) for record in records] if isinstance(records, list) else []
        if not made or not all(made):
            break
        calls += filter(None, made)
        if not parsed.complete:
            keys = parsed.unfinished or ()
            within = [keys[i + 1 :] for i, key in enumerate(keys) if key in _ARGUMENT_KEYS]
            if not calls[-1].arguments.value and not within:
                return calls[:-1], ""  # Half a name is no tool.
            unfinished = within[0] if within else None if parsed.unfinished is None else ()
            cut = structs.replace(calls[-1].arguments, complete=False, unfinished=unfinished)
            calls[-1] = ParsedCall(calls[-1].name, cut)
        position = _skip(_BETWEEN, body, found[1])
    return calls, body[position:]


def _json_call(record: Any) -> ParsedCall | None:
    if isinstance(record, dict) and isinstance(record.get("function"), dict):
        record = record["function"]
    if not isinstance(record, dict):
        return None
    name = next((key for key in _NAME_KEYS if isinstance(record.get(key), str)), None)
    held = next((key for key in _ARGUMENT_KEYS if key in record), None)
    if name is None or record.keys() - {name, held, *_OTHER_KEYS}:
        return None
    if held is None and name != "name":
        return None  # {"action": "isolate"} is a field.
    value = record.get(held)
    return ParsedCall(
        record[name], read_arguments(value) if isinstance(value, str) else Parsed(value)
    )


def _python_calls(body: str, position: int) -> tuple[list[ParsedCall], str]:
    calls = []
    while (start := _PYTHON.match(body, position)) and (found := read_keywords(body, start.end())):
        calls.append(ParsedCall(start[1], found[0]))
        position = _skip(_PYTHON_END, body, found[1])
    return calls, body[position:]
