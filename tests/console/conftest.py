from tests.review.support import open_review, review, sql
from tests.support.database import database_url

__all__ = ["database_url", "open_review", "review", "sql"]
