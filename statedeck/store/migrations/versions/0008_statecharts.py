"""Instances may be in several states, have several timers, and be terminated. No row is rewritten."""

from alembic import op
from sqlalchemy import BigInteger, Column, Text, text

revision = "0008"
down_revision = "0007"

_Name = Text().with_variant(Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.add_column("statedeck_instances", Column("configuration", Text))
    op.add_column("statedeck_instances", Column("due_state", _Name))
    op.add_column("statedeck_instances", Column("due_event", _Name))
    op.add_column("statedeck_instances", Column("terminated", BigInteger))
    op.add_column("statedeck_jobs", Column("state", _Name))
    op.add_column("statedeck_jobs", Column("event", _Name))
    is_terminated = text("terminated IS NOT NULL")
    op.create_index(
        "statedeck_instances_terminated",
        "statedeck_instances",
        ["workflow_name", "current_state", "id", "definition_version"],
        sqlite_where=is_terminated,
        postgresql_where=is_terminated,
    )
    op.create_table(
        "statedeck_active_states",
        Column("workflow_name", _Name, primary_key=True),
        Column("state", _Name, primary_key=True),
        Column("instance_id", BigInteger, primary_key=True),
        Column("definition_version", BigInteger, primary_key=True),
        Column("entered_at", BigInteger, primary_key=True),
        Column("is_current", BigInteger, primary_key=True),
        Column("is_terminated", BigInteger, primary_key=True),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "statedeck_later_timers",
        Column("due_at", BigInteger, primary_key=True),
        Column("instance_uuid", _Name, primary_key=True),
        Column("state", _Name, primary_key=True),
        Column("event", _Name, primary_key=True),
        Column("workflow_name", _Name, primary_key=True),
        Column("definition_version", BigInteger, primary_key=True),
        sqlite_with_rowid=False,
    )
    op.create_index(
        "statedeck_later_timers_by_workflow",
        "statedeck_later_timers",
        ["workflow_name", "due_at", "instance_uuid"],
    )
