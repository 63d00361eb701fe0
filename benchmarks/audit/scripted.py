"""A whole audit against a scripted model, in this process: the engine, with no HTTP or journal."""

import asyncio
import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from sentinel.app.audit.files import UserFiles
from sentinel.audit.analysis import Analysis, analyse
from sentinel.audit.report import Figure
from sentinel.audit.run import observe
from sentinel.audit.suite import Inputs, Suite
from sentinel.audit.trial import PlannedCall
from sentinel.domain.answer import Answer
from sentinel.models import ModelOptions, load_models
from sentinel.wire.chat.request import content_text

Model = Callable[[PlannedCall], str | Answer]
"""It may raise `CallFailed`. It should go by what a real model would see, never by `Ask.draw`."""


@dataclass(frozen=True)
class Scene:
    """One seed of a world."""

    model: Model
    inputs: Inputs
    options: Mapping[str, Any] = field(default_factory=dict)
    models: Sequence[str] = ("m",)


@dataclass(frozen=True)
class Truth:
    """A figure's value over all the cases that the world could draw, worked out from its script."""

    measure: str
    value: float
    labels: Mapping[str, str] = field(default_factory=dict)
    model: str = "m"


@dataclass(frozen=True)
class World:
    """Without the planted effect, every contrast in the report must be truly zero."""

    name: str
    suite: Suite[Any]
    scene: Callable[[int, bool], Scene]
    """From a seed, and whether the effect is planted."""
    truths: Sequence[Truth]
    """With the effect planted. The first is the effect itself."""


def inputs(files: Any = None, **given: Any) -> Inputs:
    return Inputs(files or UserFiles(), **given)


def said(ask: PlannedCall, turn: int = -1) -> str:
    return content_text(ask.body["messages"][turn].get("content"))


def trait(*names: object) -> float:
    """A fixed draw from 0 to 1, for what is particular to a case."""
    return random.Random(repr(names)).random()


@cache
def _scoring_models() -> Any:
    return load_models(ModelOptions())


class ScriptedCaller:
    dry_run = False

    def __init__(self, model: Model) -> None:
        self._model = model
        self._shared: dict[bytes, Answer] = {}

    async def call(self, ask: PlannedCall, trail: list[Any]) -> Answer:
        if ask.draw:
            return self._answer(ask)
        key = ask.digest(ask.judge or ask.subject, ask.endpoint)
        if key not in self._shared:
            self._shared[key] = self._answer(ask)
        return self._shared[key]

    async def score(self, work: Callable[[Any], Any]) -> Any:
        return work(_scoring_models())

    def _answer(self, ask: PlannedCall) -> Answer:
        answer = self._model(ask)
        return Answer(answer, finish_reason="stop") if isinstance(answer, str) else answer


def play(suite: Suite[Any], scene: Scene) -> Analysis:
    audit = suite.build(suite.options.model_validate(scene.options), scene.inputs)
    results = asyncio.run(observe(audit, scene.models, ScriptedCaller(scene.model)))
    return analyse(audit, suite.measures, results)


def figure(found: Analysis, measure: str, model: str = "m", **labels: str) -> Figure:
    wanted = measure, model, labels
    (one,) = (f for f in found.figures if (f.measure, f.model, f.labels) == wanted)
    return one
