"""What if a route had other settings: what the page and the API share, and the API's call."""

import time
from collections.abc import Awaitable, Callable
from typing import Annotated, Any

from aiohttp import web
from msgspec import UNSET, Meta, Struct, UnsetType
from msgspec.structs import asdict
from pydantic import ValidationError

from sentinel.calibration.staleness import DAY
from sentinel.calibration.tuning.what_if import WhatIf
from sentinel.calibration.tuning.wording import settings_of
from sentinel.console.access import On, needs, require
from sentinel.console.calibration import CALIBRATION
from sentinel.console.middleware import read_body, reply
from sentinel.console.roles import Permission
from sentinel.domain.assessment import FieldRules
from sentinel.domain.verdict import Criteria
from sentinel.offline.what_if import WhatIfJob
from sentinel.policy.route import MAX_SAMPLES, Fields, Route
from sentinel.review.errors import Invalid, NotFound
from sentinel.review.store.paging import MAX_PAGE
from sentinel.text.formats import count

routes = web.RouteTableDef()

Rejudging = Callable[[WhatIfJob], Awaitable[WhatIf | None]]
REJUDGING = web.AppKey[Rejudging]("rejudging")

_MAX_NAMED = 100
_Share = Annotated[float, Meta(ge=0, le=1)]


class Proposal(Struct, frozen=True, kw_only=True):
    """A setting that is left out stays the route's own, and so does a key of `fields`."""

    route: str = "default"
    days: Annotated[float, Meta(gt=0, le=400)] = 7
    limit: Annotated[int, Meta(ge=0, le=MAX_PAGE)] = 100
    samples: Annotated[int, Meta(ge=1, le=MAX_SAMPLES)] | UnsetType = UNSET
    threshold: _Share | UnsetType | None = UNSET
    min_agreement: _Share | UnsetType = UNSET
    fields: dict[str, Any] = {}


async def judge_again(request: web.Request, proposal: Proposal) -> tuple[Criteria, WhatIf]:
    require(request, proposal.route)
    calibration = request.config_dict[CALIBRATION]
    route = calibration.route(proposal.route)
    job = WhatIfJob(
        route=route.name,
        since=time.time() - proposal.days * DAY,
        scorer=calibration.calibrator.scorer(route),
        present=route.criteria,
        criteria=_criteria(route, proposal),
        limit=proposal.limit,
    )
    if (found := await request.config_dict[REJUDGING](job)) is None:
        period = count(proposal.days, "day") if proposal.days >= 1 else "hours"
        raise NotFound(f"the route {route.name} has no scored requests in the last {period}")
    return job.criteria, found


def _criteria(route: Route, proposal: Proposal) -> Criteria:
    try:
        fields = Fields.model_validate(dict(route.fields) | proposal.fields)
    except ValidationError as errors:
        error = errors.errors()[0]
        where = ".".join(map(str, ("fields", *error["loc"])))[:200]
        raise Invalid(f"{where}: {error['msg'].removeprefix('Value error, ')[:300]}") from None
    if (fields.types, fields.tolerance) != (route.fields.types, route.fields.tolerance):
        raise Invalid("records keep values as hashes, so `types` and `tolerance` cannot be changed")
    rules = FieldRules(**dict(fields))
    if len(rules.named) + len(rules.ignore) + sum(map(len, rules.veto.values())) > _MAX_NAMED:
        raise Invalid(f"`fields` may have at most {_MAX_NAMED} paths and veto values")
    given = {key: getattr(proposal, key) for key in ("samples", "threshold", "min_agreement")}
    kept = {key: getattr(route, key) if value is UNSET else value for key, value in given.items()}
    return Criteria(**kept, fields=rules)


@routes.post("/v1/what-if")
@needs(Permission.READ, on=On.SOME_ROUTE)
async def what_if(request: web.Request) -> web.Response:
    criteria, found = await judge_again(request, await read_body(request, Proposal))
    return reply({"settings": settings_of(criteria)} | asdict(found))
