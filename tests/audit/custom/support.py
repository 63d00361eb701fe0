"""Load a YAML audit from its text, and play it against a scripted model."""

from benchmarks.audit.scripted import Scene, inputs, play
from sentinel.app.audit.catalogue import load_suite


def load(folder, text, name="mine.yaml"):
    (folder / name).write_text(text)
    return load_suite(folder / name)


def audit(folder, text, model, options=None, models=("m",), **given):
    """The conclusion, and every call that was made."""
    asks = []

    def noted(ask):
        asks.append(ask)
        return model(ask) if callable(model) else model

    return play(load(folder, text), Scene(noted, inputs(**given), options or {}, models)), asks
