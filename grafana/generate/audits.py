"""The audits: what did each latest run find, and do live answers keep the stated rules?"""

from grafana_foundation_sdk.models.dashboard import Dashboard

from grafana.generate.panels import (
    MODEL,
    SITE,
    Column,
    Panel,
    any_of,
    board,
    chart,
    listing,
    number,
    one_of,
    rate,
    share,
    total,
)
from grafana.generate.promql import RUN, Scope, aggregate

# The variable `job` is the proxy's. The audits have their own, and may run where no proxy does.
_AUDIT = Scope('namespace=~"$namespace", audit=~"$audit"')
_RUN = Scope(f'{_AUDIT.matchers}, run=~"$run"')
_MODEL = Scope(f'{_RUN.matchers}, model=~"$model"')
_CHOSEN = Scope(f'{_MODEL.matchers}, figure=~"$figure"')

_WHOLE = 'slice=""'
_BOUNDS = ("estimate", "lower", "upper")
_FIGURE = f"{RUN}, model, figure, slice"
_NO_RULES = "No route has checked an answer against rules"


def audits() -> Dashboard:
    both = '{__name__=~"sentinel_audit_observations|sentinel_rule_checks_total"}'
    filters = [
        any_of("namespace", both),
        any_of("audit", 'sentinel_audit_observations{namespace=~"$namespace"}'),
        any_of("run", _AUDIT("sentinel_audit_observations")),
        any_of("model", both),
        one_of("figure", _RUN("sentinel_audit_figure_info")),
        one_of("job", 'sentinel_build_info{namespace=~"$namespace"}').label("Proxy's job"),
        any_of("route", SITE("sentinel_rule_checks_total")),
    ]
    return board(
        "audits",
        "Audits",
        "What each audit's latest run found, and whether live answers keep the model's own rules.",
        {"Latest runs": _runs(), "Figures": _figures(), "Stated rules, live": _live()},
        filters,
        since="30d",
    )


def _latest(series: str, by: str) -> str:
    return aggregate("max", by, series)


def _runs() -> list[list[Panel]]:
    def observations(by: str, *which: str) -> str:
        each = _latest(_MODEL("sentinel_audit_observations", *which), f"{RUN}, model, status")
        return aggregate("sum", by, each)

    def part(status: str, by: str) -> str:
        some = observations(by, f'status="{status}"')
        return f"{some} / ({observations(by)} > 0)"

    gates = _latest(_RUN("sentinel_audit_gate_tripped"), f"{RUN}, rule")
    oldest = _RUN("sentinel_audit_answered_timestamp_seconds", 'answer="oldest"')
    age = f"time() - {aggregate('min', RUN, oldest)}"
    figures = [
        number(
            "Gates tripped",
            "The --fail-if rules that hold, or that could not be judged.",
            "short",
            f"sum({gates})",
            amber=1,
            absent="no gates",
        ),
        number(
            "Effects claimed",
            "Contrasts that stand after correction. None does not show that there is no effect.",
            "short",
            f"sum({_latest(_MODEL('sentinel_audit_claimed'), _FIGURE)})",
            amber=1,
            absent="no contrasts",
        ),
        number(
            "Oldest answer",
            "The age of the oldest answer behind these figures. Rerunning from a journal keeps it.",
            "s",
            f"max({age})",
            absent="no answers",
        ),
        number(
            "Most failed",
            "The largest share of a model's observations in one run that got no answer.",
            "percentunit",
            f"max({part('failed', f'{RUN}, model')})",
            amber=0.2,
        ),
    ]
    tables = [
        listing(
            "Runs",
            "Omitted figures are in the run's report, but are too many for gauges.",
            RUN,
            {
                "Oldest answer": Column(age, "s"),
                "Observations": Column(observations(RUN)),
                "Failed": Column(part("failed", RUN), "percentunit"),
                "Unparseable": Column(part("unparseable", RUN), "percentunit"),
                "Omitted figures": Column(_latest(_RUN("sentinel_audit_figures_omitted"), RUN)),
            },
        ),
        listing(
            "Gates",
            "The run's report says why a gate tripped.",
            f"{RUN}, rule",
            {"Gate": Column(gates, words=("passed", "tripped"))},
        ),
    ]
    return [figures, tables]


def _figures() -> list[list[Panel]]:
    def bound(scope: Scope, name: str, *more: str) -> str:
        return _latest(scope("sentinel_audit_figure", f'bound="{name}"', *more), _FIGURE)

    def table(title: str, description: str, scope: Scope, only: str = "") -> Panel:
        """The cases give a row to a figure that was not measured."""
        units = _latest(_RUN("sentinel_audit_figure_info"), f"{RUN}, figure, unit")

        def column(query: str, words: tuple[str, str] | None = None) -> Column:
            return Column(
                f"{query} * on ({RUN}, figure) group_left (unit) {units}{only}", words=words
            )

        columns = {name.capitalize(): column(bound(scope, name)) for name in _BOUNDS}
        columns["Cases"] = column(_latest(scope("sentinel_audit_cases"), _FIGURE))
        claimed = _latest(scope("sentinel_audit_claimed"), _FIGURE)
        columns["Effect"] = column(claimed, ("not shown", "claimed"))
        reading = " The interval is 95%, a share is from 0 to 1, and a blank was not measured."
        return listing(title, description + reading, f"{_FIGURE}, unit", columns)

    headlines = _RUN("sentinel_audit_figure_info", 'headline="true"')
    claims = _MODEL("sentinel_audit_claimed")
    name = "{{audit}} ({{run}}) {{model}}"
    return [
        [
            table(
                "Headline figures",
                "Each audit's main figures.",
                Scope(f"{_MODEL.matchers}, {_WHOLE}"),
                f" and on ({RUN}, figure) {headlines}",
            )
        ],
        [
            table(
                "Claimed effects",
                "Every contrast that stands after correction for the others of its run.",
                _MODEL,
                f" and on ({_FIGURE}) {claims} == 1",
            )
        ],
        [
            chart(
                "$figure from run to run",
                "The chosen figure with its 95% bounds. A step is a new run, and one that stays "
                "inside the bounds may be chance.",
                "none",
                {f"{name} {end}": bound(_CHOSEN, end, _WHOLE) for end in _BOUNDS},
                absent="Not measured, or only by slice",
                signed=True,
            ),
            chart(
                "$figure by slice",
                "The chosen figure's estimate for each group, level or category.",
                "none",
                {name + " {{slice}}": bound(_CHOSEN, "estimate", 'slice!=""')},
                absent="This figure has no slices",
                signed=True,
            ),
        ],
        [table("$figure in full", "The chosen figure and all its slices.", _CHOSEN)],
    ]


def _live() -> list[list[Panel]]:
    checks = MODEL("sentinel_rule_checks_total")
    broken = MODEL("sentinel_rule_checks_total", 'result="broken"')
    judged = MODEL("sentinel_rule_checks_total", 'result=~"kept|broken"')
    by = "route, model, category"
    figures = [
        number(
            "Rules broken",
            "Answers in this range that break a rule that their model stated.",
            "short",
            total(broken),
            amber=1,
            link="/?search=against%20its%20own%20rule",
        ),
        number(
            "Share broken",
            "Of the answers for which a rule predicts something.",
            "percentunit",
            share(broken, judged),
        ),
        number(
            "Share judged",
            "Of the checks, those that ended as kept or broken. The others say nothing either way.",
            "percentunit",
            share(judged, checks),
        ),
    ]
    detail = [
        chart(
            "Checks by result",
            "other_model means that the rules are not those of the model that answered.",
            "reqps",
            {"{{result}}": rate(checks, "result")},
            stacked=True,
            absent=_NO_RULES,
        ),
        listing(
            "Broken rules by category",
            "Over this range. The console has the answers.",
            by,
            {
                "Broken": Column(f"round({total(broken, by)} > 0)"),
                "Share": Column(f"({total(broken, by)} > 0) / {total(judged, by)}", "percentunit"),
            },
        ),
    ]
    return [figures, detail]
