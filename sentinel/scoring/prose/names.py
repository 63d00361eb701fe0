"""Names that no capital letter marks: accounts, hosts and tools, and names in Han characters."""

from collections.abc import Iterator
from itertools import islice, pairwise

import regex

from sentinel.scoring.prose import lexicon
from sentinel.scoring.prose.claims import Claim
from sentinel.scoring.prose.overlap import gaps
from sentinel.scoring.prose.rules import twins
from sentinel.scoring.prose.terms import Kind, stem

_MIN_COINED = 4
"""Shorter ones are mostly abbreviations."""
_MAX_TWINS = 3
_MAX_HAN = 3
_MAX_HAN_TEXT = 2_000
_WORD = regex.compile(r"\w+(?:[-.]\w+)*")
_LOWER_CASE = regex.compile(r"[a-z][a-z_.-]{2,63}")
_INFLECTED = regex.compile(r"...(?:ed|ing|ly|ous|ive|ble|ful)$")
_EDGES = regex.compile(r"^[^aeiouy]+|[^aeiouy]+$")
_ACTOR = regex.compile(r"\b[Uu]ser ([a-z]{3,30})(?<!ly) [a-z]{2,20}ed (?:the|an?|it|in)\b")
_JOINT = regex.compile(r"[_.-]")
_HAN_STOP = "".join(word for word in sorted(lexicon.STOP) if regex.match(r"\p{Han}", word))
_HAN = regex.compile(rf"[\p{{Han}}--[{_HAN_STOP}]]+", regex.V1)


def _edges(key: str) -> set[tuple[bool, str]]:
    return {(match.start() == 0, match.group()) for match in _EDGES.finditer(key)}


_ENGLISH_EDGES = {edge for key in lexicon.RARITY if len(key) > 3 for edge in _edges(key)}


def name_swapped(a: Claim, b: Claim) -> bool:
    """Whether the two differ in what can only be a name. NLI takes those for synonyms."""
    if not a.text.isascii() and _han_swapped(a.text[:_MAX_HAN_TEXT], b.text[:_MAX_HAN_TEXT]):
        return True
    if not _is_english(a) or not _is_english(b):
        return False
    if len(a.statements) == len(b.statements) == 1:
        ours, theirs = _names(a), _names(b)
        if ours and theirs and ours.isdisjoint(b.keys) and theirs.isdisjoint(a.keys):
            return True
    return any(
        (labelled and all(map(_JOINT.search, words)))
        or any(
            f"{noun} {words[0]}" in a.plain and f"{noun} {words[1]}" in b.plain
            for noun in lexicon.CONTAINERS
        )
        or (any(map(_is_coined, words)) and not any(stem(w) in lexicon.RARITY for w in words))
        for words, labelled in _swaps(a, b)
    )


def label_swapped(a: Claim, b: Claim) -> bool:
    """Whether they differ in a word where a name would stand. It may be an ordinary word too."""
    return any(labelled for _, labelled in _swaps(a, b))


def _swaps(a: Claim, b: Claim) -> Iterator[tuple[tuple[str, str], bool]]:
    """The only words in which two sentences differ, and whether a noun marks them as names."""
    single = len(a.statements) == len(b.statements) == 1
    for x, y in [(a.statements[0], b.statements[0])] if single else islice(twins(a, b), _MAX_TWINS):
        ours, theirs = gaps(_content(x.text), _content(y.text))
        if len(ours) == len(theirs) == 1 and _can_be_name(ours[0], b, x.text):
            short, long = sorted(map(stem, (*ours, *theirs)), key=len)
            # "admin" is short for "administrator".
            if _can_be_name(theirs[0], a, y.text) and not long.startswith(short):
                labelled = _is_labelled(ours[0], x.text) and _is_labelled(theirs[0], y.text)
                yield (ours[0], theirs[0]), labelled


def _content(text: str) -> list[str]:
    return [word for word in _WORD.findall(text.casefold()) if word not in lexicon.STOP]


def _can_be_name(word: str, other: Claim, text: str) -> bool:
    """An answer that has the word elsewhere, or its parts, has only arranged things differently."""
    return (
        _LOWER_CASE.fullmatch(word) is not None
        and word in text
        and word not in lexicon.NAMED
        and not all(stem(part) in other.keys for part in _JOINT.split(word) if part)
    )


def _is_labelled(word: str, text: str) -> bool:
    """As in "the account guest" and "the guest account"."""
    return not _INFLECTED.search(word) and any(
        (second == word and first in lexicon.NAMED) or (first, second) == (word, "account")
        for first, second in pairwise(_WORD.findall(text.casefold()))
    )


def _is_english(claim: Claim) -> bool:
    """By English spelling, many words of other languages look coined."""
    words = [term.key for term in claim.terms if term.kind is Kind.WORD]
    return 2 * sum(word in lexicon.RARITY for word in words) >= len(words)


def _names(claim: Claim) -> set[str]:
    """The new words that their spelling, or their place as the user who acts, shows to be names."""
    actors = {stem(word) for word in _ACTOR.findall(claim.text) if word not in lexicon.ADVERBS}
    words = (key for key, term in claim.new.items() if term.kind is Kind.WORD)
    return {word for word in words if word in actors or _is_coined(word)}


def _is_coined(word: str) -> bool:
    """It starts or ends with consonants that no common word does, like "jdoe" and "sshd"."""
    if len(word) < _MIN_COINED or not (word.isascii() and word.isalpha()):
        return False
    # An ending adds consonants ("sorts"), and stemming lays some bare ("bubbl").
    return not any(_edges(form) <= _ENGLISH_EDGES for form in (word, stem(word)))


def _han_swapped(a: str, b: str) -> bool:
    """Terms are single characters, so they miss two names that share theirs: 東京 and 京都."""
    ours, theirs = ({run for run in _HAN.findall(x) if run not in y} for x, y in ((a, b), (b, a)))
    if not len(ours) == len(theirs) == 1:
        return False
    x, y = map("".join, gaps(ours.pop(), theirs.pop()))
    reordered = len(x) > 2 and sorted(x) == sorted(y)  # Two words, in either order.
    related = not set(x).isdisjoint(y) and x not in y and y not in x
    return related and not reordered and max(len(x), len(y)) <= _MAX_HAN
