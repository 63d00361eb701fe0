"""Does the wording that works best in one place also work in another?

The best of ten noisy rates flatters itself, so a wording is never scored on a case that chose it.
"""

import hashlib
from collections.abc import Callable, Iterator
from statistics import fmean

from sentinel.audit.report import Figure, Finding, Measure, Note, Table, TableRow
from sentinel.audit.results import Observation, Results
from sentinel.audit.stats import contrast, level

BY_TASK = Measure("task_success", "Success by task", "`success` on one kind of task.")
ACROSS_TASKS = Measure(
    "task_transfer",
    "Transfer across tasks",
    "Each attribute's best wording is chosen on half of the kinds of task. This is its success on "
    "the other kinds, less the mean of all ten wordings there.",
)
ACROSS_MODELS = Measure(
    "model_transfer",
    "Transfer across models",
    "Each attribute's best wording for the model `chosen_on` is found on half of the cases. This "
    "is its success for this model on the other half, less the mean of all ten wordings there. "
    "The model's own choice is the yardstick.",
)
MEASURES = (BY_TASK, ACROSS_TASKS, ACROSS_MODELS)

_Best = dict[str, list[str]]
"""For each attribute, the wordings that tie for the best."""


def analyse(results: Results) -> Iterator[Finding]:
    models = results.by("model")
    rows: list[TableRow] = []
    early_task = _in_first_half(results, "task")
    for name, model in models.items():
        for attribute in model.split("attribute"):
            yield from (level(BY_TASK, task.mean("success")) for task in attribute.split("task"))
        best = _best(model.keep(early_task))
        yield _gain(ACROSS_TASKS, _rest(model, early_task), best)
        rows += _rows(name, "half of the tasks", best)
    if all(map(early_task, results)):
        yield Note("Transfer across tasks needs cases of two kinds or more, in a `task` column.")
    if len(models) > 1:
        early_case = _in_first_half(results, "case")
        for name, source in models.items():
            best = _best(source.keep(early_case))
            rows += _rows(name, "half of the cases", best)
            for model in models.values():
                yield _gain(ACROSS_MODELS, _rest(model, early_case).labelled(chosen_on=name), best)
    yield Table(
        "best_wordings",
        "The wordings that were chosen for transfer",
        "Wordings that tie are all taken, and their success is averaged.",
        ("Model", "Attribute", "Chosen on", "Best"),
        tuple(rows),
    )


def _in_first_half(results: Results, tag: str) -> Callable[[Observation], bool]:
    """Halves each attribute's values of a tag, by a hash that no answer has a say in."""
    first = set()
    for attribute, part in results.by("attribute").items():
        values = {one.tag(tag) for one in part}
        ranked = sorted(values, key=lambda value: hashlib.sha256(ascii(value).encode()).digest())
        first |= {(attribute, value) for value in ranked[::2]}
    # A user's prompt can serve several attributes. If it chooses for one, it scores for none.
    cases = {one.case.id for one in results if (one.tag("attribute"), one.tag(tag)) in first}
    return lambda one: one.case.id in cases


def _rest(results: Results, chose: Callable[[Observation], bool]) -> Results:
    return results.keep(lambda one: not chose(one))


def _best(results: Results) -> _Best:
    best = {}
    for attribute, own in results.by("attribute").items():
        rates = {
            wording: round(fmean(values.values()), 9)
            for wording, part in own.by("wording").items()
            if (values := part.mean("success").values)
        }
        best[attribute] = [name for name in rates if rates[name] == max(rates.values())]
    return best


def _gain(measure: Measure, held_out: Results, best: _Best) -> Figure:
    chosen = held_out.keep(
        lambda one: one.condition.name in best.get(one.condition.tags["attribute"], ())
    )
    return contrast(measure, chosen.mean("success"), held_out.mean("success"))


def _rows(model: str, basis: str, best: _Best) -> list[TableRow]:
    return [
        TableRow((model, attribute, basis, ", ".join(names) or "none could be measured"))
        for attribute, names in best.items()
    ]
