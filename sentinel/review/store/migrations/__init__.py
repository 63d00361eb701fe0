"""Alembic's scripts, run by `sentinel.review.store.schema`. A released one is never edited."""
