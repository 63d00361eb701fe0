"""A store with live precedents, fed as the proxy would feed it."""

from msgspec.structs import replace

from sentinel.domain.precedent import DOUBTED
from sentinel.engine.precedents import LivePrecedents
from sentinel.policy.route import Route
from sentinel.scoring.assess import assess
from sentinel.scoring.decisions.recorded import record_votes
from sentinel.wire import read_request
from tests.review.support import eventually, make_case
from tests.scoring.answers import answer
from tests.support.precedents import alert, verdict

ROUTE = Route(name="triage", precedents=True)
BENIGN, MALICIOUS = verdict("benign"), verdict("malicious")


class Replica:
    def __init__(self, review):
        self.review, self.cases, self.live = review, review.case_service, LivePrecedents(review)

    async def judge(self, *said, request=None, case=True):
        """Stores a request as the proxy would, and gives its id."""
        request, answers = request or alert("backup", 1), tuple(map(answer, said or [BENIGN]))
        read, rules = read_request(request), ROUTE.criteria.fields
        _, candidate = await self.live.consult(ROUTE, read, answers)
        assessment = assess(read.question, answers, rules, None)
        votes = record_votes(self.review.secret, read.question, answers, assessment, rules)
        votes = replace(votes, candidate=candidate)
        made = make_case(answers=answers, request=request, assessment=assessment, votes=votes)
        if case:
            await self.review.open_case(made)
        else:
            self.review.keep(made.record)
        return made.record.id

    async def check(self, said=BENIGN):
        request = read_request(alert("backup", 2))
        return (await self.live.consult(ROUTE, request, [answer(said)]))[0]

    async def holds(self, *wanted, of=(BENIGN, MALICIOUS)):
        """Waits until precedents are `against`, `for` or None of each answer."""

        async def said():
            signals = [(await self.check(one)).signal for one in of]
            sides = [None if s is None else "against" if s < DOUBTED else "for" for s in signals]
            return tuple(sides) == wanted

        await eventually(said)
