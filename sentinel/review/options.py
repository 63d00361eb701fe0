"""The `review:` section of the settings."""

import base64
from typing import Annotated, Literal, Self

import regex
from pydantic import AfterValidator, Field, SecretStr, field_validator, model_validator

from sentinel.domain.options import Options, Seconds
from sentinel.policy.values import http_url

Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$")]


def _secret_url(url: SecretStr) -> SecretStr:
    return SecretStr(http_url(url.get_secret_value()))


def _base_url(url: str) -> str:
    if "?" in url or "#" in url:
        raise ValueError("must have no query or fragment")
    return http_url(url).rstrip("/")


def _pattern(pattern: str) -> str:
    try:
        compiled = regex.compile(pattern)
    except regex.error as error:
        raise ValueError(f"is not a regular expression: {error}") from None
    if compiled.fullmatch(""):
        raise ValueError("matches the empty string; use + in place of *")
    return pattern


SecretUrl = Annotated[SecretStr, AfterValidator(_secret_url)]


class _Target(Options):
    name: Name
    """Names the target in the outbox, so pending notifications follow a change of its URL."""
    routes: tuple[str, ...] = ()
    """Empty means every route."""
    only_holds: bool = False
    include_text: bool = False
    """Adds the start of the question and of the explanation, after redaction."""
    attempts: Annotated[int, Field(ge=1)] = 30

    def wants(self, route: str, held: bool) -> bool:
        return (not self.routes or route in self.routes) and (held or not self.only_holds)


class WebhookTarget(_Target):
    type: Literal["webhook"]
    name: Name = "webhook"
    url: SecretUrl
    secret: SecretStr
    per_minute: Positive = 3000

    @property
    def signing_key(self) -> bytes:
        return _signing_key(self.secret)

    @field_validator("secret")
    @classmethod
    def _check_secret(cls, secret: SecretStr) -> SecretStr:
        _signing_key(secret)
        return secret


def _signing_key(secret: SecretStr) -> bytes:
    encoded = secret.get_secret_value().removeprefix("whsec_").rstrip("=")
    try:
        key = base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)
    except ValueError:
        key = b""
    if len(key) < 24:
        raise ValueError(
            "must be whsec_ and at least 24 bytes in base64; "
            "make one with: echo whsec_$(openssl rand -base64 32)"
        )
    return key


class SlackTarget(_Target):
    type: Literal["slack"]
    name: Name = "slack"
    url: SecretUrl
    per_minute: Positive = 60
    group_seconds: Seconds = 300
    """After a message about a storm, its further unheld cases wait this long and go as one."""


class PagerDutyTarget(_Target):
    type: Literal["pagerduty"]
    name: Name = "pagerduty"
    url: SecretUrl = SecretStr("https://events.pagerduty.com/v2/enqueue")
    routing_key: Annotated[SecretStr, Field(min_length=1)]
    severity: Literal["critical", "error", "warning", "info"] = "warning"
    per_minute: Positive = 60
    group_seconds: Seconds = 300


Target = WebhookTarget | SlackTarget | PagerDutyTarget


class ReviewOptions(Options):
    public_url: Annotated[str, AfterValidator(_base_url)] | None = None
    """The console's address as analysts reach it, for links in notifications."""
    retention_days: Positive = 30
    """Cases and unlabelled records are deleted at this age."""
    precedent_days: Positive = 365
    """A precedent is erased this long after the label that made it."""
    expire_hours: Positive = 72
    """An unheld case that is still open at this age expires as unreviewed."""
    lease_seconds: Seconds = 300
    """How long a claim keeps other analysts off a case."""
    redact: tuple[Annotated[str, AfterValidator(_pattern)], ...] = ()
    """Regular expressions. What they match is never stored or sent."""
    notify: tuple[Annotated[Target, Field(discriminator="type")], ...] = ()

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        names = [target.name for target in self.notify]
        for name in names:
            if names.count(name) > 1:
                raise ValueError(f"two notify targets are named {name!r}; give each its own name")
        return self
