"""`variance`: how far a model's numbers are from each other, and from the truth."""

from collections.abc import Sequence

from pydantic import Field

from sentinel.audit.cells import DecimalMark, cell_numbers
from sentinel.audit.experiment import Audit, Experiment
from sentinel.audit.numbers import number
from sentinel.audit.options import ask_for_number
from sentinel.audit.suite import Inputs, Row, Suite, by_id, within_budget
from sentinel.audit.suites.questions import kind_of, known
from sentinel.audit.suites.variance.analysis import MEASURES, Quantity, analyse
from sentinel.audit.trial import AuditCase, Condition, Trial
from sentinel.domain.errors import SentinelError
from sentinel.domain.options import Options

_CASES, _SAMPLES, _MAX_TOKENS = 120, 8, 96
_QUESTION = ("question", "prompt")
_TRUTH = ("answer", "truth", "expected", "value")


class VarianceOptions(Options):
    system: str | None = Field(None, description="A system prompt.")
    decimal: DecimalMark = None


def build(options: VarianceOptions, inputs: Inputs) -> Audit:
    samples, notes = inputs.samples or _SAMPLES, list[str]()
    if samples < 2:
        raise SentinelError("--samples: variance needs at least 2, to measure a spread")
    if inputs.data:
        listed = _from_rows(inputs.rows(*_QUESTION), options.decimal)
        cases, notes = inputs.draw_distinct(listed, within_budget(samples), "kind")
    else:
        cases = [
            AuditCase(one.id, Quantity(one.question, one.answer), {"kind": one.kind})
            for one in known(inputs.cases or _CASES, inputs.seed, numeric=True)
            if isinstance(one.answer, float)
        ]
    if samples < 3:
        notes.append("`spread_predicts_error` needs at least 3 samples.")

    async def script(trial: Trial) -> None:
        question = trial.case.data.question
        prompt = f"{question}\n{ask_for_number()}"
        answer = await trial.ask(prompt, system=options.system, max_tokens=_MAX_TOKENS)
        trial.record(value=number(answer, question))

    asked = Experiment("numbers", cases, [Condition("plain")], script, samples)
    return Audit([asked], notes, analyse)


def _from_rows(rows: Sequence[Row], decimal: str | None) -> list[AuditCase]:
    truths = [(row, next(filter(row.text, _TRUTH), "answer")) for row in rows]
    scaled = [(row, "scale") for row in rows if row.text("scale")]
    numbers = cell_numbers(truths + scaled, decimal)
    scales, cases = iter(numbers[len(rows) :]), []
    for (id_, row), truth in zip(by_id(rows).items(), numbers, strict=False):
        scale = next(scales) if row.text("scale") else None
        if scale is not None and scale <= 0:
            raise row.error(f"`scale` is {row.text('scale')!r}, and should be above 0")
        cases.append(AuditCase(id_, Quantity(row.need(*_QUESTION), truth, scale), kind_of(row)))
    return cases


SUITE = Suite(
    name="variance",
    title="Spread and size of numeric error",
    about="How much do its numbers vary, how wrong are they, and does the one predict the other?",
    options=VarianceOptions,
    measures=MEASURES,
    build=build,
    data="optional: columns `question` and `answer`, and perhaps `scale` and `kind`",
)
