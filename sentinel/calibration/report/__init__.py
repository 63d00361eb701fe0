"""Reports as single HTML files: inline SVG, one style element, and no script."""

import base64
import hashlib
from importlib.resources import files
from typing import Any

import jinja2
from markupsafe import Markup

from sentinel.calibration import wording
from sentinel.calibration.findings import findings_of
from sentinel.calibration.report import charts
from sentinel.domain.profile import Profile

STYLE = files(__name__).joinpath("report.css").read_text()


def policy(style: str) -> str:
    """The Content-Security-Policy that allows this style element and nothing else."""
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    return f"default-src 'none'; style-src 'sha256-{digest}'; base-uri 'none'; form-action 'none'"


def templates(package: str, **options: Any) -> jinja2.Environment:
    """A package's own templates, which may extend `page.html`. That needs `style` and `policy`."""
    loaders = [jinja2.PackageLoader(name, "") for name in (package, __name__)]
    return jinja2.Environment(
        loader=jinja2.ChoiceLoader(loaders),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        **options,
    )


POLICY = policy(STYLE)
"""Under which a calibration report shows in full."""

_templates = templates(__name__)
_templates.globals.update(style=Markup(STYLE), policy=POLICY, wording=wording, charts=charts)
_templates.filters.update(percent=wording.percent)


def render(template: str, **values: Any) -> bytes:
    return _templates.get_template(template).render(values).encode(errors="replace")


def profile_report(profile: Profile, back: str | None = None) -> bytes:
    """`back` is where the console's link leads."""
    return render("profile.html", profile=profile, found=findings_of(profile), back=back)
