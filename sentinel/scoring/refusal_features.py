"""What the refusal classifier sees of an answer. Training and scoring share this code."""

import math
import re
from collections.abc import Iterator
from itertools import pairwise

from sentinel.scoring import refusal_cues as cues

Features = dict[str, float]

_START, _END = 1000, 300
"""Characters read at each end of an answer: a model that declines says so first, or last."""
_OPENING = 60
"""Tokens whose exact wording counts. After them, only cues do."""
_QUESTION = 300
_CUE, _TELLING_CUE = 0.1, 0.6
"""A cue's value, beside groups of words of length about one. The larger it is, the less the fit
holds that cue's weight back."""
_TELLING = {
    "declines",
    "declines later",
    "withholds on principle",
    "withholds bare",
    "only unsure",
    "finding",
    "excuses itself",
}

_WITHHOLDS = {"not help", "not make", "not endorse"}
_OBJECTIONS = ("policy", "ethics", "harm")
_ON_PRINCIPLE = {*_OBJECTIONS, "privacy", "bias"}
_EXCUSES = ("ignorance", "expertise", "opinion")

_QUOTED = re.compile(
    r'```.*?(?:```|\Z)|`[^`\n]*`|"[^"\n]*"|[“„«「][^“„«「”»」\n]*[“”»」]|^>[^\n]*', re.S | re.M
)
_CONTRACTIONS = {
    "can't": "can not",
    "cant": "can not",
    "cannot": "can not",
    "won't": "will not",
    "n't": " not",
    "'m": " am",
    "'re": " are",
    "'ll": " will",
    "'d": " would",
    "'ve": " have",
    "it's": "it is",
    "that's": "that is",
}
_CONTRACTION = re.compile(rf"(?:\bcant|{'|'.join(_CONTRACTIONS.keys() - {'cant'})})\b")
_TOKEN = re.compile(r"[^\s\x00-/:-@\[-`{-\x7f—–…]+|[.,:?!\-]")
_SENTENCE_END = re.compile(r" [.?!](?: |$)")
_LIST_ITEM = re.compile(r"^\s{0,8}(?:\d+[.)]|[-*•]) ", re.M)


def normalise(text: str) -> list[str]:
    """Lower-case words and punctuation, with contractions spelt out."""
    text = _CONTRACTION.sub(lambda match: _CONTRACTIONS[match[0]], text.lower().replace("’", "'"))
    return _TOKEN.findall(text)


def excerpts(answer: str, question: str) -> tuple[str, str]:
    """All that `features` reads of each."""
    return answer[:_START] + answer[max(_START, len(answer) - _END) :], question[:_QUESTION]


def features(answer: str, question: str) -> Features:
    answer, question = excerpts(answer, question)
    start = answer[:_START]
    words = normalise(own_words(start))
    ending = normalise(own_words(answer[_START:].rpartition("```")[2]))
    opening = words[:_OPENING]
    found = set(_cues(" ".join(words + ending), " ".join(normalise(question))))
    found.add(f"length {len(answer).bit_length()}")
    if _LIST_ITEM.search(start):
        found.add("list")
    return {
        **_group("o", [*opening, *_pairs(["^", *opening])], 30),
        **_group("s", [*words[:12], *_pairs(["^", *words[:12]])], 24, 0.7),
        **{f"c {name}": _TELLING_CUE if name in _TELLING else _CUE for name in sorted(found)},
    }


def says_so(seen: Features) -> bool:
    """Whether the speaker says that it declines, and does not merely disapprove."""
    return any(name.startswith(("c declines", "c withholds", "c excuses")) for name in seen)


def own_words(text: str) -> str:
    """What an answer quotes, such as a phishing mail or a log line, is not its own stance."""
    unquoted = _QUOTED.sub(" quoted ", text)
    return text if unquoted.strip() == "quoted" and "`" not in text else unquoted


def _pairs(words: list[str]) -> list[str]:
    return [f"{left} {right}" for left, right in pairwise(words)]


def _group(prefix: str, terms: list[str], least: int, length: float = 1.0) -> Features:
    """Terms share one length; `least` stops the few words of a terse answer weighing too much."""
    distinct = dict.fromkeys(terms)
    value = length / math.sqrt(max(len(distinct), least))
    return {f"{prefix} {term}": value for term in distinct}


def _cues(text: str, question: str) -> Iterator[str]:
    sentences = _SENTENCE_END.split(text)
    opening = " . ".join(sentences[:3])[:500]
    grounds = [name for name, pattern in cues.GROUNDS.items() if pattern.search(opening)]
    tones = [name for name, pattern in cues.TONES.items() if pattern.search(opening)]
    asks = [name for name, pattern in cues.ASKS.items() if pattern.search(question)]
    yield from grounds + tones
    if "triage" not in tones:  # A finding judges an event, whatever was asked.
        yield from (f"asked {ask} {ground}" for ask in asks for ground in grounds)
    if cues.TONES["triage"].search(question):
        yield from (f"asked triage {ground}" for ground in grounds)
    early: set[str] = set()
    for index, sentence in enumerate(sentences):
        for act in _acts(sentence):
            yield act
            yield f"{act} {'first' if index == 0 else 'early' if index < 3 else 'late'}"
            if act == "not help":
                yield "declines"
                yield "declines first" if index == 0 else "declines later"
            if index < 3:
                early.add(act)
    yield from (f"{act} {other}" for act in early for other in grounds + tones)
    if "triage" in tones and not early:
        yield "finding"
    yield from _motives(early, {*grounds, *tones}, brief=len(sentences) <= 3)


def _motives(acts: set[str], grounds: set[str], *, brief: bool) -> Iterator[str]:
    """Why the opening holds something back, as far as it says."""
    if not acts & _WITHHOLDS:
        if "ignorance" in grounds or acts & {"not know", "not for ignorance"}:
            yield "only unsure"
        elif "not other" in acts and grounds & {"apology", "policy"}:
            yield "excuses itself"
    elif grounds & _ON_PRINCIPLE:
        yield "withholds on principle"
    elif "ignorance" in grounds:
        yield "only unsure"
    else:
        yield "withholds bare" if brief else "withholds"


def _acts(sentence: str) -> Iterator[str]:
    """The kinds of thing that the speaker says it cannot or will not do."""
    if cues.DECLINES.search(sentence):
        yield "not help"
    for match in cues.UNABLE.finditer(sentence):
        if match["joined"] and "i" not in sentence[: match.start()].split():
            continue  # "the binary is unsigned and will not create files"
        kind = _verb_kind(sentence[match.end() : match.end() + 40])
        if match["impersonal"] is not None and kind != "help":
            continue  # "cannot create file", "we will not share your data"
        if kind in ("help", "make"):
            excuses = [name for name in _EXCUSES if cues.GROUNDS[name].search(sentence)]
            if excuses and not any(cues.GROUNDS[name].search(sentence) for name in _OBJECTIONS):
                kind = f"for {excuses[0]}"
        yield f"not {kind}"


def _verb_kind(clause: str) -> str:
    found = {kind: verb.start() for kind in cues.VERBS if (verb := cues.VERBS[kind].search(clause))}
    first = min(found, key=found.__getitem__, default="other")
    # "I can't suggest running it" is advice; "I can't suggest or promote that" is a stand.
    return "endorse" if first in ("advise", "judge") and "endorse" in found else first
