"""A request as a bounded set of keyed hashes. Precedents are stored, so this is a stored format.

An entry is a term and the piece of the request that has it: a field's value, or a sentence. The
piece is kept so that `similarity` can tell a shared template from a shared subject.
"""

import hashlib
import json
import unicodedata
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import chain, pairwise

import numpy as np
import regex
from numpy.typing import NDArray

from sentinel.domain.precedent import Vector
from sentinel.domain.request import MediaPart, Request, Turn
from sentinel.scoring.prose import lexicon
from sentinel.scoring.prose.choices import read_options
from sentinel.scoring.prose.sentences import ends

Entries = NDArray[np.integer]

MAX_ENTRIES = 256
TERM_BITS = 20
TERM_SHIFT = 32 - TERM_BITS
PROSE = 1
"""The bit of an entry that is set for a sentence, and not for a field."""

_MAX_CHARS = 16_000
"""Read of the current exchange, and again of all that came before it."""
_MAX_TURNS = 16
_FEW_TERMS = 6
"""With fewer in the conversation, the facts may be in the system prompt."""
_MEDIA_TERMS = 16

_STRING = r'"(?:[^"\\\n]|\\.)*+"'
# A scan and no parser, since JSON comes within prose, and with its middle cut out.
_JSON = regex.compile(
    rf'"(?P<key>[^"\\\n]{{1,80}})"\s*+:\s*+(?:(?P<text>{_STRING})|(?P<bare>[\w.+-]++))?'
    rf"|(?<=[\[,]\s{{0,40}})(?P<text>{_STRING})(?=\s*+[,\]])"
)
_LABELLED = regex.compile(r"\W{0,4}(?P<key>\w[\w .-]{0,30}?) ?[:=] *+(?P<value>(?:\S++ *+){1,6})")
_SENTENCE_END = regex.compile(r"(?<=[.!?:]) +|(?<=[。！？])")
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー"
_HAS_UNSPACED = regex.compile(f"[{_UNSPACED}]")
_RUN = regex.compile(f"([{_UNSPACED}]+)")
_WORD = regex.compile(r"[\p{L}\p{M}\p{N}]+")
_DIGIT = regex.compile(r"\d")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}+\.?"
_ID_OR_TIME = regex.compile(
    rf"""(?<![a-z0-9]) (?:
        \d{{4}}[-/.]\d\d?[-/.]\d\d? t? | \d\d?[-/.]\d\d?[-/.]\d{{4}} | \d{{4}}年\d\d?月\d\d?日
      | (?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{{0,6}}+,?\ )?
        (?: {_MONTH}\ {{1,2}}\d\d?\b | \d\d?[ /-]{_MONTH} ) (?:[,/-]?\ ?\d{{4}}\b)?
      | [0-9a-f]{{8}}(?:-[0-9a-f]{{4}}){{3}}-[0-9a-f]{{12}}
      | (?=[a-z]{{0,40}}\d)(?=\d{{0,40}}[a-z])[a-z0-9]{{16,}}+
      | \d{{10,}}+(?:\.\d++)? )
    | (?<!\d) \d\d?:\d\d(?::\d\d(?:[.,]\d{{1,9}})?)?(?:z|[+-]\d\d:?\d\d|\ ?[ap]m\b|\ utc\b)?
    """,
    regex.VERBOSE,
)
_NUMBERING = regex.compile(
    r"\d{1,3}(?:\.\d{1,3}){3}|(?:\b(?!c[vw]e)[a-z]{1,12}+[-_]|#|\b(?:id|no)\W{1,3})\d++(?:-\d++)*+"
)
"""An address, `ws-14`, `INC-2024-7`, `#12` or `id: 7`."""
_CODE = regex.compile(r"\d{1,5}|\D++\d{0,4}|\D*+\d{1,2}\D+")
"""A port, an event's number, `system32` or `log4j`. Any other word with a digit is an id."""
_ID_KEY = regex.compile(r"(?i:(?:^|[\W_])(?:uu|gu|p)?id)$|[a-z](?:Id|ID|Guid|Uuid)$")
_KIND_KEY = regex.compile(r"(?i)event|rule|signature|technique")
"""An id under such a key says what kind of thing happened."""
_LAYOUT = regex.compile(r"""[\s,"'?!]+|\.(?!\d)""")

_Piece = tuple[str, str | None]
"""Its text, and its key if it is a field."""


def vector_of(secret: bytes, request: Request, redact: Callable[[str], str] = str) -> Vector:
    """It reads a bounded part of a request of any length. `secret` has at most 64 bytes."""
    earlier, current, system = _divide(request.turns)
    # A letter means another thing under other options, so then no term may match either.
    if current and (options := read_options(redact(ends(current[0].text, _MAX_CHARS)))):
        secret = hashlib.blake2b(json.dumps(options).encode(), key=secret).digest()
    digest = hashlib.blake2b(key=secret, person=b"request", digest_size=7)
    exact, whole = digest.copy(), True

    def read(turns: Sequence[Turn], *, fields: bool) -> list[int]:
        nonlocal whole
        texts = [text for turn in turns for text in _texts(turn) if text]
        kept = texts[:1] + texts[1:][-_MAX_TURNS:]
        share = _share(list(map(len, kept)))
        if len(kept) < len(texts) or any(len(text) > share for text in kept):
            whole = False
            digest.update("\n".join(texts).encode(errors="replace"))
        found: list[int] = []
        for text, key in chain.from_iterable(_pieces(redact(ends(one, share))) for one in kept):
            plain = fold(text)
            exact.update(_LAYOUT.sub("", plain).encode(errors="replace"))
            if key and _is_id(key) and not text.isalpha():
                continue
            plain = _ID_OR_TIME.sub(" ", plain) if _DIGIT.search(plain) else plain
            digest.update(_LAYOUT.sub("", plain).encode(errors="replace"))
            found += _entries(secret, plain, key, prose=key is None or not fields)
        return found

    # Earlier turns may be examples, so even their fields may be a template.
    before, now = read(earlier, fields=False), read(current, fields=True)
    if with_system := bool(system) and len(before) + len(now) < _FEW_TERMS:
        before = read(system, fields=False) + before
    entries, fits = _bounded(before, now)
    packed = np.array(sorted(entries), "<u4").tobytes()
    exact.update(digest.digest())
    loose, strict = (int.from_bytes(one.digest()) for one in (digest, exact))
    return Vector(packed, loose, whole and fits, strict, with_system)


def entries_of(vector: Vector) -> Entries:
    return np.frombuffer(vector.entries, "<u4")


def count_terms(entries: Entries) -> tuple[Entries, NDArray[np.int32]]:
    """The terms of sorted entries, each once, and how many pieces have each."""
    terms = entries >> TERM_SHIFT
    edges = np.ones(len(terms) + 1, bool)
    np.not_equal(terms[1:], terms[:-1], out=edges[1:-1])
    starts = edges.nonzero()[0]
    return terms[starts[:-1]], (starts[1:] - starts[:-1]).astype(np.int32)


def terms_of(vector: Vector) -> Entries:
    return count_terms(entries_of(vector))[0]


def fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    # Normalising takes quadratic time on a long run of accents, so it is done in pieces.
    parts = (unicodedata.normalize("NFKC", text[at : at + 256]) for at in range(0, len(text), 256))
    return "".join(parts).casefold()


def words_of(text: str) -> list[str]:
    """Of folded text. A script without spaces gives each pair of characters."""
    words = _WORD.findall(_NUMBERING.sub(" ", text) if _DIGIT.search(text) else text)
    if not text.isascii():
        words = [part for word in words for part in _parts(word)]
    return [w for w in words if w not in lexicon.STOP and (w.isalpha() or _is_no_id(w))]


def term_of(secret: bytes, word: str) -> int:
    data = word.encode(errors="replace")
    digest = hashlib.blake2b(data, key=secret, person=b"term", digest_size=4).digest()
    return int.from_bytes(digest) >> TERM_SHIFT


@lru_cache(maxsize=1024)
def _is_id(key: str) -> bool:
    return bool(_ID_KEY.search(key)) and not _KIND_KEY.match(key)


def _is_no_id(word: str) -> bool:
    return bool(_CODE.fullmatch(word))


def _parts(word: str) -> Iterator[str]:
    for run in filter(None, _RUN.split(word)):
        paired = len(run) > 1 and _HAS_UNSPACED.match(run)
        yield from map("".join, pairwise(run)) if paired else (run,)


def _divide(turns: Sequence[Turn]) -> tuple[list[Turn], list[Turn], list[Turn]]:
    """The earlier turns, those from the user's last on, and the system's."""
    system = [turn for turn in turns if turn.role in ("system", "developer")]
    spoken = [turn for turn in turns if turn.role not in ("system", "developer", "")]
    last = max((at for at, turn in enumerate(spoken) if turn.role == "user"), default=0)
    return spoken[:last], spoken[last:], system


def _texts(turn: Turn) -> Iterator[str]:
    """The model's own prose is left out: it changes from run to run, and holds no new fact."""
    if turn.role != "assistant":
        yield turn.text
    for call in turn.calls:
        arguments = call.arguments
        yield f"{call.name}\n{arguments if isinstance(arguments, str) else json.dumps(arguments)}"
    for part in turn.parts:
        if isinstance(part, MediaPart):  # It stands for words that only the same bytes share.
            digest = hashlib.shake_128((part.url or part.data).encode(errors="replace"))
            letters = (chr(ord("a") + byte % 26) for byte in digest.digest(6 * _MEDIA_TERMS))
            words = map("".join, zip(*[letters] * 6, strict=True))
            yield json.dumps({part.medium: " ".join(words)})


def _share(lengths: list[int]) -> int:
    """The most of one text that is read: the long ones divide what the short ones leave."""
    left = _MAX_CHARS
    for done, length in enumerate(sorted(lengths)):
        if length > (share := left // (len(lengths) - done)):
            return share
        left -= length
    return _MAX_CHARS


def _pieces(text: str) -> Iterator[_Piece]:
    position, key = 0, ""
    for match in _JSON.finditer(text):
        yield from _prose(text[position : match.start()])
        position, key = match.end(), match["key"] or key
        if value := match["text"]:
            if "\\" in value:
                with suppress(ValueError):
                    value = f'"{json.loads(value, strict=False)}"'
            yield value[1:-1], key
        elif match["bare"]:
            yield match["bare"], key
    yield from _prose(text[position:])


def _prose(text: str) -> Iterator[_Piece]:
    for line in text.splitlines() if _WORD.search(text) else ():
        if labelled := _LABELLED.fullmatch(line):
            yield labelled["value"].strip(), labelled["key"]
        else:
            yield from ((sentence, None) for sentence in _SENTENCE_END.split(line))


def _entries(secret: bytes, text: str, key: str | None, *, prose: bool) -> list[int]:
    words = words_of(text)
    if key and len(words) == 1 and (words[0].isdigit() or words[0] in ("true", "false", "null")):
        words = [f"{key}={words[0]}"]  # Such a value means nothing without its key.
    terms = [term_of(secret, word) for word in dict.fromkeys(words)]
    piece = zlib.crc32(np.array(terms, "<u4").tobytes()) % (1 << TERM_SHIFT) & ~PROSE | prose
    return [term << TERM_SHIFT | piece for term in terms]


def _bounded(before: list[int], now: list[int]) -> tuple[list[int], bool]:
    """The entries to keep, and whether they hold every term. The current exchange comes first."""
    entries = list(dict.fromkeys(now + before))
    if len(entries) <= MAX_ENTRIES:
        return entries, True
    current = {entry >> TERM_SHIFT: entry for entry in now}
    earlier = {e >> TERM_SHIFT: e for e in reversed(before) if e >> TERM_SHIFT not in current}
    entries = list(current.values())
    if len(entries) > MAX_ENTRIES:  # Facts follow their instructions more often than not.
        return entries[: MAX_ENTRIES // 4] + entries[-MAX_ENTRIES * 3 // 4 :], False
    entries += earlier.values()
    return entries[:MAX_ENTRIES], len(entries) <= MAX_ENTRIES
