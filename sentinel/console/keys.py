"""What handlers find on the application, as `request.config_dict[KEY]`."""

from aiohttp import web

from sentinel.console.auth import Analysts
from sentinel.console.roles import Access
from sentinel.review.cases.profiles import ProfileStore
from sentinel.review.cases.service import CaseService
from sentinel.review.service import Review
from sentinel.review.store.routes import Routes

REVIEW = web.AppKey("review", Review)
ANALYSTS = web.AppKey("analysts", Analysts)
ANALYST = web.RequestKey("analyst", str)
ACCESS = web.RequestKey("access", Access)
ROUTES: web.RequestKey[Routes] = web.RequestKey("routes")
"""Where the caller has what the handler needs."""


def cases_of(request: web.Request) -> CaseService:
    """Its lists, counts and bulk changes keep to those routes."""
    return request.config_dict[REVIEW].case_service.within(request[ROUTES])


def profiles_of(request: web.Request) -> ProfileStore:
    return request.config_dict[REVIEW].profile_store
