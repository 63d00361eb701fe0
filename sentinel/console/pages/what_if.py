"""The page on which a route's settings are tried on its recent traffic. Its URL holds them all."""

from collections.abc import Mapping
from typing import Any

import msgspec
from aiohttp import web

from sentinel.calibration.tuning import wording
from sentinel.console.access import On, needs, require
from sentinel.console.calibration import CALIBRATION
from sentinel.console.keys import ACCESS
from sentinel.console.pages.render import render
from sentinel.console.roles import Permission
from sentinel.console.what_if import Proposal, judge_again
from sentinel.domain.errors import SentinelError
from sentinel.files.yaml_text import as_yaml
from sentinel.policy.route import Route
from sentinel.review.errors import Invalid, NotFound, StoreUnavailable

routes = web.RouteTableDef()

_LISTED = 50
_NUMBERS = ("days", "samples", "min_agreement", "threshold")
_LISTS = ("decide", "ignore")
_MAPPINGS = {"veto": "veto", "scales": "scales", "agreements": "min_agreement"}
"""The form's name for each key of `fields` that it has as lines of `path: values`."""


@routes.get("/what-if")
@needs(Permission.READ, on=On.SOME_ROUTE)
async def show(request: web.Request) -> web.Response:
    calibration, access, query = request.config_dict[CALIBRATION], request[ACCESS], request.query
    names = [r.name for r in calibration.calibrator.routes() if access.may(Permission.READ, r.name)]
    name = query.get("route") or next(iter(names), "default")
    require(request, name)
    present = _form_of(route := calibration.route(name))
    form = {key: query.get(key, text) for key, text in present.items()}
    shown: dict[str, Any] = {"found": None, "error": None}
    status = 200
    if not present.keys().isdisjoint(query):
        try:
            criteria, found = await judge_again(request, _proposal(route, form, present))
        except StoreUnavailable:
            raise
        except SentinelError as error:
            shown["error"], status = str(error), 200 if isinstance(error, NotFound) else 400
        else:
            own, tried = wording.settings_of(route.criteria), wording.settings_of(criteria)
            settings = {key: value for key, value in tried.items() if value or value != own[key]}
            shown |= {"found": found, "settings": as_yaml(settings), "wording": wording}
    return await render(
        request, "what_if.html", status, route=name, names=names, form=form, **shown
    )


def _form_of(route: Route) -> dict[str, str]:
    def listed(values: Any) -> str:
        return ", ".join(map(str, values if isinstance(values, tuple) else [values]))

    form = {"days": "7"} | {key: listed(getattr(route.fields, key)) for key in _LISTS}
    form |= {key: "" if (n := getattr(route, key)) is None else f"{n:g}" for key in _NUMBERS[1:]}
    for name, key in _MAPPINGS.items():
        pairs = getattr(route.fields, key).items()
        form[name] = "\n".join(f"{path}: {listed(values)}" for path, values in pairs)
    return form


def _proposal(route: Route, form: Mapping[str, str], present: Mapping[str, str]) -> Proposal:
    """What is left as it was shown keeps the route's own value, which may have a comma in it."""
    changed = {key for key in form if form[key].split() != present[key].split()}
    fields: dict[str, Any] = {key: _items(form[key]) for key in _LISTS if key in changed}
    fields |= {
        key: _mapping(name, form[name]) for name, key in _MAPPINGS.items() if name in changed
    }
    if "min_agreement" in fields:
        fields["min_agreement"] = {p: ".".join(v) for p, v in fields["min_agreement"].items()}
    numbers = {key: form[key].strip() or None for key in _NUMBERS if key in changed}
    try:
        given = numbers | {"route": route.name, "limit": _LISTED, "fields": fields}
        return msgspec.convert(given, Proposal, strict=False)
    except msgspec.ValidationError:
        raise Invalid(
            "days should be up to 400, samples from 1 to 32, and the agreement and the threshold "
            "from 0 to 1"
        ) from None


def _mapping(name: str, text: str) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for line in filter(str.strip, text.splitlines()):
        path, _, values = line.partition(":")
        if not (path.strip() and _items(values)):
            raise Invalid(f"{name}: {line.strip()[:60]!r} should be like `field: value`")
        found.setdefault(path.strip(), []).extend(_items(values))
    return found


def _items(text: str) -> list[str]:
    """With or without the brackets and quotes that they have in a settings file."""
    text = text.strip()
    items = (text[1:-1] if text[:1] + text[-1:] == "[]" else text).split(",")
    return [bare for item in items if (bare := item.strip().strip("\"'"))]
