"""Work out which models the routes call, and probe each of them once."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from msgspec import structs
from yarl import URL

from sentinel.app.check.findings import describe_findings
from sentinel.app.check.routes import public_url
from sentinel.domain.errors import SentinelError
from sentinel.policy.route import Route, fits
from sentinel.text.formats import printable
from sentinel.upstream.call import Call
from sentinel.upstream.client import UpstreamClient
from sentinel.upstream.exchange import UpstreamError
from sentinel.upstream.probe import Probe, list_models, most_calls, tiny_request
from sentinel.upstream.target import Target, credential_of, environment_key, own_target
from sentinel.wire import CHAT, DIALECTS, dialect_for
from sentinel.wire.dialect import Dialect

MAX_WAIT_SECONDS = 120.0

_GLOB = re.compile(r"[*?\[]")
_DEPLOYMENT = re.compile("/deployments/([^/]+)/")


@dataclass(frozen=True)
class ProbeOptions:
    model: str | None
    path: str | None
    max_tokens: int

    def __post_init__(self) -> None:
        if self.path is not None and not (self.path.startswith("/") and _dialect(self.path)):
            raise SentinelError("--path: should be a path that is scored, such as /v1/responses")


class _NoModel(Exception):
    """No model was named, and the upstream listed none."""


@dataclass
class _Subject:
    call: Call
    temperature: float
    key_source: str
    users: list[str]


async def probe_routes(routes: Sequence[Route], options: ProbeOptions) -> bool:
    """Print what is found, and return whether every upstream answered."""
    subjects: dict[object, _Subject] = {}
    usable = True
    async with UpstreamClient() as client:
        for route in routes:
            try:
                found = await _subjects(client, route, options)
            except _NoModel as error:
                usable = False
                _say(f"\nRoute {route.name}: FAILED. {error}")
                continue
            for subject in found:
                target = subject.call.target
                way = (credential_of(target.headers), target.ca_file, target.proxy)
                known = subjects.setdefault((target.url, subject.call.model, way), subject)
                known.users += subject.users if known is not subject else []
        if subjects:
            calls = sum(most_calls(subject.call.dialect) for subject in subjects.values())
            _say(f"\nProbing with at most {calls} calls of {options.max_tokens} output tokens.")
        for subject in subjects.values():
            usable &= await _probe(client, subject)
    return usable


async def _probe(client: UpstreamClient, subject: _Subject) -> bool:
    call = subject.call
    _say(f"\n{call.model} at {public_url(call.target.url)}")
    _say(f"  for {', '.join(subject.users)}; key: {subject.key_source}")
    try:
        findings = await Probe(client, call, subject.temperature).run()
    except UpstreamError as error:
        _say(f"  FAILED. The upstream {error.explained}{_advice(error)}")
        return False
    for line in describe_findings(findings):
        _say(line)
    return True


def _advice(error: UpstreamError) -> str:
    if error.status in (401, 403):
        return ". Check the key."
    return ". Check the model's name, and the URL's /v1." if error.status == 404 else ""


def _say(line: str) -> None:
    """An upstream's words must not steer the terminal."""
    print("\n".join(map(printable, line.split("\n"))), flush=True)


async def _subjects(client: UpstreamClient, route: Route, options: ProbeOptions) -> list[_Subject]:
    path = _path(route, options)
    dialect = _dialect(path)
    assert dialect
    provider = _provider(route, dialect, path)
    key = route.api_key or environment_key(provider.key_variable)
    source = "api_key" if route.api_key else provider.key_variable
    source = source if key else f"none ({source} is not set)"
    target = own_target(route, path, provider, key)
    target = structs.replace(target, timeout=min(target.timeout, MAX_WAIT_SECONDS))
    temperature, subjects = route.sample_temperature or 1.0, []
    named = _named_models(route, path, options)
    for model in named or [await _first_listed(client, route, target, dialect)]:
        call = Call(dialect, target, tiny_request(dialect, model, options.max_tokens))
        subjects.append(_Subject(call, temperature, source, [f"route {route.name}"]))
    for name, endpoint in (("second_model", route.second_model), ("reroute", route.reroute)):
        if endpoint and endpoint.differs:
            call = subjects[0].call.to(endpoint)
            inherited = source if credential_of(call.target.headers) else "none"
            its_source = f"{name}.api_key" if endpoint.api_key else inherited
            subjects.append(_Subject(call, temperature, its_source, [f"{name} of {route.name}"]))
    return subjects


def _dialect(path: str) -> Dialect | None:
    return dialect_for(path.partition("?")[0])


def _host_is(route: Route, *domains: str) -> bool:
    return (URL(route.upstream or "").host or "").endswith(domains)


def _own_dialect(route: Route) -> Dialect:
    """That of the provider whose host the upstream is."""
    return next((d for d in (CHAT, *DIALECTS.values()) if _host_is(route, d.host)), CHAT)


def _path(route: Route, options: ProbeOptions) -> str:
    """The wished path where the route takes it, or else the likeliest one that it does take."""
    globs = route.match.path
    if options.path and fits(options.path.partition("?")[0], globs):
        return options.path
    usual = _own_dialect(route)
    glob, dialect = next(((g, d) for g in globs if (d := _dialect(g))), ("*", usual))
    if not _GLOB.search(glob):
        return glob
    path = dialect.usual_path
    bare_azure = _host_is(route, ".azure.com") and URL(route.upstream or "").path == "/"
    return f"/openai{path}" if bare_azure else path


def _provider(route: Route, dialect: Dialect, path: str) -> Dialect:
    """Whose SDK's key and headers to send. Anthropic and Azure serve OpenAI's APIs too."""
    host = _own_dialect(route)
    provider = host if host is not CHAT and dialect.host == CHAT.host else dialect
    azure = path.startswith("/openai/") or _host_is(route, ".azure.com")
    if not azure or provider.key_header != "authorization":
        return provider
    variables = ("AZURE_OPENAI_API_KEY", provider.key_variable)
    variable = next((v for v in variables if os.environ.get(v, "").strip()), variables[0])
    return replace(provider, key_header="api-key", key_variable=variable)


def _named_models(route: Route, path: str, options: ProbeOptions) -> list[str]:
    if options.model and fits(options.model, route.match.model):
        return [options.model]
    literal = [name for name in route.match.model if not _GLOB.search(name)]
    return literal or _DEPLOYMENT.findall(path)


async def _first_listed(
    client: UpstreamClient, route: Route, target: Target, dialect: Dialect
) -> str:
    path, mark, query = target.path.partition("?")
    base = path.rstrip("/").removesuffix(dialect.relative_path)
    listing = structs.replace(target, path=f"{base}/models{mark}{query}")
    where = f"Asked for {public_url(listing.url)}, the upstream"
    try:
        models = await list_models(client, listing)
    except UpstreamError as error:
        hint = ". If it lists no models, pass --model." if error.status else ""
        raise _NoModel(f"{where} {error.explained}{hint}") from None
    if fitting := [model for model in models if fits(model, route.match.model)]:
        return fitting[0]
    raise _NoModel(f"{where} listed no model that the route takes. Pass --model.")
