"""Find an audit by its name or its file, and say what there is."""

import difflib
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from rich.console import Console

from sentinel.audit.custom import Definition, suite_of
from sentinel.audit.output.terminal import grid, plain
from sentinel.audit.suite import Suite
from sentinel.audit.suites import NAMES, suite_named
from sentinel.domain.errors import SentinelError
from sentinel.files.source import read_text
from sentinel.settings import describe_error
from sentinel.settings.file import read_settings_file


def find(name: str) -> Suite[Any]:
    if name in NAMES:
        return suite_named(name)
    path = Path(name).expanduser()
    if path.suffix.lower() in (".yaml", ".yml") or path.is_file():
        return load_suite(path)
    nearest = difflib.get_close_matches(name, NAMES, 1, 0)[0]
    raise SentinelError(f"no audit is named {name}; the nearest is {nearest}")


def load_suite(path: Path) -> Suite[Any]:
    """A user's YAML file, as a suite."""
    try:
        definition = Definition.model_validate(read_settings_file(path, read=read_text))
    except ValidationError as error:
        problem = describe_error(error, Definition).replace(".[key]", "")
        raise SentinelError(f"{path}: {problem}") from None
    return suite_of(definition, path)


def print_list() -> None:
    table = grid("Audit", "Asks")
    for name in NAMES:
        table.add_row(name, plain(suite_named(name).about))
    Console().print(table, "\n`sentinel audit NAME --describe` says more. NAME may be a YAML file.")


def print_description(suite: Suite[Any]) -> None:
    console = Console()
    console.print(plain(suite.title, "bold"), plain(suite.about), "", sep="\n")
    console.print(plain(f"--data: {suite.data or 'none'}"), "", sep="\n")
    if fields := suite.options.model_fields:
        options = grid("--set", "Default", "Meaning")
        for name, field in fields.items():
            default = "" if field.is_required() or field.default is None else field.default
            shown = ",".join(map(str, default)) if isinstance(default, tuple) else str(default)
            options.add_row(name, plain(shown), plain(field.description or ""))
        console.print(options, "")
    figures = grid("Figure", "Meaning")
    for measure in suite.measures:
        figures.add_row(plain(measure.name), plain(measure.about))
    console.print(figures)
