"""The settings as flat names and texts, so that two sets of them can be compared."""

import json
from typing import Any

from pydantic import SecretStr

from sentinel.settings import Settings

_OF_ONE_PROCESS = {"host", "port", "admin_host", "admin_port", "data_dir", "database_url"}
"""Replicas may differ in these without anybody having changed anything."""


def named_values(settings: Settings) -> dict[str, str]:
    """Those that were given. The texts hold secrets: only the names may be shown."""
    given = settings.model_dump(exclude_unset=True, exclude=_OF_ONE_PROCESS)
    sections = {name: given.pop(name, {}) for name in ("limits", "models", "review", "console")}
    for name in ("analysts", "roles"):
        sections[f"console.{name}"] = sections["console"].pop(name, {})
    routes = given.pop("routes", ())
    if routes:
        given["routes"] = [route["name"] for route in routes]
    for route in routes:
        name = route.pop("name")
        sections[f"routes.{name}"] = {k: v for k, v in route.items() if given.get(k, ...) != v}
    for section, values in sections.items():
        given |= {f"{section}.{name}": value for name, value in values.items()}
    return {name: json.dumps(value, sort_keys=True, default=_text) for name, value in given.items()}


def _text(value: Any) -> Any:
    if isinstance(value, SecretStr):
        return value.get_secret_value()
    return sorted(map(str, value)) if isinstance(value, set | frozenset) else str(value)
