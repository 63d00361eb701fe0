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

_STYLE = files(__name__).joinpath("report.css").read_text()
_DIGEST = base64.b64encode(hashlib.sha256(_STYLE.encode()).digest()).decode()
POLICY = f"default-src 'none'; style-src 'sha256-{_DIGEST}'; base-uri 'none'; form-action 'none'"
"""The Content-Security-Policy under which a report shows in full."""

_templates = jinja2.Environment(
    loader=jinja2.PackageLoader(__name__, ""),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.globals.update(style=Markup(_STYLE), policy=POLICY, wording=wording, charts=charts)
_templates.filters.update(percent=wording.percent)


def render(template: str, **values: Any) -> bytes:
    return _templates.get_template(template).render(values).encode(errors="replace")


def profile_report(profile: Profile, back: str | None = None) -> bytes:
    """`back` is where the console's link leads."""
    return render("profile.html", profile=profile, found=findings_of(profile), back=back)
