"""Read the settings file: YAML without its surprises, with `${NAME}` for secrets."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import yaml

from sentinel.domain.errors import SentinelError
from sentinel.files.source import MIB, read_bytes

MAX_FILE_BYTES = MIB
_MAX_EXPANDED = 16 * MAX_FILE_BYTES
_NODE_BYTES = 8


class _StrictLoader(yaml.SafeLoader):
    """Refuses a key given twice, of which YAML would keep the last in silence."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    problem = f"the key `{key.value}` is given twice"
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)

    def construct_document(self, node: yaml.Node) -> Any:
        _expanded_size(node, {})
        return super().construct_document(node)


def _expanded_size(node: yaml.Node, sizes: dict[int, int]) -> int:
    """A few lines of aliases to aliases can stand for more than any memory holds."""
    if id(node) not in sizes:
        if isinstance(node, yaml.ScalarNode):
            size = len(node.value)
        else:
            mapping = isinstance(node, yaml.MappingNode)
            parts = (part for pair in node.value for part in pair) if mapping else node.value
            size = sum(_expanded_size(part, sizes) for part in parts)
        if size > _MAX_EXPANDED:
            problem = "its aliases expand to over the limit of 16 MiB"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark)
        sizes[id(node)] = size + _NODE_BYTES
    return sizes[id(node)]


# A value is a number or a boolean only as JSON would write it. So a veto on `no`, `010`, `12:30` or
# `2026-01-31` means that text, and a header's `1.10` keeps its zero. Numeric settings accept text.
_StrictLoader.yaml_implicit_resolvers = {}
for _tag, _pattern in {
    "null": r"~|null|",
    "merge": r"<<",
    "bool": r"[Tt]rue|TRUE|[Ff]alse|FALSE",
    "int": r"-?(0|[1-9]\d{0,17})",
    "float": r"-?(0|[1-9]\d*)\.(0|\d*[1-9])",
}.items():
    _StrictLoader.add_implicit_resolver(
        f"tag:yaml.org,2002:{_tag}", re.compile(f"({_pattern})$"), None
    )


def read_settings_file(
    path: Path, *, variables: bool = True, read: Callable[[Path, int], bytes | str] = read_bytes
) -> dict[str, Any]:
    """PyYAML decodes bytes as UTF-8 or UTF-16, which spares the proxy a detector's memory."""
    try:
        values = yaml.load(read(path, MAX_FILE_BYTES), _StrictLoader)
        values = _expand(values) if variables else values
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise SentinelError(f"{path}{line}: {error.problem}{_hint(error)}") from None
    except yaml.YAMLError:
        raise SentinelError(f"{path}: not UTF-8 or UTF-16 text; save it as UTF-8") from None
    except (ValueError, LookupError):
        raise SentinelError(f"{path}: a value does not fit its `!!` tag") from None
    except RecursionError:
        raise SentinelError(f"{path}: nested too deeply") from None
    if not isinstance(values, dict | None):
        raise SentinelError(f"{path}: should hold `name: value` lines")
    # A section whose lines are all commented out reads as null.
    return {key: value for key, value in (values or {}).items() if value is not None}


def _hint(error: yaml.MarkedYAMLError) -> str:
    mark = error.problem_mark
    if not (mark and mark.buffer):
        return ""
    line = mark.buffer[mark.pointer - mark.column :].partition("\n")[0]
    if re.search(r"[:,-] +\{\{", line) and "given twice" not in str(error.problem):
        return "; put quotes round a text with {{...}} in it"
    if "\t" in line:
        return "; indent with spaces, not tabs"
    if line.startswith("```"):
        return "; remove the Markdown fence"
    if pasted := re.search(r"(?m)(?:^ *-?|:)\xa0", mark.buffer):
        number = mark.buffer.count("\n", 0, pasted.start()) + 1
        return f"; line {number} has a no-break space, as from a web page, in place of a space"
    return ""


def _expand(value: Any, done: dict[int, Any] | None = None) -> Any:
    """Replace each value of the form `${NAME}`, which keeps secrets out of the file."""
    done = {} if done is None else done  # an alias is expanded once, however often it is used
    if id(value) not in done:
        if isinstance(value, dict):
            done[id(value)] = {str(key): _expand(item, done) for key, item in value.items()}
        elif isinstance(value, list):
            done[id(value)] = [_expand(item, done) for item in value]
        elif isinstance(value, str) and (name := re.fullmatch(r"\$\{(\w+)\}", value)):
            if name[1] not in os.environ:
                raise SentinelError(f"the settings file needs the variable {name[1]}")
            return os.environ[name[1]]
    return done.get(id(value), value)
