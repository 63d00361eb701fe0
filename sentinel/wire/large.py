"""Large JSON, a piece at a time.

One call into a JSON library keeps the interpreter's lock until it returns, so a thread alone does
not spare the event loop. Between pieces, the loop gets its turn.
"""

import gc
import io
import re
import secrets
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, filterfalse, pairwise
from typing import Any, TypeVar

from msgspec import Struct

T = TypeVar("T")

PIECE_BYTES = 32 * 1024
VALUE_BYTES = 80
"""About what a parsed value takes in memory, apart from its text."""

_NOT_MARKS = bytes(set(range(256)) - set(b"[]{},"))
_MARK = re.compile(rb"[\[\]{},]")
# A place in a string that splits no character, no escape and no surrogate pair.
_BETWEEN_CHARACTERS = re.compile(rb"(?<=[^\\]{6})[^\x80-\xbf]|(?<!\\)\\(?=[^u]|u[^dD]|u.[0-9abAB])")
_MAX_DEPTH = 10_000  # more than any parser takes
_ITEMS = 64
_SPLIT_LEVELS = 8
_INTERRUPTED_SECONDS, _PAUSE_SECONDS = 0.00005, 0.002

# A piece is made whole with these texts, which no sender can guess.
_BEFORE, _AFTER, _GAP = (secrets.token_hex(16) for _ in range(3))
_OPEN = {ord("["): b"[", ord("{"): f'{{"{_BEFORE}":'.encode()}
_CLOSE = {ord("["): f',"{_AFTER}"]'.encode(), ord("{"): f',"{_AFTER}":0}}'.encode()}


class Weight(Struct, frozen=True, gc=False):
    size: int
    values: int
    """At most twice too many, since it counts commas and opening brackets."""
    memory: int
    """An estimate of the bytes that it takes once parsed."""


def slices(data: bytes, size: int = PIECE_BYTES) -> Iterator[bytes]:
    return (data[at : at + size] for at in range(0, len(data), size))


def giving_way(steps: Iterable[T]) -> Iterator[T]:
    """In a thread, pause after any step during which the event loop wanted the lock.

    The loop lets go of it at each system call, and would wait a whole step to get it back.
    """
    if threading.current_thread() is threading.main_thread():
        yield from steps
        return
    for step in steps:
        idle = time.perf_counter() - time.thread_time()
        yield step
        if time.perf_counter() - time.thread_time() > idle + _INTERRUPTED_SECONDS:
            time.sleep(_PAUSE_SECONDS)


def in_turns(items: list[T]) -> Iterable[T]:
    """The same items, giving way after every few."""
    if len(items) <= _ITEMS:
        return items
    batches = (items[at : at + _ITEMS] for at in range(0, len(items), _ITEMS))
    return chain.from_iterable(giving_way(batches))


def weigh(chunks: Iterable[bytes], max_values: int) -> Weight:
    """It keeps no chunk, and stops as soon as there are too many values."""
    size = values = text = uncut = 0
    width = 1
    for chunk, marks, cut, _ in _scan(chunks):
        size, uncut = size + len(chunk), uncut + len(chunk)
        values += len(marks) - marks.count(b"]") - marks.count(b"}")
        if values > max_values:
            break
        width = max(width, _width(chunk))
        if cut >= 0:
            text, uncut, width = text + uncut * width, 0, 1
    return Weight(size, values, text + uncut * width + values * VALUE_BYTES)


def weigh_roughly(data: bytes) -> Weight:
    """Quicker, for a small body: commas and brackets count even within its strings."""
    values = len(data.translate(None, _NOT_MARKS))
    return Weight(len(data), values, len(data) + values * VALUE_BYTES)


def measure(root: object, max_values: int) -> int | None:
    """The bytes that an object takes with all that it holds; None if that is too many values."""
    values, size = [root], 0
    for value in values:
        size += sys.getsizeof(value)
        if isinstance(value, str | int | float | None):
            continue
        if isinstance(value, list | dict) and len(value) > max_values:
            return None
        if isinstance(value, dict):
            values += (*value, *value.values())
        else:  # classes and functions lead to all the rest of the program
            values += filterfalse(callable, gc.get_referents(value))
        if len(values) > max_values:
            return None
    return size


def _width(chunk: bytes) -> int:
    """Python stores all of a string at the width of its widest character."""
    if chunk.isascii() and b"\\u" not in chunk:
        return 1
    return 4 if any(wide in chunk for wide in (b"\xf0", b"\\ud8", b"\\uD8")) else 2


def _split_at_quotes(chunks: Iterable[bytes]) -> Iterator[tuple[bytes, list[bytes], bool]]:
    """Each chunk, its parts between the quotes of strings, and whether it starts within one."""
    in_string = escaped = False
    for chunk in giving_way(chunks):
        plain = b"_" + chunk[1:] if escaped else chunk
        if b"\\" in plain:
            plain = plain.replace(b"\\\\", b"__").replace(b'\\"', b"__")
        parts = plain.split(b'"')
        yield chunk, parts, in_string
        in_string ^= len(parts) % 2 == 0
        escaped = plain.endswith(b"\\")


def _scan(chunks: Iterable[bytes]) -> Iterator[tuple[bytes, bytes, int, bool]]:
    """Each chunk, its brackets and commas outside strings, the last such comma's place, and
    whether all of it lies within one string."""
    for chunk, parts, began_in_string in _split_at_quotes(chunks):
        marks, cut = b"".join(parts[began_in_string::2]).translate(None, _NOT_MARKS), -1
        in_string = began_in_string ^ (len(parts) % 2 == 0)
        if b"," in marks:
            end, outside = len(chunk), not in_string
            for part in reversed(parts):
                end -= len(part)
                if outside and b"," in part:
                    cut = end + part.rindex(b",")
                    break
                end, outside = end - 1, not outside
        yield chunk, marks, cut, in_string and len(parts) == 1


def members(data: bytes, size: int = PIECE_BYTES) -> Iterator[bytes]:
    """Each member of a valid JSON object, as an object of its own, even if its key repeats."""
    start = depth = 0
    for number, (_, parts, in_string) in enumerate(_split_at_quotes(slices(data, size))):
        strings = slice(not in_string, None, 2)
        parts[strings] = map(bytes, map(len, parts[strings]))  # blanked, and as long as before
        for mark in _MARK.finditer(b'"'.join(parts)):
            if depth <= 1 and (not depth or mark[0] in b",}"):
                at = number * size + mark.start()
                if depth:
                    yield b"".join((b"{", memoryview(data)[start:at], b"}"))
                start = at + 1
            depth += (mark[0] in b"[{") - (mark[0] in b"]}")


def decode_in_pieces(
    data: bytes, decode: Callable[[bytes, int], Any], size: int = PIECE_BYTES
) -> Any:
    """What `decode` would make of the whole. It also gets each piece's offset, for its errors.

    The text is cut at commas. Each piece gets the brackets that were open at its start and at its
    end, and its containers are then poured into those that they continue. The middle of a
    long string is read apart, and put back in.
    """
    root: Any = None
    containers: list[Any] = []
    for start, end, before, after, strings in _pieces(data, size):
        head = b"".join(map(_OPEN.__getitem__, before)) + b"0" * bool(before)
        tail = b"".join(map(_CLOSE.__getitem__, reversed(after)))
        parts = [head]
        middles: list[list[str]] = []
        for cuts in strings:
            parts += data[start : cuts[0]], f"{_GAP}{len(middles)}{_GAP}".encode()
            middles.append([decode(b'"%b"' % data[a:b], a - 1) for a, b in pairwise(cuts)])
            start = cuts[-1]
        opening = b"".join(parts)
        value = decode(b"".join((opening, memoryview(data)[start:end], tail)), start - len(opening))
        value = _filled(value, middles) if middles else value
        root = value if root is None else root
        still_open = _unclosed(value, len(after))
        for depth, container in enumerate(containers):
            if depth < len(still_open) and still_open[depth] is value:
                still_open[depth] = container
            if isinstance(container, list):
                container.extend(value[1:])
                value = value[0]
            else:
                container.update(value)
                value = container.pop(_BEFORE)
        containers = still_open
    return root


def _pieces(data: bytes, size: int) -> Iterator[tuple[int, int, bytes, bytes, list[list[int]]]]:
    """Each one's start and end, the brackets open at both, and where to cut its long strings."""
    start, before, stack = 0, b"", bytearray()
    strings: list[list[int]] = [[]]
    for number, (_, marks, cut, within) in enumerate(_scan(slices(data, size))):
        at = number * size
        if not within:
            strings += [[]] if strings[-1] else []
        elif place := _BETWEEN_CHARACTERS.search(data, at, at + size):
            strings[-1].append(place.start())
        if cut >= 0:
            marks_before, _, marks = marks.rpartition(b",")
            _follow(stack, marks_before)
            yield start, at + cut, before, bytes(stack), strings[:-1]
            start, before, strings = at + cut, bytes(stack), [[]]
        _follow(stack, marks)
    yield start, len(data), before, b"", list(filter(None, strings))


def _filled(value: Any, middles: list[list[str]]) -> Any:
    """Comprehensions would take two frames a level, and so half the depth that parsers take."""
    if isinstance(value, list):
        for at, item in enumerate(value):
            value[at] = _filled(item, middles)
    elif isinstance(value, dict):
        pairs, value = value.items(), {}
        for key, item in pairs:
            value[_filled(key, middles)] = _filled(item, middles)
    elif isinstance(value, str) and _GAP in value:
        start, number, end = value.split(_GAP)
        return "".join([start, *middles[int(number)], end])
    return value


def _follow(stack: bytearray, marks: bytes) -> None:
    """Brackets that do not match are left for the parser to refuse."""
    marks = marks.replace(b",", b"")
    for _ in range(4):  # most pairs, at the speed of C
        marks = marks.replace(b"[]", b"").replace(b"{}", b"")
    for mark in marks:
        if mark in _OPEN:
            stack.append(mark)
        else:
            del stack[-1:]
    if len(stack) > _MAX_DEPTH:
        raise RecursionError


def _unclosed(value: Any, depth: int) -> list[Any]:
    """The containers that go on in the next piece, outermost first, less their last key."""
    found, children = [], [value]
    for _ in range(depth):
        # The last child, unless a repeated key has put it in an earlier one's place.
        value = next(filter(_is_unclosed, reversed(children)))
        found.append(value)
        value.pop(-1 if isinstance(value, list) else _AFTER)
        children = value if isinstance(value, list) else value.values()
    return found


def _is_unclosed(value: Any) -> bool:
    if isinstance(value, list):
        return value[-1:] == [_AFTER]
    return isinstance(value, dict) and _AFTER in value


def encode_in_pieces(value: Any, encode: Callable[[Any], bytes]) -> bytes:
    """What `encode` would make of the whole, if it writes no spaces."""
    out = io.BytesIO()
    out.writelines(_encoded(value, encode, _SPLIT_LEVELS))
    return out.getvalue()


def _encoded(value: Any, encode: Callable[[Any], bytes], levels: int) -> Iterator[bytes]:
    if isinstance(value, str) and len(value) > PIECE_BYTES:
        yield b'"'
        for at in range(0, len(value), PIECE_BYTES):
            yield encode(value[at : at + PIECE_BYTES])[1:-1]
        yield b'"'
        return
    if not (levels and value and isinstance(value, list | dict)):
        yield encode(value)
        return
    keyed = isinstance(value, dict)
    items = list(value.items()) if isinstance(value, dict) else value
    step = _ITEMS if len(items) > _ITEMS else 1
    yield b"{" if keyed else b"["
    for at in range(0, len(items), step):
        yield b"," * bool(at)
        if step > 1:
            some = items[at : at + step]
            yield encode(dict(some) if keyed else some)[1:-1]
        else:
            yield encode({items[at][0]: 0})[1:-2] if keyed else b""
            yield from _encoded(items[at][1] if keyed else items[at], encode, levels - 1)
    yield b"}" if keyed else b"]"


def take_apart(values: list[Any]) -> None:
    """Empty the list. What only it refers to is freed bit by bit, and nothing else is changed."""
    for _ in giving_way(iter(lambda: bool(values), False)):
        _take_some_apart(values)


def _take_some_apart(values: list[Any]) -> None:
    left = 4 * _ITEMS
    while values and left > 0:
        value = values.pop()
        left -= len(value) if isinstance(value, tuple) else 1
        if isinstance(value, dict):
            values += value.values()
        elif isinstance(value, list | tuple) and len(value) > _ITEMS:
            # Its items are small, as a rule, and go in batches.
            values += (tuple(value[at : at + _ITEMS]) for at in range(0, len(value), _ITEMS))
        elif isinstance(value, list):
            values += value
        elif hasattr(value, "__dict__") and not callable(value):  # a stream's assembler
            values += vars(value).values()
