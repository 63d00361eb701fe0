"""What handlers find on the application, as `request.config_dict[KEY]`."""

from aiohttp import web

from sentinel.console.auth import Analysts
from sentinel.review.service import Review

REVIEW = web.AppKey("review", Review)
ANALYSTS = web.AppKey("analysts", Analysts)
