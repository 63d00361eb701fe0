"""From a model that turns inconsistent to a receiver, through Prometheus and Alertmanager."""

import re
import sys

from grafana.generate.files import RULES
from tests.support.monitoring import JOB, Monitoring, call
from tests.support.process import eventually
from tests.support.upstream import tool_call

BURN = "SentinelConsistencyFastBurn"
LEAST = 20


def test_the_alerts_arrive_when_the_model_turns_and_when_sentinel_stops(launch, upstream, tmp_path):
    # The shipped rules, with a second for each minute.
    tuning = ("--minute=1", f"--min-requests={LEAST}", "--output", tmp_path)
    call(sys.executable, "-m", "grafana.generate", *tuning)
    sentinel = launch("--upstream", upstream.url)
    steady, other = (tool_call("block_ip", ip=ip) for ip in ("10.0.0.5", "10.0.0.6"))

    def ask_until(condition):
        def step():
            sentinel.record(sentinel.ask())
            return condition()

        return eventually(step, 180)

    with Monitoring(tmp_path, [sentinel], tmp_path / RULES) as monitoring:
        upstream.answers(steady)
        ask_until(lambda: monitoring.query(f"increase(sentinel_verdicts_total[30s]) > {2 * LEAST}"))
        assert not monitoring.query(f'last_over_time(ALERTS{{alertname="{BURN}"}}[1h])')

        upstream.answers(steady, other)
        [alert, *_] = ask_until(lambda: monitoring.received(BURN))
        expected = {"job": JOB, "route": "default", "model": "m", "severity": "critical"}
        assert alert["labels"] == {"alertname": BURN, **expected}
        text = alert["annotations"]["description"]
        assert re.match(r"[\d.]+% of the scored answers of m on route default were", text)

        upstream.answers(steady)
        ask_until(lambda: monitoring.received(BURN, "resolved"))

        # A slow scrape on a busy machine may have sent one already.
        before = len(monitoring.received("SentinelDown"))
        sentinel.stop()
        eventually(lambda: monitoring.received("SentinelDown")[before:], 180)

        rules = [rule for group in monitoring.get("/rules")["groups"] for rule in group["rules"]]
        assert {rule["health"] for rule in rules} == {"ok"}
