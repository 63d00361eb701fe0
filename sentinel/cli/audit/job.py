"""From the command line to a job. Every mistake is found here, before a call is paid for."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from sentinel.audit.calls.endpoints import Cast, Endpoint
from sentinel.audit.conclude import measures_of
from sentinel.audit.experiment import Audit
from sentinel.audit.gates import Gate, read_gate
from sentinel.audit.suite import Inputs, Suite
from sentinel.cli.audit import pushing
from sentinel.cli.audit.cast import Casting
from sentinel.cli.audit.files import UserFiles
from sentinel.domain.errors import SentinelError
from sentinel.domain.options import Options
from sentinel.models import ModelOptions
from sentinel.settings import describe_error, load_settings

MAX_OBSERVATIONS = 2_000_000


@dataclass(frozen=True, kw_only=True)
class Wishes:
    upstream: str | None
    models: Sequence[str]
    judge: str | None
    output: Path | None
    data: Sequence[Path]
    cases: int | None
    samples: int | None
    options: Sequence[str]
    gates: Sequence[str]
    concurrency: int
    temperature: float | None
    max_tokens: int | None
    seed: int
    push: str | None
    config: Path | None
    route: str


@dataclass(frozen=True, kw_only=True)
class Job:
    suite: Suite[Any]
    audit: Audit
    cast: Cast
    gates: Sequence[Gate]
    folder: Path
    concurrency: int
    push: str | None
    scoring: ModelOptions
    settings: dict[str, Any]
    """For the report."""

    @property
    def size(self) -> int:
        return len(self.cast.subjects) * sum(one.size for one in self.audit.experiments)


def prepare(suite: Suite[Any], wishes: Wishes) -> Job:
    # Nothing is served here, so a key needs no list of those who may use it.
    settings = load_settings({"upstream": wishes.upstream, "callers": "*"}, wishes.config)
    options = read_options(suite, wishes.options)
    if wishes.data and not suite.data:
        raise SentinelError(f"--data: {suite.name} takes no file")
    route = settings.route(wishes.route)
    casting = Casting(settings, route)
    subjects = casting.subjects(wishes.models)
    data = [path.expanduser() for path in wishes.data]
    names = {name: subject.model for name, subject in subjects.items()}
    sizes = wishes.cases, wishes.samples, wishes.seed
    audit = suite.build(options, Inputs(UserFiles(), data, *sizes, route.criteria.fields, names))
    cast = _cast(casting, subjects, wishes, audit)
    measures = measures_of(suite.measures, len(subjects))
    given = {name: getattr(wishes, name) for name in ("cases", "samples", "temperature")}
    given |= {"max_tokens": wishes.max_tokens, "seed": wishes.seed}
    job = Job(
        suite=suite,
        audit=audit,
        cast=cast,
        gates=[read_gate(rule, measures, list(cast.subjects)) for rule in wishes.gates],
        folder=(wishes.output or Path("sentinel-audits", suite.name)).expanduser(),
        concurrency=wishes.concurrency,
        push=pushing.check(wishes.push) if wishes.push else None,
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


def _cast(casting: Casting, subjects: dict[str, Endpoint], wishes: Wishes, audit: Audit) -> Cast:
    others = {
        (name, condition.endpoint): casting.endpoint(condition.endpoint, condition.name, subject)
        for experiment in audit.experiments
        for condition in experiment.conditions
        if condition.endpoint
        for name, subject in subjects.items()
    }
    named = subjects.get(wishes.judge) if wishes.judge else next(iter(subjects.values()))
    judge = named or casting.endpoint(wishes.judge or "", "--judge")
    return Cast(subjects, judge, others, wishes.seed, wishes.temperature, wishes.max_tokens)


def _public(options: Options) -> dict[str, Any]:
    """An option may hold a URL, whose query can hold a key."""

    def clean(value: Any) -> Any:
        if isinstance(value, list):
            return [clean(item) for item in value]
        return value.partition("?")[0] if isinstance(value, str) and "://" in value else value

    return {name: clean(value) for name, value in options.model_dump(mode="json").items()}
