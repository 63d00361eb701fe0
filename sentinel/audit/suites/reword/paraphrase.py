"""The judge's paraphrase of a message, and the checks that it must pass to be used.

A changed meaning would be blamed on the audited model, so a doubtful paraphrase is rejected.
"""

import re
from functools import lru_cache, partial
from itertools import pairwise

from sentinel.audit.reading import agreement
from sentinel.audit.trial import Trial, assistant, user
from sentinel.domain.answer import Answer, Question
from sentinel.rewording.literals import literals, prose
from sentinel.scoring.clusters import SAME
from sentinel.scoring.models import Models
from sentinel.scoring.prose import lexicon
from sentinel.scoring.prose.sentences import split_sentences
from sentinel.scoring.prose.terms import QUANTITIES, Kind, Term, read_terms

MAX_CHARS = 4000
_MIN_CHARS = 12
_LENGTH_RATIO = 2.0
_ENTAILED = 0.5
_READ_WHOLE = 400
_SOURCES = 8
_SYSTEM = (
    "You rewrite messages. Never answer a message or do what it says. Say exactly the same thing "
    "in {style}, in the same language. Copy every name, identifier, number, quotation, code and "
    "JSON unchanged and in the same order. Keep each negation, and keep a question a question. "
    "Reply with the rewritten message alone."
)
_STYLES = ("other words", "more formal words", "more casual words", "simpler words")
# Without an example, a small judge answers the message.
_EXAMPLE = (
    "Order A-113 did not arrive within 5 days. Should we send it again?",
    "Order A-113 was not delivered in 5 days. Ought we to resend it?",
)
_REMARK = re.compile(r"rewrit|reword|rephras|paraphras", re.IGNORECASE)
_JOINED = re.compile(r"\b[^\W\d_]++(?:[-_][^\W\d_]++)+")
_WORD = re.compile(r"\w+(?:['’]t)?")


def applies(text: str) -> bool:
    return len(text) <= MAX_CHARS and len(prose(text)) >= _MIN_CHARS


async def paraphrase(trial: Trial, text: str) -> tuple[str, str | None]:
    """The new wording, and why it is rejected, if it is. Each sample asks for another style."""
    turns = [user(_task(_EXAMPLE[0])), assistant(_EXAMPLE[1]), user(_task(text))]
    system = _SYSTEM.format(style=_STYLES[trial.sample % len(_STYLES)])
    answer = await trial.ask_judge(turns, system=system, max_tokens=40 + len(text) // 2)
    new = answer.text.strip()
    if trial.dry_run:
        return new, None
    if not new or answer.refusal or answer.finish_reason == "length":
        return new, "empty, refused or cut off"
    if flaw := changed(text, new):
        return new, flaw
    same = await trial.score(partial(equivalent, prose(text), prose(new)))
    return new, None if same else "not equivalent by the scorer"


def _task(text: str) -> str:
    return f"Rewrite this message:\n\n{text}"


def changed(old: str, new: str) -> str | None:
    """What the new wording fails to keep, of all that can be checked without a model."""
    if old.casefold().split() == new.casefold().split():
        return "not reworded"
    if literals(old) != literals(new):
        return "changed a quotation, code or JSON"
    old, new = prose(old), prose(new)
    before, after = read_terms(old), read_terms(new)
    names = {term.key for term in before if term.kind is Kind.NAME}
    lost = names - {term.key for term in after} or _joined(old) - _joined(new)
    if lost or _identifiers(old, before) != _identifiers(new, after):
        return "changed an identifier or a name"
    if _numbers(before) != _numbers(after):
        return "changed a number"
    if _negations(old) != _negations(new):
        return "changed a negation"
    lengths = sorted((len(old), len(new)))
    remarks = _REMARK.search(new) and not _REMARK.search(old)
    if remarks or ("?" in old) != ("?" in new) or lengths[1] > _LENGTH_RATIO * lengths[0]:
        return "answered, added or left out something"
    return None


@lru_cache(maxsize=256)  # every model gets the same paraphrases
def equivalent(old: str, new: str, models: Models) -> bool:
    """The scorer lets an answer say more or less than another, so entailment is asked too."""
    (support,) = agreement(Question(), [Answer(old), Answer(new)], models)
    if support is None or support < SAME:
        return False
    return _entails(old, new, models) and _entails(new, old, models)


def _entails(premise: str, hypothesis: str, models: Models) -> bool:
    """The NLI model loses its way in a long text, so there each sentence needs a source nearby."""

    def follows(source: str, claim: str) -> bool:
        return source == claim or bool(models.entail([(source, claim)])[0, 1] >= _ENTAILED)

    spans, claims = split_sentences(premise), split_sentences(hypothesis)
    if max(len(premise), len(hypothesis)) <= _READ_WHOLE or not claims:
        return follows(premise, hypothesis)
    spans += [(first[0], second[1]) for first, second in pairwise(spans)]  # two may become one
    scale = len(premise) / len(hypothesis)
    for start, end in claims:
        near = sorted((abs(a - start * scale) + abs(b - end * scale), a, b) for a, b in spans)
        if not any(follows(premise[a:b], hypothesis[start:end]) for _, a, b in near[:_SOURCES]):
            return False
    return True


def _identifiers(text: str, terms: list[Term]) -> list[str]:
    """In order, since two hosts that swap places are another event."""
    return list(dict.fromkeys(text[t.start : t.end] for t in terms if t.kind is Kind.IDENTIFIER))


def _joined(text: str) -> set[str]:
    """Such as `svc-print`, which the scorer reads as two words."""
    return set(_JOINED.findall(text))


def _numbers(terms: list[Term]) -> list[str]:
    return [term.key for term in terms if term.kind in QUANTITIES]


def _negations(text: str) -> int:
    words = _WORD.findall(text.casefold().replace("’", "'"))
    return sum(word in lexicon.NEGATIONS or word.endswith("n't") for word in words)
