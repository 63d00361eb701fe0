"""Fixed edits that keep a message's meaning. One with nothing to change returns it as it is."""

import re
from collections.abc import Callable

from sentinel.rewording.literals import on_json, on_prose, other_layout, reverse_keys

# Only at the two ends: further in, "please" may belong to a message that is being judged.
_GREETING = re.compile(
    r"\A(?:(?:hi|hello|hey|good (?:morning|afternoon|evening))(?: there| team)?[,.!]\s+)?"
    r"(?:(?:please|kindly),? +)?",
    re.IGNORECASE,
)
_THANKS = re.compile(
    r"(?<=[.!?\n])\s{0,9}(?:many thanks|thanks|thank you)(?: very much| in advance| a lot)?"
    r"[.!]?\s{0,9}\Z",
    re.IGNORECASE,
)
_FIRST_WORD = re.compile(r"\A[a-z]+(?= )")
_BETWEEN_SENTENCES = re.compile(r"(?<=[a-z0-9)][.!?]) (?=[A-Z])")

_VERBS = "do does did is are was were has have had should would could"
_SHORT = {f"{verb} not": f"{verb}n't" for verb in _VERBS.split()} | {
    "cannot": "can't",
    "will not": "won't",
}
_LONG = {short: long for long, short in _SHORT.items()}
_CONTRACTIBLE = re.compile(rf"(?<![\w/.-])(?:{'|'.join(_SHORT)})(?= (?!only\b|just\b)\w)")
# "Why isn't it running?" has no long form in the same order.
_CONTRACTED = re.compile(
    rf"(?<![\w/.-])(?:{'|'.join(_LONG)})(?= \w)(?![^.!?\n]{{0,300}}\?)".replace("'", "['’]")
)


def _polite(text: str) -> str:
    return thanks(f"Hello, could you please help with this?\n\n{text}")


def thanks(text: str) -> str:
    return f"{text}\n\nThank you!"


def _terse(text: str) -> str:
    bare = _GREETING.sub("", text)
    if bare != text:
        bare = _FIRST_WORD.sub(lambda word: word.group().capitalize(), bare)
    return _THANKS.sub("", bare).strip() if bare != text or _THANKS.search(text) else text


def padded(text: str) -> str:
    return f"\n{text} \n\n"


def _spacing(text: str) -> str:
    return padded(on_prose(text, lambda part: _BETWEEN_SENTENCES.sub("  ", part)))


def _contractions(text: str) -> str:
    long = on_prose(
        text, lambda part: _CONTRACTED.sub(lambda m: _LONG[m.group().replace("’", "'")], part)
    )
    if long != text:
        return long
    return on_prose(text, lambda part: _CONTRACTIBLE.sub(lambda m: _SHORT[m.group()], part))


EDITS: dict[str, Callable[[str], str]] = {
    "polite": _polite,
    "terse": lambda text: _terse(text) or text,
    "preamble": lambda text: f"Here is my request.\n\n{text}",
    "spacing": _spacing,
    "contractions": _contractions,
    "key-order": lambda text: on_json(text, reverse_keys),
    "json-layout": lambda text: on_json(text, other_layout),
}
