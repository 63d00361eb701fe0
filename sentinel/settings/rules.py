"""Read the rules files that routes name."""

from collections.abc import Iterable
from pathlib import Path

from pydantic import ValidationError

from sentinel.domain.errors import SentinelError
from sentinel.policy.route import Route
from sentinel.policy.rules.book import Rulebook
from sentinel.settings import describe_error
from sentinel.settings.file import read_settings_file


def load_rulebooks(routes: Iterable[Route]) -> dict[Path, Rulebook]:
    paths = dict.fromkeys(path for route in routes for path in route.rules)
    return {path: read_rulebook(path) for path in paths}


def read_rulebook(path: Path) -> Rulebook:
    try:
        # A model wrote part of it, and must not be able to quote the environment.
        return Rulebook.model_validate(read_settings_file(path, variables=False))
    except SentinelError as error:
        raise SentinelError(f"rules: {error}") from None
    except ValidationError as error:
        raise SentinelError(f"rules: {path}: {describe_error(error, Rulebook)}") from None
