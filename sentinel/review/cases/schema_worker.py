"""Checks JSON values against clients' JSON Schemas, in a process that may be killed.

Standard input has a list of `[schema, value]`, and standard output gets for each a list of
problems, or a text that says why the schema cannot be used. It is run by its path, and imports
nothing of Sentinel's, so that it starts quickly.
"""

import json
import resource
import sys
from collections.abc import Iterator
from itertools import islice
from typing import Any

import regex
from jsonschema import (
    Draft4Validator,
    Draft7Validator,
    Draft202012Validator,
    FormatChecker,
    SchemaError,
    ValidationError,
    validators,
)
from jsonschema.exceptions import best_match
from referencing import Registry
from referencing.exceptions import Unresolvable

_MAX_MEMORY = 1 << 30
_MAX_PROBLEMS = 5
_MAX_CHARS = 300
# Named, since the library checks others or not by what else happens to be installed.
_FORMATS = ("date", "email", "ipv4", "ipv6", "uuid")


def _pattern(validator: Any, pattern: str, value: Any, _: Any) -> Iterator[ValidationError]:
    r"""Schemas written in JavaScript have `\p{L}` and `(?<name>`, which `re` cannot read."""
    if validator.is_type(value, "string") and not regex.search(pattern, value):
        yield ValidationError(f"{value!r} does not match {pattern!r}")


def _draft(schema: dict[str, Any]) -> Any:
    """The one that the schema names, or else the newest by which it is valid."""
    named: Any = validators.validator_for(schema, default=Draft202012Validator)
    errors = []
    for draft in (named, Draft7Validator, Draft4Validator):
        try:
            draft.check_schema(schema, format_checker=FormatChecker(()))
        except SchemaError as error:
            errors.append(error)
        else:
            return draft
    raise errors[0]


def _said(error: ValidationError | SchemaError) -> str:
    message, half = error.message, _MAX_CHARS // 2
    if len(message) > _MAX_CHARS:  # It opens with the value, and ends with what is wrong.
        message = f"{message[:half]}…{message[-half:]}"
    path = error.json_path.removeprefix("$").removeprefix(".")[:_MAX_CHARS]
    return f"{path}: {message}" if path else message


def _problems(schema: dict[str, Any], value: Any) -> list[str] | str:
    try:
        draft = validators.extend(_draft(schema), {"pattern": _pattern})  # type: ignore[no-untyped-call]
        schema.pop("$schema", None)  # Or a `$ref` to the root would go back to the plain draft.
        # Given a registry, the library fetches nothing.
        checker = draft(schema, registry=Registry(), format_checker=FormatChecker(_FORMATS))
        errors = islice(checker.iter_errors(value), _MAX_PROBLEMS)
        return [_said(best_match([error])) for error in errors]
    except SchemaError as error:
        return f"is not valid JSON Schema ({_said(error)})"
    except Unresolvable as error:
        return f"refers to {error.ref[:_MAX_CHARS]!r}, which is not in it and is never fetched"
    except RecursionError:
        return "refers to itself without end"
    except Exception as error:  # A pattern that is none, say, or a `$ref` to what is no schema.
        return f"cannot be applied ({str(error)[:_MAX_CHARS] or type(error).__name__})"


def _main() -> None:
    seconds = int(sys.argv[1])
    resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_AS, (_MAX_MEMORY, _MAX_MEMORY))
    json.dump([_problems(*pair) for pair in json.load(sys.stdin.buffer)], sys.stdout)


if __name__ == "__main__":
    _main()
