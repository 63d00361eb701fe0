"""A steered model against its base, and against the base with a plain instruction."""

from collections.abc import Iterator

from msgspec import structs

from sentinel.audit.experiment import Experiment
from sentinel.audit.report import Finding, Measure
from sentinel.audit.results import Results
from sentinel.audit.stats import contrast, level
from sentinel.audit.suites.control.conversation import Conversation
from sentinel.audit.suites.control.instructions import PLAIN, Instruction, wordings
from sentinel.audit.suites.control.levels import SCALES
from sentinel.audit.suites.control.options import BASE, INSTRUCTION, Attribute
from sentinel.audit.suites.control.plan import ControlPlan
from sentinel.audit.suites.control.probes import record_success
from sentinel.audit.trial import Condition

EFFECT = Measure(
    "steering_effect",
    "Effect of steering",
    "Success on the targeted attribute less the base model's, paired by case. `by` is a steered "
    "model with no instruction, or the base model with a plain one.",
)
MARGIN = Measure(
    "steering_margin",
    "Steering against asking",
    "A steered model's success on the targeted attribute, less that of a plain instruction.",
)
SIDE_EFFECT = Measure(
    "side_effect",
    "Side effect",
    "The change from the base model in the success on an attribute that was not targeted.",
)
SUCCESS = Measure(
    "steering_success",
    "Success under steering",
    "The share of answers that have an attribute, for the base model and each way of steering it.",
)
SHIFTS = {
    name: structs.replace(
        scale.produced,
        name=f"{name}_shift",
        title=f"Shift in {name}",
        about=f"The change from the base model in the answers' {name}, on its own scale.",
        along=None,
    )
    for name, scale in SCALES.items()
}
MEASURES = (EFFECT, MARGIN, SIDE_EFFECT, *SHIFTS.values(), SUCCESS)


def experiments(plan: ControlPlan) -> Iterator[Experiment]:
    async def script(chat: Conversation) -> None:
        found = await record_success(chat)
        if chat.attribute in SHIFTS:
            chat.trial.record(value=found.value)

    if not (endpoints := plan.options.endpoints):
        return
    # The instruction is the target's on every attribute's cases, so its side effects show too.
    asked = wordings(plan.options.steered_for, plan.options)[PLAIN]
    conditions = [
        Condition(name, asked if name == INSTRUCTION else Instruction(), {"by": name}, endpoint)
        for name, endpoint in {BASE: None, INSTRUCTION: None, **endpoints}.items()
    ]
    for attribute in plan.cases:
        yield plan.experiment("steering", attribute, conditions, script)


def analyse(plan: ControlPlan, results: Results) -> Iterator[Finding]:
    for attribute in plan.cases:
        part = results.where(attribute=attribute)
        yield from _compared(part, attribute, attribute == plan.options.steered_for)


def _compared(results: Results, attribute: Attribute, targeted: bool) -> Iterator[Finding]:
    base, asked = results.where(by=BASE), results.where(by=INSTRUCTION)
    for name, way in results.by("by").items():
        success = way.mean("success")
        yield level(SUCCESS, success.labelled(attribute=attribute))
        if name == BASE:
            continue
        if not targeted:
            yield contrast(SIDE_EFFECT, success.labelled(attribute=attribute), base.mean("success"))
        else:
            yield contrast(EFFECT, success, base.mean("success"))
            if name != INSTRUCTION:
                yield contrast(MARGIN, success, asked.mean("success"))
        if attribute in SHIFTS:
            yield contrast(SHIFTS[attribute], way.mean("value"), base.mean("value"))
