"""The words by which a case is found, and the inverted index over them.

Words are cut and hashed here, so both databases match alike and no query has a syntax. The
values that filters look for are indexed as words too.
"""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import regex
import sqlalchemy as sa

from sentinel.review.errors import Invalid
from sentinel.review.store.connections import is_sqlite
from sentinel.review.store.context import StoreContext

VERSION = 2
"""Of the way in which a case is indexed. Release 0.1.0 stored none."""
MAX_WORDS = 50_000
"""Distinct words indexed for one case."""
MAX_TEXT = 2_000_000
"""Characters read of one case."""
_MAX_QUERY_CHARS = 20_000
_MAX_ESCAPINGS = 3
MAX_QUERY_WORDS = 32

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー"
_LETTERS = rf"[^\W_{_UNSPACED}]+"
_WORD = regex.compile(rf"([{_UNSPACED}]+)|{_LETTERS}(?:[._-]{_LETTERS})*")
_SPACE_ESCAPE = regex.compile(r'\\[bfnrt"/]')
_CODE_ESCAPE = regex.compile(r"\\u([0-9a-fA-F]{4})")
_JOINER = regex.compile(r"[._-]")

_BUCKET = 1 << 14
"""PostgreSQL's index gives matches in no order, so it is read a few buckets of cases at a time."""


def index_terms(context: StoreContext, texts: Iterable[str], **facts: object) -> str:
    """The `terms` of a case, less its bucket. Give the most telling texts first."""
    words = dict[str, None]()
    for word in (word for text in _readings(texts) for word in _words(text, parts=True)):
        words[word] = None
        if len(words) == MAX_WORDS:
            break
    return " ".join(_hashed(context, words, facts))


def _readings(texts: Iterable[str]) -> Iterator[str]:
    r"""JSON spells a line break `\n`, which would join the next word, but `C:\new` has none.

    So a text is read as it stands, and again for each time that it may have been escaped.
    """
    room = MAX_TEXT
    for text in texts:
        text = text[:room]
        room -= len(text)
        for _ in range(_MAX_ESCAPINGS + 1):
            runs = dict.fromkeys(text.split())
            yield " ".join(runs)
            escaped = " ".join(run for run in runs if "\\" in run)
            if (text := _unescaped(escaped)) == escaped:
                break


def _unescaped(text: str) -> str:
    """As far as words go. A NUL stands for an escaped backslash meanwhile."""
    text = _SPACE_ESCAPE.sub(" ", text.replace("\\\\", "\0"), concurrent=False)
    text = _CODE_ESCAPE.sub(lambda code: chr(int(code[1], 16)), text, concurrent=False)
    return text.replace("\0", "\\")


def with_bucket(terms: str, seq: int, written: str = "") -> str:
    """The terms of what analysts have written go last, where they can be replaced."""
    return f" {terms} s{seq // _BUCKET} {written}{' ' * bool(written)}"


def own_terms(stored: str) -> str:
    """The inverse of `with_bucket`. No hash has an `s`."""
    return stored.partition(" s")[0].strip()


def query_terms(context: StoreContext, search: str, **facts: object) -> list[str]:
    words = dict.fromkeys(_words(search[:_MAX_QUERY_CHARS], parts=False))
    if len(words) > MAX_QUERY_WORDS:
        raise Invalid(f"a search can have at most {MAX_QUERY_WORDS} words")
    # Nothing but punctuation matches no case, not every case.
    return _hashed(context, words or search.split()[:1], facts)


def matches(
    connection: sa.Connection, terms: Sequence[str], low: int, high: int
) -> Iterator[Sequence[int]]:
    """The seqs from `low` to `high` that have all the terms, highest first, in chunks."""
    read = _sqlite_matches if is_sqlite(connection) else _postgresql_matches
    return read(connection, terms, low, high)


def _sqlite_matches(
    connection: sa.Connection, terms: Sequence[str], low: int, high: int
) -> Iterator[Sequence[int]]:
    query = sa.text(
        "SELECT rowid FROM case_search WHERE case_search MATCH :terms"
        " AND rowid BETWEEN :low AND :high ORDER BY rowid DESC LIMIT 500"
    ).bindparams(terms=" ".join(f'"{term}"' for term in terms), low=low)
    while found := connection.scalars(query, {"high": high}).all():
        yield found
        high = found[-1] - 1


def _postgresql_matches(
    connection: sa.Connection, terms: Sequence[str], low: int, high: int
) -> Iterator[Sequence[int]]:
    # The planner cannot tell a rare word from a common one, and a scan of every case is ruinous.
    connection.exec_driver_sql("SET LOCAL enable_seqscan = off")
    words = """string_to_array(terms COLLATE "C", ' ')"""
    query = sa.text(
        f"SELECT seq FROM case_terms WHERE {words} @> CAST(:terms AS text[])"
        f" AND {words} && CAST(:buckets AS text[])"
    ).bindparams(terms=list(terms))
    top, width = high // _BUCKET, 1
    while top >= low // _BUCKET:
        buckets = [f"s{bucket}" for bucket in range(top, top - width, -1)]
        seqs = connection.scalars(query, {"buckets": buckets}).all()
        found = sorted((seq for seq in seqs if low <= seq <= high), reverse=True)
        for start in range(0, len(found), 500):
            yield found[start : start + 500]
        top, width = top - width, min(width * 2, 16)


def _hashed(context: StoreContext, words: Iterable[str], facts: dict[str, object]) -> list[str]:
    several = {name: one if isinstance(one, set) else [one] for name, one in facts.items()}
    named = [f"{name} {one}" for name in several for one in several[name] if one is not None]
    return [context.digest(word)[:10] for word in (*words, *named)]


def _words(text: str, *, parts: bool) -> Iterator[str]:
    """With `parts`, also what a query may name of a word: `evil`, `example.com` and the like."""
    for match in _WORD.finditer(unicodedata.normalize("NFKC", text).casefold(), concurrent=False):
        word = match[0]
        if match[1]:  # A script without spaces is matched by pairs of characters.
            yield from (word[at : at + 2] for at in range(max(1, len(word) - 1)))
            if parts:
                yield from word
            continue
        yield word
        if parts and not word.isalnum():
            yield from _JOINER.split(word, concurrent=False)
            joiners = _JOINER.finditer(word, concurrent=False)
            yield from (word[joiner.end() :] for joiner in islice(joiners, 4))
