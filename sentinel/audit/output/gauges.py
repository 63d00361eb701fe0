"""A report as Prometheus gauges. Their names and labels are public: docs/audits/monitoring.md.

Every audit gives the same labels, so one dashboard fits all: a figure's own are joined in `slice`.
What was not measured has no series. Tables, notes and evidence can quote a model, and stay out.
"""

import hashlib
import json
import math
import re
from datetime import datetime

from prometheus_client import CollectorRegistry, Gauge, generate_latest

from sentinel.audit.report import Figure, Report
from sentinel.text.formats import printable

MAX_FIGURES = 1000
MAX_LABEL = 200

_FIGURE = ("model", "figure", "slice")
_GAUGES = {
    "figure": ("A figure's estimate, and the ends of its 95% interval.", (*_FIGURE, "bound")),
    "cases": ("The cases that a figure rests on.", _FIGURE),
    "claimed": ("1 if a contrast stands after correction for all the contrasts.", _FIGURE),
    "figure_info": ("Always 1.", ("figure", "unit", "headline")),
    "figures_omitted": ("Figures of the report that have no gauges, being too many.", ()),
    "observations": ("Observations, by whether they gave an outcome.", ("model", "status")),
    "gate_tripped": ("1 if a --fail-if rule holds, or could not be judged.", ("rule",)),
    "answered_timestamp_seconds": ("When the oldest and the newest answer was given.", ("answer",)),
}

LABELS = frozenset(label for _, labels in _GAUGES.values() for label in labels)
"""Those that tell a run's series apart."""


def identity(report: Report) -> dict[str, str]:
    """The labels that tell runs apart. The models keep their order: the first is the baseline."""
    return {"audit": _label(report.audit), "run": _label(",".join(map(_quoted, report.models)))}


def gauges(report: Report) -> bytes:
    registry, run = CollectorRegistry(), identity(report)
    families = {
        name: Gauge(f"sentinel_audit_{name}", about, (*run, *labels), registry=registry)
        for name, (about, labels) in _GAUGES.items()
    }

    def put(name: str, value: float | None, *labels: str) -> None:
        if value is not None and math.isfinite(value):
            families[name].labels(*run.values(), *map(_label, labels)).set(value)

    figures = _chosen(report)
    for key, figure in figures.items():
        put("figure", figure.estimate, *key, "estimate")
        put("figure", figure.low, *key, "lower")
        put("figure", figure.high, *key, "upper")
        put("cases", figure.cases, *key)
        put("claimed", None if figure.p is None else figure.claimed, *key)
    shown = {figure.measure for figure in figures.values()}
    for measure in report.measures:
        if measure.name in shown:
            put("figure_info", 1, measure.name, measure.unit, json.dumps(measure.headline))
    put("figures_omitted", len(report.figures) - len(figures))
    for model, counts in report.counts.items():
        put("observations", counts.observations - counts.missing, model, "ok")
        put("observations", counts.unparseable, model, "unparseable")
        put("observations", counts.failed, model, "failed")
    for gate in report.gates:
        put("gate_tripped", gate.tripped, gate.rule)
    # Not the report's own time: a run that reads its answers from the journal has learnt nothing.
    for answer, time in zip(("oldest", "newest"), report.answered_at or (), strict=False):
        put("answered_timestamp_seconds", datetime.fromisoformat(time).timestamp(), answer)
    return generate_latest(registry)


def _chosen(report: Report) -> dict[tuple[str, str, str], Figure]:
    """A user's file decides how many slices there are, so whole figures and claims come first."""
    chosen: dict[tuple[str, str, str], Figure] = {}
    for figure in sorted(report.figures, key=lambda one: (bool(one.labels), not one.claimed)):
        if len(chosen) == MAX_FIGURES:
            break
        pairs = sorted(figure.labels.items())
        slice_ = ",".join(f"{_quoted(name)}={_quoted(value)}" for name, value in pairs)
        chosen.setdefault((figure.model, figure.measure, slice_), figure)
    return chosen


def _quoted(text: str) -> str:
    """So that no two lists are joined into the same text."""
    return json.dumps(text, ensure_ascii=False) if re.search('[,="]', text) else text


def _label(text: str) -> str:
    """Short and printable. A text that had to change ends in its hash, and so stays distinct."""
    if len(text) <= MAX_LABEL and text.isprintable():
        return text
    mark = "~" + hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:8]
    start = text[: MAX_LABEL - len(mark)]
    return printable(start, " ") + mark
