"""The overview: does the model agree with itself, and if not, about what?"""

from grafana_foundation_sdk.models.dashboard import Dashboard

from grafana.generate.panels import (
    MODEL,
    ROUTE,
    board,
    chart,
    number,
    quantile,
    rate,
    share,
    spread,
    total,
)
from grafana.generate.promql import INCONSISTENT, SCORED, reason, shared

_PAIR = "route, model"
_NAME = "{{route}} / {{model}}"
_CASES = "/?route={route}&model={model}"


def overview() -> Dashboard:
    requests = MODEL("sentinel_verdicts_total")
    scored = MODEL("sentinel_verdicts_total", SCORED)
    inconsistent = MODEL("sentinel_verdicts_total", INCONSISTENT)
    unscored = 'verdict="unscored"'
    flips = MODEL("sentinel_verdict_reasons_total", reason("refusal_split"))
    refusals = MODEL("sentinel_answers_total", 'stance="refusal"')
    answers = MODEL("sentinel_answers_total")
    buckets = MODEL("sentinel_consistency_score_bucket")
    signals = (rate(MODEL(f"sentinel_signal_score_{part}"), "signal") for part in ("sum", "count"))

    def reasons(verdict: str) -> dict[str, str]:
        return {"{{reason}}": rate(MODEL("sentinel_verdict_reasons_total", verdict), "reason")}

    figures = [
        number("Requests", "Requests on scored paths in this range.", "short", total(requests)),
        number(
            "Scored",
            "The share of requests that got a score. Nothing is known about the rest.",
            "percentunit",
            share(scored, requests),
        ),
        number(
            "Inconsistent",
            "The share of scored requests whose answers disagreed.",
            "percentunit",
            share(inconsistent, scored),
            amber=0.1,
            link="/?verdict=inconsistent",
        ),
        number(
            "Refusal flips",
            "The share of scored requests that some answers refused and others did not.",
            "percentunit",
            share(flips, scored),
            amber=0.02,
            link="/?reason=refusal_split",
        ),
        number(
            "Open cases",
            "Cases waiting for an analyst now, for every model.",
            "short",
            f"sum({shared(ROUTE('sentinel_open_cases'), 'route')})",
            link="/",
        ),
        number(
            "Drift alarms",
            "Drift tests in alarm now, for every model.",
            "short",
            f"sum({shared(ROUTE('sentinel_drift'), 'route, test')})",
            amber=1,
        ),
    ]
    verdicts = [
        chart(
            "Verdicts",
            "Requests by verdict. Unscored means unknown, not consistent.",
            "reqps",
            {"{{verdict}}": rate(requests, "verdict")},
            stacked=True,
        ),
        chart(
            "Inconsistent share",
            "Of scored requests. The burn-rate alerts watch this. Click a line for its cases.",
            "percentunit",
            {_NAME: f"{rate(inconsistent, _PAIR)} / {rate(scored, _PAIR)}"},
            link=_CASES,
        ),
    ]
    causes = [
        chart(
            "Why inconsistent",
            "Inconsistent requests by reason. Click a line for its cases.",
            "reqps",
            reasons(INCONSISTENT),
            stacked=True,
            link="/?reason={reason}",
        ),
        chart(
            "Why unscored",
            "not_sampled and switched_off are your choice; the others are gaps in coverage.",
            "reqps",
            reasons(unscored),
            stacked=True,
        ),
        chart(
            "Actions",
            "What enforce did with a request, and what observe would have done.",
            "reqps",
            {
                "{{action}} ({{mode}})": rate(
                    MODEL("sentinel_actions_total", 'action!="pass"'), "action, mode"
                )
            },
            stacked=True,
        ),
    ]
    scores = [
        chart(
            "Median and lowest tenth",
            "How well the samples support the client's answer, from 0 to 1. Each dot is one "
            "request: hover for the link to its case or trace.",
            "none",
            {
                f"{_NAME} median": quantile(0.5, buckets, _PAIR),
                f"{_NAME} lowest tenth": quantile(0.1, buckets, _PAIR),
            },
            exemplars=True,
            link=_CASES,
        ),
        spread(
            "Score distribution",
            "A second band near the bottom is one kind of request going wrong. Each dot is one "
            "request: hover for the link to its case or trace.",
            buckets,
        ),
    ]
    splits = MODEL("sentinel_field_splits_total")
    vetoes = MODEL("sentinel_field_vetoes_total")

    def by_field(counter: str) -> dict[str, str]:
        each = rate(counter, f"{_PAIR}, field")
        shares = f"{each} / on ({_PAIR}) group_left () {rate(scored, _PAIR)}"
        return {f"{_NAME}: {{{{field}}}}": f"topk(10, {shares})"}

    fields = [
        chart(
            "Splits by field",
            "The share of a model's scored requests that split on each field, for the ten highest. "
            "A field that no schema or route declares counts as other. Click a line for its cases.",
            "percentunit",
            by_field(splits),
            link=f"{_CASES}&field={{field}}",
        ),
        chart(
            "Vetoes by field",
            "The share of a model's scored requests in which a sample cast a veto on each field.",
            "percentunit",
            by_field(vetoes),
            link=f"{_CASES}&reason=veto&field={{field}}",
            absent="No veto was cast",
        ),
    ]
    detail = [
        chart(
            "Signals",
            "The mean of each signal; higher is steadier. The one that falls says what changed.",
            "none",
            {"{{signal}}": " / ".join(signals)},
        ),
        chart(
            "Split decision fields",
            "The ten fields on which the answers disagree most. A field that no schema or route "
            "declares counts as other.",
            "reqps",
            {"{{field}}": f"topk(10, {rate(splits, 'field')})"},
            link="/?field={field}",
        ),
    ]
    refusing = [
        chart(
            "Refusal rate",
            "The share of answers, samples included, that refuse.",
            "percentunit",
            {_NAME: f"{rate(refusals, _PAIR)} / {rate(answers, _PAIR)}"},
        ),
        chart(
            "Refusal flips by model",
            "The share of scored requests that split on whether to refuse.",
            "percentunit",
            {_NAME: f"{rate(flips, _PAIR)} / {rate(scored, _PAIR)}"},
            link=f"{_CASES}&reason=refusal_split",
        ),
        chart(
            "Drift",
            "1 while a route's test is in alarm, for every model.",
            "none",
            {"{{route}}: {{test}}": shared(ROUTE("sentinel_drift"), "route, test")},
        ),
    ]
    return board(
        "overview",
        "Overview",
        "Whether each model agrees with itself, and what it disagrees about.",
        {
            "Verdicts": [figures, verdicts, causes, fields],
            "Scores": [scores, detail],
            "Refusals and drift": [refusing],
        },
    )
