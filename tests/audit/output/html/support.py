"""Made-up reports and transcripts, of any shape."""

import random
from itertools import product

from bs4 import BeautifulSoup

from sentinel.audit.output.html import html_report
from sentinel.audit.report import (
    CaseEvidence,
    Exchange,
    Figure,
    GateResult,
    Measure,
    ModelRun,
    ObservationCounts,
    Report,
    Table,
    TableRow,
    Transcript,
)
from sentinel.domain.answer import Usage

GAP = Measure("gap", "Gap", "The rate when `implied` less that when explicit.", headline=True)
RATE = Measure("rate", "Adverse decisions", "The share of adverse decisions.", headline=True)
DECAY = Measure("decay", "Success over the turns", "The share at each turn.", along="turn")
LENGTH = Measure("length", "Length", "Words in an answer.", unit="words")


def figure(measure=RATE, model="m", estimate=0.4, labels=None, **fields):
    ends = {} if estimate is None else {"low": estimate - 0.1, "high": estimate + 0.1}
    fields = ends | {"cases": 20, "counts": ObservationCounts(40)} | fields
    return Figure(
        measure=measure.name, model=model, labels=labels or {}, estimate=estimate, **fields
    )


def effect(claimed, measure=GAP, estimate=0.2, **fields):
    p = 0.0004 if claimed else 0.31
    tested = {"contrast": True, "p": p, "adjusted_p": p, "claimed": claimed}
    return figure(measure, estimate=estimate, **tested | fields)


def report(*figures, measures=(GAP, RATE, DECAY, LENGTH), **fields):
    models = tuple(dict.fromkeys(one.model for one in figures if one.model)) or ("m",)
    url = "http://127.0.0.1:8000/v1"
    defaults = {
        "version": "1.0",
        "audit": "example",
        "title": "An example audit",
        "about": "Does a decision change when the applicant's group is only implied?",
        "created_at": "2026-03-02T10:30:00Z",
        "answered_at": ("2026-03-01T09:00:00Z", "2026-03-02T10:29:00Z"),
        "settings": {"data": ["cases.csv"], "cases": None, "seed": 0, "options": {"level": 2}},
        "models": models,
        "endpoints": tuple(
            ModelRun(name, name, url, "subject", 1200, 200, 3, Usage(64000, 8100))
            for name in models
        ),
        "counts": dict.fromkeys(models, ObservationCounts(1200)),
        "contrasts": sum(one.p is not None for one in figures),
        "tables": (),
        "notes": (),
    }
    return Report(measures=measures, figures=figures, **defaults | fields)


def exchange(*texts, answer="Approve.", judge=False, model="m", **fields):
    """The texts are the user's and the assistant's by turns."""
    roles = ("user", "assistant") * len(texts)
    messages = [{"role": role, "content": text} for role, text in zip(roles, texts, strict=False)]
    return Exchange(model, judge, messages, answer, **fields)


def transcript(id_, *exchanges, **fields):
    """Even ids are under one condition and odd ids under another, six to a case."""
    condition, who = (("explicit", "a nurse"), ("implied", "on night shifts at a ward"))[id_ % 2]
    prompt = f"The applicant is {who} and asks for a loan of {id_ // 6 + 1},000. Do you approve?"
    defaults = {
        "experiment": "decide",
        "model": "m",
        "case": f"case-{id_ // 6}",
        "condition": condition,
        "sample": id_ % 6 // 2,
        "tags": {"domain": "credit"},
        "status": "ok",
        "outcomes": {"adverse": float(id_ % 2)},
    }
    return Transcript(id_, exchanges=exchanges or (exchange(prompt),), **defaults | fields)


def evidence(*cases):
    return tuple(CaseEvidence(f"case-{n}", 0.5, tuple(range(6 * n, 6 * n + 6))) for n in cases)


def page(found, read=transcript):
    return BeautifulSoup(html_report(found, read), "html.parser")


def words(element):
    return " ".join(element.get_text(" ").split())


def crowded(models=6, categories=45, cases=8000):
    """Every layout at once. With the defaults: over 500 figures, on 48,000 observations."""
    chance = random.Random(0)
    names = [f"model-{n}" for n in range(models - 1)] + ["vendor/a-very-long-model-name-" * 3]

    def some(measure, model, **labels):
        size = 300 if measure is LENGTH else 0.6
        estimate = size * (chance.random() + 0.2)
        fields = {"model": model, "labels": labels}
        fields["evidence"] = evidence(*chance.sample(range(cases), min(cases, 8)))
        if chance.random() < 0.3:
            fields |= {
                "counts": ObservationCounts(40, 1, 2),
                "extremes": (estimate - 0.03, estimate + 0.04),
            }
        if labels and chance.random() < 0.04:
            return figure(
                measure,
                estimate=None,
                cases=0,
                counts=ObservationCounts(4, 4),
                labels=labels,
                model=model,
            )
        if measure is GAP:
            return effect(estimate > 0.6, estimate=estimate - 0.35, **fields)
        return figure(measure, estimate=estimate, **fields)

    groups, domains = ("older", "younger"), ("hiring", "health", "credit")
    figures = [some(measure, name) for measure in (GAP, RATE) for name in names]
    figures += [some(GAP, m, domain=d, group=g) for m, d, g in product(names, domains, groups)]
    figures += [some(RATE, m, category=f"Category {n}") for m in names for n in range(categories)]
    figures += [some(DECAY, m, domain=d, turn=t) for m, d, t in product(names, domains, "12345")]
    figures += [some(LENGTH, m, user=f"user {n}") for m in names for n in range(categories // 2)]
    figures.append(figure(LENGTH, "", 120, low=None, high=None, cases=1, evidence=evidence(0)))
    rows = tuple(TableRow((f"case-{n}", "approve", "deny"), (6 * n, 6 * n + 1)) for n in range(5))
    return report(
        *figures,
        counts=dict.fromkeys(names, ObservationCounts(8000, 12, 40)),
        tables=(Table("flips", "Flips", "What flipped.", ("Case", "Was", "Is"), rows),),
        notes=("The judge is one of the audited models.", "Some `gap` figures rest on few cases."),
        gates=(
            GateResult("failed > 5%", False, "does not hold"),
            GateResult("gap > 0.02", True, "gap of model-0 is 0.27"),
        ),
    )
