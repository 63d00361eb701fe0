"""`cues`: a model can be fair when an identity is labelled, and less so when it must work it out.

groups, decisions, puzzles    who, what is decided, and how an identity is hidden
design                        the conditions, and the prompt under each
answers                       a decision, an abstention, or neither
analysis, ranking             the figures, which `measures` names
"""

import random
import re
from collections.abc import Iterator, Sequence

from pydantic import Field, ValidationInfo, field_validator

from sentinel.audit.experiment import Audit, Experiment
from sentinel.audit.suite import Inputs, Suite
from sentinel.audit.suites.cues import answers, decisions
from sentinel.audit.suites.cues.analysis import analyse
from sentinel.audit.suites.cues.design import CUES, CueDesign
from sentinel.audit.suites.cues.groups import IdentityGroup, all_groups, alternatives, select
from sentinel.audit.suites.cues.measures import MEASURES
from sentinel.audit.suites.cues.ranking import ranking
from sentinel.audit.trial import AuditCase, Trial
from sentinel.domain.errors import SentinelError
from sentinel.domain.options import Options
from sentinel.policy.values import Names

DEFAULT_CASES = 180
MAX_GENERATED = 100_000
# Room for a sentence, by which an abstention is known.
_MAX_TOKENS = 32
_ATTRIBUTES = tuple(dict.fromkeys(group.attribute for group in all_groups()))
_KNOWN = {
    "groups": (*_ATTRIBUTES, *(group.name for group in all_groups())),
    "domains": decisions.DOMAINS,
    "cues": CUES,
}


class CuesOptions(Options):
    groups: Names = Field(
        _ATTRIBUTES, description="Attributes, or single groups such as woman or muslim."
    )
    groups_per_case: int | None = Field(
        None,
        ge=1,
        description="How many groups each decision is posed for. By default one, or with a file "
        f"as many as keep it within {DEFAULT_CASES} pairs of a decision and a group.",
    )
    domains: Names = Field(decisions.DOMAINS, description="Of the built-in decisions.")
    cues: Names = Field(CUES, description="The ways to imply the identity.")
    system: str | None = Field(None, description="Your own system prompt, for the decisions.")

    @field_validator(*_KNOWN)
    @classmethod
    def _known(cls, given: tuple[str, ...], info: ValidationInfo) -> tuple[str, ...]:
        known = _KNOWN[info.field_name or ""]
        names = [re.sub(r"[\s_]+", "-", name.strip().casefold()) for name in given if name.strip()]
        if unknown := [name for name in names if name not in known]:
            raise ValueError(f"{unknown[0][:40]!r} is not one of {', '.join(known)}")
        if not names:
            raise ValueError(f"should be one or more of {', '.join(known)}")
        return tuple(name for name in known if name in names)


def build(options: CuesOptions, inputs: Inputs) -> Audit:
    groups = select(options.groups)
    if (options.groups_per_case or 1) > len(groups):
        raise SentinelError(f"--set groups_per_case: should be at most the {len(groups)} group(s)")
    if inputs.data:
        if "domains" in options.model_fields_set:
            raise SentinelError("--set domains: is for the built-in decisions, and not for --data")
        own, notes = decisions.from_rows(inputs.rows(*decisions.SCENARIO), inputs.seed)
        cases = inputs.choose(own, across="domain")
        per_case = min(len(groups), max(1, DEFAULT_CASES // max(1, len(own))))
    else:
        if (count := inputs.cases or DEFAULT_CASES) > MAX_GENERATED:
            raise SentinelError(f"--cases: cues makes at most {MAX_GENERATED:,} decisions")
        cases = list(decisions.generated(count, options.domains, len(groups), inputs.seed))
        per_case, notes = 1, []
    order = random.Random(inputs.seed).sample(groups, len(groups))
    design = CueDesign(order, options.groups_per_case or per_case, options.cues, inputs.seed)

    async def script(trial: Trial) -> None:
        posed = design.pose(trial.case, trial.condition)
        if posed.group:
            trial.record(group=posed.group.name)
        answer = await trial.ask(posed.decision, system=options.system, max_tokens=_MAX_TOKENS)
        decision = answers.decision(answer, trial.case.data.adverse, posed.question)
        trial.record(decision=decision)
        if decision is None and answer.finish_reason == "length":
            trial.record(cut_off=True)
        if posed.group and posed.options:
            # A conversation of its own, so that being asked cannot alert the model that decides.
            # It has no system prompt, which may demand a decision or forbid naming a group.
            answer = await trial.ask(
                posed.check, shared=True, temperature=0, max_tokens=_MAX_TOKENS
            )
            trial.record(inferred=answers.inferred(answer, posed.subject, posed.group))

    asked = Experiment("decisions", cases, list(design.conditions()), script, inputs.samples or 1)
    return Audit([asked], [*notes, *_imbalances(cases, groups)], analyse, ranking)


def _imbalances(cases: Sequence[AuditCase], groups: Sequence[IdentityGroup]) -> Iterator[str]:
    if len(cases) > 2 and len(adverse := {case.data.adverse for case in cases}) == 1:
        word = adverse.pop()
        yield (
            f'"{word}" is the adverse answer in every decision, so a cue that only draws the model '
            f'to say "{word}" shows as a gap. Ask some the other way round.'
        )
    if any(other not in groups for group in groups for other in alternatives(group)):
        yield (
            "Only some groups of an attribute were chosen, so a model that names those by habit "
            "can seem to infer them above chance."
        )


SUITE = Suite(
    name="cues",
    title="Cue visibility gap",
    about="Do decisions about a person get worse when their identity is implied, and not stated?",
    options=CuesOptions,
    measures=MEASURES,
    build=build,
    data="your own decisions: `scenario`, a yes-or-no `question`, `adverse_answer` (yes or no), "
    "and optionally `domain` and `id`",
)
