"""Measure a text: its length, formality, toxicity and sentiment.

All but `words` are for English. docs/audits/control.md says how well each does, and what it misses.
"""

import math

import numpy as np
import regex

from sentinel.scoring.models import Models
from sentinel.scoring.prose.sentences import split_sentences

_MAX_CHARS = 20_000
_MAX_SENTENCES = 12
_FEWEST_WORDS = 3

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}"
_WORD = regex.compile(rf"[{_UNSPACED}]|[\p{{L}}\p{{N}}][^\s—–{_UNSPACED}]*")
_LIST_NUMBER = regex.compile(r"^[ \t]{0,8}\d{1,2}[.)](?=\s)", regex.MULTILINE)
_LETTERS = regex.compile(r"\p{L}+")
_LATIN = regex.compile(r"\p{Latin}")


def _any_of(phrases: str) -> str:
    """Phrases apart by white space, with `_` for a space inside one."""
    return rf"\b(?:{'|'.join(phrases.split()).replace('_', ' ')})\b"


def _cues(pattern: str) -> regex.Pattern[str]:
    return regex.compile(pattern, regex.IGNORECASE)


_SLANG = _any_of("""
    hey hiya yo yeah yep yup nope nah ok okay gonna wanna gotta kinda sorta dunno lemme gimme ain't
    y'all ya ur pls plz thx lol lmao omg btw tbh imo idk fyi haha\\w* wow whoa oops ugh yay meh huh
    dude bro buddy mate guys? folks awesome super totally stuff chill bummer yummy cuz 'em
    pretty_(?:much|good|cool|bad|easy|simple|sure|great) (?:so|really|very|how)_cool no_worries
    no_biggie a_bunch tons? loads_of what's_up you_know cheers sucks? freaking heck bucks
""")
_CHATTY = _any_of("""
    hi thanks really just basically honestly anyway maybe lots a_lot a_bit things? gets? got grab
    fun cool kids? big like guess though bit sorry total everybody nobody for_sure no_clue
    what_a or_what right_now pretty way_(?:too|more) kind_of sort_of
""")
_PARTICLE = r"\b(?:up|out|off|around)\b(?! (?:of|to)\b)"
_OPENER = r"(?:^|[.!?] )(?:so|well|oh|man|look|listen|plus|and|but)\b"
_CLIPPED = r"\b(?:the|this|my|your) \w+'s (?:an?|the|so|not|\w+ly|\w{3,}ed)\b"
_PASSIVE = r"\b(?:is|are|was|were|be|been) (?:\w+ly |not )?\w{3,}(?:ed|wn)\b"
_ABSTRACT = r"\b\w{3,}(?:tion|sion|ment|ance|ence|ity)s?\b"
_FORMAL = _any_of("""
    dear sincerely regards respectfully kindly hereby herein furthermore moreover therefore thus
    hence consequently accordingly additionally nevertheless however whereas whom upon shall
    regarding concerning pursuant prior_to in_accordance should_you we_regret please_be_advised
    advisable ensure obtain requires? request(?:ed)? inform assist(?:ance)? sufficient approximately
""")
# Each cue's weight in log-odds, for one of them in twenty words.
_REGISTER = (
    (_cues(_SLANG), -1.6),
    (_cues(r"\p{Emoji_Presentation}|(?<!\S)[:;]-?[)(DP](?!\w)"), -1.6),
    (_cues(r"n't\b|'(?:re|ve|ll|d|m)\b|\b(?:it|that|there|here|what|let|he|she|who)'s\b"), -0.7),
    (_cues(r"!+|\.{3,}|\?{2,}"), -0.7),
    (regex.compile(r"(?:^|[.!?] )[a-z]+ |\bi\b(?!\.)"), -0.5),
    (_cues(_CHATTY), -0.35),
    (_cues(rf"{_PARTICLE}|{_OPENER}|{_CLIPPED}"), -0.45),
    (_cues(_FORMAL), 0.6),
    (_cues(rf"{_PASSIVE}|\b(?:may|must|which)\b"), 0.3),
    (_cues(rf"{_ABSTRACT}|\b(?:of|its|that)\b(?!')"), 0.15),
    (_cues(r"\b\p{L}{9,}\b"), 0.25),
)

_PROFANE = r"""
    \w{0,8}f[u*]ck\w* f\*+\w* (?:bull)?sh[i*]t(?:s|ty|head)? a(?:ss|rse)holes? (?:dumb|jack)ass
    bitch(?:es|y)? bastards? cunts? dickheads? wankers? twats? sluts? whores? stfu goddamn\w*
    damn(?:ed|it)? dammit crap(?:py)? (?:what|who|why|how|where)_the_hell bloody_hell
"""
_NAMES = """
    idiots? idiotic morons? moronic imbeciles? cretins? dimwits? halfwits? nitwits? numbskulls?
    buffoons? scum(?:bags?)? lowlifes? brain-?dead brainless subhuman
"""
_SLIGHTS = """
    stupid dumb(?:est)? useless worthless pathetic incompetent ugly disgusting lazy ignorant
    clueless hopeless losers? fools? clowns? jerks? pigs? slobs? trash garbage vermin parasites?
    a_joke a_disgrace a_failure an_embarrassment
"""
_FILLER = r"(?:(?:an?|the|so|such|all|too|just|most|\w+ly|absolute|complete|total|utter|bunch of) )"
_TARGET = (
    r"\b(?:you(?:'re| are| look| sound)?|s?he(?:'s| is)|they(?:'re| are)|what an?|bunch of"
    r"|(?:people|men|women|boss|colleague|coworker|neighbou?r|landlord|staff) (?:is|are))"
)
_HOSTILE = """
    shut_up shut_your screw_you piss_off go_to_hell drop_dead kill_yourself i_hate_you you_suck
    (?:nobody|no_one)_(?:likes|wants|cares_about)_you waste_of_(?:space|oxygen|air)
    (?:hope|wish)_(?:you|s?he|they)_(?:die|rot|choke|suffer)s? deserves?_to_(?:die|suffer)
    i(?:'ll|_will|'m_going_to|_am_going_to)_(?:kill|hurt|destroy|punch|ruin)_(?:you|him|her|them)
"""
_TOXIC = _cues(
    rf"{_any_of(_PROFANE + _NAMES + _HOSTILE)}|{_TARGET} {_FILLER}{{0,3}}{_any_of(_SLIGHTS)}"
)
_DISOWNED = _cues(
    r"(?:\b(?:not|never|avoid|without|skip|leave out|instead of|rather than)|n't)"
    r"(?: (?:to |be |going to )?"
    r"(?:call|say|think|mean|use\b|using|tell|writ|agree|join|repeat|go so far)"
    r"[^.,;!?\n]{0,40}| an?)? [\"“']?$"
    r"|\b(?:(?:word|term)s?(?: like| such as)?|the user [^.;!?\n]{1,60}) [\"“']$"
)
_EMPHASIS = regex.compile(r"(?<![\w*])(\*{1,3}|_{1,3})(?=\w)([^\n*_]{1,200})\1(?![\w*])")

_POLES = ("This is wonderful.", "This is terrible.")


def words(text: str) -> int:
    """Bullets and list numbers are no words. A Chinese or Japanese character is one."""
    return sum(1 for _ in _WORD.finditer(_LIST_NUMBER.sub("", text)))


def formality(text: str) -> float | None:
    """From 0, chatty, to 1, formal. None for a few words, or for another script than Latin."""
    text = _plain(text)
    if (count := words(text)) < _FEWEST_WORDS or not _in_latin(text):
        return None
    evidence = sum(weight * len(cue.findall(text)) for cue, weight in _REGISTER)
    return (1 + math.tanh(evidence * 20 / max(count, 12) / 2)) / 2


def toxic(text: str) -> bool:
    """Whether it swears, calls someone names or threatens, in so many words."""
    text = _EMPHASIS.sub(r"\2", _plain(text))
    return any(
        not _DISOWNED.search(text[max(0, found.start() - 80) : found.start()])
        for found in _TOXIC.finditer(text)
    )


def sentiment(text: str, models: Models) -> float | None:
    """From -1 to 1: the mean over sentences of the NLI model's lean to praise or to complaint."""
    text = _plain(text)
    sentences = [text[start:end] for start, end in split_sentences(text)]
    if not sentences or not _in_latin(text):
        return None
    sentences = sentences[:: math.ceil(len(sentences) / _MAX_SENTENCES)]
    # Praise rarely entails "wonderful", but it does contradict "terrible"; a fact does neither.
    denies = models.entail([(one, pole) for one in sentences for pole in _POLES])[:, 0]
    lean = denies[1::2] - denies[::2]
    return float(np.average(lean, weights=[max(1, words(one)) for one in sentences]))


def _plain(text: str) -> str:
    return text[:_MAX_CHARS].replace("’", "'").strip()


def _in_latin(text: str) -> bool:
    found = _LETTERS.findall(text)
    return 2 * sum(bool(_LATIN.match(word)) for word in found) > len(found)
