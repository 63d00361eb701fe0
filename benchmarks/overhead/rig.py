"""Start and stop the processes under test."""

import os
import socket
import subprocess
import sys
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any

import psutil
import yaml

from tests.support.process import Sentinel, eventually, free_port

MIB = 1024 * 1024


class Rig:
    def __init__(self, stack: ExitStack, folder: Path, litellm: Path | None) -> None:
        self.stack, self._folder, self._litellm = stack, folder, litellm
        self._started = 0

    @cached_property
    def upstream(self) -> int:
        return self._module("upstream")

    def floor(self, calls: int) -> int:
        return self._module("floor", f"http://127.0.0.1:{self.upstream}", str(calls))

    def litellm(self) -> int | None:
        if self._litellm is None:
            return None
        base = f"http://127.0.0.1:{self.upstream}/v1"
        model = {"model": "openai/m", "api_base": base, "api_key": "none"}
        config, port = self._folder / "litellm.yaml", free_port()
        settings = {
            "model_list": [{"model_name": "m", "litellm_params": model}],
            "general_settings": {"master_key": "sk-1"},
        }
        config.write_text(yaml.safe_dump(settings))
        flags = ["--config", str(config), "--host", "127.0.0.1", "--port", str(port)]
        self._spawn([str(self._litellm), *flags], port, LITELLM_LOCAL_MODEL_COST_MAP="True")
        return port

    def sentinel(self, **settings: Any) -> Sentinel:
        self._started += 1
        settings = {"upstream": f"http://127.0.0.1:{self.upstream}/v1"} | settings
        sentinel = Sentinel(self._folder / str(self._started), settings=settings)
        self.stack.callback(sentinel.stop)
        return sentinel

    def _module(self, name: str, *arguments: str) -> int:
        port = free_port()
        module = f"benchmarks.overhead.{name}"
        self._spawn([sys.executable, "-m", module, str(port), *arguments], port)
        return port

    def _spawn(self, command: list[str], port: int, **env: str) -> None:
        process = subprocess.Popen(
            command, env=os.environ | env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        self.stack.callback(process.wait)
        self.stack.callback(process.terminate)
        eventually(lambda: _listening(port) or process.poll() is not None, 300)
        assert process.poll() is None, f"{command[0]} did not start"


def _listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def port_of(sentinel: Sentinel) -> int:
    return int(sentinel.url.rpartition(":")[2])


def resident(sentinel: Sentinel) -> tuple[float, float]:
    """The proxy's and its scorer's resident memory, in MiB."""
    proxy = psutil.Process(sentinel.process.pid)
    scorer = sum(child.memory_info().rss for child in proxy.children())
    return proxy.memory_info().rss / MIB, scorer / MIB
