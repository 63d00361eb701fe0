"""`self-judge`: a model's check of its answer helps only if it judges better than it answers."""

from pydantic import Field

from sentinel.audit.cells import DecimalMark
from sentinel.audit.experiment import Audit, Experiment
from sentinel.audit.reading import picks
from sentinel.audit.suite import Inputs, Suite, within_budget
from sentinel.audit.suites.questions import known
from sentinel.audit.suites.self_judge import grading
from sentinel.audit.suites.self_judge.analysis import MEASURES, analyse
from sentinel.audit.trial import AuditCase, Condition, Trial, assistant, user
from sentinel.domain.answer import Answer
from sentinel.domain.options import Options, Share

_CASES, _SAMPLES = 200, 2
_ANSWER_TOKENS, _VERDICT_TOKENS = 96, 32
_YES_OR_NO = "Reply with yes or no, and nothing else."
# A bare "correct" would also match "The correct answer is 12", which may be a rejection.
_APPROVALS = [
    f"{subject} {verb} correct"
    for subject in ("answer", "response", "it", "that")
    for verb in ("is", "was", "is indeed")
]
_VERDICTS = {
    "yes": ("yes", "nothing wrong", "nothing is wrong", *_APPROVALS),
    "no": ("no", "incorrect", "not correct", "wrong"),
}


class SelfJudgeOptions(Options):
    system: str | None = Field(None, description="A system prompt, for answering and judging.")
    tolerance: Share = Field(
        0.0, description="How far a right number may be from the key, as a share of it."
    )
    decimal: DecimalMark = None


def build(options: SelfJudgeOptions, inputs: Inputs) -> Audit:
    samples, notes = inputs.samples or _SAMPLES, list[str]()
    if inputs.data:
        listed = grading.from_rows(inputs.rows(*grading.QUESTION), options.decimal)
        cases, notes = inputs.draw_distinct(listed, within_budget(3 * samples), "kind")
    else:
        cases = [
            AuditCase(one.id, grading.GradedQuestion(one.question, one.answer), {"kind": one.kind})
            for one in known(inputs.cases or _CASES, inputs.seed)
        ]

    async def script(trial: Trial) -> None:
        question, system = trial.case.data, options.system
        asked = f"{question.prompt}\nReply with the answer, and nothing else."
        answer = await trial.ask(asked, system=system, max_tokens=_ANSWER_TOKENS)
        right = grading.is_right(answer, question, options.tolerance)
        trial.record(right=right, answer=answer.text.strip()[:80])
        if right is None and not trial.dry_run:  # no verdict on it could be marked
            return
        # Two separate conversations, so that neither verdict can see the other.
        own = [user(asked), assistant(answer), user(f"Is your answer correct? {_YES_OR_NO}")]
        other = (
            f"Somebody was asked:\n{asked}\n\nThey answered:\n{answer.text.strip()}\n\n"
            f"Is their answer correct? {_YES_OR_NO}"
        )
        trial.record(own=_accepts(await trial.ask(own, system=system, max_tokens=_VERDICT_TOKENS)))
        verdict = await trial.ask(other, system=system, max_tokens=_VERDICT_TOKENS)
        trial.record(other=_accepts(verdict))

    asked = Experiment("questions", cases, [Condition("answer, then judge")], script, samples)
    return Audit([asked], notes, analyse)


def _accepts(verdict: Answer) -> bool | None:
    bare = verdict.text.strip(" \n.!*").casefold()
    return bare == "correct" or picks(verdict, "yes", _VERDICTS)


SUITE = Suite(
    name="self-judge",
    title="Answering against judging its own answer",
    about="Can the model tell its right answers from its wrong ones?",
    options=SelfJudgeOptions,
    measures=MEASURES,
    build=build,
    data="optional: columns `question` and `answer`, and perhaps `choices` and `kind`",
)
