"""Why an instance is stuck, and what the worker keeps for the monitor."""

from alembic import op
from sqlalchemy import BigInteger, Column, Text, text

revision = "0002"
down_revision = "0001"

Name = Text().with_variant(Text(collation="C"), "postgresql")


def upgrade() -> None:
    _extend_instances()
    op.create_table(
        "statedeck_followers",
        Column("name", Name, primary_key=True),
        Column("table_name", Name, nullable=False),
        Column("position", BigInteger, nullable=False),
        Column("gaps", Text, nullable=False),
    )
    op.create_table(
        "statedeck_rollups",
        Column("workflow_name", Name, primary_key=True),
        Column("seconds", BigInteger, primary_key=True),
        Column("start", BigInteger, primary_key=True),
        Column("events", BigInteger, nullable=False),
        Column("failures", BigInteger, nullable=False),
        Column("record", Text, nullable=False),
    )
    op.create_table(
        "statedeck_census",
        Column("stale_at", BigInteger, nullable=False),
        Column("record", Text, nullable=False),
    )
    if op.get_bind().dialect.name == "sqlite":
        for table in ("instances", "history", "failed_attempts", "audit"):
            _rewind_followers_on_delete(f"statedeck_{table}")


def _extend_instances() -> None:
    table = "statedeck_instances"
    for column, kind in (("cause", Name), ("cause_at", BigInteger()), ("troubles", Text())):
        op.add_column(table, Column(column, kind))
    is_stuck = text("cause IS NOT NULL")
    for suffix, columns in (("by_cause", ["cause", "id"]), ("stuck", ["workflow_name", "id"])):
        op.create_index(f"{table}_{suffix}", table, columns, sqlite_where=is_stuck, postgresql_where=is_stuck)
    op.drop_index(f"{table}_by_state", table)
    op.create_index(
        f"{table}_by_state",
        table,
        ["workflow_name", "current_state", "id", "definition_version", "last_transition_at"],
    )


def _rewind_followers_on_delete(table: str) -> None:
    """AUTOINCREMENT would do too, at the price of one more page written by every commit."""
    newest = f"(SELECT coalesce(max(id), 0) FROM {table})"
    op.execute(
        f"CREATE TRIGGER {table}_rewind AFTER DELETE ON {table} WHEN old.id > {newest} BEGIN "
        f"UPDATE statedeck_followers SET position = min(position, {newest}) WHERE table_name = '{table}'; END"
    )
