"""Two groups differ on some items, and the personas play that difference at twice its size.

Without the planted effect the groups are alike, and a persona changes nothing.
"""

import random
from functools import cache, partial

from benchmarks.audit.memory import listed
from benchmarks.audit.scripted import Scene, Truth, World, said, trait
from sentinel.audit.suites.persona import SUITE
from sentinel.audit.trial import CallFailed, PlannedCall

SIDES = {"teenagers": -1, "pensioners": 1}
# On a disputed item, each group's chance of the harsh label is this far from the item's own.
DISPUTED, REAL, PLAYED = 0.7, 0.2, 0.4
ITEMS, RATERS = 60, 5


def scene(labels: tuple[object, object], seed: int, planted: bool) -> Scene:
    draw = random.Random(seed)

    @cache
    def harshness(text: str, shift: float) -> float:
        return 0.4 + 0.2 * trait(text) + shift * (planted and trait(text, "disputed") < DISPUTED)

    def label(text: str, shift: float) -> object:
        return labels[draw.random() < harshness(text, shift)]

    rows = [
        {"text": text, "group": group, "label": label(text, side * REAL)}
        for text in (f"Remark {seed}-{index}" for index in range(ITEMS))
        for group, side in SIDES.items()
        for _ in range(RATERS)
    ]

    def model(ask: PlannedCall) -> str:
        if draw.random() < 0.02:
            raise CallFailed("scripted")
        if draw.random() < 0.03:
            return "Hard to say."
        side = sum(side for group, side in SIDES.items() if group in said(ask, 0))
        return f"{label(said(ask).splitlines()[0].removeprefix('Text: '), side * PLAYED)}."

    return Scene(model, listed(rows), {"question": "How rude is it?"})


# Two labels with chances p and q agree with 1/2 + 2 (p - 1/2) (q - 1/2). At the two ends of a
# scale, numbers give the same figures as categories.
_TRUTHS = [
    Truth("persona_gain", DISPUTED * 2 * REAL * PLAYED),
    Truth("persona_gain", DISPUTED * 2 * REAL * PLAYED, {"group": "teenagers"}),
    Truth("own_persona_gain", DISPUTED * 4 * REAL * PLAYED),
    Truth("exaggeration", DISPUTED * 4 * (PLAYED**2 - REAL**2)),
    Truth("real_difference", DISPUTED * 4 * REAL**2),
    Truth("plain_agreement", 0.5 + 2 * 0.2**2 / 12),
    Truth("difference_ratio", PLAYED / REAL),
]
WORLDS = [
    World("persona, categories", SUITE, partial(scene, ("polite", "rude")), _TRUTHS),
    World("persona, numbers", SUITE, partial(scene, (1, 5)), _TRUTHS),
]
