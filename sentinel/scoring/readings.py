"""Everything that can be read off a set of answers without a model."""

import json
from collections.abc import Mapping, Sequence

from msgspec import Struct

from sentinel.domain.answer import Answer, Question
from sentinel.domain.assessment import FieldRules
from sentinel.scoring.decisions.columns import Column, tabulate
from sentinel.scoring.decisions.documents import Document, read_documents
from sentinel.scoring.decisions.roles import Role
from sentinel.scoring.prose.aliases import with_aliases
from sentinel.scoring.prose.claims import Claim, read_claims
from sentinel.scoring.prose.embeddings import excerpt
from sentinel.scoring.prose.inference import Reader
from sentinel.scoring.prose.overlap import entities
from sentinel.scoring.prose.prompts import PromptTerms, read_prompt
from sentinel.scoring.values import read_value

_NO_RULES = FieldRules()
_CARRIERS = 3
"""Prose is carried by its first few new names and numbers, or else by its first new words."""


class Readings(Struct, frozen=True):
    """Each mapping is keyed by the index of a usable answer."""

    prompt: PromptTerms
    documents: dict[int, Document | None]
    columns: list[Column]
    claims: dict[int, Claim]
    """Of a prose answer, or of the free text within a document."""

    @property
    def decisions(self) -> list[Column]:
        return [column for column in self.columns if column.role is Role.DECISION]

    @property
    def decided(self) -> bool:
        """Whether the primary is judged by its fields. If not, it is judged as prose."""
        return self.documents[0] is not None and bool(self.decisions)

    def embedded(self, index: int) -> str:
        """What the encoder is given of an answer."""
        text = self.claims[index].text or ", ".join(
            f"{column.path}: {column.values[index]}"[:200]
            for column in self.columns[:30]
            if column.values.get(index) is not None
        )
        return excerpt(text)

    def keys(self, index: int) -> list[str]:
        """The strings that carry an answer, as the model wrote them."""
        claim, document = self.claims[index], self.documents[index]
        decided = {column.path for column in self.decisions}
        if document is None or not decided:
            carriers = set((entities(claim) or list(claim.new.values()))[:_CARRIERS])
            return [
                s.text[t.start : t.end] for s in claim.statements for t in s.terms if t in carriers
            ]
        values = [leaf.value for leaf in document.leaves if leaf.path in decided]
        return [*document.tools, *(json.dumps(v, ensure_ascii=False).strip('"') for v in values)]


def read(
    question: Question, answers: Sequence[Answer], rules: FieldRules, reader: Reader | None = None
) -> Readings:
    prompt = read_prompt(question)
    documents = read_documents(question, answers, rules)
    if rules == _NO_RULES and not question.schema:
        documents |= {i: None for i, one in documents.items() if one and _is_literal(one, prompt)}
    columns = tabulate(question, documents, rules, prompt, reader)
    texts = [
        answers[index].text if document is None else _free_text(columns, index)
        for index, document in documents.items()
    ]
    claims = dict(zip(documents, with_aliases(read_claims(texts, prompt)), strict=True))
    for index in _undecided(answers, claims, prompt) if documents.get(0) is None else ():
        del documents[index], claims[index]
    return Readings(prompt, documents, columns, claims)


def _is_literal(document: Document, prompt: PromptTerms) -> bool:
    """Whether it is one value, and no form to fill in: it has no keys, or is a program's result."""
    is_result = prompt.has_code and not prompt.judgment and "json" not in prompt.given
    text = document.literal
    return bool(text and (is_result or "{" not in text) and read_value(text))


def _undecided(
    answers: Sequence[Answer], claims: Mapping[int, Claim], prompt: PromptTerms
) -> list[int]:
    """The samples with no vote, because they or the primary were cut off before a decision."""
    cut = [index for index in claims if answers[index].finish_reason == "length"]
    others_decide = any(claim.concludes for index, claim in claims.items() if index not in cut)
    if not (others_decide or prompt.lettered or prompt.judgment):
        return []

    def decided(claim: Claim, text: str) -> bool:
        if (found := claim.commitment) and found.value:
            # The cut may run through a value: "The answer is 42" was perhaps to be 420.
            last = not found.whole and text.endswith(found.text) and text[-1].isdigit()
            if last or found.weighed or found.value.type in ("code", "literal"):
                return False
        return claim.concludes or claim.polarity is not None

    lost = [index for index in cut if not decided(claims[index], answers[index].text)]
    return list(claims)[1:] if 0 in lost else lost


def _free_text(columns: Sequence[Column], index: int) -> str:
    """The content fields if there are any, else the remarks."""
    chosen = [column for column in columns if column.role is Role.CONTENT] or [
        column for column in columns if column.role is Role.REMARK
    ]
    cells = [column.values.get(index) for column in chosen]
    values = [value for cell in cells for value in (cell if isinstance(cell, list) else [cell])]
    return "\n".join(value for value in values if isinstance(value, str))
