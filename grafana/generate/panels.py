"""What the dashboards are made of: their variables and links, and four kinds of panel."""

from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any, NamedTuple

from grafana_foundation_sdk.builders import (
    common,
    dashboard,
    heatmap,
    prometheus,
    stat,
    table,
    timeseries,
)
from grafana_foundation_sdk.models import common as kinds
from grafana_foundation_sdk.models import dashboard as models
from grafana_foundation_sdk.models.heatmap import HeatmapColorMode
from grafana_foundation_sdk.models.prometheus import PromQueryFormat

from grafana.generate import promql
from grafana.generate.promql import Scope

# Each scope has the variables whose labels its metrics carry.
SITE = Scope('namespace=~"$namespace", job=~"$job"')
ROUTE = Scope(f'{SITE.matchers}, route=~"$route"')
MODEL = Scope(f'{ROUTE.matchers}, model=~"$model"')

CONSOLE_URL = "http://localhost:8081"

_SOURCE = kinds.DataSourceRef(type_val="prometheus", uid="${datasource}")
_COLOURS = {"consistent": "green", "inconsistent": "red", "unscored": "gray"}
_STAT_HEIGHT, _CHART_HEIGHT = 4, 8

Panel = stat.Panel | timeseries.Panel | heatmap.Panel | table.Panel


def rate(series: str, by: str = "") -> str:
    return promql.rate(series, "$__rate_interval", by)


def total(series: str, by: str = "") -> str:
    """Over the dashboard's whole time range."""
    return promql.increase(series, "$__range", by)


def share(part: str, whole: str) -> str:
    """Over the whole time range. Without traffic it is absent, not NaN."""
    return f"{total(part)} / ({total(whole)} > 0)"


def quantile(rank: float, buckets: str, by: str) -> str:
    return f"histogram_quantile({rank}, {rate(buckets, f'le, {by}')})"


def number(
    title: str,
    description: str,
    unit: str,
    query: str,
    *,
    amber: float | None = None,
    absent: str = "none",
    link: str | None = None,
) -> stat.Panel:
    """One figure, which turns amber from `amber` up. `link` is a path in the console."""
    steps = [models.Threshold(color="text")]
    steps += [] if amber is None else [models.Threshold(amber, "orange")]
    panel = (
        _describe(stat.Panel(), title, description, unit)
        .height(_STAT_HEIGHT)
        .with_target(_query("A", query).instant())
        .reduce_options(common.ReduceDataOptions().calcs(["lastNotNull"]))
        .graph_mode(kinds.BigValueGraphMode.NONE)
        .thresholds(dashboard.ThresholdsConfig().mode(models.ThresholdsMode.ABSOLUTE).steps(steps))
        .no_value(absent)
    )
    if unit == "short":  # counts, which `increase` gives with a fraction
        panel.decimals(0)
    return panel.data_links([_console("Open in the console", link)]) if link else panel


def chart(
    title: str,
    description: str,
    unit: str,
    queries: Mapping[str, str],
    *,
    stacked: bool = False,
    exemplars: bool = False,
    absent: str = "None in this time range",
    link: str | None = None,
    signed: bool = False,
) -> timeseries.Panel:
    """`queries` maps legends to expressions. `{name}` in `link` is the clicked series' label."""
    legend = common.VizLegendOptions().show_legend(True).placement(kinds.LegendPlacement.BOTTOM)
    tooltip = common.VizTooltipOptions().mode(kinds.TooltipDisplayMode.MULTI)
    panel = (
        _describe(timeseries.Panel(), title, description, unit)
        .height(_CHART_HEIGHT)
        .legend(legend.display_mode(kinds.LegendDisplayMode.LIST))
        .tooltip(tooltip.sort(kinds.SortOrder.DESCENDING))
        .fill_opacity(60 if stacked else 8)
        .no_value(absent)
    )
    for ref, (name, query) in zip("ABCDEF", queries.items(), strict=False):
        panel.with_target(_query(ref, query).range().legend_format(name).exemplar(exemplars))
    if not signed:
        panel.min(0)
    if stacked:
        panel.stacking(common.StackingConfig().mode(kinds.StackingMode.NORMAL))
    if "{{verdict}}" in queries:
        for verdict, colour in _COLOURS.items():
            fixed = {"mode": "fixed", "fixedColor": colour}
            panel.override_by_name(verdict, [models.DynamicConfigValue("color", fixed)])
    if link:
        path = link.replace("{", "${__field.labels.").replace("}", ":percentencode}")
        panel.data_links([_console("Open in the console", path)])
    return panel


def spread(title: str, description: str, buckets: str) -> heatmap.Panel:
    """A histogram of shares over time."""
    query = _query("A", rate(buckets, "le")).range().format(PromQueryFormat.HEATMAP)
    colours = heatmap.HeatmapColorOptions().mode(HeatmapColorMode.SCHEME).scheme("Blues").steps(32)
    return (
        _describe(heatmap.Panel(), title, description, "reqps")
        .height(_CHART_HEIGHT)
        .with_target(query.legend_format("{{le}}").exemplar(True))
        .calculate(False)
        .color(colours.fill("blue").exponent(0.5))
        .y_axis(heatmap.YAxisConfig().unit("none").decimals(2))
        .tooltip(heatmap.HeatmapTooltip().mode(kinds.TooltipDisplayMode.SINGLE))
        .exemplars_color("orange")
    )


class Column(NamedTuple):
    query: str
    unit: str = "none"
    words: tuple[str, str] | None = None
    """For 0, and in red for 1."""


def listing(
    title: str, description: str, labels: str, columns: Mapping[str, Column]
) -> table.Panel:
    """The values now. Every column's query must group by `labels`, which join them into rows."""
    panel = _describe(table.Panel(), title, description, "none").height(_CHART_HEIGHT)
    names = {}
    for ref, (name, column) in zip("ABCDEF", columns.items(), strict=False):
        panel.with_target(_query(ref, column.query).instant().format(PromQueryFormat.TABLE))
        # Grafana adds the query's letter only when there are several.
        names[f"Value #{ref}" if len(columns) > 1 else "Value"] = name
        panel.override_by_name(name, _cells(column))
    order = {name: place for place, name in enumerate([*labels.split(", "), *names])}
    layout = {"excludeByName": {"Time": True}, "indexByName": order, "renameByName": names}
    for kind, options in (("merge", {}), ("organize", layout)):
        panel.with_transformation(models.DataTransformerConfig(kind, options=options))
    return panel.filterable(True)


def _cells(column: Column) -> list[models.DynamicConfigValue]:
    style: dict[str, Any] = {"unit": column.unit}
    if column.words:
        no, yes = column.words
        words = {"0": {"text": no, "color": "text"}, "1": {"text": yes, "color": "red"}}
        style["mappings"] = [{"type": "value", "options": words}]
        style["custom.cellOptions"] = {"type": "color-text"}
    return [models.DynamicConfigValue(name, value) for name, value in style.items()]


def board(
    name: str,
    title: str,
    description: str,
    rows: Mapping[str, Sequence[Sequence[Panel]]],
    filters: Sequence[dashboard.QueryVariable] = (),
    since: str = "3h",
) -> models.Dashboard:
    """`rows` maps each heading to its lines of panels. A line's panels share its width.

    `filters` take the place of the proxy's variables.
    """
    others = _link("Sentinel", models.DashboardLinkType.DASHBOARDS)
    builder = (
        dashboard.Dashboard(f"Sentinel / {title}")
        .uid(f"sentinel-{name}")
        .description(description)
        .tags(["sentinel"])
        .time(f"now-{since}", "now")
        .refresh("30s")
        .tooltip(models.DashboardCursorSync.CROSSHAIR)
        .variables(_variables(filters or _proxy_filters()))
        .link(others.tags(["sentinel"]).include_vars(True).keep_time(True))
        .link(_console("Console", "/"))
    )
    ids = count(1)
    for heading, lines in rows.items():
        builder.with_row(dashboard.Row(heading).id(next(ids)))
        for line in lines:
            for panel in line:
                builder.with_panel(panel.id(next(ids)).span(24 // len(line)))
    return builder.build()


def one_of(label: str, series: str) -> dashboard.QueryVariable:
    query = f"label_values({series}, {label})"
    return (
        dashboard.QueryVariable(label)
        .label(label.capitalize())
        .datasource(_SOURCE)
        .query(query)
        .definition(query)
        .refresh(models.VariableRefresh.ON_TIME_RANGE_CHANGED)
        .sort(models.VariableSort.ALPHABETICAL_ASC)
    )


def any_of(label: str, series: str) -> dashboard.QueryVariable:
    # `.*` also matches where the label is missing, as `namespace` is outside Kubernetes.
    everything = models.VariableOption(True, "All", "$__all")
    variable = one_of(label, series).multi(True).include_all(True)
    return variable.all_value(".*").current(everything)


def _proxy_filters() -> list[dashboard.QueryVariable]:
    return [
        any_of("namespace", "sentinel_build_info"),
        one_of("job", 'sentinel_build_info{namespace=~"$namespace"}'),
        any_of("route", SITE("sentinel_verdicts_total")),
        any_of("model", ROUTE("sentinel_verdicts_total")),
    ]


def _variables(filters: Sequence[dashboard.QueryVariable]) -> list[Any]:
    console = dashboard.TextBoxVariable("console").label("Console").default_value(CONSOLE_URL)
    return [
        dashboard.DatasourceVariable("datasource").label("Data source").type("prometheus"),
        *filters,
        console.description("The console's address, for this dashboard's links.").current(
            models.VariableOption(False, CONSOLE_URL, CONSOLE_URL)
        ),
    ]


def _describe(panel: Any, title: str, description: str, unit: str) -> Any:
    return panel.title(title).description(description).unit(unit).datasource(_SOURCE)


def _query(ref: str, expression: str) -> prometheus.Dataquery:
    return prometheus.Dataquery().ref_id(ref).datasource(_SOURCE).expr(expression)


def _console(title: str, path: str) -> dashboard.DashboardLink:
    link = _link(title, models.DashboardLinkType.LINK).icon("external link")
    return link.url("${console:raw}" + path).target_blank(True)


def _link(title: str, kind: models.DashboardLinkType) -> dashboard.DashboardLink:
    link = dashboard.DashboardLink(title).type(kind)
    link.build().placement = None  # the SDK's default would hide it in a menu
    return link
