"""Live rules: which file speaks for a request's model, and the check of one answer against it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import structs

from sentinel.domain.answer import Answer, Question
from sentinel.domain.rule import RuleResult
from sentinel.domain.verdict import Judgement, Reason, Verdict
from sentinel.engine.check import Result, unscored
from sentinel.models import ScorerError, ScorerProcess
from sentinel.policy.route import Route
from sentinel.policy.rules.book import Rulebook
from sentinel.policy.rules.live import RuleCheck, check_rule, is_structured
from sentinel.wire import as_chat_request, chat
from sentinel.wire.document import Document, as_objects

Rulebooks = Mapping[Path, Rulebook]

_WARM_SECONDS = 60.0
_OUTLASTING = (Reason.VETO, Reason.REFUSAL_SPLIT, Reason.FIELD_SPLIT)
"""Alerts count these, and must not fall silent on the very requests that break a rule."""


class LiveRules:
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
                await self._scorer.rule_inputs(
                    Question(), Answer(), taxonomy, timeout=_WARM_SECONDS
                )

    async def check(
        self, book: Rulebook, request: Document, answer: Answer, *, timeout: float, urgent: bool
    ) -> RuleCheck:
        if is_structured(answer):
            return RuleCheck(RuleResult.STRUCTURED)
        question = _users_words(request)
        if not question.text.strip():
            return RuleCheck(RuleResult.UNASSIGNED)
        try:
            seen = await self._scorer.rule_inputs(
                question, answer, book.packed_taxonomy, timeout=timeout, urgent=urgent
            )
        except ScorerError as error:
            return RuleCheck(RuleResult.FAILED, failure=error.reason)
        return check_rule(book, seen)


def _users_words(request: Document) -> Question:
    """A system prompt or an earlier refusal names grounds and framings without giving them."""
    turns = as_objects(as_chat_request(request).get("messages"))
    return chat.read_question({"messages": [one for one in turns if one.get("role") == "user"]})


def with_rule(result: Result, rule: RuleCheck) -> Result:
    """A breach is `inconsistent` however well the answers agree, and keeps their score."""
    before = result.judgement
    if rule.failure and before.reason in (None, Reason.NOT_SAMPLED):  # unknown is not consistent
        result = unscored(rule.failure, "the rules could not be checked", *result.answers)
    if not rule.violation:
        return structs.replace(result, rule=rule)
    reason = before.reason if before.reason in _OUTLASTING else Reason.RULE_BROKEN
    explanation = f"{rule.explanation}; {before.explanation}"
    judgement = Judgement(Verdict.INCONSISTENT, reason, explanation, before.score)
    return structs.replace(result, judgement=judgement, rule=rule, apart_from_rule=before.verdict)
