"""The precedents that a case's verdict rested on, with what the store knows of them now."""

from msgspec import Struct

from sentinel.console.pages.views.facts import leading
from sentinel.domain.precedent import FROM_FILE
from sentinel.review.cases.precedents import Origin, PrecedentStore
from sentinel.review.views import CaseDetail

_SHOWN = 8


class PrecedentView(Struct, frozen=True):
    id: str
    similarity: float
    agrees: bool
    in_file: bool
    origin: Origin | None

    @property
    def asked(self) -> str:
        """The leading facts of a question in JSON, or else its start."""
        if not (self.origin and self.origin.case):
            return ""
        facts = leading(self.origin.preview.facts) if self.origin.preview else ()
        return " · ".join(fact.value for fact in facts) or self.origin.case.question

    @property
    def correction(self) -> str | None:
        """What the analyst whose label counts wrote in the primary's place."""
        if not self.origin or self.origin.label.correct or not (case := self.origin.case):
            return None
        own = case.resolution and case.settled_by == self.origin.label.analyst
        written = case.resolution.written if case.resolution and own else None
        return written.said if written else None


async def precedent_views(store: PrecedentStore, case: CaseDetail) -> list[PrecedentView]:
    """The nearest first."""
    cited = case.assessment.precedents[:_SHOWN] if case.assessment else ()
    origins = await store.origins(case.route, [one.id for one in cited])
    return [
        PrecedentView(
            id=one.id.removeprefix(FROM_FILE),
            similarity=one.similarity,
            agrees=one.agrees,
            in_file=one.id.startswith(FROM_FILE),
            origin=origins.get(one.id),
        )
        for one in cited
    ]
