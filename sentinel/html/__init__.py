"""What the console and the reports share.

page.html, page.css    a report as one file: inline SVG, one style element, and no script
axis, chart.html       where values lie in a chart, and its grid and labels
"""

import base64
import hashlib
from importlib.resources import files
from typing import Any

import jinja2

from sentinel.text import formats

STYLE = files(__name__).joinpath("page.css").read_text("utf-8")


def policy(style: str) -> str:
    """The Content-Security-Policy that allows this style element and nothing else."""
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    return f"default-src 'none'; style-src 'sha256-{digest}'; base-uri 'none'; form-action 'none'"


def templates(package: str, folder: str = "templates", **options: Any) -> jinja2.Environment:
    """A package's own templates, and those here. `page.html` needs `style` and `policy`."""
    loaders = [jinja2.PackageLoader(package, folder), jinja2.PackageLoader(__name__, "")]
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader(loaders),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        **options,
    )
    names = ("clock", "compact", "count", "duration", "percent", "sentence", "short", "utc")
    environment.filters.update({name: getattr(formats, name) for name in names})
    return environment
