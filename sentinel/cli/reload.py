"""Take up new settings on SIGHUP or when the file changes. Bad ones leave the old in force."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import structlog

from sentinel.domain.errors import SentinelError
from sentinel.policy.route import Policy
from sentinel.proxy.server import Proxy
from sentinel.sampling.sampler import Sampler
from sentinel.sampling.upstream import trust
from sentinel.settings import Settings, config_path, load_settings
from sentinel.telemetry.logs import set_level
from sentinel.telemetry.metrics import Metrics

log = structlog.get_logger()

POLL_SECONDS = 0.5

_LIVE = {*Policy.model_fields, "routes", "limits", "log_level"}


def load_serving_settings(flags: Mapping[str, Any], config: Path | None) -> Settings:
    """The settings, with the checks that only matter to a process that calls upstreams."""
    settings = load_settings(flags, config)
    for route in settings.all_routes:
        if route.upstream is None:
            raise SentinelError("upstream: required; pass --upstream URL, the SDK's base URL")
        trust.__wrapped__(route.ca_file)
    return settings


class Reloader:
    def __init__(self, flags: Mapping[str, Any], config: Path | None, settings: Settings) -> None:
        self._flags, self._path, self._started_with = flags, config_path(config), settings
        self._requested = asyncio.Event()
        self._loaded = self._stamp()

    def request(self) -> None:
        self._requested.set()

    async def run(self, proxy: Proxy, sampler: Sampler, metrics: Metrics) -> None:
        while True:
            await self._change()
            try:
                settings = await asyncio.to_thread(self._load)
            except Exception as error:  # no file may stop a running proxy
                metrics.count_reload(ok=False)
                cause = error if isinstance(error, SentinelError) else type(error).__name__
                log.error("settings_rejected", cause=str(cause))
                continue
            trust.cache_clear()
            proxy.routes = settings.all_routes
            sampler.configure(settings.limits)
            set_level(settings.log_level)
            metrics.count_reload(ok=True)
            log.info("settings_reloaded", needs_restart=self._needs_restart(settings))

    def _load(self) -> Settings:
        # More likely a failed write than a wish to stop enforcing.
        if self._path and self._path.is_file() and not self._path.stat().st_size:
            raise SentinelError(f"{self._path}: the file is empty")
        return load_serving_settings(self._flags, self._path)

    async def _change(self) -> None:
        seen = self._loaded
        while not self._requested.is_set():
            with suppress(TimeoutError):
                await asyncio.wait_for(self._requested.wait(), POLL_SECONDS)
            before, seen = seen, self._stamp()
            # Unchanged over two looks, or a half-written file could pass for the whole.
            if seen == before != self._loaded:
                break
        self._requested.clear()
        self._loaded = self._stamp()

    def _stamp(self) -> tuple[int, int, int] | None:
        """The inode counts too, as Kubernetes and editors replace a file rather than write it."""
        with suppress(OSError):
            if self._path:
                stat = self._path.stat()
                return stat.st_ino, stat.st_mtime_ns, stat.st_size
        return None

    def _needs_restart(self, settings: Settings) -> list[str]:
        fixed = (name for name in Settings.model_fields if name not in _LIVE)
        return [n for n in fixed if getattr(settings, n) != getattr(self._started_with, n)]
