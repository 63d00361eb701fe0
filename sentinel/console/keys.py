"""What handlers find on the application, as `request.config_dict[KEY]`."""

from aiohttp import web

from sentinel.console.auth import Analysts
from sentinel.console.roles import Access
from sentinel.review.cases.profiles import ProfileStore
from sentinel.review.cases.service import CaseService
from sentinel.review.service import Review

REVIEW = web.AppKey("review", Review)
ANALYSTS = web.AppKey("analysts", Analysts)
ANALYST = web.RequestKey("analyst", str)
ACCESS = web.RequestKey("access", Access)


def cases_of(request: web.Request) -> CaseService:
    return request.config_dict[REVIEW].case_service


def profiles_of(request: web.Request) -> ProfileStore:
    return request.config_dict[REVIEW].profile_store
