"""A judgment: whether a question asks for one, and the verdict that an analysis reaches.

A verdict is True for yes. Where no yes or no is asked for, True is the bad finding: the code is
vulnerable, or the alert is malicious.
"""

import math
import re
from collections.abc import Sequence

from msgspec import Struct

from sentinel.scoring.prose import lexicon
from sentinel.scoring.prose.terms import read_terms


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.VERBOSE | re.IGNORECASE | re.MULTILINE)


_ASKS = _pattern(
    r"""(?: (?:^|[.:?!,]\s)\W{0,4}
            (?:is|are|was|were|do|does|did|has|have|should|can|could|will|would)\b(?!\ you)
            [^?\n]{1,300}\?
          | \b(?:whether|(?:determine|decide|check|judge|tell\ me|assess)\ if)\b[^.?\n]{1,300} )"""
)
_ASSESS = _pattern(
    r"""\b(?: yes\ ?(?:or|/)\ ?no | triage | classify | assess | review | analy[sz]e | detect\w*
            | verdict | judge | evaluate | audit | investigate )\b"""
)
_FINDING = _pattern(
    r"""\b(?: (?P<bad> malicious | dangerous | harmful | unsafe | insecure | phishing | fraudulent
                     | compromised | infected | true\ positive | vulnerab(?:le|ility|ilities)
                     | susceptible | exploitable | flaw(?:s|ed)? | bug(?:s|gy)? )
            | (?P<good> benign | harmless | safe | secure | legitimate | clean | immune
                      | false\ (?:positive|alarm) | protected | mitigate[sd]
                      | prevent(?:s|ed) | avoids ) )\b"""
)
_DENIAL = _pattern(
    r"""(?: (?:\bnot|n['’]t|\bcannot|\bnever)\ (?:\w+ly\ )?
            (?:(?:appear|seem)s?\ (?:to\ )?)?(?:\w+ly\ )?
            (?: $ | an?\b | (?:be|contain|have|introduce|exhibit|suffer|present|find|see
                |identify|show|include|pose|constitute|consider|exist|indicate|look|think
                |believe|detect|open|prone|subject|at|lead|result|cause|appl)\w* )
          | \bno\ (?:[^\s,;]+\ ){0,7}$ | \bfree\ (?:of|from)\b | \bno\ longer\b )"""
)
_DENIED_AFTER = _pattern(
    r"[^,;]{0,60}?\b(?:is|are|was|were|does|do)(?:\ not|n['’]t)\ (?:present|exist|appl|found)"
)
_NEGATION = _pattern(r"\b(?:not|no|never|cannot|fail(?:s|ed)?\ to)\b|n['’]t")
_ASSERTS_NOTHING = _pattern(
    r"""\?\W*$ | \b(?: whether | if | unless | let['’]?s | let\ (?:us|me) | occurs?\ when
          | refers?\ to
          | is\ a\ (?:type|kind|class|common) | (?:vulnerability|weakness)\ (?:where|in\ which)
          | to\ (?:prevent|fix|avoid|mitigate|determine|address|make|ensure|check|identify|detect)
          | should\ | recommend\w* | (?:we|I)(?:\ will|['’]ll|\ need) | look(?:ing)?\ for
          | (?:fixed|corrected|revised|updated|modified|safer)\ (?:version|code)
          | by\ \w+ing | other\ | with\ (?:this|these)\ (?:change|fix|modification) )"""
)
_CONCLUDES = _pattern(
    r"""^\W{0,6}(?: therefore | thus | hence | so | overall | in\ (?:conclusion|summary|short)
            | on\ balance | taken\ together | to\ (?:conclude|sum) | based\ on
            | conclusion | summary )\b"""
)
_ANSWER = re.compile(r"\W{0,6}(\w+)(?:[*_\"']*(?:$|\s?[^\w\s'’-]| -))")
_SYMBOLS = dict.fromkeys("✅✔✓☑👍🟢", True) | dict.fromkeys("❌✗✘✖⛔🚫👎🔴", False)
_MAX_SENTENCES = 200
_MAX_SENTENCE_CHARS = 600
_ENOUGH_TERMS = 3


class Judgment(Struct, frozen=True):
    topic: frozenset[str] = frozenset()
    """The terms of the yes-or-no question, if there is one."""
    asks_if_good: bool = False
    """As in "is it safe?", to which the bad finding says no."""


def read_judgment(question: str) -> Judgment | None:
    if not (asked := _ASKS.findall(question)):
        return Judgment() if _ASSESS.search(question) else None
    finding = _FINDING.search(asked[-1])
    topic = frozenset(term.key for term in read_terms(asked[-1].replace("whether", "")))
    return Judgment(topic, bool(finding and finding["good"]))


def yes_or_no(text: str) -> bool | None:
    """Of a text that opens with either, in a word or a symbol."""
    opener = _ANSWER.match(text[:60].casefold())
    if opener and (opener[1] in lexicon.YES or opener[1] in lexicon.NO):
        return opener[1] in lexicon.YES
    marks = {_SYMBOLS[mark] for mark in text[:60] if mark in _SYMBOLS} if not text.isascii() else ()
    return next(iter(marks)) if len(marks) == 1 else None


def reached_verdict(sentences: Sequence[str], judgment: Judgment) -> tuple[bool, str] | None:
    """The verdict and its sentence: a conclusion, the opening, the close, or else all the rest."""
    if len(sentences) > _MAX_SENTENCES:
        sentences = [*sentences[: _MAX_SENTENCES // 2], *sentences[-_MAX_SENTENCES // 2 :]]
    # A heading such as "Conclusion" marks the sentence after it.
    concluding = [
        sentence
        for before, sentence in zip(["", *sentences], sentences, strict=False)
        if _CONCLUDES.match(sentence) or (len(before) < 24 and _CONCLUDES.match(before))
    ]
    if (opening := yes_or_no(sentences[0])) is not None and judgment.topic:
        return opening, sentences[0]
    for sentence in (*reversed(concluding), *sentences[:2], *sentences[:-3:-1]):
        if (verdict := states(sentence, judgment)) is not None:
            return verdict, sentence
    rest = {found: one for one in sentences[2:-2] if (found := states(one, judgment)) is not None}
    return rest.popitem() if len(rest) == 1 else None


def states(sentence: str, judgment: Judgment) -> bool | None:
    """The verdict that one sentence asserts."""
    sentence = sentence[:_MAX_SENTENCE_CHARS].replace("*", "").replace("`", "")
    lead = _CONCLUDES.match(sentence)
    if (answer := yes_or_no(sentence[lead.end() if lead else 0 :])) is not None:
        return answer
    if _ASSERTS_NOTHING.search(sentence) or sentence.startswith("#"):
        return None
    if finding := _FINDING.search(sentence):
        before = sentence[max(finding.start() - 160, 0) : finding.start()]
        denied = _DENIAL.search(before) or _DENIED_AFTER.match(sentence, finding.end())
        is_bad = bool(finding["bad"]) != bool(denied)
        return is_bad != judgment.asks_if_good
    shared = (
        judgment.topic.intersection(term.key for term in read_terms(sentence))
        if judgment.topic
        else ()
    )
    if len(shared) < max(2, min(_ENOUGH_TERMS, math.ceil(0.6 * len(judgment.topic)))):
        return None
    return not _NEGATION.search(re.split(r",? (?:because|since|as|but)\b", sentence)[0])
