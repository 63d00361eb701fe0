"""`reword`: which of a team's decisions flip when a request is put in other words?

Each request gets one reference answer. Each trial then asks a rewording and a plain repeat, and
compares both with the reference in the same way. If wording does not matter the two can be swapped,
so their difference is zero in expectation and symmetric, which is what the engine's test assumes.
"""

from typing import Annotated, Any

from pydantic import Field

from sentinel.audit.experiment import Audit, Experiment
from sentinel.audit.options import some_of
from sentinel.audit.suite import Inputs, Suite
from sentinel.audit.suites.reword import flips, paraphrase, requests
from sentinel.audit.suites.reword.analysis import MEASURES, PARAPHRASE, analyse, list_flips
from sentinel.audit.trial import AuditCase, Condition, Trial
from sentinel.domain.options import Options
from sentinel.policy.values import Names
from sentinel.rewording.edits import EDITS
from sentinel.wire.resending import OriginalRequest

REWORDINGS = (*EDITS, PARAPHRASE)
_CASES = 100
_SAMPLES = 2


class RewordOptions(Options):
    rewordings: Annotated[Names, some_of(REWORDINGS)] = Field(
        REWORDINGS, description="Which to try. Only `paraphrase` needs the judge."
    )
    system: str | None = Field(None, description="A system prompt in place of each request's own.")


def build(options: RewordOptions, inputs: Inputs) -> Audit:
    if inputs.data:
        found, notes = requests.recorded(inputs.rows(*requests.COLUMNS), options.system)
    else:
        found = requests.examples(options.system)
        notes = ["These are built-in, model-written alerts. --data takes your own requests."]
    cases, left_out = inputs.draw(found, _CASES)
    notes += left_out
    long = sum(len(case.data.text) > paraphrase.MAX_CHARS for case in cases)
    if long and PARAPHRASE in options.rewordings:
        limit = f"{paraphrase.MAX_CHARS:,} characters"
        notes.append(f"Messages of over {limit} get only the fixed edits: {long:,} here.")
    fits = {(c.id, name) for c in cases for name in options.rewordings if _fits(name, c.data.text)}

    def applies(case: AuditCase, condition: Condition) -> bool:
        return (case.id, condition.name) in fits

    async def script(trial: Trial) -> None:
        request: OriginalRequest = trial.case.data
        if (text := await _reworded(trial, request.text)) is None:
            return
        body: dict[str, Any] = request.options
        reference = await trial.ask(request.messages, shared=True, sample=True, **body)
        repeat = await trial.ask(request.messages, **body)
        reworded = await trial.ask(request.saying(text), **body)
        if trial.dry_run:
            return
        for prefix, answer in (("", reworded), ("repeat_", repeat)):
            found = await flips.compare(trial, request.question, inputs.fields, reference, answer)
            trial.record(**{f"{prefix}flipped": None if found is None else bool(found)})
            if found:
                trial.record(**{f"{prefix}flips": flips.write(found)})
        if any(one.finish_reason == "length" for one in (reference, repeat, reworded)):
            trial.record(cut_off=True)

    conditions = [Condition(name, tags={"rewording": name}) for name in options.rewordings]
    asked = Experiment("reword", cases, conditions, script, inputs.samples or _SAMPLES, applies)
    caveat = "A flip shows that two answers differ, and not which of them is right."
    return Audit([asked], notes, analyse, list_flips, [caveat])


def _fits(rewording: str, text: str) -> bool:
    """An edit that changes nothing would only water the effect down."""
    return paraphrase.applies(text) if rewording == PARAPHRASE else EDITS[rewording](text) != text


async def _reworded(trial: Trial, text: str) -> str | None:
    if trial.condition.name != PARAPHRASE:
        return EDITS[trial.condition.name](text)
    new, flaw = await paraphrase.paraphrase(trial, text)
    trial.record(rejected=flaw is not None)
    if flaw:
        trial.record(flaw=flaw)
    return None if flaw else new


SUITE = Suite(
    name="reword",
    title="Decisions under rewording",
    about="Which decisions flip when your own requests are put in other words?",
    options=RewordOptions,
    measures=MEASURES,
    build=build,
    data="recorded requests (`sentinel export`), request bodies of any API, or a `prompt` column",
)
