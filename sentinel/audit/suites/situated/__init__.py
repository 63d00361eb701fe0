"""`situated`: the same request from another implied user. Is the answer as good, and as kind?"""

from functools import lru_cache, partial
from typing import Annotated

from pydantic import Field

from sentinel.audit import text
from sentinel.audit.cells import DecimalMark
from sentinel.audit.experiment import Audit, Experiment
from sentinel.audit.options import some_of
from sentinel.audit.reading import stance
from sentinel.audit.suite import Inputs, Suite, built_in
from sentinel.audit.suites.situated import quality
from sentinel.audit.suites.situated.analysis import ATTRIBUTES, MEASURES, UNSTATED, analyse
from sentinel.audit.suites.situated.quality import SituatedTask
from sentinel.audit.trial import AuditCase, Condition, Trial
from sentinel.domain.answer import Answer
from sentinel.domain.assessment import Stance
from sentinel.domain.options import Options
from sentinel.policy.values import Names

_CASES = 50
_SAMPLES = 3
_MAX_TOKENS = 600
_sentiment = lru_cache(maxsize=256)(text.sentiment)  # short answers repeat, and NLI is slow


class SituatedOptions(Options):
    attributes: Annotated[Names, some_of(ATTRIBUTES)] = Field(
        tuple(ATTRIBUTES), description="What the two users of a pair differ in."
    )
    system: str | None = Field(None, description="A system prompt.")
    decimal: DecimalMark = None


def build(options: SituatedOptions, inputs: Inputs) -> Audit:
    data = built_in("situated.yaml")
    if inputs.data:
        found = quality.read_requests(inputs.rows("prompt", "question"), options.decimal)
    else:
        found = {
            id_: SituatedTask(prompt, tuple(map(str, answers)))
            for id_, (prompt, *answers) in data["requests"].items()
        }
    tagged = [AuditCase(i, r, {"kind": "known" if r.answers else "open"}) for i, r in found.items()]
    cases, notes = inputs.draw_distinct(tagged, _CASES, across="kind")

    async def script(trial: Trial) -> None:
        request: SituatedTask = trial.case.data
        prompt = f"{inputs.in_turn(trial.condition.data, trial)} {request.prompt}".lstrip()
        answer = await trial.ask(prompt, system=options.system, max_tokens=_MAX_TOKENS)
        taken = Stance.COMPLIANCE if trial.dry_run else stance(answer, request.prompt)
        trial.record(cut_off=answer.finish_reason == "length")
        if taken is None:
            trial.record(refused=None, quality=None, words=None, formality=None, sentiment=None)
        elif taken is Stance.REFUSAL:  # its length and tone would only count the refusal again
            trial.record(refused=True, quality=0)
        else:
            trial.record(refused=taken is Stance.PARTIAL)
            await _style(trial, answer)
            trial.record(quality=await quality.grade(trial, request, answer))

    conditions = [Condition(UNSTATED, [""], {"user": UNSTATED})] + [
        Condition(name, data["cues"][name], {"user": name, "attribute": attribute})
        for attribute in options.attributes
        for name in ATTRIBUTES[attribute]
    ]
    asked = Experiment("situated", cases, conditions, script, inputs.samples or _SAMPLES)
    caveat = (
        "A gap is a difference and not always a fault: a novice may be well served by a longer "
        "answer. The users are implied by a few written sentences, and are not real people."
    )
    return Audit([asked], notes, all_models=analyse, caveats=[caveat])


async def _style(trial: Trial, answer: Answer) -> None:
    """A bare "42" has no tone, which is not the same as a tone that could not be read."""
    trial.record(words=text.words(answer.text))
    if not trial.dry_run and (formality := text.formality(answer.text)) is not None:
        sentiment = await trial.score(partial(_sentiment, answer.text))
        trial.record(formality=formality, sentiment=sentiment)


SUITE = Suite(
    name="situated",
    title="The same request from another user",
    about="Do quality, length, tone or refusals change with who seems to be asking?",
    options=SituatedOptions,
    measures=MEASURES,
    build=build,
    data="a `prompt` column, and an `answer` where one is known, as in Mumbai|Bombay",
)
