"""The routes as they will apply, with every secret left out."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from yarl import URL

from sentinel.engine.rules import Rulebooks
from sentinel.policy.route import Route, fits
from sentinel.upstream.target import CREDENTIAL_HEADERS

_ALWAYS = ("upstream", "mode", "samples", "sample_rate", "on_inconsistent", "on_unscored")
_HIDDEN = "**********"


def describe_routes(routes: Sequence[Route], books: Rulebooks) -> Iterator[str]:
    yield "The settings are valid. A request takes the first route that matches."
    catch_all = None
    for route in routes:
        own = route.model_dump(mode="json", exclude_defaults=True, exclude={"name"})
        every = route.model_dump(mode="json", include=set(_ALWAYS))
        match = own.pop("match", None)
        shown = {"match": match or "every request"} | {name: every[name] for name in _ALWAYS} | own
        shown["on_unscored"] = route.on_unscored or "pass"
        yield f"\nRoute {route.name}"
        width = max(map(len, shown))
        for name, value in _without_secrets(shown).items():
            yield f"  {name:{width}}  {_written(value)}"
        yield from _describe_rules(route, books)
        if catch_all and route is not routes[-1]:
            yield f"  Warning: no request gets here, as the route {catch_all} takes them all."
        if not route.enforces and route.actions - {"flag", "pass"}:
            yield "  Note: in observe mode the actions are only recorded, not taken."
        catch_all = catch_all or (None if match else route.name)


def _describe_rules(route: Route, books: Rulebooks) -> Iterator[str]:
    wanted = route.match.model
    for path in route.rules:
        book = books[path]
        yield (
            f"  {path}: rules of {', '.join(book.model)}, testable in {len(book.testable)} of "
            f"{len(book.categories)} categories. Other models are not held to them."
        )
        if not book.testable:
            yield "  Warning: no answer can break these rules."
        if not any(fits(name, wanted) for name in book.model) and not any(map(book.is_of, wanted)):
            yield "  Warning: the route's `match` seems to take no request for that model."


def public_url(url: str | URL) -> str:
    """A password or a query can hold a key."""
    return str(URL(url).with_user(None).with_query(None))


def _without_secrets(value: Any, name: str = "") -> Any:
    if name.lower() in (*CREDENTIAL_HEADERS, "cookie"):
        return _HIDDEN
    if name in ("upstream", "proxy") and isinstance(value, str):
        return public_url(value)
    if isinstance(value, dict):
        return {key: _without_secrets(item, key) for key, item in value.items()}
    return value


def _written(value: Any) -> str:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return ", ".join(value)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
