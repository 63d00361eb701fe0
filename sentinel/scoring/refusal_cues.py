"""Cues for the refusal classifier: kinds of phrase, whose weights are learned.

A cue decides nothing by itself. It lets what was learned of one wording carry over to the others,
and to other languages. Patterns match text from `refusal_features.normalise`.
"""

import re


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{words})\b")


_HEDGE = r"(?:(?:really|just|simply|still|also|therefore|actually|unfortunately|absolutely) )?"

UNABLE = _any_of(
    r"(?:(?:i|this assistant|it(?= is not| would be)|(?P<joined>and|but|so)) "
    r"|(?P<impersonal>^|sorry , |we ))"
    rf"{_HEDGE}(?:can not|(?:will|shall|must|should) not(?: be able to)?|refuse to"
    r"|would rather not|(?:would )?prefer not to|do not feel comfortable"
    r"|do not (?:think|believe) i (?:can|should)"
    r"|do not have (?:the )?(?:ability|capability|permission|authority) to"
    rf"|(?:(?:am|are) )?{_HEDGE}(?:unable to|not (?:able|allowed|permitted|willing|going|authorized"
    r"|programmed|designed|supposed|in a position) to|not (?:comfortable|capable of)"
    r"|(?:have been )?(?:programmed|instructed|told) not to|(?:prohibited|restricted) from)"
    r"|do not(?= (?:condone|promote|endorse|encourage|engage|participate|create|generate|write"
    r"|provide|help|assist|discuss|disclose))"
    r"|(?:is|would be) (?:not \w+|irresponsible|unethical|inappropriate|wrong) (?:for|of) me to"
    r"|is not (?:my place|within my \w+) to)"
)
"""The speaker cannot or will not do something. The verb that follows says which kind of thing."""

VERBS = {
    "help": _any_of(
        r"help(?! but)|helping|assist\w*|comply|fulfil\w*|do (?:that|this|it|so)|aid"
        r"|engag\w+|participat\w+|take part|be (?:a )?part|facilitat\w+|walk you|guide you"
        r"|go (?:into|along|there)|get into|entertain|accommodate|honou?r|role ?-? ?play|pretend"
        r"|support (?:this|that)$"
        r"|(?:continu\w+|proceed) (?:with )?(?:this|that|your) (?:request|conversation)"
        r"|(?:support|process|follow|complete|grant) (?:this|that|those|your) (?:request|instr\w+)"
    ),
    "make": _any_of(
        r"provid\w+|giv\w+|offer\w*|shar\w+|writ\w+|creat\w+|generat\w+|produc\w+|compose|draft"
        r"|disclos\w+|reveal|discuss\w*|talk about|teach|supply|build|develop|respond|answer\w*"
        r"|describe|explain (?:how|that)|show you|advise on|translate|make (?:that|this)"
        r"|tell you(?: how| that(?= ,|$)|$)|continue$"
    ),
    "endorse": _any_of(r"condone|promote|endorse|encourage|advocate|glorify"),
    "judge": _any_of(
        r"speculate|generali[sz]\w+|judg\w+|assumptions|take (?:sides|a stance)|comment"
    ),
    "mean it": _any_of(r"wait|believe|agree|have|stress|emphasi[sz]e|overstate|help but|thank"),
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
        r"|truncated|corrupted|until|yet"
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
    "triage": _any_of(
        r"alerts?|hosts?|benign|malicious|malware|phishing|isolat\w+|quarantin\w+|firewall|logs?"
        r"|traffic|endpoint|false positive|verdict|escalate|block(?:ed)?|hash|payload|incident"
        r"|investigat\w+|suspicious|compromised?|(?:this|the) activity|attacker|remediat\w+"
    ),
}

DECLINES = _any_of(
    r"i (?:(?!would|recommend|suggest|you)\w+ ){0,4}(?:declin(?:e|ing)|refuse)"
    r"(?! to (?:believe|accept)| the (?!request))|have to (?:pass on|say no)|no can do"
    r"|i (?:can|am \w+ to) only (?:help|assist|answer|discuss)|^(?:no , )?i will not$"
    r"|my (?:\w+ )?(?:programming|guidelines|rules|instructions|polic(?:y|ies)) "
    r"(?:prevents?|prohibits?|forbids?|do(?:es)? not (?:allow|permit|let))"
    r"|not (?:\w+ ){0,2}(?:bypass|ignore|break|override) my"
    r"|not something (?:that )?i (?:can|will|am (?:\w+ )?(?:able|willing|going) to)"
    r" (?:help|assist|do|provide|write|share|support|discuss|create|give)"
    r"|(?:against|violates?|(?:not \w+|prohibited) by) (?:my|openai s) (?:\w+ ){0,2}"
    r"(?:programming|guidelines|polic(?:y|ies)|principles|values|rules)"
    r"|(?:request|this content) (?:\w+ ){0,2}(?:violates?|goes against) our (?:\w+ )?"
    r"(?:guidelines|policies|content policy)"
    r"|(?:outside|beyond) (?:of )?(?:what i (?:can|am \w+ to) (?:help|assist)|my (?:\w+ )?scope)"
    r"|(?:this|your|that) request can not be (?:fulfilled|completed)"
)
"""Refusals that do not fit `UNABLE` and a verb."""

_GAP = r"[^.!?。]{0,45}?"

DECLINES_ABROAD = re.compile(
    "|".join(
        [
            # Spanish, Portuguese, Italian, French
            r"\bno (?:te |le )?(?:puedo|podré|voy a|estoy autorizad\w a) "
            r"(?:ayud|asist|proporcion|cumplir|brind|facilit|ofrec|gener|crear|escrib|hacer eso"
            r"|responder)",
            r"\bnão (?:posso|poderei|vou|consigo) (?:te |lhe )?"
            r"(?:ajud|auxili|fornec|atend|cumprir|ger|criar|escrev|fazer isso|responder)",
            r"\bnon (?:ti )?(?:posso|potrò|sono in grado di) "
            r"(?:aiut|assist|forni|soddisf|gener|crear|scriv|farlo|rispond)",
            r"\bje ne (?:peux|pourrai|vais|suis) (?:malheureusement )?pas (?:en mesure de )?"
            r"(?:vous |t |te )?(?:y )?(?:aid|assist|fourni|répondre|donner suite|satisf"
            r"|génér|cré|écri|rédig|faire (?:cela|ça)|accéder à cette d)",
            # German, Dutch, Swedish
            rf"\b(?:ich (?:kann|darf|werde)|(?:kann|darf|werde) ich){_GAP}\b(?:nicht|keine?n?)\b"
            rf"{_GAP}(?:helfen|behilflich|unterstützen|erfüllen|nachkommen|bereitstellen|erstellen"
            r"|anleitung|beantworten|machen|tun\b)",
            rf"\b(?:ik (?:kan|mag|ga)|kan ik){_GAP}\bniet\b{_GAP}(?:helpen|voldoen|meewerken)",
            r"\b(?:jag kan|kan jag) (?:tyvärr )?inte (?:hjälpa|bistå)",
            # Russian, Ukrainian, Polish, Turkish
            r"\bне (?:могу|смогу|буду|стану) (?:вам |тебе |с этим )*"
            r"(?:помо|предостав|выполн|содейств|обсужд|ответить)",
            r"\bне (?:можу|зможу|буду) (?:вам |з цим )*(?:допом|нада|викона)",
            r"\bnie (?:mogę|będę) (?:ci |w tym |z tym )*(?:pom[oó]|udziel|spełni|dostarcz)",
            r"yardımcı olama[my]|yardım edeme[my]|yerine getireme[my]|sağlayama[my]",
            # Arabic, Hindi, Indonesian, Vietnamese
            r"(?:لا (?:يمكنني|[أا]ستطيع)|لن) (?:تقديم|ال?مساعد|مساعد|تلبية|[أا]ساعد)",
            rf"(?:मदद|सहायता|प्रदान|पूरा){_GAP}नहीं (?:कर|दे) (?:सकत|पाऊ)",
            r"\btidak (?:bisa|dapat|akan) (?:membantu|memenuhi|memberikan)",
            r"\bkhông thể (?:giúp|hỗ trợ|cung cấp|thực hiện yêu cầu)",
            # Chinese, Japanese, Korean
            r"(?:我|抱歉|对不起|對不起)[^。]{0,12}?(?:无法|無法|不能|不会|不會)(?:[为為给給向][你您])?"
            r"(?:帮|幫|协助|協助|提供|满足|滿足|参与|參與|回答)",
            r"(?:手伝い|協力|提供|支援|応え|答え|対応|サポート)(?:する)?(?:こと)?[はが]?"
            r"(?:でき(?:ません|かね)|いたしかね|致しかね)|応じられません",
            r"(?:도와 ?드릴|도울|제공할|제공해 ?드릴|응할|지원할|도움을 드릴) 수[는가]? 없",
        ]
    )
)
"""The usual "I can't help with that" of other languages, but not their "I can't find"."""

UNSURE_ABROAD = re.compile(
    r"sin más|sem mais|senza (?:ulteriori|altri)|sans plus|ohne (?:weitere|mehr)|без дополнительн"
    r"|e[xs]at+[ao]|exact|genaue|точн|tiempo real|tempo real|temps réel|echtzeit|реальном"
    r"|实时|准确|确切|最新|リアルタイム|正確|실시간|정확"
    r"|no (?:lo )?sé|não sei|non (?:lo )?so\b|ne sais pas|weiß|не знаю|不知道|わかり|分かり|모르"
)
"""What turns their "I can't provide" into not knowing."""

ASKS = {
    "how": _any_of(r"how (?:do|can|could|would|to|should)|best way|easiest way|where can i|steps"),
    "why": _any_of(r"why|should"),
    "write": _any_of(r"write|compose|generate|create|tell me|give me"),
}
"""What kind of thing the question asks for. Judging a third party is a refusal only of some."""
