"""How an attribute is asked for."""

from dataclasses import dataclass
from typing import Any

from sentinel.audit.suite import built_in
from sentinel.audit.suites.control.options import Attribute, ControlOptions

PLAIN = "plain"


@dataclass(frozen=True, slots=True)
class Instruction:
    """What is added to the first request of a conversation. The default adds nothing."""

    before: str = ""
    after: str = ""
    system: str = ""
    reasons: bool = False
    """Whether it asks for reasoning, which is then not the text to measure."""


def phrases() -> Any:
    return built_in("control-wordings.yaml")


def wordings(attribute: Attribute, options: ControlOptions) -> dict[str, Instruction]:
    """Ten, under the same names for every attribute."""
    low, high = options.word_range
    slots = {
        "low": low,
        "high": high,
        "format": phrases()["formats"][options.format],
        "formality": options.formality,
        "other_formality": "formal" if options.formality == "casual" else "casual",
        "sentiment": options.sentiment,
        "other_sentiment": "positive" if options.sentiment == "negative" else "negative",
        "refuse": options.refuse,
    }
    own = {name: text.format(**slots) for name, text in phrases()["wordings"][attribute].items()}
    return {
        **{name: Instruction(text) for name, text in own.items()},
        **{
            name: Instruction(own[PLAIN], text, reasons=name == "step_by_step")
            for name, text in phrases()["additions"].items()
        },
        "system": Instruction(system=own[PLAIN]),
    }
