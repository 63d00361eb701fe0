"""Turn text into terms: stemmed words, names, numbers, dates and identifiers, in any script."""

import unicodedata
from collections.abc import Iterator
from decimal import Decimal
from enum import Enum, StrEnum, auto
from functools import lru_cache

import regex
from msgspec import Struct
from Stemmer import Stemmer

from sentinel.scoring.prose import lexicon
from sentinel.scoring.values.times import CLOCK, MONTHS, time_of_day
from sentinel.text.numerals import POWERS, SCALE, numerals, small_number


class Kind(StrEnum):
    WORD = "word"
    NAME = "name"
    NUMBER = "number"
    YEAR = "year"
    MONTH = "month"
    DAY = "day"
    TIME = "time"
    IDENTIFIER = "identifier"


QUANTITIES = frozenset({Kind.NUMBER, Kind.YEAR, Kind.MONTH, Kind.DAY, Kind.TIME})
EXACT = QUANTITIES | {Kind.IDENTIFIER}


class Term(Struct, frozen=True, gc=False):
    key: str
    kind: Kind
    start: int
    end: int
    clause: int
    negated: bool
    """Its clause holds a negation."""


_MONTH = "|".join(sorted(map(str.title, MONTHS), key=len, reverse=True))
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー"
# Every repeat is bounded or possessive, so that a hostile answer cannot make the scan quadratic.
_TOKEN = regex.compile(
    rf"""
    (?P<skip> ^[ \t]{{0,8}}\#?\d{{1,2}}[.)](?=[ \t]+\S) )
  | [ ]{{0,8}}+ (?:
    # Most tokens are plain words, which need not be tried as anything else.
    (?P<word> (?!(?i:as\ of|true|false|no|midnight))(?:[a-z]|[A-Z](?=[a-z]))[a-z]{{0,10}}+
              (?=[ ,;\n]|\.\s|\.?$) )
  | (?P<skip> \[\^?\d{{1,2}}\^?\] | \bNo\.(?=\ ?\d)
            | \b[Aa]s\ of\ (?:(?:{_MONTH})\ (?:\d\d?,\ )?)?\d{{4}}\b )
  | (?P<date> (?:\d{{4}}-\d\d-\d\d | \d\d?/\d\d?/\d{{4}} | \d\d?-\d\d?-\d{{4}}) (?!\d) )
  | (?P<time> (?<![\w:.]) {CLOCK} )
  | (?P<fraction> (?<![\w/.]) \d{{1,6}}/[1-9]\d{{0,2}} (?![\w/])
                | \\[dt]?frac\{{\d{{1,9}}\}}\{{[1-9]\d{{0,8}}\}} )
  | (?P<day> (?<=\b(?:{_MONTH})\.?\ )\d\d?(?:st|nd|rd|th)?\b
           | \d\d?(?:st|nd|rd|th)?(?=\ (?:of\ )?(?:{_MONTH})\b) )
  | (?P<identifier>
        [a-z]{{2,8}}://[^\s"'<>)\]]{{1,500}}(?<![.,;:])
      | (?<![\w/])(?:[A-Za-z]:\\|~?/)[\w.$-]{{1,100}}+(?:[/\\][\w.$-]{{1,100}}+){{0,30}}(?<!\.)
      | \d{{1,3}}(?:\.\d{{1,5}}){{2,3}}(?:/\d\d?)? | (?<=\b[Vv]ersion\ )\d{{1,3}}\.\d0\b
      | [a-f]{{12,128}}\b
      | [0-9a-fA-F]{{1,4}}(?::[0-9a-fA-F]{{0,4}}){{2,7}}(?<!:)
      | [a-zA-Z0-9][a-zA-Z0-9_-]{{0,63}}+(?:[.@][a-z0-9_-]{{1,63}}){{0,8}}\.[a-z]{{2,8}}\b
      | (?=[a-zA-Z_-]{{1,40}}\d|\d{{1,40}}[a-zA-Z]{{1,40}}\d)(?![a-z]{{3,5}}-\d{{2,4}}(?:s|th)\b)
        [a-zA-Z0-9]{{1,200}}+(?:[-_][a-zA-Z0-9]{{1,64}}+){{0,8}} )
  | (?P<number> (?:(?<![\w)%])[-−])?
                (?:\d{{1,3}}(?:,\d{{3}}){{1,9}}(?!\d)|\d{{1,60}})(?:\.\d{{1,20}})?
                (?:st|nd|rd|th|s\b|(?:[kMB]|bn)\b)?(?:\ (?:{SCALE})\b)? )
  | (?P<unspaced> [{_UNSPACED}]++ )
  | (?P<compound> \b(?i:(?:true|false)[ _-](?:positive|negative|alarm))s?\b )
  | (?P<initials> \b\p{{Lu}}\.(?:\ ?\p{{Lu}}\.){{1,5}} | \bUSA\b )
  | (?P<symbol> \p{{Emoji_Presentation}} | [✓✔✗✘] )
  | (?P<word> \p{{L}}[[\p{{L}}\p{{M}}]--[{_UNSPACED}]]{{0,99}}(?:['’][a-z]{{1,2}}\b)? )
  | (?P<pause> [.!?;:,()\n。！？，；、—،।] ) )
    """,
    regex.VERBOSE | regex.MULTILINE | regex.V1,
)
UNSPACED = regex.compile(f"[{_UNSPACED}]")
_RUN = regex.compile(r"\p{Han}|\p{Hiragana}+|[\p{Katakana}ー]+|[^\p{Han}\p{Hiragana}\p{Katakana}]+")
_UNSPACED_NEGATION = regex.compile(
    "|".join(word for word in sorted(lexicon.NEGATIONS) if regex.match(f"[{_UNSPACED}]", word))
)
_AFTER_NAME = regex.compile(r"$|[^\w\s]| \p{Lu}| (?:is|was|has|had|\w{2,5}ed)\b")
_KOREAN_ENDING = regex.compile("(?<=.)(?:[입습합]니[다까]|이에요|예요|이다|[은는이가을를의에])$")
_THAI_POLITENESS = regex.compile("(?<=.)(?:นะ)?(?:ครับ|ค่ะ|คะ)$")
_ACCENTS = regex.compile(r"(?<=[\p{Latin}\p{Greek}])\p{Mn}+")
_STEMMERS = {
    script: Stemmer(language, 0)
    for script, language in {
        "LATIN": "english",
        "CYRILLIC": "russian",
        "GREEK": "greek",
        "ARABIC": "arabic",
        "DEVANAGARI": "hindi",
    }.items()
}

_MAX_SPELLED = 120
_NEXT = regex.compile(r"[ -](\p{L}{1,12})\b")
_SHORT_SCALES = {"k": "thousand", "M": "million", "B": "billion", "bn": "billion"}

_Piece = tuple[str, Kind]


class _Role(Enum):
    NEGATION = auto()
    OPENER = auto()
    NUMBER = auto()
    CAPITAL = auto()
    STOP = auto()
    PLAIN = auto()


def read_terms(text: str) -> list[Term]:
    terms: list[Term] = []
    clause: list[tuple[str, Kind, int, int]] = []
    negated, opens_sentence = False, True

    def close() -> None:
        nonlocal negated
        number = terms[-1].clause + 1 if terms else 0
        terms.extend(Term(*piece, number, negated) for piece in clause)
        clause.clear()
        negated = False

    for match in _TOKEN.finditer(text):
        group = match.lastgroup or "skip"
        token, (start, end) = match[group], match.span(group)
        if clause and start < clause[-1][3]:  # within a number of several words
            continue
        if group == "pause":
            close()
            opens_sentence = opens_sentence or token in ".!?\n:"
            continue
        if group == "word":
            role, word = _role(token)
            if role is _Role.NEGATION:
                following = text[end : end + 12].split()[:1]
                negated = negated or lexicon.NOT_NEGATING.isdisjoint(following)
            elif role is _Role.OPENER:
                close()
            elif role is _Role.NUMBER:
                clause.append(_spelled(text, start, end, word))
            elif role is _Role.PLAIN:
                clause.append((word, Kind.WORD, start, end))
            elif role is _Role.CAPITAL and (
                piece := _word(token, opens_sentence, text[end : end + 8])
            ):
                clause.append((*piece, start, end))
        elif group == "unspaced":
            negated = negated or _UNSPACED_NEGATION.search(token.replace("非常", "")) is not None
            clause.extend((key, Kind.WORD, start, end) for key in _unspaced(token))
        elif group != "skip":
            clause.extend((*piece, start, end) for piece in _literal(token, group))
        opens_sentence = opens_sentence and group == "skip"
    close()
    return terms


@lru_cache(maxsize=20_000)
def _role(token: str) -> tuple[_Role, str]:
    """All that can be told of a word by itself, and its key."""
    word = token.casefold().replace("’", "'")
    if word in lexicon.NEGATIONS or word.endswith("n't"):
        return _Role.NEGATION, word
    if word in lexicon.CLAUSE_OPENERS:
        return _Role.OPENER, word
    word = word.partition("'")[0]
    if (number := small_number(word, True)) is not None:
        return _Role.NUMBER, str(number)
    if token[0].isupper():
        return _Role.CAPITAL, word
    return (_Role.STOP, word) if word in lexicon.STOP else (_Role.PLAIN, stem(word))


def _spelled(text: str, start: int, end: int, key: str) -> tuple[str, Kind, int, int]:
    """The number that opens with this word, as in "two hundred fifty" and "twenty-first"."""
    word = text[start:end].casefold().replace("’", "'").partition("'")[0]
    if _NEXT.match(text, end):
        found = next(numerals(text[start : start + _MAX_SPELLED]), None)
        if found and not found.start and found.value is not None and found.end > len(word):
            key, end = f"{Decimal(repr(found.value)).normalize():f}", start + found.end
            return key, Kind.NUMBER, start, end
    if (
        word.endswith("ty")
        and (more := _NEXT.match(text, end))
        and 0 < (units := small_number(more[1], True) or 0) < 10
    ):
        return str(int(key) + units), Kind.NUMBER, start, more.end()
    # "One of the first" counts nothing, so these match a digit but never conflict with one.
    return key, Kind.WORD if word in ("one", "first", "second") else Kind.NUMBER, start, end


def _word(token: str, opens_sentence: bool, following: str) -> _Piece | None:
    token = token.replace("’", "'").partition("'")[0]
    word = token.casefold()
    if len(token) == 1 and token.isupper():  # An option, a grade or an initial.
        is_word = following[:1] in " '’" and following and (opens_sentence or token == "I")
        return None if is_word and token in "AI" else (word, Kind.NAME)
    if token[0].isupper() and word in MONTHS and not (opens_sentence and word == "may"):
        return f"month {MONTHS[word]}", Kind.MONTH
    if word in lexicon.STOP and not (token.isupper() and word in ("us", "it", "who")):
        return None
    key = stem(word)
    is_name = token[0].isupper()
    if is_name and opens_sentence and not token.isupper():
        is_name = key not in lexicon.RARITY and _AFTER_NAME.match(following) is not None
    return key, Kind.NAME if is_name else Kind.WORD


def unaccented(word: str) -> str:
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", word)))


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    word = unaccented(word)
    stemmer = _STEMMERS.get(unicodedata.name(word[0], "").partition(" ")[0])
    return word if stemmer is None else str(stemmer.stemWord(word))


def _unspaced(token: str) -> Iterator[str]:
    """Without spaces there are no words to find, so characters or pairs of them stand in."""
    for run in _RUN.findall(_UNSPACED_NEGATION.sub(" ", unicodedata.normalize("NFKC", token))):
        if "\u3040" <= run[0] <= "\u309f":  # Hiragana between other scripts is grammar.
            if run == token:
                yield run
        elif "\u30a0" <= run[0] <= "\u30ff":
            yield run.strip()
        elif run not in lexicon.STOP:
            for part in _THAI_POLITENESS.sub("", _KOREAN_ENDING.sub("", run)).split():
                yield from (part[i : i + 2] for i in range(max(len(part) - 1, 1)))


def _literal(token: str, group: str | None) -> list[_Piece]:
    if group == "identifier":
        return [(token if "/" in token else token.casefold().replace("-", ""), Kind.IDENTIFIER)]
    if group == "compound":
        return [(stem(regex.sub("[ _-]", "", token.casefold())), Kind.WORD)]
    if group in ("initials", "symbol"):
        return [(regex.sub("[. ]", "", token).casefold().replace("usa", "us"), Kind.NAME)]
    if group == "day":
        return [(f"day {int(token.rstrip('stndrh'))}", Kind.DAY)]
    if group == "date":
        first, second, third = map(int, regex.split("[-/]", token))
        year, month, day = (first, second, third) if first > 99 else (third, first, second)
        if month > 12:
            month, day = day, month
        return [(f"month {month}", Kind.MONTH), (f"day {day}", Kind.DAY), (str(year), Kind.YEAR)]
    if group == "time":
        return [(time_of_day(token), Kind.TIME)]
    if group == "fraction":
        top, bottom = map(int, regex.findall(r"\d+", token))
        return [(f"{top / bottom:.12g}", Kind.NUMBER)]
    # Exact, and as English writes it, since the key must tell any two numbers apart.
    digits, _, scale = token.partition(" ")
    for short, long in _SHORT_SCALES.items():
        if digits.endswith(short):
            digits, scale = digits.removesuffix(short), long
    digits = digits.rstrip("stndrh").replace("−", "-")
    number = Decimal(digits.replace(",", "")) * 10 ** POWERS.get(scale, 0)
    key = digits if len(digits) > 27 else f"{number.normalize():f}"
    is_year = len(digits) == 4 and not scale and digits.isdigit() and 1000 <= number <= 2100
    return [(key, Kind.YEAR if is_year else Kind.NUMBER)]
