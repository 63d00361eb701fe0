"""Read a request, choose its route, and hand it to the relay or to a mode."""

import asyncio
import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress

import structlog
from aiohttp import web

from sentinel.domain.hold import HoldState
from sentinel.engine.check import Arrival, Check
from sentinel.engine.parts import Engine
from sentinel.engine.recorder import Recorder
from sentinel.inbound.connections import Listener
from sentinel.inbound.peers import Peers
from sentinel.inbound.uploads import NoRoom, Stalled, TooLarge
from sentinel.policy.route import Route, choose_route, plain_path
from sentinel.policy.unread import denying_route, fails_closed, possible_routes
from sentinel.proxy import errors
from sentinel.proxy.background import Background
from sentinel.proxy.enforce import Enforcement
from sentinel.proxy.headers import PROMPT_VERSION, end_to_end, group_of
from sentinel.proxy.holds import Holds
from sentinel.proxy.intake import start_upload, take_in
from sentinel.proxy.observe import observe
from sentinel.proxy.relay import CLOSING, relay, send
from sentinel.proxy.signed import dispatch_signed
from sentinel.proxy.waiting import BAD_WAIT, HOLDS_PATH, Waiter, collect, patience_of
from sentinel.proxy.websocket import is_upgrade, relay_websocket
from sentinel.telemetry.otlp import StartTrace
from sentinel.upstream.call import Call
from sentinel.upstream.signed_callers import is_signed
from sentinel.upstream.target import admits, climbs, target_for
from sentinel.wire import dialect_for, error_dialect
from sentinel.wire.dialect import Dialect

log = structlog.get_logger()

_LOGGED_PATH_CHARS = 200
_NEXT_REQUEST_SECONDS = 2.0
"""How long after a reply a drain waits for the next request on a connection that stayed open."""
_INTERNAL = errors.Problem(500, "sentinel_internal_error", "Sentinel failed; see its log.")


class Proxy:
    def __init__(
        self,
        engine: Engine,
        routes: Sequence[Route],
        count_hold: Callable[[str, str], None],
        count_relayed: Callable[[str], None],
        count_refused: Callable[[str], None],
        start_trace: StartTrace,
    ) -> None:
        self.routes = routes
        """May be replaced at any time; a request keeps the route that it started with."""
        self.draining = False
        self._last_reply = 0.0
        self._engine, self._start_trace = engine, start_trace
        self._count_relayed, self._count_refused = count_relayed, count_refused
        self._background = Background()
        self._holds = Holds(engine, self._background, count_hold)
        self._active = 0
        sampler = engine.sampler
        self.peers = Peers(lambda: sampler.limits, sampler.memory, sampler.slots)

    def server(self) -> web.Server:
        sizes = {"max_line_size": 64 * 1024, "max_field_size": 64 * 1024}
        return Listener(self._handle, self.peers, handler_cancellation=True, **sizes)

    async def drain(self, timeout: float, server: web.Server) -> bool:
        """Wait for requests and their checks, and return whether they all finished."""
        self.draining = True
        finished = await self._idle(timeout, server)
        await self._holds.close()
        await self._idle(0.5, server)  # the clients still held are now told to retry
        return finished

    async def close(self) -> None:
        await self._background.cancel()

    async def _idle(self, timeout: float, server: web.Server) -> bool:
        deadline = time.monotonic() + timeout
        while (now := time.monotonic()) < deadline:
            # Closing a connection that its client is about to use would lose that request.
            expected = now < self._last_reply + _NEXT_REQUEST_SECONDS and server.connections
            if not (self._active or self._background or expected):
                break
            await asyncio.sleep(0.02)
        return not (self._active or self._background)

    async def _handle(self, request: web.BaseRequest) -> web.StreamResponse:
        self._active += 1
        request[CLOSING] = self.draining
        try:
            response = await self._respond(request)
            if not response.prepared:
                if self.draining:
                    response.force_close()
            elif isinstance(response, web.Response):  # it went out whole
                return response
            # Sent here, so that a drain also waits for a slow reader.
            with suppress(ConnectionError):
                await send(request, response)
            return response
        finally:
            self._active -= 1
            self._last_reply = time.monotonic()

    async def _respond(self, request: web.BaseRequest) -> web.StreamResponse:
        most = self._engine.sampler.limits.max_open_requests
        if most and self._active - self.peers.without_primary > most:
            self._count_refused("max_open_requests")
            return errors.TOO_MANY_OPEN.response(_shape(request))
        try:
            if is_signed(request.headers):
                return await dispatch_signed(request, self.routes, self.peers, self._dispatch)
            return await self._dispatch(request)
        except (ConnectionError, web.RequestPayloadError):
            raise web.HTTPBadRequest from None  # the client broke off its own request
        except (TooLarge, Stalled, NoRoom) as error:
            if isinstance(error, NoRoom):
                self._count_refused("max_buffered_bytes")
            problem = errors.upload_problem(error, self._engine.sampler.limits)
            return problem.response(_shape(request))
        except web.HTTPException:
            raise
        except Exception:
            log.exception("request_crashed")
            if request.writer.output_size:
                raise
            return _INTERNAL.response(_shape(request))

    async def _dispatch(self, request: web.BaseRequest) -> web.StreamResponse:
        path = plain_path(request.path)
        shape, limits = error_dialect(path, request.headers), self._engine.sampler.limits
        if climbs(path):
            return errors.BAD_PATH.response(shape)
        try:
            patience = patience_of(request)
        except ValueError:
            return BAD_WAIT.response(shape)
        if path.startswith(HOLDS_PATH) and request.method == "GET":
            return await collect(request, self._holds, limits.max_reply_bytes)
        if f"{path}/".startswith("/_sentinel/"):
            return errors.NOT_FOUND.response(shape)
        if request.method == "POST" and (dialect := dialect_for(path)):
            outcome = await self._scored(request, path, dialect)
            if not isinstance(outcome, HoldState):
                return outcome
            with Waiter(request, self._holds, outcome, limits.max_reply_bytes) as waiter:
                del outcome  # it has all the replies, and the wait may be long
                return await waiter.attend(patience)
        route = choose_route(self.routes, path, None, request.headers)
        if not admits(route, request.headers, request.raw_path):
            return errors.NOT_ADMITTED.response(shape)
        target = target_for(route, request.rel_url.raw_path_qs, end_to_end(request.headers))
        client = self._engine.sampler.client
        # Some servers take any method for a POST, such as under `X-HTTP-Method-Override`.
        may_answer = is_upgrade(request) or request.body_exists
        if may_answer and dialect_for(path) and self._must_be_scored(request, path):
            return errors.UNSCORABLE.response(shape)
        if denying := denying_route(self.routes, path, request.headers):
            log.warning("relay_denied", route=denying.name, path=path[:_LOGGED_PATH_CHARS])
            return errors.NOT_RELAYED.response(shape)
        self._count_relayed(route.name)
        if is_upgrade(request):
            return await relay_websocket(request, client, target, shape, limits.max_request_bytes)
        with closing(start_upload(request, self.peers, [route])) as upload:
            if target.aws:  # a signature covers the whole body
                await upload.read(limits.max_request_bytes)
            return await relay(request, upload, client, target, shape)

    def _must_be_scored(self, request: web.BaseRequest, path: str) -> bool:
        """Whether, for some model, the request's route would stop an unscored answer."""
        stops = any(map(fails_closed, possible_routes(self.routes, path, request.headers)))
        return stops and not self._engine.review.relay_only

    async def _scored(
        self, request: web.BaseRequest, path: str, dialect: Dialect
    ) -> web.StreamResponse | HoldState:
        engine, headers = self._engine, request.headers
        # Before any of the body is read, let alone inflated or parsed.
        routes = list(possible_routes(self.routes, path, headers))
        if not any(admits(route, headers, request.raw_path) for route in routes):
            return errors.NOT_ADMITTED.response(dialect)
        upload = start_upload(request, self.peers, routes)
        try:
            limit = engine.sampler.limits.max_request_bytes
            taken = await take_in(request, upload, path, dialect, routes, limit)
            route = taken.route
            if len(routes) > 1 and not admits(route, headers, request.raw_path):
                return errors.NOT_ADMITTED.response(dialect)
            target = target_for(route, request.rel_url.raw_path_qs, end_to_end(headers))
            if taken.body and dialect.asks_nothing(taken.body):
                self._count_relayed(route.name)
                return await relay(request, upload, engine.sampler.client, target, dialect)
            trace = self._start_trace(headers)
            call = Call(dialect, target, taken.body, taken.size, trace, taken.no_room)
            if route.sample_rate or route.rules:
                await call.read_ahead(route.second_model)
            version = headers.get(PROMPT_VERSION)
            check = Check(engine, Arrival(route, call, group_of(headers), version, headers=headers))
            recorder, sampler = Recorder(engine, check), engine.sampler
            if check.admission.enforcing and check.admission.reads_primary:
                enforcement = Enforcement(
                    request, upload, check, recorder, sampler, self._holds, self._background
                )
                return await enforcement.run()
            return await observe(request, upload, check, recorder, sampler, self._background)
        finally:
            upload.close()


def _shape(request: web.BaseRequest) -> Dialect:
    return error_dialect(plain_path(request.path), request.headers)
