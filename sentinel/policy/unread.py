"""Routes for a request whose model is not known: an unscored path, or a body that cannot be read.

Any route that fits its path and headers could be its own, so none of them may be slipped past.
"""

from collections.abc import Iterator, Mapping, Sequence

from sentinel.domain.verdict import Action, Verdict
from sentinel.policy.actions import passes_unscored, plan_actions
from sentinel.policy.route import Route, fits
from sentinel.wire import dialect_for

OPEN_RELAY = (
    "it stops unscored answers, yet calls to other APIs pass it unscored. "
    "List the paths that may pass in `relay_paths`."
)


def possible_routes(
    routes: Sequence[Route], path: str, headers: Mapping[str, str]
) -> Iterator[Route]:
    """Those that some model would choose. The last takes a request that names none."""
    for route in routes:
        if route.match.accepts_head(path, headers):
            yield route
            if not route.match.model:
                return


def fails_closed(route: Route) -> bool:
    return route.enforces and not passes_unscored(route)


def strictest_route(routes: Sequence[Route], path: str, headers: Mapping[str, str]) -> Route:
    """Among equals, the one that takes a request with no model."""

    def strictness(route: Route) -> tuple[bool, ...]:
        blocks = plan_actions(route, Verdict.UNSCORED, (), None) == [Action.BLOCK]
        return route.enforces, route.enforces and blocks, fails_closed(route)

    return max(reversed(list(possible_routes(routes, path, headers))), key=strictness)


def denying_route(routes: Sequence[Route], path: str, headers: Mapping[str, str]) -> Route | None:
    """The first whose `relay_paths` leaves this unscored path out."""
    for route in possible_routes(routes, path, headers):
        if (paths := route.relay_paths) is not None and not (paths and fits(path, paths)):
            return route
    return None


def open_relays(routes: Sequence[Route]) -> Iterator[Route]:
    """The routes that fail closed, but whose clients can call any other API unscored."""
    for route in filter(fails_closed, routes):
        # One that takes only scored paths leaves the others to the default route.
        only_scored = route.match.path and all(map(dialect_for, route.match.path))
        if (routes[-1] if only_scored else route).relay_paths is None:
            yield route
