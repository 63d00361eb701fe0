"""Runs the migrations inside the transaction, and under the lock, that `schema.migrate` holds."""

from alembic import context

from sentinel.review.store.schema import VERSION_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()
