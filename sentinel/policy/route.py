"""A route: which requests it takes, how they are sampled and judged, and what is done then."""

import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import combinations
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    FilePath,
    SecretStr,
    field_validator,
    model_validator,
)

from sentinel.domain.assessment import FieldRules
from sentinel.domain.options import Options, Seconds, Share
from sentinel.domain.verdict import Criteria, Mode
from sentinel.policy.stopping import SecondModelLast
from sentinel.policy.values import (
    Amount,
    ApiKey,
    FileName,
    HttpUrl,
    Names,
    OneOrMore,
    Scalar,
    Several,
    SwitchOrFile,
    UpstreamUrl,
    split_commas,
)
from sentinel.policy.verdict import DEFAULT_THRESHOLD
from sentinel.scoring import same_value
from sentinel.scoring.values import type_names
from sentinel.wire import DIALECTS

MAX_SAMPLES = 32

_SLASHES = re.compile("/{2,}")
_NO_SECRET = re.compile(r"[^:]+:(\$\{\w+\})?")

OnInconsistent = Annotated[
    tuple[Literal["flag", "block", "majority", "reroute", "hold"], ...],
    BeforeValidator(split_commas),
    Field(min_length=1),
]
OnUnscored = Literal["pass", "block", "hold"]


def plain_path(path: str) -> str:
    """One spelling for all those that an upstream might take as the same path."""
    return (_SLASHES.sub("/", path) if "//" in path else path).rstrip("/").lower()


Paths = Annotated[Names, AfterValidator(lambda globs: tuple(map(plain_path, globs)))]


class RouteMatch(Options):
    """Every condition given must hold. Values are glob patterns; a list means any of them."""

    path: Paths = ()
    model: Names = ()
    header: dict[str, OneOrMore[str]] = {}

    def accepts(self, path: str, model: str | None, headers: Mapping[str, str]) -> bool:
        return fits(model, self.model) and self.accepts_head(path, headers)

    def accepts_head(self, path: str, headers: Mapping[str, str]) -> bool:
        for name, globs in self.header.items():
            if not fits(headers.get(name), globs):
                return False
        return fits(path, self.path)


def fits(value: str | None, globs: Sequence[str]) -> bool:
    return not globs or (value is not None and any(fnmatchcase(value, glob) for glob in globs))


def _is_a_scale(steps: tuple[Scalar, ...]) -> tuple[Scalar, ...]:
    if len(steps) < 2:
        raise ValueError("should list at least two values, in order")
    for a, b in combinations(steps, 2):
        if same_value(a, b):
            raise ValueError(f"`{a}` and `{b}` are the same value")
    return steps


def _known_type(name: str) -> str:
    if name not in (known := type_names()):
        raise ValueError(f"should be one of {', '.join(known)}")
    return name


def _known_api(name: str) -> str:
    if name not in DIALECTS:
        raise ValueError(f"should be one of {', '.join(sorted(DIALECTS))}")
    return name


class Fields(Options):
    decide: Names = ()
    ignore: Names = ()
    tolerance: dict[str, Amount] = {}
    veto: dict[str, OneOrMore[Scalar]] = {}
    types: dict[str, Annotated[str, AfterValidator(_known_type)]] = {}
    scales: dict[str, Annotated[Several[Scalar], AfterValidator(_is_a_scale)]] = {}
    min_agreement: dict[str, Share] = {}

    @model_validator(mode="after")
    def _ignored_fields_do_not_decide(self) -> Self:
        if both := set(self.ignore) & {*self.decide, *self.veto}:
            raise ValueError(f"`{min(both)}` is ignored, so it cannot also decide or veto")
        for setting in ("types", "scales", "min_agreement"):
            if both := set(self.ignore) & set(getattr(self, setting)):
                raise ValueError(f"`{min(both)}` is ignored, so it cannot also be in `{setting}`")
        return self


class AwsSigning(Options):
    """Sign calls to Amazon Bedrock with the credentials that botocore finds."""

    region: str = Field(pattern=r"^[a-z]+(-[a-z0-9]+)+$")
    profile: str | None = Field(None, min_length=1)


class Endpoint(Options):
    """Another model. What is left out is the route's own."""

    model: str | None = None
    upstream: UpstreamUrl | None = None
    api_key: ApiKey | None = None
    aws: AwsSigning | None = None

    @property
    def differs(self) -> bool:
        return bool(self.model or self.upstream)


class SecondModel(Endpoint):
    samples: int = Field(2, ge=1)
    api: Annotated[str, AfterValidator(_known_api)] | None = None
    """The dialect that it speaks. None is the client's."""
    when: Literal["always", "samples_agree"] = "always"

    @model_validator(mode="after")
    def _names_another_model(self) -> Self:
        if not self.differs:
            raise ValueError("needs `model` or `upstream`")
        return self


class Reroute(Endpoint):
    reply: str | None = Field(None, min_length=1)

    @model_validator(mode="after")
    def _asks_or_replies(self) -> Self:
        if self.differs == (self.reply is not None):
            raise ValueError("needs either `reply`, or `model` or `upstream`, but not both")
        return self


class HoldOptions(Options):
    timeout: Seconds = Field(300.0, le=7 * 86_400)
    default: Literal["block", "pass"] = "block"


class When(Options):
    """A condition on the primary's answer. Every part given must hold."""

    tool: Names = ()
    field: dict[str, OneOrMore[Scalar]] = {}

    @model_validator(mode="after")
    def _is_not_empty(self) -> Self:
        if not self.tool and not self.field:
            raise ValueError("needs `tool` or `field`")
        return self


class Override(Options):
    when: When
    on_inconsistent: OnInconsistent | None = None
    on_unscored: OnUnscored | None = None


class SampleWhen(Options):
    """Sample only if the primary meets one of these."""

    tool: Names = ()
    logit_below: Share | None = None

    @model_validator(mode="after")
    def _is_not_empty(self) -> Self:
        if not self.tool and self.logit_below is None:
            raise ValueError("needs `tool` or `logit_below`")
        return self


class Price(Options):
    """For a million tokens."""

    input: Amount
    output: Amount
    cached_input: Amount | None = None


class Policy(Options):
    """What a route can set. At the top level of the settings, these are the default route."""

    upstream: UpstreamUrl | None = None
    api_key: ApiKey | None = None
    aws: AwsSigning | None = None
    callers: Several[ApiKey] = ()
    ca_file: FilePath | None = None
    proxy: HttpUrl | None = None
    upstream_timeout: Seconds = 600.0
    relay_paths: Paths | None = None
    """The unscored paths that may pass. None is all."""

    mode: Mode = Mode.OBSERVE
    samples: int = Field(5, ge=1, le=MAX_SAMPLES)
    sample_rate: Share = 1.0
    sample_temperature: Annotated[float, Field(gt=0, le=2)] | None = 1.0
    sample_timeout: Seconds = 30.0
    sample_when: SampleWhen | None = None
    lookup_tools: Names = ()
    adaptive: bool = False
    primary_logprobs: bool = False
    store_samples: bool = False
    second_model: SecondModel | None = None
    reworded: int = Field(0, ge=0)
    sample_tokens_per_minute: int | None = Field(None, ge=1)
    quota_reserve: Share = 0.75
    samples_give_way: bool | None = None
    prices: dict[str, Price] = {}

    threshold: Share | None = None
    min_agreement: Share = 0.75
    fields: Fields = Fields()
    score_timeout: Seconds = 10.0
    rules: Several[FileName] = ()
    precedents: SwitchOrFile = False
    """With a file, its labelled rows are precedents beside the store's."""

    on_inconsistent: OnInconsistent = ("flag",)
    on_unscored: OnUnscored | None = None
    overrides: tuple[Override, ...] = ()
    hold: HoldOptions = HoldOptions()
    reroute: Reroute | None = None
    on_block: Literal["error", "reply"] = "error"
    stream: Literal["buffered", "live"] = "buffered"
    verdict_in_body: bool = False
    max_cases_per_hour: int | None = Field(None, ge=0)
    spot_check_rate: Share = 0.0
    profile_max_age_days: float = Field(90, gt=0)

    @field_validator("callers")
    @classmethod
    def _secrets_are_given(cls, callers: tuple[SecretStr, ...]) -> tuple[SecretStr, ...]:
        if any(_NO_SECRET.fullmatch(caller.get_secret_value()) for caller in callers):
            raise ValueError(
                "an ID:SECRET has no secret. A variable must be the whole value, the ID included"
            )
        return callers

    @field_validator("sample_temperature", mode="before")
    @classmethod
    def _client_keeps_its_own(cls, value: Any) -> Any:
        return None if value == "client" else value

    @field_validator("reworded", mode="before")
    @classmethod
    def _is_a_count(cls, value: Any) -> Any:
        if value is True:
            raise ValueError("should be how many of the samples are reworded, such as 2")
        return value

    @property
    def enforces(self) -> bool:
        return self.mode is Mode.ENFORCE

    @property
    def _endpoints(self) -> "list[Policy | Endpoint]":
        return [self, *filter(None, (self.second_model, self.reroute))]

    @property
    def signs_for_anybody(self) -> bool:
        """Whether it would lend its AWS credentials to a caller that it has not verified."""
        unverified = not self.callers or SecretStr("*") in self.callers
        return unverified and any(endpoint.aws for endpoint in self._endpoints)

    @property
    def writes_verdict(self) -> bool:
        """`observe` leaves the upstream's bytes alone, whatever the route says."""
        return self.verdict_in_body and self.enforces

    @property
    def streams_live(self) -> bool:
        return self.stream == "live" and self.enforces

    @property
    def score_threshold(self) -> float:
        return DEFAULT_THRESHOLD if self.threshold is None else self.threshold

    @cached_property
    def criteria(self) -> Criteria:
        rules = FieldRules(**dict(self.fields))
        may_stop = "majority" not in self.actions  # a vote needs every voter
        adaptive = self.adaptive and may_stop
        last = may_stop and self.second_model and self.second_model.when == "samples_agree"
        kind = SecondModelLast if last else Criteria
        return kind(self.samples, self.threshold, self.min_agreement, rules, adaptive)

    @cached_property
    def actions(self) -> frozenset[str]:
        """Every action that this policy names anywhere."""
        parts: list[Policy | Override] = [self, *self.overrides]
        return frozenset(
            action
            for part in parts
            for action in (*(part.on_inconsistent or ()), part.on_unscored)
            if action
        )

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if self.on_unscored is None and self.actions & {"block", "hold", "reroute"}:
            raise ValueError(
                "on_unscored (--on-unscored) must be stated with block, hold or reroute: "
                "pass, block or hold"
            )
        if "reroute" in self.actions and self.reroute is None:
            raise ValueError("the action `reroute` needs the setting `reroute`")
        if self.streams_live and (swaps := self.actions & {"majority", "reroute"}):
            raise ValueError(
                f"`stream: live` sends text before the verdict, so `{min(swaps)}` could not "
                "replace it: use flag, block or hold, or set `stream: buffered`"
            )
        second = self.second_model
        if second and second.samples >= self.samples:
            raise ValueError("second_model.samples must be less than samples")
        if self.samples < (fewest := 1 + self.reworded + (second.samples if second else 0)):
            others = "the primary and second_model.samples" if second else "the primary"
            raise ValueError(
                f"reworded: {self.reworded} and {others} count in samples, "
                f"so samples must be at least {fewest}"
            )
        if second and second.when == "samples_agree" and second.samples == self.samples - 1:
            raise ValueError(
                "second_model.when: samples_agree needs a sample of the first model, "
                f"so samples must be at least {second.samples + 2}"
            )
        return self

    @model_validator(mode="after")
    def _guards_its_credentials(self) -> Self:
        if any(endpoint.api_key and endpoint.aws for endpoint in self._endpoints):
            raise ValueError("calls have one credential: set either `api_key` or `aws` to null")
        if not self.callers and any(endpoint.api_key for endpoint in self._endpoints):
            raise ValueError(
                "a route with an api_key needs `callers`: the keys that may use it, or '*' for all"
            )
        return self


class Route(Policy):
    # The name goes into metric labels, URLs and notifications.
    name: str = Field(pattern=r"^[^\x00-\x1f\x7f]+$", max_length=64)
    match: RouteMatch = RouteMatch()


def choose_route(
    routes: Sequence[Route], path: str, model: str | None, headers: Mapping[str, str]
) -> Route:
    """The first route that accepts the request. The last route accepts every request."""
    return next(route for route in routes if route.match.accepts(path, model, headers))
