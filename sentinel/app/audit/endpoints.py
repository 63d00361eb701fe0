"""`[NAME=]MODEL[@URL]` to an endpoint. A key goes only to the upstream that it was given for."""

import os
import re
from collections.abc import Sequence

from multidict import CIMultiDict
from pydantic import TypeAdapter, ValidationError

from sentinel import __version__
from sentinel.audit.calls.endpoints import ModelEndpoint
from sentinel.domain.errors import SentinelError
from sentinel.policy import route as routes
from sentinel.policy.values import ApiKey, UpstreamUrl
from sentinel.settings import Settings
from sentinel.upstream.caching import own_body
from sentinel.upstream.client import trust
from sentinel.upstream.target import Target, redirect, target_for

_PATH = "/v1/chat/completions"
_SPEC = re.compile(
    r"(?:(?!https?://)(?P<name>[^=@]+)=)?(?P<model>.*?)"
    r"(?:(?:^|@|(?<==))(?:route:(?P<route>.+)|(?P<url>https?://.*)))?",
    re.DOTALL,
)


class EndpointResolver:
    def __init__(self, settings: Settings, route: routes.Route) -> None:
        self._settings, self._route = settings, route

    def subjects(self, specs: Sequence[str]) -> dict[str, ModelEndpoint]:
        if not specs:
            raise SentinelError("--model: name the model to audit")
        found: dict[str, ModelEndpoint] = {}
        for endpoint in (self.endpoint(spec, "--model") for spec in specs):
            if found.setdefault(endpoint.name, endpoint) is not endpoint:
                raise SentinelError(
                    f"--model: two are named {endpoint.name}; write NAME=MODEL to tell them apart"
                )
        return found

    def endpoint(self, spec: str, flag: str, like: ModelEndpoint | None = None) -> ModelEndpoint:
        """What the spec leaves out is taken from `like`."""
        match = _SPEC.fullmatch(spec.strip())
        assert match
        model = match["model"].strip() or (like.model if like else "")
        name = (match["name"] or model).strip()
        if not model or not f"{name}{model}".isprintable() or name == "*":
            raise SentinelError(f"{flag}: should be MODEL, MODEL@URL or NAME=MODEL@URL")
        if match["route"]:
            target = _target(self._settings.route(match["route"]))
        elif match["url"]:
            target = self._at(match["url"], flag)
        else:
            target = like.target if like else _target(self._route, from_environment=True)
        trust(target.ca_file)
        return ModelEndpoint(name, model, own_body(target))

    def _at(self, url: str, flag: str) -> Target:
        try:
            url = TypeAdapter(UpstreamUrl).validate_python(url)
        except ValidationError as error:
            problem = error.errors()[0]["msg"].removeprefix("Value error, ")
            raise SentinelError(f"{flag}: the URL {problem}") from None
        if self._route.upstream is None:
            return _target(self._route.model_copy(update={"upstream": url, "api_key": None}))
        return redirect(_target(self._route, from_environment=True), routes.Endpoint(upstream=url))


def _target(route: routes.Route, from_environment: bool = False) -> Target:
    if route.upstream is None:
        raise SentinelError("--upstream: give the base URL, such as http://localhost:8000/v1")
    key = os.environ.get("OPENAI_API_KEY", "").strip()
    if from_environment and key and not route.api_key:
        try:
            route = route.model_copy(update={"api_key": TypeAdapter(ApiKey).validate_python(key)})
        except ValidationError:
            raise SentinelError("OPENAI_API_KEY: should be printable ASCII") from None
    return target_for(route, _PATH, CIMultiDict({"user-agent": f"sentinel/{__version__}"}))
