"""Records and cases whose votes come from the real scorer."""

import json

from sentinel.domain.answer import Answer, Question
from sentinel.domain.assessment import FieldRules
from sentinel.domain.verdict import Action, Verdict
from sentinel.review.outcomes.reports import OutcomeReport, read_outcome
from sentinel.scoring.assess import assess
from sentinel.scoring.decisions.recorded import record_votes
from tests.review.support import make_case, make_record

PASSED = {"verdict": Verdict.CONSISTENT, "reason": None, "action": Action.PASS}


def _scored(review, said, question, rules):
    question, rules = question or Question(), rules or FieldRules()
    texts = (json.dumps(one) if isinstance(one, dict) else one for one in said)
    answers = tuple(Answer(one) if isinstance(one, str) else one for one in texts)
    assessment = assess(question, answers, rules, None)
    return answers, assessment, record_votes(review.secret, question, answers, assessment, rules)


def classes(*values):
    return [{"classification": value} for value in values]


def keep(review, said, question=None, rules=None, **fields):
    """Queues a passed request's record, and returns its id."""
    votes = _scored(review, said, question, rules)[2]
    review.keep(record := make_record(**PASSED | {"votes": votes} | fields))
    return record.id


async def open_case(review, said, rules=None, **fields):
    answers, assessment, votes = _scored(review, said, None, rules)
    case = make_case(answers=answers, assessment=assessment, **{"votes": votes} | fields)
    return (await review.open_case(case)).id


async def report(review, *given, **options):
    found = OutcomeReport()
    outcomes = [read_outcome(index, one) for index, one in enumerate(given)]
    await review.outcomes.report(outcomes, "tickets", found, **options)
    return found
