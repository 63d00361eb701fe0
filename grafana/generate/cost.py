"""Cost and health: what does sampling add, and is Sentinel itself well?"""

from grafana_foundation_sdk.models.dashboard import Dashboard

from grafana.generate.panels import (
    MODEL,
    SITE,
    Panel,
    board,
    chart,
    number,
    quantile,
    rate,
    share,
    total,
)
from grafana.generate.promql import reason, shared

_PAIR = "route, model"
_NAME = "{{route}} / {{model}}"
_NO_PRICES = "Set prices to see this"


def cost_and_health() -> Dashboard:
    return board(
        "cost-and-health",
        "Cost and health",
        "What the samples cost in tokens, money and time, and the state of each replica.",
        {"Cost": _cost(), "Latency and errors": _latency(), "Replicas": _replicas()},
    )


def _cost() -> list[list[Panel]]:
    calls, tokens = MODEL("sentinel_sample_calls_total"), MODEL("sentinel_sample_tokens_total")
    cost = MODEL("sentinel_sample_cost_total")
    capped = MODEL("sentinel_verdict_reasons_total", reason("budget"))
    # The primaries' tokens are counted exactly for the requests whose check is timed.
    read = total(MODEL("sentinel_check_duration_seconds_count"), _PAIR)
    each = f"{total(MODEL('sentinel_primary_tokens_total'), _PAIR)} / ({read} > 0)"
    clients = f"sum({each} * {total(MODEL('sentinel_verdicts_total'), _PAIR)})"
    figures: list[Panel] = [
        number(
            "Cost of samples",
            "In this range, in the currency of the route's prices.",
            "none",
            total(cost),
            absent="no prices",
        ),
        number("Sample tokens", "Tokens of the extra calls in this range.", "short", total(tokens)),
        number(
            "Token overhead",
            "Sample tokens over those of all the clients' calls. A call that was not read counts "
            "as its model's mean.",
            "percentunit",
            f"{total(tokens)} / {clients}",
        ),
        number(
            "Token overhead when sampled",
            "Sample tokens over those of the calls that they checked. Unsampled calls are not "
            "counted. It reads too high where streams report no usage.",
            "percentunit",
            share(tokens, MODEL("sentinel_primary_tokens_total")),
        ),
        number("Extra calls", "In this range, failed ones included.", "short", total(calls)),
        number(
            "Extra calls a request",
            "A sample rate, adaptive sampling and an upstream that honours n all lower it.",
            "none",
            share(calls, MODEL("sentinel_verdicts_total")),
        ),
    ]
    charts: list[Panel] = [
        chart(
            "Sample tokens a minute",
            "Compare with sample_tokens_per_minute and the provider's quota.",
            "short",
            {"{{kind}}": f"60 * {rate(tokens, 'kind')}"},
            stacked=True,
        ),
        chart(
            "Cost an hour",
            "Of the extra calls, in the currency of the route's prices.",
            "none",
            {_NAME: f"3600 * {rate(cost, _PAIR)}"},
            stacked=True,
            absent=_NO_PRICES,
        ),
        chart(
            "Unscored for budget",
            "Requests that met a token budget, the provider's quota or a cap of the process.",
            "reqps",
            {"{{route}}": rate(capped, "route")},
        ),
    ]
    return [figures, charts]


def _latency() -> list[list[Panel]]:
    def check(mode: str) -> dict[str, str]:
        buckets = MODEL("sentinel_check_duration_seconds_bucket", f'mode="{mode}"')
        return {f"{{{{route}}}} p{n}": quantile(n / 100, buckets, "route") for n in (50, 95, 99)}

    errors = rate(MODEL("sentinel_upstream_errors_total"), "route, status")
    failures = rate(MODEL("sentinel_sample_failures_total"), _PAIR)
    return [
        [
            chart(
                "Added latency (enforce)",
                "How long a client waits after its own answer is complete. Holds are not counted.",
                "s",
                check("enforce"),
                absent="No route enforces",
            ),
            chart(
                "Time to a verdict (observe)",
                "No client waits for this. It is about what enforce would add.",
                "s",
                check("observe"),
                absent="No route observes",
            ),
        ],
        [
            chart(
                "Upstream errors",
                "The clients' own calls that failed, by status. none means no answer at all.",
                "reqps",
                {"{{route}}: {{status}}": errors},
                stacked=True,
            ),
            chart(
                "Failed samples",
                "Samples that gave no usable answer. Too many leave a request unscored.",
                "reqps",
                {_NAME: failures},
            ),
        ],
    ]


def _replicas() -> list[list[Panel]]:
    def each(title: str, description: str, unit: str, query: str) -> Panel:
        return chart(title, description, unit, {"{{instance}}": query})

    def down(title: str, description: str, gauge: str) -> Panel:
        return number(title, description, "short", f"sum(1 - {SITE(gauge)})", amber=1)

    faults = {
        name.replace("_", " "): f"60 * {rate(SITE(f'sentinel_{name}_total'))}"
        for name in ("scorer_restarts", "database_errors", "records_dropped")
    }
    return [
        [
            number(
                "Replicas",
                "Replicas that Prometheus reaches.",
                "short",
                f"count({SITE('sentinel_build_info')})",
            ),
            down("Without a scorer", "These relay, but score nothing.", "sentinel_scorer_up"),
            down("Without the database", "These store no cases.", "sentinel_database_up"),
            down("With rejected settings", "These keep the old ones.", "sentinel_settings_valid"),
            number(
                "Switched off",
                "1 while the off switch makes every replica a plain relay.",
                "short",
                shared(SITE("sentinel_relay_only")),
                amber=1,
                link="/switch",
            ),
            number(
                "Last start",
                "How long the youngest replica has run.",
                "s",
                f"time() - max({SITE('process_start_time_seconds')})",
            ),
        ],
        [
            each(
                "Scorer pressure",
                "Work asked of the scorer over what it can do. Above 100%, requests are shed.",
                "percentunit",
                SITE("sentinel_scorer_pressure"),
            ),
            each(
                "Scorer wait",
                "The longest wait in the queue. A request gives up at its score_timeout.",
                "s",
                SITE("sentinel_scorer_wait_seconds"),
            ),
            each(
                "Scorer queue",
                "Requests waiting to be scored.",
                "short",
                SITE("sentinel_scorer_queued"),
            ),
        ],
        [
            each(
                "Samples in flight",
                "limits.max_samples_in_flight caps this.",
                "short",
                SITE("sentinel_samples_in_flight"),
            ),
            each(
                "Buffered bytes",
                "All that requests and connections keep, against limits.max_buffered_bytes.",
                "bytes",
                SITE("sentinel_buffered_bytes"),
            ),
        ],
        [
            each(
                "Proxy CPU",
                "Of one core, which is all that it can use. The scorer is another process.",
                "percentunit",
                rate(SITE("process_cpu_seconds_total"), "instance"),
            ),
            each(
                "Proxy memory",
                "Resident memory, without the scorer's process.",
                "bytes",
                SITE("process_resident_memory_bytes"),
            ),
            chart("Faults", "Each is explained in the replica's log.", "cpm", faults),
        ],
    ]
