"""The metrics of docs/calibration.md and docs/drift.md, read at each scrape."""

from collections.abc import Iterator

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from sentinel.calibration.drift import TESTS
from sentinel.calibration.staleness import CAUSES
from sentinel.engine.calibrator import Calibrator


class CalibrationGauges(Collector):
    def __init__(self, calibrator: Calibrator) -> None:
        self._calibrator = calibrator

    def collect(self) -> Iterator[Metric]:
        def gauge(name: str, text: str, *labels: str) -> GaugeMetricFamily:
            return GaugeMetricFamily(f"sentinel_{name}", text, labels=["route", *labels])

        misses = gauge("miss_rate", "The share of passed answers that were wrong.", "bound")
        precision = gauge(
            "escalation_precision", "The share of escalations that were wrong.", "bound"
        )
        reviewed = gauge("reviewed_cases", "The labels behind miss rate and precision.", "kind")
        info = gauge("profile_info", "The active profile.", "profile")
        promised = gauge("profile_risk_bound", "The miss rate that the profile promises.")
        stale = gauge("profile_stale", "Whether the active profile is stale.", "cause")
        drift = gauge("drift", "Whether a drift test is in alarm.", "test")
        alarms = CounterMetricFamily(
            "sentinel_drift_alarms", "Drift alarms raised.", labels=["route", "test"]
        )
        for status in self._calibrator.status():
            route = status.route
            for family, kind, rate in (
                (misses, "spot_check", status.miss_rate),
                (precision, "escalation", status.precision),
            ):
                reviewed.add_metric([route, kind], rate.count if rate else 0)
                for bound in ("estimate", "lower", "upper") if rate else ():
                    family.add_metric([route, bound], getattr(rate, bound))
            if profile := status.profile:
                info.add_metric([route, profile.id], 1)
                if profile.promise:
                    promised.add_metric([route], profile.promise.risk_bound)
                for cause in CAUSES:
                    stale.add_metric([route, cause], cause in status.stale)
            for test in TESTS:
                drift.add_metric([route, test], test in (status.drift or ()))
                alarms.add_metric([route, test], status.drift_alarms.get(test, 0))
        yield from (misses, precision, reviewed, info, promised, stale, drift, alarms)
