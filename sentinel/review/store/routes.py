"""Keeps a query to the routes that somebody may see."""

from typing import Any

import sqlalchemy as sa

Routes = frozenset[str] | None
"""None is every route, and an empty set is none."""


def on_routes(table: Any, routes: Routes) -> list[sa.ColumnElement[bool]]:
    return [] if routes is None else [table.c.route.in_(sorted(routes))]
