"""Who may do what: the permissions, the roles that hold them, and one caller's share of them."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from sentinel.domain.options import Options
from sentinel.policy.values import Names


class Permission(StrEnum):
    SIGN_IN = "sign_in"
    READ = "read"
    REVIEW = "review"
    REPORT = "report"
    SCORE = "score"
    RECORD = "record"
    """Apart from `SCORE`, because it spends the route's upstream key and opens cases."""
    MANAGE = "manage"


class AccessRole(StrEnum):
    VIEWER = "viewer"
    ANALYST = "analyst"
    ADMIN = "admin"
    REPORTER = "reporter"
    SCORER = "scorer"
    RECORDER = "recorder"


_HOLDERS = {
    Permission.SIGN_IN: tuple(AccessRole),
    Permission.READ: (AccessRole.VIEWER, AccessRole.ANALYST, AccessRole.ADMIN),
    Permission.REVIEW: (AccessRole.ANALYST, AccessRole.ADMIN),
    Permission.REPORT: (AccessRole.REPORTER, AccessRole.ANALYST, AccessRole.ADMIN),
    Permission.SCORE: (
        AccessRole.SCORER,
        AccessRole.RECORDER,
        AccessRole.ANALYST,
        AccessRole.ADMIN,
    ),
    Permission.RECORD: (AccessRole.RECORDER, AccessRole.ADMIN),
    Permission.MANAGE: (AccessRole.ADMIN,),
}


class Grant(Options):
    role: AccessRole
    routes: Annotated[Names, Field(min_length=1)] = ()
    """Left out, it holds on every route. An empty list is refused, lest it mean the same."""


def _as_grants(given: Any) -> Any:
    several = given if isinstance(given, list | tuple) else [given]
    return [one if isinstance(one, dict | Grant) else {"role": one} for one in several]


Grants = Annotated[tuple[Grant, ...], BeforeValidator(_as_grants), Field(min_length=1)]
"""A role, a `{role, routes}`, or a list of either. They add up."""


class Forbidden(Exception):
    """The caller is known, and lacks the role. The message says which one it takes."""


@dataclass(frozen=True)
class Access:
    grants: tuple[Grant, ...]

    def routes(self, permission: Permission) -> frozenset[str] | None:
        """Where it holds. None is every route, those that the settings no longer name too."""
        held = [grant.routes for grant in self.grants if grant.role in _HOLDERS[permission]]
        return frozenset().union(*held) if all(held) else None

    def may(self, permission: Permission, route: str | None = None) -> bool:
        """Without a route, it must hold on all of them."""
        routes = self.routes(permission)
        return routes is None or route in routes

    def may_somewhere(self, permission: Permission) -> bool:
        return self.routes(permission) != frozenset()

    def require(self, permission: Permission, route: str | None = None) -> None:
        if not self.may(permission, route):
            where = "every route" if route is None else f"the route {route[:64]}"
            raise self.refusal(permission, where)

    def refusal(self, permission: Permission, where: str = "") -> Forbidden:
        on = f" on {where}" if where and self.may_somewhere(permission) else ""
        return Forbidden(f"this takes the role {_either(_HOLDERS[permission])}{on}; you are {self}")

    def __str__(self) -> str:
        return "; ".join(
            f"{grant.role} on {', '.join(grant.routes)}" if grant.routes else grant.role
            for grant in self.grants
        )


def _either(roles: Iterable[AccessRole]) -> str:
    *others, last = roles
    return f"{', '.join(others)} or {last}" if others else last
