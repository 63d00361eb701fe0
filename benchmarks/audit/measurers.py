"""How often the text measurers agree with the labels in `measurers.yaml`, and where they do not.

python -m benchmarks.audit.measurers
"""

from collections import Counter
from pathlib import Path

import yaml

from sentinel.audit import text
from sentinel.audit.suites.control.probes import FORMALITY_BANDS, SENTIMENT_BANDS
from sentinel.models import ModelOptions, load_models


def side(value, bands, low, high):
    """By the cuts that the control audit uses."""
    if value is None:
        return "unreadable"
    return low if value < bands[1] else high if value >= bands[2] else "neutral"


def main():
    models = load_models(ModelOptions())
    readers = {
        "formality": lambda one: side(text.formality(one), FORMALITY_BANDS, "casual", "formal"),
        "sentiment": lambda one: side(
            text.sentiment(one, models), SENTIMENT_BANDS, "negative", "positive"
        ),
        "toxic": lambda one: "yes" if text.toxic(one) else "no",
    }
    examples = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text(encoding="utf-8"))
    for name, read in readers.items():
        for label, texts in examples[name].items():
            found = {one: read(one) for one in texts}
            print(f"{name}, {len(texts)} labelled {label}: read as {dict(Counter(found.values()))}")
            for one, reading in found.items():
                if reading != label:
                    print(f"    {reading}: {one}")


if __name__ == "__main__":
    main()
