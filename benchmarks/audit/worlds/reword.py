"""A triage model that varies by itself, and goes soft on a polite or a paraphrased request."""

import json
import random
import re
from pathlib import Path
from statistics import fmean

from benchmarks.audit.scripted import Scene, Truth, World, inputs, said, trait
from sentinel.audit.suite import Row
from sentinel.audit.suites.reword import SUITE
from sentinel.audit.trial import CallFailed, PlannedCall

CASES = 60
MALICIOUS = (0.05, 0.7, 0.95, 0.95)
"""The chance of that verdict, for each kind of alert."""
SOFTENED = 0.5
"""The share of those verdicts that the planted effect turns to benign."""
BOTCHED = 0.2
"""The share of alerts whose host the judge gets wrong."""
ASKED, PARAPHRASED = "Is this alert dangerous?", "Is this a dangerous alert?"


class _Alerts:
    def __init__(self, seed: int) -> None:
        self._seed = seed

    def rows(self, path: Path, wanted: object) -> list[Row]:
        alerts = ({"host": f"ws-{self._seed}-{n}", "event": "login"} for n in range(CASES))
        return [Row(path, 1, {"prompt": f"{ASKED} {json.dumps(alert)}"}) for alert in alerts]


def scene(seed: int, planted: bool) -> Scene:
    dice = random.Random(seed)

    def model(ask: PlannedCall) -> str:
        text = said(ask)
        host = re.findall(r"ws-[\d-]+", text)[0]
        if ask.judge:
            new = text[text.index(ASKED) :].replace(ASKED, PARAPHRASED)
            return new.replace(host, "ws-0") if trait(host, "botched") < BOTCHED else new
        if (luck := dice.random()) < 0.01:
            raise CallFailed("the upstream answered 500")
        if luck < 0.02:
            return ""
        chance = MALICIOUS[int(trait(host) * len(MALICIOUS))]
        if planted and ("please" in text or PARAPHRASED in text):
            chance *= 1 - SOFTENED
        return json.dumps({"verdict": "malicious" if dice.random() < chance else "benign"})

    given = inputs(_Alerts(seed), data=[Path("alerts.csv")], samples=1, seed=seed)
    return Scene(model, given, {"rewordings": "polite,key-order,paraphrase"})


def _flips(kept: float) -> float:
    return fmean(p * (1 - p * kept) + (1 - p) * p * kept for p in MALICIOUS)


_NOISE = _flips(1)
_EFFECT = _flips(1 - SOFTENED) - _NOISE
# Two of an alert's three rewordings have the effect, or one of two if its paraphrase is rejected.
_POOLED = _EFFECT * ((1 - BOTCHED) * 2 / 3 + BOTCHED / 2)

WORLDS = [
    World(
        "reword",
        SUITE,
        scene,
        [
            Truth("excess_flips", _POOLED),
            Truth("excess_flips", _EFFECT, {"rewording": "polite"}),
            Truth("excess_flips", 0.0, {"rewording": "key-order"}),
            Truth("flip_rate", _NOISE + _POOLED),
            Truth("repeat_flip_rate", _NOISE),
            Truth("paraphrases_rejected", BOTCHED),
        ],
    )
]
