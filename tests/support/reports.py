"""Reports with exactly the figures that a test wants."""

from sentinel.audit.report import Figure, Measure, ObservationCounts, Report

GAP = Measure("gap", "Gap", "A difference.", headline=True)


def figure(estimate=0.25, model="m", labels=None, **fields):
    usual = {"measure": "gap", "cases": 20, "counts": ObservationCounts(40)}
    return Figure(model=model, labels=labels or {}, estimate=estimate, **usual | fields)


def report(*figures, models=("m",), **fields):
    usual = {
        "version": "0",
        "audit": "cues",
        "title": "Cues",
        "about": "A question.",
        "created_at": "2026-03-01T00:00:00Z",
        "answered_at": ("2026-01-01T00:00:00Z", "2026-01-02T00:00:00Z"),
        "settings": {},
        "endpoints": (),
        "counts": dict.fromkeys(models, ObservationCounts(40, 3, 2)),
        "contrasts": 0,
        "measures": (GAP,),
        "tables": (),
        "notes": (),
    }
    return Report(models=tuple(models), figures=figures, **usual | fields)
