"""Read the rules files that routes name."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import ValidationError

from sentinel.domain.errors import SentinelError
from sentinel.models import ModelOptions
from sentinel.policy.route import Route
from sentinel.policy.rules.book import Rulebook
from sentinel.settings import describe_error
from sentinel.settings.file import read_settings_file


def load_rulebooks(routes: Sequence[Route], models: ModelOptions) -> dict[Path, Rulebook]:
    if models.preset == "fast" and (ruled := next((one for one in routes if one.rules), None)):
        raise SentinelError(
            f"rules: the route `{ruled.name}` needs the encoder for its rules, and "
            "`models.preset: fast` loads none; remove the rules, or start with the default preset"
        )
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
