"""The reports of a calibration and of a replay, each a single HTML file."""

from typing import Any

from markupsafe import Markup

from sentinel.calibration import wording
from sentinel.calibration.findings import findings_of
from sentinel.domain.profile import Profile
from sentinel.html import STYLE, policy, templates
from sentinel.html.axis import Axis, round_axis

POLICY = policy(STYLE)
"""Under which a calibration report shows in full."""


def _share_axis(*shares: float) -> Axis:
    """From 0 to the largest share, or to 2% if that is more."""
    return round_axis(0, min(max(0.02, *shares), 1), wording.percent)


_templates = templates(__name__, "")
_templates.globals.update(
    style=Markup(STYLE), policy=POLICY, wording=wording, Axis=Axis, share_axis=_share_axis
)
_templates.filters.update(share=wording.percent)


def render(template: str, **values: Any) -> bytes:
    return _templates.get_template(template).render(values).encode(errors="replace")


def profile_report(profile: Profile, back: str | None = None) -> bytes:
    """`back` is where the console's link leads."""
    return render("profile.html", profile=profile, found=findings_of(profile), back=back)
