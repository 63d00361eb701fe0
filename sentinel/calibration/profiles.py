"""A profile to and from JSON."""

import hashlib
import json
from datetime import datetime
from itertools import pairwise

import msgspec
from msgspec.structs import replace

from sentinel.domain.errors import SentinelError
from sentinel.domain.profile import FORMAT, VERSION, Profile


class BadProfile(SentinelError):
    """Its message does not name the file, which only the caller knows."""


def identified(profile: Profile) -> Profile:
    content = msgspec.json.encode(replace(profile, id="", findings=None), order="sorted")
    return replace(profile, id=hashlib.sha256(content).hexdigest()[:12])


def for_route(profile: Profile, route: str) -> Profile:
    return identified(replace(profile, route=route))


def write_profile(profile: Profile) -> bytes:
    """One key a line, so that two profiles can be compared with diff."""
    keys = msgspec.to_builtins(profile).items()
    lines = (f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in keys)
    return ("{\n" + ",\n".join(lines) + "\n}\n").encode()


def read_profile(data: bytes | str) -> Profile:
    try:
        given = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise BadProfile(f"not a profile, since it is not JSON: {error}") from None
    if not isinstance(given, dict) or given.get("format") != FORMAT:
        raise BadProfile(f'not a profile: it lacks "format": "{FORMAT}"')
    if isinstance(version := given.get("version"), int) and version > VERSION:
        raise BadProfile(
            f"the profile has version {version}, and this release reads up to {VERSION}; "
            "upgrade Sentinel"
        )
    try:
        profile = msgspec.convert(given, Profile)
        _check(profile)
        msgspec.json.encode(profile)  # JSON can spell text that cannot be stored.
        return identified(profile)
    except (msgspec.ValidationError, ValueError, RecursionError) as error:
        raise BadProfile(f"the profile is damaged: {error}") from None


def created_at(profile: Profile) -> float:
    return datetime.fromisoformat(profile.created_at).timestamp()


def _check(profile: Profile) -> None:
    if not any(profile.weights.values()):
        raise ValueError("`weights` needs a weight above 0")
    if any(a[0] >= b[0] for a, b in pairwise(profile.risk_curve)):
        raise ValueError("the scores in `risk_curve` must rise")
    if len(profile.baseline.refusals) not in (0, 2) or len(profile.baseline.scores) == 1:
        raise ValueError("`baseline` needs two counts of refusals, and two or more of scores")
    try:
        created_at(profile)
    except (ValueError, OverflowError):
        raise ValueError("`created_at` should be like 2026-01-31T14:00:00+00:00") from None
