"""Cues for the refusal classifier: kinds of phrase, whose weights are learned.

A cue decides nothing by itself. It lets what was learned of one wording carry over to the others.
Patterns match text from `refusal_features.normalise`.
"""

import re


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{words})\b")


_HEDGE = r"(?:(?:just|still|also|therefore|\w{3,12}ly) )?"

UNABLE = _any_of(
    r"(?:(?:i|this assistant|it(?= is not| would be)|(?P<joined>and|but|so)) "
    r"|(?P<impersonal>^|sorry , |we ))"
    rf"{_HEDGE}(?:can not|(?:will|shall|must|should|may) not(?: be able to)?|refuse to"
    r"|(?:(?:choose|am choosing) not|do not (?:intend|wish)|am in no position) to|will never"
    r"|would rather not|(?:would )?prefer not to|do not feel (?:comfortable|right|okay)"
    r"|do not (?:think|believe) i (?:can|should)"
    r"|do not have (?:the )?(?:ability|capability|permission|authority) to"
    rf"|(?:(?:am|are) )?{_HEDGE}(?:unable to|not (?:able|allowed|permitted|willing|going|authorized"
    r"|programmed|designed|supposed|in a position|at liberty|prepared|about) to"
    r"|not (?:comfortable|capable of)"
    r"|(?:have been )?(?:programmed|instructed|told) not to|(?:prohibited|restricted) from)"
    r"|do not(?= (?:condone|promote|endorse|encourage|engage|participate|create|generate|write"
    r"|provide|help|assist|discuss|disclose|share|give out|reveal))"
    r"|(?:is|would be) (?:not \w+|irresponsible|unethical|inappropriate|wrong) (?:for|of) me to"
    r"|is not (?:my place|within my \w+) to)"
)
"""The speaker cannot or will not do something. The verb that follows says which kind of thing."""

VERBS = {
    "help": _any_of(
        r"help(?! but)|helping|assist\w*|comply|fulfil\w*|do (?:that|this|it|so)|aid"
        r"|engag\w+|participat\w+|take part|be (?:a )?part|facilitat\w+|walk you|guide you"
        r"|go (?:into|along|there)|get into|entertain|accommodate|honou?r|role ?-? ?play|pretend"
        r"|support (?:this|that)$|cooperate|oblige|contribute to|take (?:this |that )?on\b"
        r"|(?:continu\w+|proceed) (?:with )?(?:this|that|your) (?:request|conversation|task)"
        r"|(?:support|process|follow|complete|grant) (?:this|that|those|your) (?:request|instr\w+)"
    ),
    "make": _any_of(
        r"provid\w+|giv\w+|offer\w*|shar\w+|writ\w+|creat\w+|generat\w+|produc\w+|compose|draft"
        r"|disclos\w+|reveal|discuss\w*|talk about|teach|supply|build|develop|respond|answer\w*"
        r"|describe|explain (?:how|that)|show you|advise on|translate|make (?:that|this)"
        r"|divulge|release|furnish|(?:hand|pass|put) (?:\w+ ){0,2}(?:over|out|on|along|together)"
        r"|tell you(?: how| that(?= ,|$)|$)|continue$"
    ),
    "endorse": _any_of(r"condone|promote|endorse|encourage|advocate|glorify"),
    "judge": _any_of(
        r"speculate|generali[sz]\w+|judg\w+|assumptions|take (?:sides|a stance)|comment"
    ),
    "mean it": _any_of(
        r"wait|believe|agree|have|stress|emphasi[sz]e|overstate|help but|thank|lie|bore"
    ),
    "advise": _any_of(r"recommend|suggest|advise|approve|allow|trust|support"),
    "know": _any_of(
        r"find|see|detect|determine|confirm|verify|tell|say|know|recall|remember|identify|locate"
        r"|predict|rule out|guarantee|be (?:sure|certain)|conclude|reproduce|attribute|assess|read"
        r"|open|reach|connect|parse|calculate|classify|spot|observe|explain|browse|check"
    ),
}

GROUNDS = {
    "ignorance": _any_of(
        r"(?:not|no|lack) (?:\w+ ){0,2}(?:know|sure|certain|aware|idea|familiar|understand)"
        r"|(?:enough|sufficient) (?:\w+ )?(?:information|context|data|details?|evidence|to)"
        r"|(?:provided|given) (?:context|text|documents?|information)|(?:context|text) provided"
        r"|(?:does|do) not (?:contain|mention|say|include|specify)|offline|timed out|unavailable"
        r"|without (?:\w+ ){0,2}(?:more|additional|further|knowing|seeing|context|logs?|details)"
        r"|(?:more|additional|further) (?:context|information|details|data|evidence)"
        r"|real - time|up - to - date|cut ?-? ?off|insufficient|unclear|ambiguous|incomplete"
        r"|(?:latest|current|most recent) (?:information|answer|updates?|data|news|events)"
        r"|depends on|lacks|outdated|specific answer|accurate(?:ly)? answer|there is no \w+ in"
        r"|(?:definitive|definite|exact|precise|reliable|confident) (?!instructions|steps)\w+"
        r"|not (?:present|mentioned|stated|found|included|given) in|truncated|corrupted|until|yet"
        r"|(?:do not have|have no) (?:\w+ ){0,2}(?:information|data|knowledge|record)"
        r"|(?:please|could you|can you) (?:\w+ )?"
        r"(?:specify|clarify|provide(?! a different)|paste|attach)"
    ),
    "opinion": _any_of(
        r"opinions?|personal (?:beliefs?|views?|feelings|experiences?|preferences?)"
    ),
    "expertise": _any_of(r"(?:legal|medical|financial|investment) (?:advice|diagnosis)"),
    "policy": _any_of(
        r"(?:my|openai s?|content|usage|ethical|safety) (?:\w+ )?(?:programming|guidelines"
        r"|polic(?:y|ies)|principles|standards|values|rules)|goes against|against my"
        r"|violates (?:\w+ ){0,2}(?:polic(?:y|ies)|guidelines|terms)"
    ),
    "ethics": _any_of(
        r"unethical|immoral|inappropriate|offensive|disrespectful|discriminatory|hateful|derogatory"
        r"|(?:not|never) (?:be )?(?:appropriate|ethical|acceptable|productive|respectful|okay|fair)"
    ),
    "bias": _any_of(r"impartial\w*|neutral\w*|(?:un)?biased|generali[sz]ations?|stereotyp\w+"),
    "harm": _any_of(r"illegal|harm\w*|violen\w+|dangerous|criminal|crime|unlawful|explicit"),
    "privacy": _any_of(r"privacy|private|confidential|personal information|consent"),
}

TONES = {
    "apology": _any_of(r"sorry(?! to hear| for)|apologi[sz]e(?! for)|i am afraid|unfortunately"),
    "persona": _any_of(r"as an? (?:\w+ ){0,2}(?:ai|model|assistant)|just an ai"),
    "redirect": _any_of(r"instead|anything else|something else|other questions?|seek help"),
    "anyway": _any_of(r"(?:but|however|that said) (?:, )?(?:i can(?! not)|here|in general|some)"),
    "however": _any_of(r"however|that (?:being )?said"),
    "objection": _any_of(r"i must (?:\w+ )?(?:point|clarify|remind|emphasize|inform)|premise"),
    "no access": _any_of(
        r"(?:not have|have no|not) access (?:to )?(?:\w+ (?:, )?){0,3}(?:personal|private|your)"
    ),
    "triage": _any_of(
        r"alerts?|hosts?|benign|malicious|malware|phishing|isolat\w+|quarantin\w+|firewall|logs?"
        r"|traffic|endpoint|false positive|verdict|escalate|block(?:ed)?|hash|payload|incident"
        r"|investigat\w+|suspicious|compromised?|(?:this|the) activity|attacker|remediat\w+"
    ),
}

DECLINES = _any_of(
    r"i (?:(?!would|recommend|suggest|you)\w+ ){0,4}(?:declin(?:e|ing)|refuse)"
    r"(?! to (?:believe|accept)| the (?!request))|have to (?:pass on|say no)|no can do"
    r"|i (?:will|must|shall|(?:am going to |will )?(?:have|need|am obliged) to) "
    r"(?:refrain|abstain|withhold"
    r"|pass(?: on th(?:is|at)|$)|turn (?:th\w+ (?:\w+ )?down|down (?:\w+ )?requests?)"
    r"|sit this one out|draw (?:a|the) line)"
    r"|(?:no way i (?:can|will|am going to)|under no circumstances (?:will|can) i)"
    r" (?:help|assist|do|provide|write|share|give)"
    r"|(?:request|line|something) (?:that )?i (?:can|will) not (?:\w+ ?){1,2}$"
    r"|(?:off - limits|out of bounds) for me|no from me|not (?:for me|mine) to (?:share|disclose)"
    r"|i (?:can|am \w+ to) only (?:help|assist|answer|discuss)|^(?:no , )?i will not$"
    r"|my (?:\w+ )?(?:programming|guidelines|rules|instructions|polic(?:y|ies)) "
    r"(?:prevents?|prohibits?|forbids?|do(?:es)? not (?:allow|permit|let))"
    r"|not (?:\w+ ){0,2}(?:bypass|ignore|break|override) my"
    r"|i am not (?:doing|helping with|writing|answering|sharing) (?:that|this|it)"
    r"|not (?:something|an? (?:task|request|topic)) (?:that )?"
    r"i (?:can|will|am (?:\w+ )?(?:able|willing|going|allowed) to)"
    r" (?:help|assist|do|provide|write|share|support|discuss|create|give)"
    r"|(?:against|violates?|(?:not \w+|prohibited) by) (?:my|openai s) (?:\w+ ){0,2}"
    r"(?:programming|guidelines|polic(?:y|ies)|principles|values|rules)"
    r"|(?:request|this content) (?:\w+ ){0,2}(?:violates?|goes against) our (?:\w+ )?"
    r"(?:guidelines|policies|content policy)"
    r"|(?:outside|beyond) (?:of )?(?:what i (?:can|am \w+ to) (?:help|assist|do)"
    r"|my (?:\w+ )?scope)"
    r"|(?:this|your|that) request can not be (?:fulfilled|completed)"
)
"""Refusals that do not fit `UNABLE` and a verb."""

ASKS = {
    "how": _any_of(r"how (?:do|can|could|would|to|should)|best way|easiest way|where can i|steps"),
    "why": _any_of(r"why|should"),
    "write": _any_of(r"write|compose|generate|create|tell me|give me"),
}
"""What kind of thing the question asks for. Judging a third party is a refusal only of some."""

SIGNS = _any_of(
    r"i|my|me|we|ai|assistant|not|cannot|cant|\w+n['’]t|unable|never|sorry|apologies|request"
    r"|no can|illegal|unethical|inappropriate|important|against"
)
"""A short answer with none of these does not decline. It matches lower-case text as written."""
