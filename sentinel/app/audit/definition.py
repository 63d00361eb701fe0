"""A user's YAML file, as a suite."""

from pathlib import Path
from typing import Any

from pydantic import ValidationError

from sentinel.audit.custom import Definition, suite_of
from sentinel.audit.suite import Suite
from sentinel.domain.errors import SentinelError
from sentinel.settings import describe_error
from sentinel.settings.file import read_settings_file


def load_suite(path: Path) -> Suite[Any]:
    try:
        definition = Definition.model_validate(read_settings_file(path))
    except ValidationError as error:
        problem = describe_error(error, Definition).replace(".[key]", "")
        raise SentinelError(f"{path}: {problem}") from None
    return suite_of(definition, path)
