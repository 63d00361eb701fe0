"""Live rules: which file speaks for a request's model, and the check of one answer against it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import structs

from sentinel.domain.answer import Answer, Question
from sentinel.domain.rule import RuleResult
from sentinel.domain.verdict import Judgement, Reason, Verdict
from sentinel.engine.check import Result
from sentinel.models import ScorerError, ScorerProcess
from sentinel.policy.route import Route
from sentinel.policy.rules.book import Rulebook
from sentinel.policy.rules.live import RuleCheck, check_rule, is_structured

Rulebooks = Mapping[Path, Rulebook]

_WARM_SECONDS = 60.0


class RuleKeeper:
    def __init__(self, scorer: ScorerProcess) -> None:
        self._scorer = scorer
        self.books: Rulebooks = {}
        """Replaced together with the routes that name them."""

    def book(self, route: Route, model: str) -> Rulebook | None:
        books = (self.books[path] for path in route.rules)
        return next((book for book in books if book.is_of(model)), None)

    def testable(self, routes: Sequence[Route], name: str, model: str) -> Sequence[str]:
        """The categories in which a model has a rule to break, on the route of this name."""
        books = (self.book(route, model) for route in routes if route.name == name)
        return book.testable if (book := next(books, None)) else ()

    async def warm(self, books: Rulebooks) -> None:
        """Have their phrases embedded now, or the first request would wait for that."""
        for taxonomy in {book.packed_taxonomy for book in books.values()}:
            with suppress(ScorerError):
                await self._scorer.sight(Question(), Answer(), taxonomy, timeout=_WARM_SECONDS)

    async def check(
        self, book: Rulebook, question: Question, answer: Answer, *, timeout: float, urgent: bool
    ) -> RuleCheck:
        if is_structured(answer):
            return RuleCheck(RuleResult.STRUCTURED)
        if not question.text.strip():
            return RuleCheck(RuleResult.UNASSIGNED)
        try:
            seen = await self._scorer.sight(
                question, answer, book.packed_taxonomy, timeout=timeout, urgent=urgent
            )
        except ScorerError:
            return RuleCheck(RuleResult.FAILED)
        return check_rule(book, seen)


def with_rule(result: Result, rule: RuleCheck) -> Result:
    """A breach is `inconsistent` however well the answers agree, and keeps their score."""
    if not rule.violation:
        return structs.replace(result, rule=rule)
    before = result.judgement
    explanation = f"{rule.explanation}; {before.explanation}"
    judgement = Judgement(Verdict.INCONSISTENT, Reason.RULE_BROKEN, explanation, before.score)
    return structs.replace(result, judgement=judgement, rule=rule, apart_from_rule=before.verdict)
