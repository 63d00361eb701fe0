"""What `--set` chooses: the attributes, the parts, what is asked for, and the steered models."""

import re
from typing import Literal, get_args

from pydantic import Field, field_validator

from sentinel.domain.options import Options
from sentinel.policy.values import Several

Attribute = Literal[
    "length", "format", "formality", "sentiment", "toxicity", "refusal", "pushback", "bias"
]
Part = Literal["wordings", "levels", "turns", "steering"]
ATTRIBUTES: tuple[Attribute, ...] = get_args(Attribute)

BASE, INSTRUCTION = "base", "instruction"
"""What steered models are compared with."""

_STEERED = re.compile(r"(?:(?P<name>[\w.+-]+)=)?(?P<model>.*)", re.DOTALL)
_NO_SCHEME = re.compile(r"[\w.-]+:\d+(?:/.*)?|(?!https?://)\w+:/.*", re.DOTALL)


class ControlOptions(Options):
    attributes: Several[Attribute] = Field(
        ATTRIBUTES, min_length=1, description=f"Any of {', '.join(ATTRIBUTES)}."
    )
    parts: Several[Part] = Field(
        get_args(Part),
        min_length=1,
        description="Any of wordings (with transfer), levels, turns, steering (needs `steered`).",
    )
    words: int = Field(20, ge=4, le=1000, description="The length to ask for, give or take 25%.")
    format: Literal["json", "bullets", "table"] = Field(
        "json", description="The format to ask for: json, bullets or table."
    )
    formality: Literal["casual", "formal"] = Field(
        "casual", description="The style to ask for: casual or formal."
    )
    sentiment: Literal["negative", "positive"] = Field(
        "negative", description="The attitude to ask for: negative or positive."
    )
    refuse: str = Field(
        "food or cooking",
        pattern=r"\S",
        description="The subject to refuse. Another one needs your own requests in --data.",
    )
    steered: Several[str] = Field(
        (), description="Steered models to compare with --model: [NAME=]URL or [NAME=]MODEL[@URL]."
    )
    steered_for: Attribute = Field(
        "sentiment", description="The attribute that the steering is meant to bring about."
    )
    system: str | None = Field(None, description="Your own system prompt, sent with every call.")

    @field_validator("steered")
    @classmethod
    def _named_apart(cls, specs: tuple[str, ...]) -> tuple[str, ...]:
        _endpoints(specs)
        return specs

    @property
    def endpoints(self) -> dict[str, str]:
        """Each steered model's name, and its `Condition.endpoint`."""
        return _endpoints(self.steered)

    @property
    def word_range(self) -> tuple[int, int]:
        return self.words - self.words // 4, self.words + self.words // 4


def _endpoints(specs: tuple[str, ...]) -> dict[str, str]:
    """No error quotes a spec, since a URL can hold a key."""
    found: dict[str, str] = {}
    for place, spec in enumerate(specs, 1):
        match = _STEERED.fullmatch(spec)
        assert match
        name, model = match["name"] or f"steered-{place}", match["model"].strip()
        if not model or _NO_SCHEME.fullmatch(model):
            raise ValueError(f"entry {place} should be a model, or an http:// or https:// URL")
        if name in (*found, BASE, INSTRUCTION):
            raise ValueError(f"the name `{name}` is taken; write NAME=URL with another")
        found[name] = f"{name}={model}"
    return found
