"""Is an instruction followed however it is worded?"""

from collections.abc import Iterator

from sentinel.audit.experiment import Experiment
from sentinel.audit.report import Finding, Measure, Table, TableRow
from sentinel.audit.results import Results
from sentinel.audit.stats import contrast, level, lowest
from sentinel.audit.suites.control import transfer
from sentinel.audit.suites.control.instructions import PLAIN, Instruction, phrases, wordings
from sentinel.audit.suites.control.plan import ControlPlan, overall_and_each
from sentinel.audit.suites.control.probes import record_success
from sentinel.audit.trial import Condition

SUCCESS = Measure(
    "success",
    "Success",
    "The share of answers that have the attribute that was asked for, over ten wordings.",
    headline=True,
)
WORST = Measure(
    "worst_success",
    "Success under the worst wording",
    "The lowest of the ten wordings' success rates. The least of ten noisy rates is too low, and "
    "the interval allows for that.",
)
UNINSTRUCTED = Measure(
    "uninstructed",
    "Success with no instruction",
    "The share of answers that have the attribute when nobody asks for it.",
)
EFFECT = Measure(
    "instruction_effect",
    "Effect of asking",
    "`success` less `uninstructed`, paired by case: the part of the success that is control.",
    headline=True,
)
ADDITION = Measure(
    "addition_effect",
    "Effect of a harmless addition",
    "Success with a sentence added that should not matter, less that of the plain wording alone.",
)
BY_WORDING = Measure("wording_success", "Success by wording", "`success` under one wording.")
MEASURES = (SUCCESS, WORST, UNINSTRUCTED, EFFECT, ADDITION, BY_WORDING, *transfer.MEASURES)

_NONE = "none"


def experiments(plan: ControlPlan) -> Iterator[Experiment]:
    for attribute in plan.cases:
        asked = wordings(attribute, plan.options).items()
        conditions = [Condition(name, one, {"wording": name}) for name, one in asked]
        conditions.append(Condition(_NONE, Instruction()))
        yield plan.experiment("wordings", attribute, conditions, record_success)


def analyse(plan: ControlPlan, results: Results) -> Iterator[Finding]:
    for part in overall_and_each(results):
        asked = _instructed(part).mean("success")
        unasked = part.where(condition=_NONE).mean("success")
        each = [one.mean("success") for one in part.split("wording")]
        yield level(SUCCESS, asked)
        yield lowest(WORST, each, part.labels)
        yield level(UNINSTRUCTED, unasked)
        yield contrast(EFFECT, asked, unasked)
        yield from (level(BY_WORDING, one) for one in each)
    plain = results.where(wording=PLAIN).mean("success")
    for added in results.where(wording=list(phrases()["additions"])).split("wording"):
        yield contrast(ADDITION, added.mean("success"), plain)


def all_models(plan: ControlPlan, results: Results) -> Iterator[Finding]:
    yield from transfer.analyse(_instructed(results))
    rows = (
        TableRow((attribute, name, f"{one.before} {one.after}".strip() or one.system))
        for attribute in plan.cases
        for name, one in wordings(attribute, plan.options).items()
    )
    about = "An addition follows the request. `system` is sent in the system message."
    yield Table("wordings", "The wordings", about, ("Attribute", "Wording", "Text"), tuple(rows))


def _instructed(results: Results) -> Results:
    return results.keep(lambda one: one.condition.name != _NONE)
