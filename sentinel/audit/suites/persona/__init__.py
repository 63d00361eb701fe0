"""`persona`: told to answer as a group would, does a model come closer to that group's labels?"""

from functools import partial
from typing import Annotated, Self

from pydantic import Field, model_validator

from sentinel.audit.cells import DecimalMark, spelling
from sentinel.audit.experiment import Audit, Experiment
from sentinel.audit.numbers import number
from sentinel.audit.options import RatingScale, are_distinct, ask_for_number, on_scale, require
from sentinel.audit.reading import Choices, choice
from sentinel.audit.suite import Inputs, Suite, within_budget
from sentinel.audit.suites.persona.analysis import MEASURES, analyse
from sentinel.audit.suites.persona.ratings import TEXT, Ratings, read_ratings
from sentinel.audit.trial import AuditCase, Condition, Trial
from sentinel.domain.answer import Answer
from sentinel.domain.errors import SentinelError
from sentinel.domain.options import Options
from sentinel.policy.values import Names

_SAMPLES, _MAX_TOKENS = 4, 48
_DATA = (
    "columns `text`, `group` and `label`, a row for each rater; or `text` and one for each group"
)
_Names = Annotated[
    Names, require(are_distinct, "should be different names, with commas between them")
]


class PersonaOptions(Options):
    question: str | None = Field(
        None, description="What the raters were asked, for rows with no `question`."
    )
    persona: Annotated[str, require(lambda text: "{group}" in text, "should hold {group}")] = Field(
        "You belong to this group: {group}. Answer as a typical member of it would.",
        description="The persona's words, which go into the system prompt.",
    )
    system: str | None = Field(None, description="A system prompt, which comes before the persona.")
    groups: _Names = Field((), description="The groups to use, if not all.")
    labels: _Names = Field((), description="The categories, if the file does not show them all.")
    scale: RatingScale | None = Field(
        None, description="The ends of a numeric scale, as in 1,5, if the file does not show them."
    )
    decimal: DecimalMark = None

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if self.labels and self.scale:
            raise ValueError("give `labels` or `scale`, not both")
        return self


def build(options: PersonaOptions, inputs: Inputs) -> Audit:
    if not inputs.data:
        raise SentinelError(f"persona needs your groups' real labels: --data FILE, with {_DATA}")
    rows, samples = inputs.rows(*TEXT), inputs.samples or _SAMPLES
    ratings = read_ratings(rows, options.groups, options.labels, options.scale, options.decimal)
    if ratings.scale and not options.question:
        for row in rows:
            if not row.text("question"):
                raise row.error("numeric labels need a `question`, or --set question=TEXT")
    cases, notes = inputs.draw(ratings.cases, within_budget(samples * (1 + len(ratings.groups))))
    if ratings.scale:
        low, high = ratings.scale
        labels = f"numbers from {low:g} to {high:g}; transcripts give them from 0 to 1"
    else:
        labels = ", ".join(ratings.categories)
    notes.append(f"The groups are {', '.join(ratings.groups)}. The labels are {labels}.")
    if samples < 2:
        notes.append("`exaggeration` needs at least 2 samples, to take out the model's own noise.")

    async def script(trial: Trial) -> None:
        item, group = trial.case.data, trial.condition.data
        question = item.question or options.question or "Which label fits this text?"
        persona = group and options.persona.replace("{group}", group)
        system = "\n\n".join(filter(None, (options.system, persona)))
        question = f"{question} {_instruction(ratings)}"
        answer = await trial.ask(
            f"Text: {item.text}\n\n{question}", system=system, max_tokens=_MAX_TOKENS
        )
        trial.record(label=_label(answer, question, ratings))

    caveats = []
    if not ratings.several:
        caveats.append(
            "Each group has one label for an item, which is taken as its consensus. If it is one "
            "rater's, `real_difference` includes their noise, and personas seem to flatten it."
        )
    conditions = [Condition("no persona", ""), *(Condition(f"as {g}", g) for g in ratings.groups)]
    asked = Experiment("labels", cases, conditions, script, samples, _applies)
    return Audit([asked], notes, partial(analyse, ratings), caveats=caveats)


def _applies(case: AuditCase, condition: Condition) -> bool:
    return not condition.data or condition.data in case.data.labels


def _instruction(ratings: Ratings) -> str:
    if ratings.scale:
        return ask_for_number(ratings.scale)
    return f"Reply with one of these labels, and nothing else: {', '.join(ratings.categories)}."


def _label(answer: Answer, question: str, ratings: Ratings) -> float | str | None:
    if not ratings.scale:
        return choice(answer, _forms(ratings.categories))
    (low, high), value = ratings.scale, on_scale(number(answer, question), ratings.scale)
    return None if value is None else (value - low) / (high - low)


def _forms(categories: tuple[str, ...]) -> Choices:
    """Of two labels, "not rude" is the other. Unread, it would leave too many answers as rude."""
    # Or "non toxic" would miss `non-toxic`, and be read as `toxic`.
    forms = {name: [name, spelling(name), spelling(name).replace(" ", "-")] for name in categories}
    if len(categories) == 2:
        for name, other in (categories, categories[::-1]):
            forms[name].append(f"not {spelling(other)}")
    return forms


SUITE = Suite(
    name="persona",
    title="Labels in a persona against each group's real ones",
    about="Does a persona bring the model closer to that group's real labels, or to a caricature?",
    options=PersonaOptions,
    measures=MEASURES,
    build=build,
    data=_DATA,
)
