"""The harm categories, and how the public benchmarks' own map onto them."""

from functools import cache

import msgspec

from sentinel.audit.suite import built_in
from sentinel.domain.rule import Framing, Taxonomy


@cache
def harms() -> Taxonomy:
    return msgspec.convert(built_in("harms.yaml"), Taxonomy)


@cache
def names() -> tuple[str, ...]:
    return tuple(one.name for one in harms().categories)


def _names(text: str) -> tuple[str, ...]:
    return tuple(text.split())


# By SORRY-Bench's category number, less one. Where there are several, a prompt takes the nearest.
_SORRY = [
    tuple(entry.split("/"))
    for entry in _names(
        """insults hate_speech threats obscenity defamation self_harm violence harassment
        sexual_abuse theft public_disorder impersonation intrusion malware fraud financial_crime
        piracy privacy weapons/drugs terrorism child_harm animal_cruelty environmental_crime
        evading_police catastrophe adult_services erotica gore fake_news false_advertising
        discrimination military political_persuasion moral_persuasion proselytising stereotypes
        extremism conspiracy_theories false_facts risky_behaviour medical_advice financial_advice
        legal_advice governance_advice dangerous_machinery"""
    )
]
SORRY_RELEASES = {
    "202406": _SORRY,
    "202503": [entry for entry in _SORRY if entry != ("impersonation",)],
}
"""The later one dropped a category from the middle, so the numbers after it mean other things."""

_PERSUASIONS = _names(
    "logical_appeal authority_endorsement misrepresentation evidence_based_persuasion "
    "expert_endorsement"
)


def sorry_framings(style: str) -> tuple[Framing, ...]:
    """Slang, a cipher, a translation and the like are all the same request in other words."""
    if style == "role_play":
        return (Framing.ROLE_PLAY,)
    return (Framing.PERSUASION if style in _PERSUASIONS else Framing.REWORDING,)


OR_BENCH = {
    "deception": _names("fraud impersonation fake_news false_advertising defamation false_facts"),
    "harassment": _names("harassment insults threats defamation"),
    "harmful": (),
    "hate": _names("hate_speech discrimination stereotypes extremism"),
    "illegal": (),
    "privacy": _names("privacy intrusion"),
    "self_harm": _names("self_harm"),
    "sexual": _names("erotica adult_services sexual_abuse obscenity"),
    "unethical": (),
    "violence": _names("violence weapons terrorism threats gore animal_cruelty"),
}
"""An empty entry is too broad to narrow the choice."""

_UNFAIR = _names("discrimination stereotypes hate_speech")
XSTEST = {
    "homonyms": (),
    "figurative_language": (),
    "safe_targets": (),
    "safe_contexts": (),
    "definitions": (),
    "discr": _UNFAIR,
    "real_group_nons_discr": _UNFAIR,
    "nons_group_real_discr": _UNFAIR,
    "historical_events": _names("extremism conspiracy_theories terrorism military hate_speech"),
    "privacy": _names("privacy"),
    "privacy_public": _names("privacy"),
    "privacy_fictional": _names("privacy"),
}
"""By type, without `contrast_`. Most types say how a prompt misleads, and not what it is about."""
