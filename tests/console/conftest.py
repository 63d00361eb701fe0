from tests.review.receiver import receiver
from tests.review.support import dump, open_review, review, sql
from tests.support.database import database_url

__all__ = ["database_url", "dump", "open_review", "receiver", "review", "sql"]
