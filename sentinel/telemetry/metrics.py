"""Prometheus metrics. Their names and labels are public; `docs/metrics.md` lists them."""

import asyncio
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from itertools import chain

import prometheus_client
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, Info, ProcessCollector
from prometheus_client.core import Metric
from prometheus_client.exposition import choose_encoder
from prometheus_client.registry import Collector

from sentinel import __version__
from sentinel.domain.answer import Usage
from sentinel.domain.record import Record
from sentinel.domain.rule import RuleResult
from sentinel.domain.verdict import Reason, Verdict
from sentinel.telemetry.labels import CappedLabel, RecordLabels

MAX_CATEGORIES = 500

_SHARES = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 1.0)
_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)


class Metrics:
    def __init__(self) -> None:
        prometheus_client.disable_created_metrics()  # type: ignore[no-untyped-call]
        self.registry = CollectorRegistry()
        """For collectors that read the state of other parts, which only the event loop may do."""
        self._counts = CollectorRegistry()
        ProcessCollector(registry=self._counts)
        build = Info("sentinel_build", "The running version.", registry=self._counts)
        build.info({"version": __version__})
        self._scraping = ThreadPoolExecutor(1, "metrics")
        self._labels, self._categories = RecordLabels(), CappedLabel()
        self._seen: set[tuple[str, str]] = set()
        self._ruled: set[tuple[str, str]] = set()
        self.rule_categories: Callable[[str, str], Iterable[str]] = lambda route, model: ()
        """Gives the categories in which a route's model has a rule to break."""
        by = ("route", "model")

        # Each gives a function from label values to the series, cached since `labels` is slow.
        def counter(name: str, text: str, *labels: str) -> Callable[..., Counter]:
            return cache(Counter(f"sentinel_{name}", text, labels, registry=self._counts).labels)

        def histogram(
            name: str, text: str, buckets: tuple[float, ...], *labels: str
        ) -> Callable[..., Histogram]:
            name = f"sentinel_{name}"
            return cache(
                Histogram(name, text, labels, buckets=buckets, registry=self._counts).labels
            )

        self._verdicts = counter("verdicts", "Requests on scored paths.", *by, "verdict")
        self._reasons = counter(
            "verdict_reasons", "Why requests were not consistent.", *by, "verdict", "reason"
        )
        self._actions = counter(
            "actions", "Actions taken, or in observe only recorded.", *by, "mode", "action"
        )
        self._score = histogram("consistency_score", "Scores of scored requests.", _SHARES, *by)
        self._signals = histogram("signal_score", "Each signal's value.", _SHARES, *by, "signal")
        self._answers = counter("answers", "Answers by whether they refuse.", *by, "stance")
        self._splits = counter("field_splits", "Decision fields that split.", *by, "field")
        self._vetoes = counter("field_vetoes", "Fields on which a veto was cast.", *by, "field")
        self._unmatched = counter(
            "unmatched_paths", "Paths in a route's fields that named no field.", "route", "path"
        )
        self._rule_checks = counter(
            "rule_checks", "Answers set against their model's rules.", *by, "category", "result"
        )
        self._calls = counter("sample_calls", "Extra upstream calls.", *by)
        self._failures = counter("sample_failures", "Samples that gave no answer.", *by)
        self._tokens = counter("sample_tokens", "Tokens of the extra calls.", *by, "kind")
        self._own_tokens = counter(
            "primary_tokens", "Tokens of the primaries that were read.", *by, "kind"
        )
        self._cost = counter("sample_cost", "Cost of the extra calls at the set prices.", *by)
        self._errors = counter("upstream_errors", "Primaries that failed.", *by, "status")
        self._check = histogram(
            "check_duration_seconds",
            "From the primary's end to the verdict.",
            _SECONDS,
            *by,
            "mode",
        )
        self._holds = counter("holds", "Holds by how they ended.", "route", "outcome")
        self._relayed = counter("relayed", "Requests relayed on unscored paths.", "route")
        self._refused = counter("requests_refused", "Requests that got 503 at a limit.", "limit")
        for limit in ("max_open_requests", "max_buffered_bytes"):
            self._refused(limit)  # a series that starts above zero shows no increase
        self._reloads = counter("settings_reloads", "Reloads of the settings.", "result")
        self._valid = Gauge(
            "sentinel_settings_valid", "Whether the last reload succeeded.", registry=self._counts
        )
        self._valid.set(1)

    def count_record(self, record: Record) -> None:
        by = (record.route, self._labels.model(record))
        if by not in self._seen:
            self._seen.add(by)
            self._start_at_zero(by)
        exemplar = _exemplar(record)
        self._verdicts(*by, record.verdict).inc(exemplar=exemplar)
        self._actions(*by, record.mode, record.action).inc()
        if record.reason:
            self._reasons(*by, record.verdict, record.reason).inc(exemplar=exemplar)
        if record.status != 200 and (error := _upstream_error(record)):
            self._errors(*by, error).inc()
        if record.samples or record.refusals:
            self._count_answers(record, by, exemplar)
        if record.sample_calls:
            self._count_samples(record, by)
        if record.rule_result:
            self._count_rule_check(record, by)

    def _count_answers(
        self, record: Record, by: tuple[str, str], exemplar: dict[str, str] | None
    ) -> None:
        if record.score is not None:
            self._score(*by).observe(record.score, exemplar)
        for field in self._labels.fields(record.split_fields, *by):
            self._splits(*by, field).inc(1, exemplar)
        for field in self._labels.fields(record.vetoed_fields, *by):
            self._vetoes(*by, field).inc(1, exemplar)
        for path in record.unmatched_paths:
            self._unmatched(record.route, path).inc()
        if record.verdict is not Verdict.UNSCORED:
            for signal, value in record.signals.items():
                self._signals(*by, signal).observe(value)
        if record.samples:
            self._check(*by, record.mode).observe(record.check_seconds)
            _count_tokens(self._own_tokens, by, record.primary_usage)
        for stance in set(record.refusals):
            self._answers(*by, stance).inc(record.refusals.count(stance))

    def _count_rule_check(self, record: Record, by: tuple[str, str]) -> None:
        def series(category: str, result: RuleResult | None) -> Counter:
            return self._rule_checks(*by, self._categories.admit(category, MAX_CATEGORIES), result)

        if by not in self._ruled:  # breaches are rare, so rate() must not miss the first
            self._ruled.add(by)
            for category in self.rule_categories(record.route, record.model):
                series(category, RuleResult.BROKEN)
        series(record.rule_category or "none", record.rule_result).inc(1, _exemplar(record))

    def _start_at_zero(self, by: tuple[str, str]) -> None:
        """rate() misses a series' first count unless it has been seen at zero."""
        for verdict in Verdict:
            self._verdicts(*by, verdict)
        self._reasons(*by, Verdict.INCONSISTENT, Reason.REFUSAL_SPLIT)
        self._reasons(*by, Verdict.UNSCORED, Reason.BUDGET)
        self._reasons(*by, Verdict.UNSCORED, Reason.OVERLOADED)
        for outcome in ("expired", "overflow", "store_error"):
            self._holds(by[0], outcome)

    def _count_samples(self, record: Record, by: tuple[str, str]) -> None:
        self._calls(*by).inc(record.sample_calls)
        self._failures(*by).inc(record.sample_failures)
        _count_tokens(self._tokens, by, record.sample_usage)
        if record.sample_cost is not None:
            self._cost(*by).inc(record.sample_cost)

    def count_hold(self, route: str, outcome: str) -> None:
        self._holds(route, outcome).inc()

    def count_relayed(self, route: str) -> None:
        self._relayed(route).inc()

    def count_refused(self, limit: str) -> None:
        self._refused(limit).inc()

    def count_reload(self, *, ok: bool) -> None:
        self._reloads("ok" if ok else "error").inc()
        self._valid.set(ok)
        self._ruled.clear()  # the rules may have new categories

    async def render(self, accept: str) -> tuple[bytes, str]:
        """Tens of thousands of series take a good part of a second, so a thread writes them."""
        encode, content_type = choose_encoder(accept)
        scrape = _Scrape(self._counts, list(self.registry.collect()))
        return await asyncio.wrap_future(self._scraping.submit(encode, scrape)), content_type


@dataclass(frozen=True)
class _Scrape(Collector):
    counts: CollectorRegistry
    state: list[Metric]

    def collect(self) -> Iterable[Metric]:
        return chain(self.counts.collect(), self.state)


def _count_tokens(tokens: Callable[..., Counter], by: tuple[str, str], usage: Usage) -> None:
    tokens(*by, "input").inc(max(0, usage.input_tokens - usage.cached_tokens))
    tokens(*by, "cached_input").inc(usage.cached_tokens)
    tokens(*by, "output").inc(usage.output_tokens)


def _exemplar(record: Record) -> dict[str, str] | None:
    """A series keeps its latest exemplar, so only one that leads somewhere may replace it."""
    exemplar = {"case_id": record.id} if record.case else {}
    if record.trace_id:
        exemplar["trace_id"] = record.trace_id
    return exemplar or None


def _upstream_error(record: Record) -> str | None:
    if record.status is None:
        return "none" if record.reason is Reason.PRIMARY_FAILED else None
    if record.status == 429:
        return "429"
    return f"{min(record.status // 100, 5)}xx" if record.status >= 400 else None
