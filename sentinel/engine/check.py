"""Waves of samples to a verdict. The proxy and the offline commands share this loop."""

from typing import Protocol

from msgspec import Struct, structs

from sentinel.calibration.apply import calibrated_score, criteria_under, rescore
from sentinel.domain.answer import Answer, Question
from sentinel.domain.assessment import Assessment, Stance
from sentinel.domain.profile import CalibratedScore, Profile
from sentinel.domain.trace import NO_TRACE, Trace
from sentinel.domain.verdict import Criteria, Judgement, Reason, Verdict
from sentinel.models import ScorerError, ScorerProcess
from sentinel.policy.rules.live import RuleCheck
from sentinel.policy.splits import split_fields
from sentinel.policy.stopping import next_wave
from sentinel.policy.verdict import judge

_SCORER_FAILURES = {
    Reason.TIMEOUT: "scoring passed its deadline",
    Reason.BUDGET: "the scorer's queue is full",
}


class SampleSource(Protocol):
    @property
    def drawn(self) -> int:
        """How many samples have been asked for, failed ones included."""

    @property
    def shortfall(self) -> Reason | None: ...

    def start(self, count: int) -> bool: ...

    async def collect(self) -> list[Answer]: ...


class Result(Struct, frozen=True):
    judgement: Judgement
    answers: tuple[Answer, ...] = ()
    """The primary first; empty when it could not be read."""
    assessment: Assessment | None = None
    split_fields: tuple[str, ...] = ()
    calibrated: CalibratedScore = CalibratedScore()
    rule: RuleCheck | None = None
    apart_from_rule: Verdict | None = None
    """Where the primary breaks a rule: the verdict that the answers alone had."""

    @property
    def usable(self) -> int:
        return sum(answer.usable for answer in self.answers)

    @property
    def refusals(self) -> tuple[Stance, ...]:
        if self.assessment:
            return self.assessment.refusals
        # Unassessed, only the provider's own flag is known.
        return (Stance.REFUSAL,) if self.answers and self.answers[0].refusal else ()


def unscored(reason: Reason, explanation: str, *answers: Answer) -> Result:
    return Result(Judgement(Verdict.UNSCORED, reason, explanation), answers)


def begin(source: SampleSource, criteria: Criteria) -> None:
    """Start the first wave, which need not wait for the primary."""
    if not source.drawn and not source.shortfall and (wave := next_wave(None, criteria, 1)):
        source.start(wave)


async def check(
    question: Question,
    primary: Answer,
    source: SampleSource,
    criteria: Criteria,
    scorer: ScorerProcess,
    *,
    timeout: float,
    urgent: bool = False,
    trace: Trace = NO_TRACE,
    profile: Profile | None = None,
) -> Result:
    criteria = criteria_under(profile, criteria)
    begin(source, criteria)
    answers = [primary]
    while True:
        answers += await source.collect()
        try:
            with trace.step("score"):
                base = await scorer.assess(
                    question, answers, criteria.fields, timeout=timeout, urgent=urgent
                )
        except ScorerError as error:
            cause = _SCORER_FAILURES.get(error.reason, "the scorer failed")
            return unscored(error.reason, cause, *answers)
        assessment = rescore(profile, base)
        wave = next_wave(assessment, criteria, 1 + source.drawn)
        if not wave or source.shortfall or not source.start(wave):
            break
    judgement = judge(assessment, criteria)
    if judgement.reason is Reason.TOO_FEW_SAMPLES and source.shortfall:
        judgement = structs.replace(judgement, reason=source.shortfall)
    splits = split_fields(assessment, criteria, question)
    calibrated = calibrated_score(profile, base, criteria, judgement.score)
    return Result(judgement, tuple(answers), assessment, splits, calibrated)
