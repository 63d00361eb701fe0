"""Prints what the code declares, as JSON. It runs by itself, in whichever checkout is listed.

These imports are the only internals that the list rests on: if one moves, change it here.
"""

import json

import typer

from sentinel.audit.custom.definition import Definition
from sentinel.audit.suites import NAMES, suite_named
from sentinel.cli import app
from sentinel.settings import Settings


def commands(command, name):
    yield f"command {name}"
    arguments = [one for one in command.params if one.param_type_name == "argument"]
    yield from (f"argument {name} #{place}" for place in range(1, len(arguments) + 1))
    for option in (one for one in command.params if one not in arguments):
        value = "" if option.is_flag else " VALUE"
        yield from (f"flag {name} {flag}{value}" for flag in option.opts + option.secondary_opts)
    for word, inner in getattr(command, "commands", {}).items():
        yield from commands(inner, f"{name} {word}")


entries = [*commands(typer.main.get_command(app), "sentinel")]
models = {"setting ": Settings, "audit-key ": Definition}
for name in NAMES:
    suite = suite_named(name)
    entries += [f"audit {name}", *(f"audit-figure {name} {one.name}" for one in suite.measures)]
    models[f"audit-option {name} "] = suite.options
schemas = {prefix: model.model_json_schema() for prefix, model in models.items()}
print(json.dumps({"entries": entries, "schemas": schemas}))
