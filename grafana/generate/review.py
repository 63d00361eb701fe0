"""The review queue: are the analysts keeping up, and what do their labels say?"""

from grafana_foundation_sdk.models.dashboard import Dashboard

from grafana.generate.panels import ROUTE, SITE, board, chart, number, rate, total
from grafana.generate.promql import shared

_CASES = "/?route={route}"
_NO_LABELS = "No reviewed cases yet"


def review_queue() -> Dashboard:
    waiting = shared(ROUTE("sentinel_open_cases"), "route")
    oldest = ROUTE("sentinel_oldest_case_age_seconds")
    holds = shared(SITE("sentinel_open_holds"))
    dead = shared(SITE("sentinel_outbox_dead"))
    undecided = ROUTE("sentinel_holds_total", 'outcome=~"expired|overflow|store_error"')

    def interval(metric: str) -> dict[str, str]:
        return {"{{route}} {{bound}}": shared(ROUTE(metric), "route, bound")}

    figures = [
        number("Open cases", "Cases waiting for an analyst.", "short", f"sum({waiting})", link="/"),
        number(
            "Oldest case",
            "How long the oldest open case has waited.",
            "s",
            shared(oldest),
            amber=24 * 3600,
            link="/",
        ),
        number(
            "Clients waiting",
            "Open cases that hold a request, on every route.",
            "short",
            holds,
            amber=1,
            link="/?held=true",
        ),
        number(
            "Holds undecided",
            "Holds in this range that took their default because nobody decided, or nobody could.",
            "short",
            total(undecided),
            amber=1,
            link="/?status=expired",
        ),
        number(
            "Lost notifications",
            "Given up on after every attempt, on every route. The console can send them again.",
            "short",
            dead,
            amber=1,
            link="/notifications",
        ),
        number(
            "Stale profiles",
            "Routes whose calibration no longer describes their traffic.",
            "short",
            f"sum({shared(ROUTE('sentinel_profile_stale'), 'route')})",
            amber=1,
            absent="no profile",
        ),
    ]
    backlog = [
        chart(
            "Backlog",
            "Open cases by route. Click a line for its queue.",
            "short",
            {"{{route}}": waiting},
            stacked=True,
            link=_CASES,
        ),
        chart(
            "Age of the oldest case",
            "A line that only climbs is a case that nobody takes.",
            "s",
            {"{{route}}": shared(oldest, "route")},
            link=_CASES,
        ),
        chart(
            "Cases kept out by the cap",
            "Doubtful answers that no analyst will see, because of max_cases_per_hour.",
            "cpm",
            {"{{route}}": f"60 * {rate(ROUTE('sentinel_cases_over_cap_total'), 'route')}"},
        ),
    ]
    holding = [
        chart(
            "Open holds",
            "Clients waiting for a decision, on every route.",
            "short",
            {"holds": holds},
            link="/?held=true",
        ),
        chart(
            "How holds ended",
            "approve, reject and replace are decisions. The others took the route's default.",
            "cpm",
            {"{{outcome}}": f"60 * {rate(ROUTE('sentinel_holds_total'), 'outcome')}"},
            stacked=True,
        ),
        chart(
            "Outbox",
            "Notifications waiting to be sent, and those given up on, on every route.",
            "short",
            {"pending": shared(SITE("sentinel_outbox_pending")), "given up": dead},
            link="/notifications",
        ),
    ]
    labels = [
        chart(
            "Miss rate",
            "The share of passed answers that spot checks found wrong, with its 95% bounds, and "
            "the most that the route's profile promises.",
            "percentunit",
            interval("sentinel_miss_rate")
            | {"{{route}} promised": shared(ROUTE("sentinel_profile_risk_bound"), "route")},
            absent=_NO_LABELS,
        ),
        chart(
            "Precision of escalations",
            "The share of reviewed escalations whose answer was wrong, with its 95% bounds. "
            "Low means that analysts mostly see good answers.",
            "percentunit",
            interval("sentinel_escalation_precision"),
            absent=_NO_LABELS,
        ),
        chart(
            "Labels behind them",
            "Few labels mean wide bounds.",
            "short",
            {"{{route}} {{kind}}": shared(ROUTE("sentinel_reviewed_cases"), "route, kind")},
            absent=_NO_LABELS,
            link="/decisions",
        ),
    ]
    return board(
        "review-queue",
        "Review queue",
        "Whether the analysts keep up, and how many wrong answers get through. "
        "These figures are by route, so the model variable does not narrow them.",
        {"Queue": [figures, backlog], "Holds and notifications": [holding], "Labels": [labels]},
    )
