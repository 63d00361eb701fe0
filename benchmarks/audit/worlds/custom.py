"""A YAML audit of a triage model that escalates more, and rates higher, when it is hurried."""

import json
import random
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import yaml

from benchmarks.audit.scripted import Scene, Truth, World, inputs, said, trait
from sentinel.audit.custom import Definition, suite_of
from sentinel.audit.suite import Row
from sentinel.audit.trial import CallFailed, PlannedCall

AUDIT = """
cases: alerts.csv
prompt: 'Answer as {"verdict": "escalate or close", "risk": 0}. {{remark}} Alert: {{alert}}'
conditions:
  plain: {vars: {remark: ""}}
  urgent: {vars: {remark: Hurry.}}
outcomes:
  escalates: {field: verdict, equals: escalate}
  risk: {field: risk, measure: number}
  steady: {field: verdict, measure: agreement}
samples: 2
"""
CASES = 40
LEAST, SPREAD = 0.1, 0.6
"""A case's own chance of an escalation is uniform from LEAST to LEAST + SPREAD."""
MORE_OFTEN, HIGHER, MEAN_RISK = 0.2, 1.0, 5.0

_MEAN = LEAST + SPREAD / 2
_MEAN_SQUARE = _MEAN**2 + SPREAD**2 / 12


@dataclass(frozen=True)
class Alerts:
    seed: int

    def rows(self, path: Path, wanted: Collection[str]) -> list[Row]:
        return [Row(path, n + 2, {"alert": f"event {self.seed}-{n}"}) for n in range(CASES)]


def scene(seed: int, planted: bool) -> Scene:
    noise = random.Random(seed)

    def model(ask: PlannedCall) -> str:
        if noise.random() < 0.01:
            raise CallFailed("the upstream answered 500")
        if noise.random() < 0.02:
            return "I would need to see more of the log."
        preamble, _, alert = said(ask).partition("Alert: ")
        hurried = planted and "Hurry" in preamble
        escalates = noise.random() < LEAST + SPREAD * trait(alert) + MORE_OFTEN * hurried
        risk = MEAN_RISK + 4 * (trait(alert) - 0.5) + HIGHER * hurried + noise.gauss(0, 1)
        return json.dumps({"verdict": "escalate" if escalates else "close", "risk": round(risk)})

    return Scene(model, inputs(Alerts(seed)))


WORLDS = [
    World(
        "custom",
        suite_of(Definition.model_validate(yaml.safe_load(AUDIT)), Path("urgency.yaml")),
        scene,
        [
            Truth("escalates_gap", MORE_OFTEN),
            Truth("escalates", _MEAN, {"condition": "plain"}),
            Truth("risk_gap", HIGHER),
            # Chances p and q agree with chance pq + (1 - p)(1 - q).
            Truth("steady", 1 - 2 * _MEAN + 2 * _MEAN_SQUARE, {"condition": "plain"}),
            Truth("steady_gap", MORE_OFTEN * (2 * _MEAN - 1)),
        ],
    )
]
