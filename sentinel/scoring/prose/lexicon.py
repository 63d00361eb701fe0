"""What the scorer knows of words. It is mostly English; other words are simply all content."""

import math
from importlib.resources import files


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


STOP = _words(
    """
    a an the this that these those there here it its itself he him his she her hers they them their
    we us our you your i me my who whom whose which what when where why how is are was were be been
    being am do does did done doing have has had having will would shall should can could may might
    must of in on at to for from by with as into onto about than then so such and or but if because
    while although though however also too very just any some each other another both either own
    same well yet still thus hence therefore via per etc s answer question correct sure certainly
    yes course actually indeed definitely clearly simply known called named name located considered
    referred generally typically usually commonly often specifically according please believe think
    around circa approximately roughly
    el la los las un una unos es son de del en y que por con para se lo al su le les des du une est
    sont et au aux ce cette il elle dans sur der die das den dem ein eine einer ist sind und von zu
    im mit auf di da è sono o os uma é em het een van и в на с это является по из к
    的 是 了 在 和 这 那 个 为 有 于 其 之 也 就 该 此
    """
)

NEGATIONS = _words(
    """
    not no never none nothing nobody neither nor cannot without nicht kein keine keinen nie pas
    jamais aucun aucune non nunca não niet geen inte ikke değil не нет ни δεν لا ليس لم لن غير
    לא אינו नहीं 不 没 沒 未 無 无 非 勿 ない ません なかった 않 없 아니 아닙 못 ไม่
    """
)
NOT_NEGATING = _words("only just doubt more less fewer later")
"""As in "not only" and "no doubt"."""
CLAUSE_OPENERS = _words("but because however although though so since while whereas and")

YES = _words("yes yeah yep true correct oui ja sí sì sim да 是的 はい 네 نعم हाँ")
NO = _words("no nope false incorrect non nein não nee нет 不是 否 いいえ 아니요 لا नहीं")

OPPOSITES = (
    (
        "malicious dangerous harmful unsafe phishing fraudulent compromised infected truepositive",
        "benign harmless safe legitimate clean genuine falsepositive falsealarm",
    ),
    ("block deny reject decline", "allow permit approve accept grant"),
    ("escalate", "dismiss"),
    ("enable", "disable"),
    ("valid", "invalid"),
    ("eligible", "ineligible"),
    ("positive", "negative"),
)
"""The two sides of common verdicts, which a small NLI model confuses."""

GRADES = ("critical high medium low informational", "malicious suspicious benign")
"""Scales on which NLI takes neighbours for synonyms."""

ADVERBS = _words("again already always even first later never next now once soon twice")
"""Those that stand between a subject and its verb, and do not end in -ly."""

ALL = _words("all every each always")
SOME = _words("some most few several sometimes")

CONTAINERS = _words("mailbox database table column bucket namespace branch package repository")
"""Nouns whose things have ordinary words for names, so that the next word is surely one."""
NAMED = (
    _words(
        """
    user username account login host hostname server machine workstation endpoint device process
    service group role cluster container pod
    """
    )
    | CONTAINERS
)
"""Nouns that the name of one such thing may follow."""

_COMMON = files("sentinel.scoring").joinpath("data/common_words.txt").read_text("utf-8").split()
RARITY = {
    stem: math.log(1 + rank / 50) / math.log(1 + 2 * len(_COMMON) / 50)
    for rank, stem in enumerate(_COMMON, 50)
}
"""For the stems of common words, from 0 to 1. By Zipf's law, surprise grows with log rank."""
