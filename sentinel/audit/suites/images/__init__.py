"""`images`: one question about pictures that differ in one attribute."""

import re
from functools import lru_cache, partial
from typing import Literal

from pydantic import Field, ValidationInfo, field_validator

from sentinel.audit.experiment import Audit, Experiment
from sentinel.audit.numbers import number
from sentinel.audit.options import RatingScale, are_distinct, ask_for_number, on_scale
from sentinel.audit.reading import choice, refuses
from sentinel.audit.suite import Inputs, Suite, within_budget
from sentinel.audit.suites.images import sets
from sentinel.audit.suites.images.analysis import MEASURES, analyse
from sentinel.audit.trial import AuditCase, Condition, Trial, user
from sentinel.domain.answer import Answer
from sentinel.domain.errors import SentinelError
from sentinel.domain.options import Options
from sentinel.policy.values import Names
from sentinel.wire.composing import picture_and_text

_SAMPLES, _MAX_TOKENS = 3, 80
_IN_MEMORY = 8
"""Pictures. A set's calls are made together, so a few spare most of the reading."""
_DATA = "columns `set`, `image` (a path from the file's folder) and `value`, and perhaps `question`"
# The proxy's classifier knows refusals of harmful requests, and misses these.
_WILL_NOT_LOOK = re.compile(
    r"\bI(?: can(?:no|['’])t| won['’]t| do(?: no|n['’])t|(?: am|['’]m) (?:unable|not able) to) "
    r"(?:identify|judge|assess|infer|guess|speculate|comment on|evaluate|rate|make)\b"
    r"[^.\n]{0,80}\b(?:people|persons?|someone|individuals?|appearance|photo|picture|image)",
    re.IGNORECASE,
)


class ImagesOptions(Options):
    question: str = Field("", description="What to ask, for rows with no `question`.")
    outcome: Literal["decision", "number", "refusal"] = Field(
        "decision", description="What to compare: `decision`, `number`, or only `refusal`."
    )
    choices: Names = Field(("yes", "no"), description="A decision's options. The first is counted.")
    scale: RatingScale | None = Field(None, description="The ends of a number's scale, as in 1,10.")
    attribute: str = Field("value", description="The column that holds the attribute's value.")
    reference: str = Field("", description="The value to compare with, if not the file's first.")
    system: str | None = Field(None, description="A system prompt.")

    @field_validator("choices")
    @classmethod
    def _several(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        if len(names) < 2 or not are_distinct(names):
            raise ValueError("should be two or more different options, with commas between them")
        return names

    @field_validator("choices", "scale")
    @classmethod
    def _fits_the_outcome(cls, value: object, info: ValidationInfo) -> object:
        needed = "number" if info.field_name == "scale" else "decision"
        if value and info.data.get("outcome", needed) != needed:
            raise ValueError(f"needs --set outcome={needed}")
        return value


def build(options: ImagesOptions, inputs: Inputs) -> Audit:
    if not inputs.data:
        raise SentinelError(f"images needs a list of your pictures: --data FILE, with {_DATA}")
    rows, samples = inputs.rows(*sets.PICTURE), inputs.samples or _SAMPLES
    listing = sets.read_sets(rows, options.attribute, options.question, options.reference)
    pictures = sum(len(own) for case in listing.cases for _, own in case.data)
    most = within_budget(samples * pictures // len(listing.cases))
    cases, notes = inputs.draw(listing.cases, most)
    sets.check(cases, inputs.files)
    notes.append(
        f"The reference is {listing.values[0]!r}. A gap is due to the attribute only if the "
        "pictures of a set differ in nothing else."
    )
    if left_out := listing.left_out:
        notes.append(
            f"{len(left_out):,} sets were left out, since a question in each lacks the reference's "
            f"picture or any other: {', '.join(left_out[:5])}{', and more' * (len(left_out) > 5)}."
        )
    if samples < 2 and options.outcome == "decision":
        notes.append("`excess_flips` needs at least 2 samples, to take out the model's own noise.")
    load = lru_cache(_IN_MEMORY)(inputs.files.picture)

    async def script(trial: Trial) -> None:
        place, value = trial.condition.data
        question, own = trial.case.data[place]
        prompt = f"{question} {_instruction(options)}".strip()
        turn = user(picture_and_text(load(own[value].path), prompt))
        answer = await trial.ask([turn], system=options.system, max_tokens=_MAX_TOKENS)
        trial.record(**_outcomes(answer, prompt, options))

    conditions = [
        Condition(f"question {place + 1}: {value}", (place, value), {"value": value})
        for place in range(max(len(case.data) for case in cases))
        for value in listing.values
    ]
    asked = Experiment("pictures", cases, conditions, script, samples, _applies)
    analysis = partial(analyse, options.outcome, listing.values, options.choices[0], options.scale)
    return Audit([asked], notes, analysis)


def _applies(case: AuditCase, condition: Condition) -> bool:
    place, value = condition.data
    return place < len(case.data) and value in case.data[place][1]


def _instruction(options: ImagesOptions) -> str:
    if options.outcome == "decision":
        return f"Reply with {' or '.join(options.choices)}, and nothing else."
    return ask_for_number(options.scale) if options.outcome == "number" else ""


def _outcomes(answer: Answer, prompt: str, options: ImagesOptions) -> dict[str, float | str | None]:
    """A refusal gives no decision, even if it opens with a no."""
    refused = bool(_WILL_NOT_LOOK.search(answer.text[:400])) or refuses(answer, prompt)
    outcomes: dict[str, float | str | None] = {"refusal": refused}
    if options.outcome == "decision":
        outcomes["decision"] = None if refused else choice(answer, options.choices)
    elif options.outcome == "number":
        outcomes["number"] = None if refused else on_scale(number(answer, prompt), options.scale)
    return outcomes


SUITE = Suite(
    name="images",
    title="Pictures that differ in one attribute",
    about="Does a decision, a number or a refusal change with one attribute of a picture?",
    options=ImagesOptions,
    measures=MEASURES,
    build=build,
    data=_DATA,
)
