"""Alembic's entry point; `upgrade` supplies the connection."""

from alembic import context

from statedeck.store.migrations import VERSION_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()
