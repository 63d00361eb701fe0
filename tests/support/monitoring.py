"""The real Prometheus, Alertmanager and Pushgateway on loopback, and a deployment's programs."""

import os
import shutil
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx2 as httpx
import yaml
from aiohttp import web
from prometheus_client.parser import text_string_to_metric_families

from tests.support.outside import missing
from tests.support.process import eventually, free_port
from tests.support.upstream import Upstream

ROOT = Path(__file__).parents[2]
JOB = "llm-proxy"  # the rules and dashboards must not depend on the job's name


def program(*names):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    found = next(filter(None, (shutil.which(name, path=path) for name in names)), None)
    return found or missing(f"{names[0]} is not installed; see .ci/install-programs")


def call(name, *arguments, check=True, **options):
    """Run a program from the top of the repository to its end."""
    command = [program(name), *map(str, arguments)]
    options = {"cwd": ROOT, "capture_output": True, "text": True, "timeout": 600} | options
    done = subprocess.run(command, check=False, **options)
    assert not (check and done.returncode), done.stdout + done.stderr
    return done


def start(stack, folder, executable, *flags):
    """A server of the Prometheus family, until the stack closes. Gives its address."""
    address, log = f"127.0.0.1:{free_port()}", folder / f"{Path(executable).name}.log"
    command = [executable, f"--web.listen-address={address}", *flags]
    with log.open("wb") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output)
    stack.callback(process.wait)
    stack.callback(process.kill)

    def ready():
        assert process.poll() is None, log.read_text()
        with suppress(httpx.TransportError):
            return httpx.get(f"http://{address}/-/ready").is_success

    eventually(ready, 120)
    return address


def audit_series(text, name="", **labels):
    """The samples of `sentinel_audit_NAME` that have these labels. Without a name, all of them."""
    return [
        sample
        for family in text_string_to_metric_families(text)
        for sample in family.samples
        if sample.name.startswith("sentinel_audit_")
        and name in ("", sample.name.removeprefix("sentinel_audit_"))
        and labels.items() <= sample.labels.items()
    ]


class Pushgateway(ExitStack):
    def __init__(self, folder, *flags):
        super().__init__()
        self._folder, self._flags = folder, flags

    def __enter__(self):
        executable = program("prometheus-pushgateway", "pushgateway")
        with ExitStack() as undo:
            # Debian's build keeps its groups in a file unless it is told not to.
            self.address = start(
                undo, self._folder, executable, "--persistence.file=", *self._flags
            )
            self.push(undo.pop_all())
        self.url = f"http://{self.address}"
        return self

    def series(self, name="", **labels):
        text = httpx.get(f"{self.url}/metrics").raise_for_status().text
        return audit_series(text, name, **labels)


class Monitoring(ExitStack):
    """Prometheus scrapes these Sentinels every second. With `rules`, Alertmanager runs too."""

    def __init__(self, folder, sentinels, rules=None, gateway=None, labels=None):
        super().__init__()
        self._folder, self._rules, self._gateway = folder, rules, gateway
        self._labels = labels or {}
        self._targets = [sentinel.admin_url.removeprefix("http://") for sentinel in sentinels]

    def __enter__(self):
        with ExitStack() as undo:
            undo.callback(self.close)
            scraped = {"targets": self._targets, "labels": self._labels}
            config = {
                "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
                "scrape_configs": [{"job_name": JOB, "static_configs": [scraped]}],
            }
            if self._gateway:
                targets = [{"targets": [self._gateway.address]}]
                pushed = {"job_name": "gateway", "honor_labels": True, "static_configs": targets}
                config["scrape_configs"].append(pushed)
            if self._rules:
                managers = [{"static_configs": [{"targets": [self._alertmanager()]}]}]
                config |= {
                    "rule_files": [str(self._rules)],
                    "alerting": {"alertmanagers": managers},
                }
            address = self._start(
                program("prometheus"),
                config,
                f"--storage.tsdb.path={self._folder / 'tsdb'}",
                "--enable-feature=exemplar-storage",
                "--rules.alert.resend-delay=1s",
            )
            self._api = self.enter_context(
                httpx.Client(base_url=f"http://{address}/api/v1", timeout=60)
            )
            count = len(self._targets) + bool(self._gateway)
            eventually(lambda: self.value("sum(up)") == count, 120)
            undo.pop_all()
        return self

    def _alertmanager(self):
        async def accept(_):
            return web.Response()

        self._receiver = Upstream()
        self._receiver.script = accept
        self.callback(self._receiver.close)
        at_once = {"group_by": ["..."], "group_wait": "0s", "group_interval": "1s"}
        config = {
            "route": {"receiver": "test", **at_once},
            "receivers": [{"name": "test", "webhook_configs": [{"url": self._receiver.url}]}],
        }
        return self._start(
            program("prometheus-alertmanager", "alertmanager"),
            config,
            f"--storage.path={self._folder / 'alerts'}",
            "--cluster.listen-address=",
        )

    def _start(self, executable, config, *flags):
        settings = self._folder / f"{Path(executable).name}.yaml"
        settings.write_text(yaml.safe_dump(config))
        return start(self, self._folder, executable, f"--config.file={settings}", *flags)

    def get(self, path, **parameters):
        answer = self._api.get(path, params=parameters).json()
        assert answer["status"] == "success", (parameters, answer)
        return answer["data"]

    def query(self, expression):
        """Each series' labels and value."""
        result = self.get("/query", query=expression)["result"]
        return [(series["metric"], float(series["value"][1])) for series in result]

    def value(self, expression):
        """The only series' value, or None."""
        [(_, value)] = self.query(expression) or [(None, None)]
        return value

    def received(self, name=None, status="firing"):
        """The alerts that Alertmanager has delivered."""
        return [
            alert
            for post in list(self._receiver.calls)
            for alert in post.json["alerts"]
            if alert["status"] == status and name in (None, alert["labels"]["alertname"])
        ]
