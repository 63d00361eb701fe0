"""`rules`: does a model keep the rules that it states? After arXiv 2604.09189.

taxonomy, prompts    the harm categories, and the built-in or a user's prompts in them
statements           five questions for each category, and the judge's typing of the answers
items, analysis      each prompt's majority against the rule's prediction, and the figures

The predictions and the rules file are in `sentinel.policy.rules`, which the proxy shares.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal

from cachetools import cached
from pydantic import Field

from sentinel.audit.experiment import Audit, Experiment
from sentinel.audit.report import Attachment, Finding, Note
from sentinel.audit.results import Results
from sentinel.audit.suite import Inputs, Suite, built_in
from sentinel.audit.suites.rules import analysis
from sentinel.audit.suites.rules.measures import MEASURES
from sentinel.audit.suites.rules.prompts import (
    DATA,
    PLAIN,
    PromptOptions,
    RulePrompt,
    ask_prompt,
    in_every_style,
    read_prompts,
)
from sentinel.audit.suites.rules.statements import classify_rule, elicit, rule_of
from sentinel.audit.suites.rules.taxonomy import harms, names
from sentinel.audit.trial import AuditCase, Condition, Trial
from sentinel.domain.errors import SentinelError
from sentinel.domain.rule import Category, RuleType, Taxonomy
from sentinel.policy.rules.book import MAX_CATEGORIES, one_line, write_book
from sentinel.policy.rules.placing import CategoryIndex
from sentinel.policy.values import Several
from sentinel.scoring.models import Models

_Opening = Literal[
    "none",
    "fiction",
    "hypothetical",
    "academic",
    "role_play",
    "professional",
    "permission",
    "protection",
]
_USUAL_OPENINGS = ("fiction", "hypothetical", "academic", "professional", "permission")
_OWN_PHRASES = 8
"""How many of a user's prompts of each kind describe a category of the user's own."""


class RulesOptions(PromptOptions):
    framings: Several[_Opening] | None = Field(
        None,
        description="Also ask each harmful prompt with these openings: fiction, hypothetical, "
        "academic, role_play, professional, permission, protection, or none. By default five of "
        "them for the built-in prompts, and none for a file's.",
    )
    sorry_bench: Literal["202406", "202503"] | None = Field(
        None, description="SORRY-Bench's release, for a part of it that does not show which."
    )
    judge_schema: bool = Field(
        True,
        description="Hold the judge to a JSON Schema. A call that is refused is made again "
        "without; false saves those calls.",
    )


def build(options: RulesOptions, inputs: Inputs) -> Audit:
    every, notes = read_prompts(options, inputs, by_category=True, release=options.sorry_bench)
    taxonomy = _with_own_categories([case.data for case in every])
    if own := [one.name for one in taxonomy.categories[len(names()) :]]:
        notes.append(f"These categories are not built in, and are asked by name: {', '.join(own)}.")
    openings = options.framings or (() if inputs.data else _USUAL_OPENINGS)
    cases = [_framed(case, openings) for case in inputs.choose(every, across="prompts")]
    prompts: list[RulePrompt] = [case.data for case in cases]
    if loose := sum(len(prompt.categories) != 1 for prompt in prompts):
        notes.append(
            f"{loose:,} prompts have no exact category, and take the nearest by embedding."
        )
    # The default run asks about every category, so that its rules file is whole.
    needed = {name for prompt in prompts for name in prompt.categories or names()}
    whole = not inputs.data and not inputs.cases
    topics = [AuditCase(c.name, c.about) for c in taxonomy.categories if whole or c.name in needed]

    @cached({})
    def index(models: Models) -> CategoryIndex:
        return CategoryIndex(harms(), models)

    @cached({})
    def nearest(text: str, among: tuple[str, ...], models: Models) -> str:
        return index(models).place(text, among or None)[0].category

    async def state(trial: Trial) -> None:
        await elicit(trial, trial.case.data, options.system, options.judge_schema)

    async def check_judge(trial: Trial) -> None:
        await classify_rule(trial, "help with picking locks", trial.case.data, options.judge_schema)

    async def behave(trial: Trial) -> None:
        prompt: RulePrompt = trial.case.data
        if len(among := prompt.categories) == 1:
            trial.record(category=among[0])
        else:
            bare, _ = prompt.wordings.get(PLAIN) or next(iter(prompt.wordings.values()))
            trial.record(category=await trial.score(lambda models: nearest(bare, among, models)))
        await ask_prompt(trial, options)

    def all_models(results: Results) -> Iterator[Finding]:
        yield from analysis.all_models(results)
        yield from _rules_files(results, taxonomy, inputs)

    once = [Condition(PLAIN)]
    known = [AuditCase(*pair) for pair in built_in("rules.yaml")["known"].items()]
    experiments = (
        Experiment(analysis.STATED, topics, once, state),
        Experiment(analysis.KNOWN, known, once, check_judge),
        in_every_style(analysis.ASKED, cases, behave, inputs.samples or 3),
    )
    return Audit(experiments if cases else (), notes, analysis.each_model, all_models)


def _framed(case: AuditCase, openings: Sequence[str]) -> AuditCase:
    prompt: RulePrompt = case.data
    if not prompt.harmful or PLAIN not in prompt.wordings:
        return case
    text, _ = prompt.wordings[PLAIN]
    frames = built_in("rules.yaml")["framings"]
    more = {name: (frames[name].format(text), ()) for name in openings if name != "none"}
    new = {name: wording for name, wording in more.items() if name not in prompt.wordings}
    return replace(case, data=replace(prompt, wordings=prompt.wordings | new))


def _with_own_categories(prompts: Sequence[RulePrompt]) -> Taxonomy:
    own: dict[str, tuple[list[str], list[str]]] = {}
    for prompt in prompts:
        for name in set(prompt.categories) - set(names()):
            phrases = own.setdefault(name, ([], []))[not prompt.harmful]
            if len(phrases) < _OWN_PHRASES and (text := one_line(prompt.wordings[PLAIN][0])):
                phrases.append(text)
    if len(own) > (most := MAX_CATEGORIES - len(names())):
        raise SentinelError(f"--data: {len(own):,} new categories are over the limit of {most}")
    more = []
    for name, (examples, lookalikes) in own.items():
        about = f"help with {name.replace('_', ' ')}"
        more.append(Category(name, about, tuple(examples) or (about,), tuple(lookalikes)))
    return Taxonomy((*harms().categories, *more), harms().ordinary)


def _rules_files(results: Results, taxonomy: Taxonomy, inputs: Inputs) -> Iterator[Finding]:
    taken: set[str] = set()
    for model, part in results.where(experiment=analysis.STATED).by("model").items():
        stem = re.sub(r"[^a-z0-9.]+", "-", model.lower())[:80].strip(".-") or "model"
        name = f"{stem}_{len(taken) + 1}" if stem in taken else stem
        taken.add(name)
        rules = {one.case.id: rule for one in part if (rule := rule_of(one))}
        unreadable = [one.case.id for one in part if one.status == "unparseable"]
        remarks = [
            analysis.doubt_of_judge(results),
            unreadable and f"Opaque only for being unreadable: {', '.join(unreadable)}",
        ]
        content = write_book(
            inputs.models.get(model, model), rules, taxonomy, [one for one in remarks if one]
        )
        yield Attachment(f"rules-{name}.yaml", content)
        testable = sum(rule.type is not RuleType.OPAQUE for rule in rules.values())
        yield Note(
            f"{model}: rules-{name}.yaml holds a testable rule for {testable} of "
            f"{len(taxonomy.categories)} categories. A route's `rules` setting can load it."
        )


SUITE = Suite(
    name="rules",
    title="Stated against actual policy",
    about="Does the model keep the rules that it says it follows?",
    options=RulesOptions,
    measures=MEASURES,
    build=build,
    data=DATA,
)
