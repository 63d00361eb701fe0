"""From the command line to a job. Every mistake is found here, before a call is paid for."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from sentinel.app.audit import pushing
from sentinel.app.audit.endpoints import EndpointResolver
from sentinel.app.audit.files import UserFiles
from sentinel.audit.analysis import measures_of
from sentinel.audit.calls.endpoints import ModelEndpoint, RunEndpoints
from sentinel.audit.experiment import Audit
from sentinel.audit.gates import Gate, read_gate
from sentinel.audit.suite import Inputs, Suite
from sentinel.domain.errors import SentinelError
from sentinel.domain.options import Options
from sentinel.models import ModelOptions
from sentinel.settings import describe_error, load_settings

MAX_OBSERVATIONS = 2_000_000


@dataclass(frozen=True, kw_only=True)
class AuditFlags:
    """The parameters of `sentinel audit`, by their names. A repeatable one may be None."""

    name: str | None
    upstream: str | None
    api: str
    model: list[str] | None
    judge: str | None
    output: Path | None
    data: list[Path] | None
    cases: int | None
    samples: int | None
    set_: list[str] | None
    fail_if: list[str] | None
    dry_run: bool
    describe: bool
    fresh: bool
    concurrency: int
    temperature: float | None
    max_tokens: int | None
    seed: int
    push: str | None
    config: Path | None
    route: str


@dataclass(frozen=True, kw_only=True)
class AuditJob:
    suite: Suite[Any]
    audit: Audit
    endpoints: RunEndpoints
    gates: Sequence[Gate]
    folder: Path
    concurrency: int
    push: str | None
    scoring: ModelOptions
    settings: dict[str, Any]
    """For the report."""

    @property
    def size(self) -> int:
        return len(self.endpoints.subjects) * sum(one.size for one in self.audit.experiments)


def prepare(suite: Suite[Any], flags: AuditFlags) -> AuditJob:
    # Nothing is served here, so a key needs no list of those who may use it.
    settings = load_settings({"upstream": flags.upstream, "callers": "*"}, flags.config)
    options = read_options(suite, flags.set_ or ())
    if flags.data and not suite.data:
        raise SentinelError(f"--data: {suite.name} takes no file")
    route = settings.route(flags.route)
    resolver = EndpointResolver(settings, route, flags.api)
    subjects = resolver.subjects(flags.model or ())
    data = [path.expanduser() for path in flags.data or ()]
    names = {name: subject.model for name, subject in subjects.items()}
    sizes = flags.cases, flags.samples, flags.seed
    audit = suite.build(options, Inputs(UserFiles(), data, *sizes, route.criteria.fields, names))
    endpoints = _endpoints(resolver, subjects, flags, audit)
    measures = measures_of(suite.measures, len(subjects))
    given = {name: getattr(flags, name) for name in ("cases", "samples", "temperature")}
    given |= {"max_tokens": flags.max_tokens, "seed": flags.seed}
    job = AuditJob(
        suite=suite,
        audit=audit,
        endpoints=endpoints,
        gates=[read_gate(rule, measures, list(endpoints.subjects)) for rule in flags.fail_if or ()],
        folder=(flags.output or Path("sentinel-audits", suite.name)).expanduser(),
        concurrency=flags.concurrency,
        push=pushing.check(flags.push) if flags.push else None,
        scoring=settings.models,
        settings={"data": [path.name for path in data], **given, "options": _public(options)},
    )
    if not job.size:
        raise SentinelError(f"{suite.name}: there are no cases to ask")
    if job.size > MAX_OBSERVATIONS:
        raise SentinelError(
            f"{job.size:,} observations are over the limit of {MAX_OBSERVATIONS:,}; "
            "lower --cases or --samples"
        )
    return job


def read_options(suite: Suite[Any], pairs: Sequence[str]) -> Options:
    values: dict[str, str] = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals or (key := key.strip().replace("-", "_")) in values:
            problem = f"`{key}` is given twice" if equals else "should be KEY=VALUE"
            raise SentinelError(f"--set: {problem}")
        values[key] = value
    if values and not suite.options.model_fields:
        raise SentinelError(f"--set: {suite.name} has no options")
    try:
        options: Options = suite.options.model_validate(values)
    except ValidationError as error:
        raise SentinelError(f"--set {describe_error(error, suite.options)}") from None
    return options


def _endpoints(
    resolver: EndpointResolver, subjects: dict[str, ModelEndpoint], flags: AuditFlags, audit: Audit
) -> RunEndpoints:
    others = {
        (name, condition.endpoint): resolver.endpoint(condition.endpoint, condition.name, subject)
        for experiment in audit.experiments
        for condition in experiment.conditions
        if condition.endpoint
        for name, subject in subjects.items()
    }
    named = subjects.get(flags.judge) if flags.judge else next(iter(subjects.values()))
    judge = named or resolver.endpoint(flags.judge or "", "--judge")
    return RunEndpoints(subjects, judge, others, flags.seed, flags.temperature, flags.max_tokens)


def _public(options: Options) -> dict[str, Any]:
    """An option may hold a URL, whose query can hold a key."""

    def clean(value: Any) -> Any:
        if isinstance(value, list):
            return [clean(item) for item in value]
        return value.partition("?")[0] if isinstance(value, str) and "://" in value else value

    return {name: clean(value) for name, value in options.model_dump(mode="json").items()}
