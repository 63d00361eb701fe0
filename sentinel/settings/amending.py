"""Write a settings file with some of one route's settings changed, and all else as it was."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from sentinel.files.yaml_text import as_yaml
from sentinel.policy.route import Policy
from sentinel.settings import DEFAULT_ROUTE
from sentinel.settings.file import read_settings_file


def amended(config: Path | None, route: str, changes: Mapping[str, Any]) -> str:
    """`${NAME}` stays as it is written, so no secret is copied. Comments are lost."""
    values = read_settings_file(config, variables=False) if config else {}
    routes = values.get("routes", [])
    if route == DEFAULT_ROUTE:
        # The named routes take from the top level what they do not state.
        old = {key: values.get(key, _default(key)) for key in changes}
        kept = {key: value for key, value in old.items() if value != changes[key]}
        routes = [one | {key: kept[key] for key in kept if key not in one} for one in routes]
        values |= changes
    elif any(str(one["name"]) == route for one in routes):
        routes = [one | changes if str(one["name"]) == route else one for one in routes]
    else:
        routes = [*routes, {"name": route, **changes}]
    values = {key: value for key, value in values.items() if value is not None and key != "routes"}
    return as_yaml(values | ({"routes": routes} if routes else {}))


def _default(key: str) -> Any:
    return {} if key == "fields" else Policy.model_fields[key].default
