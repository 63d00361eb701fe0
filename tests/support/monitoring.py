"""The real Prometheus and Alertmanager on loopback, and the other programs of a deployment."""

import os
import shutil
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx2 as httpx
import yaml
from aiohttp import web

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


class Monitoring(ExitStack):
    """Prometheus scrapes these Sentinels every second. With `rules`, Alertmanager runs too."""

    def __init__(self, folder, sentinels, rules=None):
        super().__init__()
        self._folder, self._rules = folder, rules
        self._targets = [sentinel.admin_url.removeprefix("http://") for sentinel in sentinels]

    def __enter__(self):
        with ExitStack() as undo:
            undo.callback(self.close)
            config = {
                "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
                "scrape_configs": [
                    {"job_name": JOB, "static_configs": [{"targets": self._targets}]}
                ],
            }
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
            eventually(lambda: self.value("sum(up)") == len(self._targets), 120)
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
        address, file = f"127.0.0.1:{free_port()}", self._folder / Path(executable).name
        settings, log = file.with_suffix(".yaml"), file.with_suffix(".log")
        settings.write_text(yaml.safe_dump(config))
        flags = [f"--config.file={settings}", f"--web.listen-address={address}", *flags]
        with log.open("wb") as output:
            process = subprocess.Popen([executable, *flags], stdout=output, stderr=output)
        self.callback(process.wait)
        self.callback(process.kill)

        def ready():
            assert process.poll() is None, log.read_text()
            with suppress(httpx.TransportError):
                return httpx.get(f"http://{address}/-/ready").is_success

        eventually(ready, 120)
        return address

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
