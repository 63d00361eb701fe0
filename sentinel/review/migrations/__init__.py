"""Alembic's scripts, run by `sentinel.review.schema`. A released one is never edited."""
