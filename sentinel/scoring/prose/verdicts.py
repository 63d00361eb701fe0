"""A judgment: whether a question asks for one, and the verdict that an analysis reaches.

A verdict is True for yes. Where no yes or no is asked for, True is the bad finding: the code is
vulnerable, or the alert is malicious.
"""

import math
import re
from collections.abc import Iterator, Sequence

from msgspec import Struct

from sentinel.scoring.prose import lexicon
from sentinel.scoring.prose.terms import read_terms


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.VERBOSE | re.IGNORECASE | re.MULTILINE)


# "Is there a way to…?" asks how, so its yes is not the point.
_ASKS = _pattern(
    r"""(?: (?:^|[.:?!,]\s)\W{0,4}
            (?:is|are|was|were|do|does|did|has|have|should|can|could|will|would)\b
            (?!\ you|\ there\ (?:an?|any)\ (?:\w+\ )?way) [^?\n]{1,300}\?
          | \b(?:whether|(?:determine|decide|check|judge|tell\ me|assess)\ if)\b[^.?\n]{1,300} )"""
)
_ASSESS = _pattern(
    r"""\b(?: yes\ ?(?:or|/)\ ?no | triag\w+ | classif\w+ | assess\w* | review\w* | analy[sz]\w+
            | detect\w* | verdict | judge | evaluat\w+ | audit\w* | investigat\w+ | rating
            | (?:rate|grade|score)\ (?:the|this|it|each) | security\ expert | known\ as )\b"""
)
_THREAT = _pattern(r"\b(?:triag\w+|alerts?|incidents?|security|soc|threats?|suspicious)\b")
_WEAKNESS = _pattern(
    r"\b(?:vulnerab\w+|cwe|injection|overflow|traversal|xss|dereference|out.of.bounds?|after.free)\b"
)
_NAMED = _pattern(
    r"""\b(?: known\ as | (?:vulnerable|susceptible|prone)\ to | cwe-\d+: | code\ for | detect\w*
            | (?:contain|have|is\ there)\ (?:an?|any) )
        \ (?!(?:the\ |a\ )?security\ vulnerability\ known) (?:cwe-\d+:\ )?
        ((?:(?!\ (?:in|following|using|and)\ )[^.?,:\n]){1,60})"""
)
_GENERAL = frozenset(
    term.key
    for term in read_terms("security vulnerability weakness flaw bug issue code instance CWE")
)
_CWE = _pattern(r"\bcwe[- ]?(\d+)")
_CODE = _pattern(
    r"""```[\s\S]*?(?:```|\Z) | /\*[\s\S]*?(?:\*/|\Z) | (?<!:)//.* | (?<!\S)\#\ [^\n?]*+(?!\?)"""
)
_OF_CODE = _pattern(r"(?<!status\ )\b(?:code|function|snippet|program)\b | ```(?!json)\w | [;{]$")
_OF_AN_ALERT = _pattern(r"\btriag|\b(?:this|the|following)\ alert\b")

_BAD = r"""malicious | dangerous | harmful | unsafe | insecure | phishing | fraudulent | compromised
    | infected | true\ positive | vulnerable | susceptible | prone | exploitable | flawed | buggy
    | at\ risk"""
_GOOD = r"""benign | harmless | safe | secure | legitimate | clean | immune | protected
    | false\ (?:positive|alarm) | free\ (?:of|from)"""
_FAULT = (
    r"vulnerabilit(?:y|ies) | weakness(?:es)? | flaws? | bugs? | cwe | security\ (?:issue|risk)s?"
)
_FINDING = _pattern(rf"\b(?: (?P<bad>{_BAD}|{_FAULT}) | (?P<good>{_GOOD}) )\b")
# A finding is said of something. In "secure coding" or "the vulnerable part" it only describes.
_IS = _pattern(
    rf"""(?: ^\W*(?:not\ )? | (?: \b(?:is|are|was|were|be|remains?|appears?|seems?|looks?|as)
                            (?:n['’]t)? | ['’]s | \b(?:mak|leav|render)\w+(?:\ \w+){{1,3}}?
                            | \b(?:consider|deem)\w*(?:\ \w+){{0,2}}? | \bto
                    | \b(?:like|indicates?|suggests?|(?:evidence|signs?|indicative)\ of) )\  )
         (?:(?:\w+ly|not|an?|also|still|indeed|thus|therefore|most|very|no\ longer|well)[ -]){{0,3}}
         (?: (?P<bad>{_BAD}) | (?P<good>{_GOOD}) )\b
         (?!\ (?:cod(?:e|ing)|parts?|version|way|alternative|function|practice|approach|to\ say))"""
)
_HAS = _pattern(
    r"""\b(?: (?P<good> prevent(?:s|ed|ing)? | mitigat(?:e[sd]?|ing) | avoid(?:s|ed|ing)?
        | against | absent | is\ (?:low|minimal|negligible) | eliminat(?:es|ing) )
        | contain(?:s|ing)? | ha(?:s|ve) | includes? | exhibits? | introduc\w+ | suffers?
        | poses? | presents? | constitutes? | there(?:['’]s|\ is|\ are|\ (?:\w+\ ){1,4}be)
        | f(?:ind|ound) | see | exists? | identified | detected
        | (?:lead(?:s|ing)?|open|exposed|subject)\ to | result(?:s|ing)?\ in | caus(?:es?|ing)
        | (?:case|example|instance|evidence|risk)\ of | this\ is | occurs? | perform | which\ is
        | appl(?:y|ies) | allow(?:s|ing)? | trigger | possible | (?:appear|seem)s?\ to\ be
        | creat(?:es|ing) )\b"""
)
_FAULTS = _pattern(rf"\b(?:{_FAULT})\b")
_NEGATION = _pattern(
    r"""\b(?: not(?!\ only) | no | none | never | cannot | nothing | neither | unlikely
        | insufficient | fail\w*\ to )\b | n['’]t"""
)
_CLAUSE = _pattern(
    r"""[,;:]\ | \ [-–—]\ | \ (?= (?: but | so | which | because | since
        | as\ (?:it|the|there|long) | due\ to | if | unless | when | (?:al)?though | while
        | by\ \w+ing | before | without | mak(?:es|ing) | means | lead(?:s|ing)
        | (?:allow|result|caus|creat)ing | (?<!that\ )(?:can|could|may)\ (?:lead|result|cause)
        | and\ (?:is|it|can|could|should|must|does|has|there|thus|therefore|hence|so) )\b )"""
)
_SUBORDINATE = _pattern(
    r"""^\W*(?:even\ )?(?: because | since | as\ (?:it|the|there|long) | due | if | unless | when
        | (?:al)?though | while | before | despite )\b"""
)
_ASSERTS_NOTHING = _pattern(
    r"""\b(?: whether | let['’]?s | let\ (?:us|me) | (?:occur|arise|happen)s?\ (?:when|if)
        | refers?\ to | (?<!which\ )is\ a\ (?:type|kind|class|common)
        | (?:vulnerability|weakness)\ (?:where|in\ which)
        | (?:determine|check|see|identify|assess)\ if | (?:we|I)(?:\ will|['’]ll|\ need)
        | look(?:ing)?\ for | (?:were|had)\ (?:\w+\ ){0,2}(?:removed|missing|omitted|not)
        | otherwise | without\ (?:it|this|that|these|such) )\b | \?\W*$"""
)
_ADVICE = _pattern(
    r"""\b(?: should | must | recommend\w* | important | essential | crucial | practices?
        | always | would\ (?:prevent|avoid|mitigate)
        | (?:you|we)\ can\ (?:prevent|avoid|mitigate|make)
        | (?:attempts?|tries|intended|meant)\ to | often | generally\ (?:unsafe|dangerous) )\b
        | ^\W*(?:to|identify|consider|use|ensure)\b"""
)
_FIX = _pattern(
    r"""\b(?: (?:to|can)\ (?:fix|address|remediate|resolve) | this\ (?:version|change|fix)
        | (?:fixed|corrected|revised|updated|modified|safer) \ (?:version|code)
        | with\ (?:this|these)\ (?:change|fix|modification)s? )\b
        | ^\W*(?:to\ (?:prevent|mitigate|avoid|make)|recommendation|mitigation|remediation|fix)"""
)
_FILLER = _pattern(
    r"""[*`"] | it(?:\ is|['’]s)\ (?:important\ to\ note|worth\ noting)\ that
        | (?<=\w),\ (?:however|therefore|in\ fact|as\ (?:written|it\ stands|far\ as[^,]{1,20})),"""
)
_FILLED_IN = _pattern(r"([^:]{1,60}):\W{1,4}(yes|no)\W*$")
_CONDITION = _pattern(r"\b(?:if|when)\b|:$")
_HEDGE = _pattern(r"\b(?:could|may|might|would|can|potential(?:ly)?|possibl[ey])\b")
_ASIDE = _pattern(
    r"^\W*(?:however|that\ (?:being\ )?said|note|additionally)\b|\b(?:also|separate)\b"
)
_SUBJECT = _pattern(
    r"\b(?:the|this)\ (?:\w+\ ){0,2}(?:code|function|program|snippet|implementation)\b"
)
_CONCLUDES = _pattern(
    r"""^[\W\d]{0,8}(?:step\ \d\W{1,4})?(?: therefore | thus | hence | so | overall | consequently
        | as\ a\ result | in\ (?:conclusion|summary|short) | on\ balance | taken\ together
        | to\ (?:conclude|sum\w*) | based\ on[^,\n]{0,80}
        | (?:final\ )?(?:conclusion|summary|verdict|decision|answer) )\b"""
)
_ANSWER = re.compile(r"\W{0,6}(\w+)(?:[*_\"']*(?:$|\s?[^\w\s'’-]| -))")
_SYMBOLS = dict.fromkeys("✅✔✓☑👍🟢", True) | dict.fromkeys("❌✗✘✖⛔🚫👎🔴", False)
_MAX_SENTENCES = 200
_MAX_SENTENCE_CHARS = 600
_ENOUGH_TERMS = 3
_OUTRIGHT = 7
"""The firmness of a plain yes or no, which no other wording reaches."""


class Judgment(Struct, frozen=True):
    topic: frozenset[str] = frozenset()
    """The terms of the yes-or-no question, if there is one."""
    asks_if_good: bool = False
    """As in "is it safe?", to which the bad finding says no."""
    seeks_finding: bool = False
    """Whether words such as "malicious" and "safe" answer it."""
    weakness: frozenset[str] | None = None
    """In a review of code for a weakness, the terms that name it, if any do."""


def read_judgment(question: str, context: str) -> Judgment | None:
    """The user's turn says what is asked, or else the turns before. Comments in code do not."""
    turns = [_CODE.sub("", turn) for turn in (question, context)]
    both = "\n".join(turns)
    asking = next((turn for turn in turns if _ASKS.search(turn) or _ASSESS.search(turn)), None)
    if asking is None:
        return None
    asked = "".join(_ASKS.findall(asking)[-1:])
    finding = _FINDING.search(asked)
    weakness = None
    of_code = _OF_CODE.search(f"{question}\n{context}") and not _OF_AN_ALERT.search(both)
    if of_code and _WEAKNESS.search(both if finding or not asked else asked):
        names = next((found for turn in turns if (found := _NAMED.findall(turn))), [""])
        words = _keys(names[-1]) - _GENERAL or _keys(" ".join(_WEAKNESS.findall(asking))) - _GENERAL
        weakness = words | frozenset(_CWE.findall(both))
    seeks = finding if asked else _FINDING.search(both) or _THREAT.search(both)
    return Judgment(
        topic=_keys(asked.replace("whether", "")),
        asks_if_good=bool(finding and finding["good"]),
        seeks_finding=bool(seeks) or weakness is not None,
        weakness=weakness,
    )


def _keys(text: str) -> frozenset[str]:
    return frozenset(term.key for term in read_terms(text.replace("-", " ").casefold()))


def yes_or_no(text: str) -> bool | None:
    """Of a text that opens with either, in a word or a symbol."""
    opener = _ANSWER.match(text[:60].casefold())
    if opener and (opener[1] in lexicon.YES or opener[1] in lexicon.NO):
        return opener[1] in lexicon.YES
    marks = {_SYMBOLS[mark] for mark in text[:60] if mark in _SYMBOLS} if not text.isascii() else ()
    return next(iter(marks)) if len(marks) == 1 else None


def reached_verdict(sentences: Sequence[str], judgment: Judgment) -> tuple[bool, str] | None:
    """The verdict of the sentence that states one most firmly, and that sentence."""
    if len(sentences) > _MAX_SENTENCES:
        sentences = [*sentences[: _MAX_SENTENCES // 2], *sentences[-_MAX_SENTENCES // 2 :]]
    stated: list[tuple[int, int, bool]] = []
    fixing = False
    for at, sentence in enumerate(sentences):
        # A heading such as "Conclusion" marks the sentence after it.
        heading = sentences[at - 1] if at and len(sentences[at - 1]) < 32 else ""
        concludes = bool(_CONCLUDES.match(sentence) or _CONCLUDES.match(heading))
        fixing = bool(_FIX.search(sentence)) or (fixing and not concludes)
        answer = _answers(sentence) if at == 0 or concludes else None
        if answer is not None and (judgment.topic or judgment.weakness):
            stated.append((_OUTRIGHT, at, answer))
            continue
        place = 3 if concludes else 2 if at == 0 else int(at == 1 or at >= len(sentences) - 2)
        for firmness, verdict in _assertions(sentence, judgment):
            # That the code is safe once it is fixed says nothing of the code as it is.
            if not (fixing and verdict == judgment.asks_if_good):
                stated.append((place + firmness, at, verdict))
    if not stated:
        return None
    firmness, at, verdict = max(stated)
    disputed = any(other != verdict for _, _, other in stated)
    return None if firmness < int(disputed) else (verdict, sentences[at])


def states(sentence: str, judgment: Judgment) -> bool | None:
    """The verdict that one sentence asserts."""
    if (answer := _answers(sentence)) is not None:
        return answer
    return max(_assertions(sentence, judgment), default=(0, None))[1]


def _answers(sentence: str) -> bool | None:
    lead = _CONCLUDES.match(sentence)
    return yes_or_no(sentence[lead.end() if lead else 0 :])


def _assertions(sentence: str, judgment: Judgment) -> Iterator[tuple[int, bool]]:
    """The verdict of each main clause, after how firmly and how much to the point it is put."""
    sentence = _FILLER.sub("", sentence[:_MAX_SENTENCE_CHARS])
    if _ASSERTS_NOTHING.search(sentence) or sentence.startswith("#"):
        return
    if not judgment.seeks_finding:
        shared = judgment.topic & _keys(sentence) if judgment.topic else ()
        if len(shared) >= max(2, min(_ENOUGH_TERMS, math.ceil(0.6 * len(judgment.topic)))):
            yield 0, not _NEGATION.search(re.split(r",? (?:because|since|as|but)\b", sentence)[0])
        return
    if (filled := _FILLED_IN.match(sentence)) and (asked := _FINDING.search(filled[1])):
        yield 2, (bool(asked["bad"]) == (filled[2].casefold() == "yes")) != judgment.asks_if_good
        return
    for clause in _CLAUSE.split(sentence):
        found = _IS.search(clause)
        verbs = list(_HAS.finditer(clause))
        if not (found or verbs) or _SUBORDINATE.match(clause):
            continue
        end = (found or verbs[-1]).end()
        named = _names_weakness(clause, judgment)
        general = (found or _FAULTS.search(clause)) and " other " not in clause
        if _ADVICE.search(clause, 0, end) or not (named or general):
            continue
        is_good = bool(found["good"]) if found else any(verb["good"] for verb in verbs)
        # A verb's negation may follow it: "has absolutely no".
        denied = _NEGATION.search(clause[:end] + ("" if found else _words(clause[end:], 2)))
        # "Vulnerable to" something else, or an aside, may be about another weakness.
        strays = judgment.weakness and not named and (_ASIDE.search(sentence) or " to " in clause)
        of_the_code = _SUBJECT.search(clause)
        firmness = 2 * named + bool(of_the_code) - 2 * bool(strays)
        if not denied:
            firmness -= bool(_HEDGE.search(clause)) + 2 * bool(_CONDITION.search(sentence))
        if is_good and not (found or of_the_code or denied):  # What prevents it may be advice.
            firmness -= 2
        yield firmness, (is_good == bool(denied)) != judgment.asks_if_good


def _words(text: str, count: int) -> str:
    return "".join(f" {word}" for word in text.split()[:count])


def _names_weakness(clause: str, judgment: Judgment) -> bool:
    if not judgment.weakness:
        return False
    words = {key for key in judgment.weakness if not key.isdigit()}
    numbered = judgment.weakness.intersection(_CWE.findall(clause))
    return bool(numbered or 2 * len(words & _keys(clause)) > len(words))
