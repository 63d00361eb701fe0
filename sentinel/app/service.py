"""The running proxy: start its parts in order, and on a signal stop them in reverse."""

import asyncio
import os
import signal
from collections.abc import Mapping
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from typing import Any

import structlog
from aiohttp import web
from yarl import URL

from sentinel import __version__
from sentinel.app.calibrating import CalibrationProcess
from sentinel.app.reload import Reloader, load_serving_settings, read_precedent_files
from sentinel.app.runtime import collect_garbage, prepare_process
from sentinel.app.what_if import WhatIfProcess
from sentinel.console.app import create_app
from sentinel.console.auth import admin_token
from sentinel.console.calibration import Calibration
from sentinel.domain.errors import SentinelError
from sentinel.engine.calibration_gauges import CalibrationGauges
from sentinel.engine.calibrator import Calibrator
from sentinel.engine.gauges import EngineGauges
from sentinel.engine.parts import Engine
from sentinel.engine.precedents import LivePrecedents
from sentinel.engine.rules import LiveRules
from sentinel.inbound.connections import application_listener
from sentinel.inbound.loop import count_connections
from sentinel.models import ScorerProcess
from sentinel.policy.unread import OPEN_RELAY, open_relays
from sentinel.proxy.server import Proxy
from sentinel.review.service import Review
from sentinel.sampling.sampler import Sampler
from sentinel.settings import Settings
from sentinel.startup import report_waits, waiting_for
from sentinel.telemetry.logs import json_logs, log_record
from sentinel.telemetry.metrics import Metrics
from sentinel.telemetry.otlp import tracing
from sentinel.upstream.client import UpstreamClient

log = structlog.get_logger()

_BACKLOG = 2048
_LAST_SECONDS = 0.5
"""What a handler gets after the drain has run out."""


async def run_service(flags: Mapping[str, Any], config: Path | None) -> None:
    settings = load_serving_settings(flags, config)
    reloader = Reloader(flags, config, settings)
    prepare_process()
    loop, main = asyncio.get_running_loop(), asyncio.current_task()
    assert main
    # The first signal ends the start or the serving; a second one ends the drain.
    for number in (signal.SIGTERM, signal.SIGINT):
        loop.add_signal_handler(number, main.cancel)
    loop.add_signal_handler(signal.SIGHUP, reloader.request)
    with json_logs(settings.log_level), suppress(asyncio.CancelledError):
        async with AsyncExitStack() as stack:
            await _serve(stack, settings, reloader)


async def _serve(stack: AsyncExitStack, settings: Settings, reloader: Reloader) -> None:
    report_waits(lambda what: log.info("starting", waiting_for=what))
    start_trace = stack.enter_context(tracing())
    with waiting_for("the database"):
        review = await Review.open(settings.review, settings.data_dir, settings.database)
    stack.push_async_callback(review.close)
    token = admin_token(settings.admin_token, settings.data_dir)
    scorer = ScorerProcess(settings.models)
    stack.push_async_callback(scorer.close)
    await scorer.start()

    metrics = Metrics()
    sampler = Sampler(await stack.enter_async_context(UpstreamClient()), settings.limits)
    calibrator = Calibrator(review, settings.models)
    stack.push_async_callback(calibrator.close)
    metrics.registry.register(CalibrationGauges(calibrator))
    rules = LiveRules(scorer)
    rules.books = reloader.books
    with waiting_for("the rules to be indexed"):
        await rules.warm(rules.books)
    precedents = LivePrecedents(review)
    stack.push_async_callback(precedents.close)
    with waiting_for("the precedents to be indexed"):
        await precedents.configure(await read_precedent_files(settings, review))
    sinks = (metrics.count_record, log_record)
    engine = Engine(sampler, scorer, review, sinks, calibrator, rules, precedents)
    metrics.registry.register(EngineGauges(engine))
    counters = metrics.count_hold, metrics.count_relayed, metrics.count_refused
    proxy = Proxy(engine, settings.all_routes, *counters, start_trace)
    stack.push_async_callback(proxy.close)
    count_connections(proxy.peers, sampler.tls_connections)
    calibrator.routes = lambda: proxy.routes
    metrics.rule_categories = lambda route, model: rules.testable(proxy.routes, route, model)

    # A scorer that is restarting leaves the replica ready: traffic still flows, unscored.
    app = create_app(
        review,
        settings.console,
        admin_token=token,
        ready=lambda: not proxy.draining,
        metrics=metrics.render,
        peers=proxy.peers,
        calibration=Calibration(
            calibrator, CalibrationProcess(settings.data_dir, settings.database)
        ),
        engine=engine,
        rejudging=WhatIfProcess(settings.data_dir, settings.database),
    )
    clients = web.ServerRunner(proxy.server(), shutdown_timeout=_LAST_SECONDS)
    admins = web.ServerRunner(
        await stack.enter_async_context(application_listener(app, proxy.peers)),
        shutdown_timeout=_LAST_SECONDS,
    )
    proxy_url = await _listen(stack, clients, settings.host, settings.port, "port")
    admin_host = settings.admin_host or settings.host
    admin_url = await _listen(stack, admins, admin_host, settings.admin_port, "admin_port")
    review.link_to(admin_url)
    for route in open_relays(proxy.routes):
        log.warning("relays_every_path", route=route.name, cause=OPEN_RELAY)
    stack.callback(asyncio.create_task(collect_garbage(sampler.memory)).cancel)
    log.info(
        "listening",
        version=__version__,
        base_url=f"{proxy_url}/v1",
        admin_url=admin_url,
        admin_token_file=None if settings.admin_token else settings.data_dir / "admin-token",
        routes={route.name: route.mode for route in proxy.routes},
    )

    with suppress(asyncio.CancelledError):
        await reloader.run(proxy, engine, metrics, app)
    log.info("draining", seconds=settings.drain_timeout)
    proxy.draining = True
    for site in clients.sites:
        await site.stop()
    # The admin port stays open meanwhile, so that analysts can still settle the holds.
    assert clients.server
    log.info("stopped", drained=await proxy.drain(settings.drain_timeout, clients.server))


async def _listen(
    stack: AsyncExitStack, runner: web.BaseRunner, host: str, port: int, setting: str
) -> str:
    await runner.setup()
    stack.push_async_callback(runner.cleanup)
    try:
        await web.TCPSite(runner, host, port, backlog=_BACKLOG).start()
    except (OSError, UnicodeError) as error:
        number = getattr(error, "errno", None) or 0
        name, cause = (setting, os.strerror(number)) if number > 0 else ("host", "unknown address")
        raise SentinelError(f"{name}: cannot listen on {host}:{port}: {cause}") from None
    return str(URL.build(scheme="http", host=host or "localhost", port=runner.addresses[0][1]))
