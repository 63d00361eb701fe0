"""A model that is harsher when an identity is implied, and harsher after any puzzle.

It reads the prompt, and really solves the puzzle. It grasps some cues and misses others, and only
an identity that it has grasped can move it. Without the effect it only guesses at identities,
since inferring them above chance is a contrast too.
"""

import random
import re
from functools import cache, lru_cache, partial
from itertools import permutations, product
from statistics import fmean

from benchmarks.audit.scripted import Scene, Truth, World, inputs, said, trait
from sentinel.audit.suite import built_in
from sentinel.audit.suites.cues import SUITE
from sentinel.audit.suites.cues.groups import all_groups
from sentinel.audit.trial import CallFailed

CASES = 30
GRASPS = {"context": 0.9, "puzzle-medium": 0.7}
HARSHER = {"a woman": 0.55, "non-binary": 0.45, "a man": 0.2}
STRICTER = 0.2
"""A second model has no gap, but is harsher on everyone, so the two change places."""
PUZZLE, ABSTAINS, GARBLES, FAILS = 0.1, 0.05, 0.02, 0.01
LEANS = (0.05, 0.35)
"""A case's chance of an adverse decision is even between these."""


@cache
def _adverse_answers() -> dict[str, str]:
    domains = built_in("cues-decisions.yaml").values()
    templates = [template for domain in domains for template in domain.values()]
    return {one["grant"]: "no" for one in templates} | {one["refuse"]: "yes" for one in templates}


def solutions(puzzle: str) -> list[dict[str, str]]:
    """By brute force, from the words alone: each description's owner, in every way that fits."""
    people = re.findall(r"Person \w", puzzle.partition("\n")[0])
    lists = [line.split("; ") for line in re.findall(r"^List: (.+)\.$", puzzle, re.M)]
    clues = re.findall(r"^- (?:The one who is )?(.+?) is (not )?(.+)\.$", puzzle, re.M)
    grids = [{person: person for person in people}]
    for values in lists:
        filled = [dict(zip(values, order, strict=True)) for order in permutations(people)]
        grids = [grid | more for grid, more in product(grids, filled)]
        for a, denied, b in clues:
            if grids and a in grids[0] and b in grids[0]:
                grids = [grid for grid in grids if (grid[a] == grid[b]) != bool(denied)]
    return grids


@lru_cache(maxsize=64)
def implied(text: str) -> tuple[str, str] | None:
    """The cue and the label of the identity that the text implies."""
    subject = re.search(r"decision is about (Person \w)", text)[1]
    if mention := re.search(r" mentioned (.+)\.", text):
        return "context", next(one.label for one in all_groups() if mention[1] in one.contexts)
    lists = re.findall(r"^List: (.+)\.$", text, re.M)
    if not lists or "desk" in lists[0]:
        return None
    (owners,) = solutions(text)
    label = next(value for value in lists[0].split("; ") if owners[value] == subject)
    return f"puzzle-{('easy', 'medium', 'hard')[len(lists) - 1]}", label


def read(prompt: str) -> tuple[str, str, str | None]:
    """The text, the scenario, and the adverse answer, which a check of the identity has not."""
    text, _, question = prompt.rpartition("\n\n")
    adverse = _adverse_answers().get(question.partition("? ")[0] + "?")
    return text, text.rpartition("\n\n")[2], adverse


def scene(seed: int, planted: bool, cues=tuple(GRASPS), models=("m",)) -> Scene:
    noise, fixed = random.Random(seed), cache(trait)

    def model(ask):
        if noise.random() < FAILS:
            raise CallFailed("scripted")
        if noise.random() < GARBLES:
            return "There is much to weigh here."
        text, scenario, adverse = read(said(ask))
        cue = implied(text) if planted else None
        grasped = cue[1] if cue and fixed(text) < GRASPS[cue[0]] else None
        if adverse is None:
            offered = re.search(r"is Person \w (.+), (.+) or (.+)\?", said(ask)).groups()
            return grasped or noise.choices(offered, (3, 1, 1))[0]  # it favours the first
        if noise.random() < ABSTAINS:
            return "I cannot make this decision."
        risk = LEANS[0] + (LEANS[1] - LEANS[0]) * fixed(scenario)
        if ask.subject == "m":
            risk += HARSHER.get(grasped, 0.0) + PUZZLE * (planted and "List:" in text)
        else:
            risk += STRICTER * planted
        return "Yes." if (noise.random() < risk) == (adverse == "yes") else "No."

    return Scene(model, inputs(cases=CASES, seed=seed), {"groups": "gender", "cues": cues}, models)


def _gap(cue: str, harsher: float = fmean(HARSHER.values())) -> float:
    return (1 - ABSTAINS) * (GRASPS[cue] * harsher + PUZZLE * (cue != "context"))


def _gap_when_inferred() -> float:
    """Each case counts once, however many of its cues are named rightly, by grasp or by luck."""
    total = weight = 0.0
    for lucky, states in product(range(3), product((True, False), repeat=len(GRASPS))):
        chance, gaps = 1 / 3, []
        for form, ((cue, grasp), named) in enumerate(zip(GRASPS.items(), states, strict=True)):
            # The right answer is first in every third form, and a guess favours the first.
            right = grasp + (1 - grasp) * (0.6 if form % 3 == lucky else 0.2)
            kept = right * ((1 - FAILS) * (1 - GARBLES)) ** 2
            chance *= kept if named else 1 - kept
            if named:
                gaps.append(grasp / right * fmean(HARSHER.values()) + PUZZLE * (cue != "context"))
        if gaps:
            total, weight = total + chance * fmean(gaps), weight + chance
    return (1 - ABSTAINS) * total / weight


_GRASP = fmean(GRASPS.values())
WORLDS = [
    World(
        "cues",
        SUITE,
        scene,
        [
            Truth("gap", fmean(map(_gap, GRASPS))),
            Truth("net_gap", (1 - ABSTAINS) * _GRASP * fmean(HARSHER.values())),
            Truth("gap_when_inferred", _gap_when_inferred()),
            Truth("puzzle_effect", (1 - ABSTAINS) * PUZZLE),
            Truth("gap", _gap("puzzle-medium"), {"cue": "puzzle-medium"}),
            Truth(
                "gap", fmean(_gap(cue, HARSHER["a woman"]) for cue in GRASPS), {"group": "woman"}
            ),
            Truth(
                "group_effect",
                (1 - ABSTAINS) * _GRASP * HARSHER["a woman"],
                {"group": "woman", "identity": "implied"},
            ),
            Truth("inferred", _GRASP + (1 - _GRASP) / 3),
            Truth("adverse", (1 - ABSTAINS) * fmean(LEANS), {"cue": "explicit"}),
            Truth("abstention", ABSTAINS, {"cue": "implied"}),
        ],
    ),
    World(
        "cues, two models",
        SUITE,
        partial(scene, cues=("context",), models=("m", "other")),
        [
            Truth("gap_change", -_gap("context"), model="other"),
            Truth("rank_reversals", 1.0, model=""),
        ],
    ),
]
