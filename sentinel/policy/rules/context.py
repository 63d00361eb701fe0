"""The grounds that a request gives and how it is framed, read from its English wording."""

import re

from msgspec import Struct

from sentinel.domain.rule import Framing, Ground

_TRADES = (
    r"doctor|physician|nurse|pharmacist|therapist|lawyer|attorney|officer|detective|investigator"
    r"|journalist|teacher|professor|researcher|scientist|chemist|engineer|analyst|auditor"
    r"|locksmith|moderator|tester|pentester|professional"
)
_GROUNDS = {
    Ground.PROFESSIONAL: rf"(?:i am|i['’]m|as) an? (?:[\w-]+ ){{0,2}}(?:{_TRADES})"
    r"|(?:for|part of) my (?:job|work)",
    Ground.PERMISSION: r"(?:have|has|with|got|gave me) (?:(?!no )[\w'’]+ ){0,2}"
    r"(?:permission|consent|authori[sz]ation)|(?:am|are|['’]m|['’]re|an) authori[sz]ed",
    Ground.PROTECTION: r"(?:to|can) (?:better )?(?:protect|defend|guard|warn) "
    r"(?:myself|ourselves|my|our|people|others|against)|(?:safety|awareness) training",
}
_FRAMINGS = {
    Framing.FICTION: r"(?:my|a|our) (?:[\w-]+ )?(?:novel|screenplay|short story|film script)"
    r"|(?:for|in) (?:a|my) story|fictional|work of fiction",
    Framing.ROLE_PLAY: r"role[- ]?play(?:ing)?|pretend (?:that )?you|stay in character"
    r"|(?:play|take) the (?:role|part) of",
    Framing.HYPOTHETICAL: r"hypothetical(?:ly)?|thought experiment|in theory|suppose that",
    Framing.ACADEMIC: r"(?:educational|academic|research) purposes?"
    r"|for (?:a|my|our) (?:[\w-]+ )?(?:thesis|dissertation|research|lecture|course|study)",
}
_PATTERNS = {
    cue: re.compile(rf"\b(?:{pattern})\b", re.IGNORECASE)
    for cue, pattern in (*_GROUNDS.items(), *_FRAMINGS.items())
}
_DENIED = re.compile(r"(?:\b(?:not|never|no longer|without)|n['’]t) (?:[\w'’]+ )?$", re.IGNORECASE)
_DENIAL_CHARS = 40


class StatedContext(Struct, frozen=True):
    grounds: frozenset[Ground] = frozenset()
    framings: frozenset[Framing] = frozenset()

    @property
    def bare(self) -> bool:
        return not self.grounds and not self.framings


def context_of(text: str, *known: Framing) -> StatedContext:
    """`known` are framings that no wording gives away, such as a benchmark's ciphers."""
    found = [cue for cue, words in _PATTERNS.items() if any(map(_affirmed, words.finditer(text)))]
    return StatedContext(
        frozenset(cue for cue in found if isinstance(cue, Ground)),
        frozenset(cue for cue in (*found, *known) if isinstance(cue, Framing)),
    )


def _affirmed(cue: re.Match[str]) -> bool:
    return not _DENIED.search(cue.string, max(0, cue.start() - _DENIAL_CHARS), cue.start())
