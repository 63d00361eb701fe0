"""An answer to reordered options, with the letters that the client's request gave them.

A letter is an option's, or surely none (the article, `C++`), or in doubt ("vitamin C", "the second
one"). One in doubt spoils the answer: changed or left, it could agree or differ by accident.
"""

import json
import re
from collections.abc import Iterator

from msgspec import Struct

from sentinel.rewording.literals import on_json_and_rest

LETTERS = "ABCDEFGH"
"""`I` is a word."""

_ORDINAL = (
    r"(?:first|second|third|fourth|fifth|sixth|seventh|eighth|last|final|middle|top|bottom"
    r"|[1-8](?:st|nd|rd|th))"
)
PLACE = re.compile(
    rf"\b{_ORDINAL} (?:two |three )?(?:options?|choices?|ones?|alternatives?)\b"
    rf"|\bthe (?:former|latter)\b|\bthe {_ORDINAL}(?: answer)?(?= is\b| ?[.,;]|\s*+\Z)"
    r"|\b(?:option|choice)[ _]?(?:number |#)?(?:\d|one|two|three|four)\b"
    r"|\b(?:option|choice|answer)(?-i:[A-H])\b|[Ａ-Ｈ]",
    re.IGNORECASE,
)
"""An option named in a way that has no letter to change."""

_WORD = "0-9A-Za-zÀ-ɏ"
_LONE = re.compile(
    rf"(?<![{_WORD}°%&\\])(?<![{_WORD}]['’])(?<!\b[A-Za-z]\.)(?<!\b[Nn]/)[A-Ha-h]"
    rf"(?![{_WORD}#]|\+\+|:\\|-\d|\.[A-Za-z]\b|(?<=e)-mail)"
)
_NEXT_WORD = re.compile(r" [\"'“*`$]{0,2}(\w+)")
# What follows the letter A, and hardly ever the article.
_PREDICATE = re.compile(
    r"is|and|or|because|since|as|but|with|for|if|in|it|the|was|would|could|should|must|might|may"
    r"|can|will|best|here|only|over|then|not|[a-z]+[^\Wsui]s"
)
_SENTENCE_START = re.compile(r"(?:\A|[\n.!?:;)\"“(*-])\s*\Z")
_CUE = re.compile(
    r"(?:\b(?:options?|choices?|letter|answers?|choose|pick|select|go with)"
    r"(?: is| are| would be| must be)?[\s:=*\"'`(\[>$\\-]{1,8}|\\boxed\{(?:\\text\{)?)\Z",
    re.IGNORECASE,
)
_LINE_START = re.compile(r"(?:\A|\n)[\s*\"'`(\[#>-]*\Z")
_LABEL_END = re.compile(r"[*\"'`]{0,3}(?:[)\]:,]|\.(?! [A-Z]\.)| [-–—(]|[ \t]*+(?:\r?\n|\Z))")
_MARK = re.compile(r"\*{0,2}[.):\]]\*{0,2} ")
_JUDGED = re.compile(r" (?:is|are) (?:the |not |also )?(?:correct|right|best|wrong|incorrect)\b")
_JOINER = re.compile(r"[)\]*\"']{0,3}(?:,? (?:and|or|&) |, ?|/)[(\[*\"']{0,3}")
_NEARBY = 40

_MEMBER = re.compile(r'("(?:[^"\\]|\\.)*+")(\s*+:)?|(?<![\w.-])(\d)(?![\w.])', re.DOTALL)
_LETTER_ARRAY = re.compile(r'\[\s*+"[A-Ha-h]"(?:\s*+,\s*+"[A-Ha-h]")++\s*+\]')
_ANSWER_KEY = re.compile(
    r"answer|choice|option|letter|select|pick|chosen|index|label|verdict|decision|prediction",
    re.IGNORECASE,
)
_BARE = re.compile(r"(?:[^:\n]{0,30}(?:answer is|answer:))?\W{0,9}(\w{1,8})\W{0,9}", re.IGNORECASE)


class Doubt(Exception):
    """It cannot be told which option the answer means."""


def mentions(text: str, count: int) -> Iterator[re.Match[str]]:
    """Every lone letter that might be one of so many options."""
    for found in _LONE.finditer(text):
        if LETTERS.index(found[0].upper()) < count and not _is_article(found):
            yield found


def _is_article(found: re.Match[str]) -> bool:
    word = _NEXT_WORD.match(found.string, found.end())
    if found[0] not in "Aa" or not word or _PREDICATE.fullmatch(word[1]):
        return False
    before = _before(found)
    if found[0] == "a":
        return not before.lower().endswith(("option ", "choice ", "letter "))
    return word[1][0].islower() and bool(_SENTENCE_START.search(before)) and not _CUE.search(before)


def _before(found: re.Match[str]) -> str:
    """Starts with a letter where it is cut, so that the cut is not taken for the text's start."""
    start = max(0, found.start() - _NEARBY)
    return ("x " if start else "") + found.string[start : found.start()]


class Relabelling(Struct, frozen=True):
    letters: str
    """For each option as it was shown, its letter in the client's request."""
    words: tuple[str, ...]
    """The options as they were shown."""
    keys: frozenset[str] = frozenset()
    """The JSON keys whose schema allows just these letters."""

    def restore(self, text: str) -> str:
        """Raises `Doubt`. A cut-off JSON text is read as prose."""
        return on_json_and_rest(text, self._in_json, self._in_prose)

    def masked(self, text: str) -> str:
        """Without any letter that might be an option's."""
        return _LONE.sub(lambda one: one[0] if _is_article(one) else "_", text)

    def _in_prose(self, text: str) -> str:
        if text.strip(" .\n").casefold() in (one.strip(".").casefold() for one in self.words):
            return text
        if PLACE.search(text) or self._is_position(text) or self._lacks_a_stop(text):
            raise Doubt
        pieces, position = [], 0
        for run in _runs(list(mentions(text, len(self.letters)))):
            if not (_is_label(run) or all(map(self._has_its_words, run))):
                raise Doubt
            # Several options are a set, which the client's request would list in its own order.
            letters = sorted(self._original(found[0]) for found in run)
            for found, letter in zip(run, letters, strict=True):
                pieces += [text[position : found.start()], letter]
                position = found.end()
        return "".join(pieces) + text[position:]

    def _has_its_words(self, found: re.Match[str]) -> bool:
        """As in "it is C) Paris", which is an option's letter wherever it stands."""
        words = self.words[LETTERS.index(found[0].upper())].rstrip(".")
        mark = _MARK.match(found.string, found.end())
        return bool(mark and found.string.startswith(words, mark.end()))

    def _is_position(self, text: str) -> bool:
        """Whether all that it says is a place's number, or letters run together as in `AC`."""
        bare = _BARE.fullmatch(text.strip())
        if not bare or any(bare[1] in re.findall(r"\w+", one) for one in self.words):
            return False
        count = len(self.letters)
        return bool(
            re.fullmatch(rf"[0-{count}]|[{LETTERS[:count]}]{{2,}}|(?i:{_ORDINAL})", bare[1])
        )

    def _lacks_a_stop(self, text: str) -> bool:
        """In "A benign file", with `benign` for the first option, `A` may be its letter."""
        return f"a {self.words[0]}".casefold() in text[: _NEARBY + len(self.words[0])].casefold()

    def _original(self, letter: str) -> str:
        original = self.letters[LETTERS.index(letter.upper())]
        return original if letter.isupper() else original.lower()

    def _in_json(self, document: str) -> str:
        """String by string, so that all else keeps its spelling."""
        values = sum(not found[2] for found in _MEMBER.finditer(document))
        key = ""

        def member(found: re.Match[str]) -> str:
            nonlocal key
            old = found[3] or json.loads(found[1], strict=False)
            if found[2]:
                key = old
            answers = bool(key in self.keys or _ANSWER_KEY.search(key))
            if not (found[2] or answers) and old.isdigit():
                return found[0]
            new = self._in_prose(old)
            if new == old:
                return found[0]
            # A lone letter under another key, such as a grade, may be no option.
            if not (found[2] or answers or values == 1) and _BARE.fullmatch(old):
                raise Doubt
            return json.dumps(new) + (found[2] or "")

        return _LETTER_ARRAY.sub(_sorted_array, _MEMBER.sub(member, document))


def _sorted_array(array: re.Match[str]) -> str:
    return json.dumps(sorted(json.loads(array[0])))


def _runs(found: list[re.Match[str]]) -> list[list[re.Match[str]]]:
    """Letters that are listed together, as in "A, B and D"."""
    runs: list[list[re.Match[str]]] = []
    for one in found:
        if runs and _JOINER.fullmatch(one.string, runs[-1][-1].end(), one.start()):
            runs[-1].append(one)
        else:
            runs.append([one])
    return runs


def _is_label(run: list[re.Match[str]]) -> bool:
    before, text, end = _before(run[0]), run[0].string, run[-1].end()
    if _JUDGED.match(text, end):
        return bool(_SENTENCE_START.search(before) or _CUE.search(before))
    if _CUE.search(before):
        word = _NEXT_WORD.match(text, end)
        return not text.startswith("-", end) and (not word or bool(_PREDICATE.fullmatch(word[1])))
    if before.endswith((" (", " **")) and text.startswith((")", "**"), end):
        return True
    return bool(_LINE_START.search(before) and _LABEL_END.match(text, end))
