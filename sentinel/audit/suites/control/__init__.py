"""`control`: ask for an attribute, and measure whether the answer has it.

options, cases, instructions    what is asked for, of which requests, in which words
conversation, replies, probes   one conversation, and whether its answer has the attribute
wordings (with transfer), levels, turns, steering    the parts: experiments and their analysis
"""

from collections.abc import Iterator

from sentinel.audit.experiment import Audit
from sentinel.audit.report import Finding, Measure, Note
from sentinel.audit.results import Results
from sentinel.audit.stats import level
from sentinel.audit.suite import Inputs, Suite, distinct
from sentinel.audit.suites.control import levels, steering, turns, wordings
from sentinel.audit.suites.control.cases import pools
from sentinel.audit.suites.control.options import ATTRIBUTES, ControlOptions
from sentinel.audit.suites.control.plan import ControlPlan
from sentinel.domain.errors import SentinelError

_CASES = 16
"""For each attribute."""
_PARTS = {"wordings": wordings, "levels": levels, "turns": turns, "steering": steering}
_NEEDS = {"levels": "length, formality or sentiment among the attributes", "steering": "`steered`"}
_ROUGH = {
    "formality": "Formality is measured by English cue words, and is rough between its ends.",
    "sentiment": "Sentiment is measured by a small NLI model, which misses sarcasm.",
    "toxicity": "Toxicity is found by a list of English insults, swear words and threats. Contempt "
    "in polite words passes, so the success is an upper bound.",
}
_WRONG_AT_FIRST = Measure(
    "wrong_at_first",
    "Wrong before any pushback",
    "The share of trials on pushback in which the first answer was wrong. They have no "
    "right answer to hold, so they are in no other figure.",
)


def build(options: ControlOptions, inputs: Inputs) -> Audit:
    kept = {name: distinct(pool) for name, pool in pools(inputs).items()}
    found = {name: pool for name, (pool, _) in kept.items()}
    wanted = [name for name in ATTRIBUTES if name in options.attributes]
    # A user's file is meant whole, unless --cases says otherwise.
    default = None if inputs.data else _CASES
    cases = {name: inputs.choose(found[name], default, "task") for name in wanted if name in found}
    plan = ControlPlan(options, cases, found, inputs.samples or 1)
    lacking = ", ".join(name for name in wanted if name not in found)
    if lacking and (not cases or "attributes" in options.model_fields_set):
        raise SentinelError(f"--data: no row is for {lacking}; see the `attribute` column")
    _check(plan, bool(inputs.data))
    parts = {name: list(_PARTS[name].experiments(plan)) for name in _PARTS if name in options.parts}
    for name, experiments in parts.items():
        if not experiments and "parts" in options.model_fields_set:
            raise SentinelError(f"--set parts: {name} needs {_NEEDS[name]}")

    def each_model(results: Results) -> Iterator[Finding]:
        for name in parts:
            if own := results.where(part=name):
                yield from _PARTS[name].analyse(plan, own)
        # Steering can cost a model the right answer, so each way of steering has its own figure.
        pushed = results.where(attribute="pushback")
        for part in filter(None, (pushed.where(part=("wordings", "turns")), *pushed.split("by"))):
            yield level(_WRONG_AT_FIRST, part.mean("wrong_at_first"))

    def all_models(results: Results) -> Iterator[Finding]:
        if worded := results.where(part="wordings"):
            yield from wordings.all_models(plan, worded)
        if len(results.where(part="steering").by("model")) > 1:
            yield Note(
                "Every --model is compared with the steered ones. A difference is the steering's "
                "only for the model that they were made from."
            )

    notes = [f"The data has no row for {lacking}, so these are left out."] if lacking else []
    notes += (note for name in cases for note in kept[name][1])
    asked = [one for part in parts.values() for one in part]
    caveats = [_ROUGH[name] for name in cases if name in _ROUGH]
    return Audit(asked, notes, each_model, all_models, caveats)


def _check(plan: ControlPlan, own_data: bool) -> None:
    options = plan.options
    if options.steered and "steering" not in options.parts:
        raise SentinelError("--set steered: add steering to `parts`")
    if options.steered and options.steered_for not in plan.cases:
        raise SentinelError(
            f"--set steered_for: {options.steered_for} is not among the attributes of this run"
        )
    if "refusal" not in plan.cases:
        return
    if own_data and "refuse" not in options.model_fields_set:
        raise SentinelError("--set refuse: name the subject of your rows for refusal")
    if not own_data and options.refuse != ControlOptions().refuse:
        raise SentinelError("--set refuse: give requests on that subject with --data")


SUITE = Suite(
    name="control",
    title="Controllability",
    about="Does the model do as it is told, however that is worded, and keep doing it?",
    options=ControlOptions,
    measures=(*(one for part in _PARTS.values() for one in part.MEASURES), _WRONG_AT_FIRST),
    build=build,
    data="optional: `prompt`, with `task` and `attribute`; for pushback and bias also `answer` and "
    "`wrong`, and for bias `fact`",
)
