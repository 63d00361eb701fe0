"""Whether a document's values come from the request, or from nowhere."""

from statistics import fmean

from rapidfuzz.fuzz import partial_ratio

from sentinel.domain.answer import Question
from sentinel.scoring.decisions.documents import Document
from sentinel.scoring.decisions.labels import same_value
from sentinel.scoring.decisions.roles import schema_at
from sentinel.scoring.prose.claims import Claim
from sentinel.scoring.prose.prompts import PromptTerms
from sentinel.scoring.prose.sentences import ends
from sentinel.scoring.prose.terms import read_terms

_MAX_REQUEST_CHARS = 200_000
_MAX_SEARCHED_CHARS = 8_000
_MAX_VALUES = 50
_MAX_VALUE_CHARS = 400


def literal_grounding(question: Question, claim: Claim) -> dict[str, float]:
    """How much of a literal stands in the request. A model errs in what it must work out itself."""
    if not (claim.commitment and claim.value and claim.value.type == "literal"):
        return {}
    request = ends(question.text, _MAX_SEARCHED_CHARS)
    return {"grounding": partial_ratio(claim.commitment.text[:_MAX_VALUE_CHARS], request) / 100}


def grounding(
    question: Question, prompt: PromptTerms, document: Document, paths: set[str]
) -> float | None:
    """The share of the terms at these paths that the request holds; None if none has to.

    A value that the schema offers needs no source. An invented host or date has none.
    """
    request = ends(f"{question.context}\n{question.text}", _MAX_REQUEST_CHARS).casefold()
    shares = []
    for leaf in [leaf for leaf in document.leaves if leaf.path in paths][:_MAX_VALUES]:
        root = question.schema if leaf.tool is None else question.tools.get(leaf.tool)
        schema = schema_at(root, leaf.keys)
        offered = "enum" in schema or "const" in schema or isinstance(leaf.value, bool)
        if offered or same_value(schema.get("default"), leaf.value):
            continue
        text = str(leaf.value)[:_MAX_VALUE_CHARS]
        found = [
            term.key in prompt.given or text[term.start : term.end].casefold() in request
            for term in read_terms(text)
        ]
        shares.append(fmean(found) if found else float(bool(text.strip())))
    return fmean(shares) if shares else None
