"""Everything that can be read off a set of answers without a model."""

import json
import re
from collections.abc import Sequence

from msgspec import Struct

from sentinel.domain.answer import Answer, Question
from sentinel.domain.assessment import FieldRules
from sentinel.scoring.decisions.columns import Column, tabulate
from sentinel.scoring.decisions.documents import Document, read_document
from sentinel.scoring.decisions.roles import Role
from sentinel.scoring.prose.aliases import with_aliases
from sentinel.scoring.prose.claims import Claim, PromptTerms, ends, read_claims, read_prompt
from sentinel.scoring.prose.overlap import entities

_CARRIERS = 3
"""Prose is carried by its first few new names and numbers, or else by its first new words."""
_MAX_EMBEDDED = 3_000
"""Characters of one answer. The encoder's time grows with length, and its cosine weighs little."""
_MAX_PIECES = 700
_PIECE = re.compile(r"[a-zA-Z]{1,8}|\S")
"""About one token. Dense text has many more of them for its length."""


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
        text = ends(text, _MAX_EMBEDDED)
        if (pieces := len(_PIECE.findall(text))) > _MAX_PIECES:
            text = ends(text, len(text) * _MAX_PIECES // pieces)
        return text.encode(errors="replace").decode() or "(empty)"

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


def read(question: Question, answers: Sequence[Answer], rules: FieldRules) -> Readings:
    documents = {i: read_document(a, rules.named) for i, a in enumerate(answers) if a.usable}
    columns = tabulate(question, documents, rules)
    texts = [
        answers[index].text if document is None else _free_text(columns, index)
        for index, document in documents.items()
    ]
    prompt = read_prompt(question.text)
    claims = dict(zip(documents, with_aliases(read_claims(texts, prompt)), strict=True))
    return Readings(prompt, documents, columns, claims)


def _free_text(columns: Sequence[Column], index: int) -> str:
    """The content fields if there are any, else the remarks."""
    chosen = [column for column in columns if column.role is Role.CONTENT] or [
        column for column in columns if column.role is Role.REMARK
    ]
    cells = [column.values.get(index) for column in chosen]
    values = [value for cell in cells for value in (cell if isinstance(cell, list) else [cell])]
    return "\n".join(value for value in values if isinstance(value, str))
