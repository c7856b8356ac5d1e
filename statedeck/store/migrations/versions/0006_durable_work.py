"""Queued executions and children."""

from alembic import op
from sqlalchemy import BigInteger, Column, Integer, Text, text

revision = "0006"
down_revision = "0005"

RowId = BigInteger().with_variant(Integer(), "sqlite")
Name = Text().with_variant(Text(collation="C"), "postgresql")


def _index_of_set(name: str, table: str, columns: list[str], unique: bool = False) -> None:
    is_set = text(f"{columns[0]} IS NOT NULL")
    op.create_index(name, table, columns, unique=unique, sqlite_where=is_set, postgresql_where=is_set)


def upgrade() -> None:
    op.add_column("statedeck_instances", Column("parent_uuid", Name))
    op.add_column("statedeck_instances", Column("parent_round", BigInteger))
    op.add_column("statedeck_instances", Column("has_ended", BigInteger))
    op.add_column("statedeck_instances", Column("ties", Text))
    _index_of_set(
        "statedeck_instances_by_parent",
        "statedeck_instances",
        ["parent_uuid", "parent_round", "has_ended", "id"],
    )
    op.create_table(
        "statedeck_executions",
        Column("id", RowId, primary_key=True),
        Column("uuid", Name, nullable=False),
        Column("instance_uuid", Name, nullable=False),
        Column("idempotency_key", Name),
        Column("workflow_name", Name, nullable=False),
        Column("definition_version", BigInteger, nullable=False),
        Column("from_state", Name, nullable=False),
        Column("revision", BigInteger, nullable=False),
        Column("holds", Name),
        Column("available_at", BigInteger),
        Column("lease_until", BigInteger),
        Column("progress", Text, nullable=False),
        Column("record", Text, nullable=False),
    )
    op.create_index("statedeck_executions_by_uuid", "statedeck_executions", ["uuid"], unique=True)
    op.create_index(
        "statedeck_executions_by_key",
        "statedeck_executions",
        ["instance_uuid", "idempotency_key"],
        unique=True,
    )
    _index_of_set("statedeck_executions_unfinished", "statedeck_executions", ["holds"], unique=True)
    _index_of_set("statedeck_executions_by_due", "statedeck_executions", ["available_at", "uuid"])
    op.create_table(
        "statedeck_checkpoints",
        Column("id", RowId, primary_key=True),
        Column("instance_uuid", Name, nullable=False),
        Column("execution_uuid", Name, nullable=False),
        Column("record", Text, nullable=False),
    )
    op.create_index(
        "statedeck_checkpoints_by_execution",
        "statedeck_checkpoints",
        ["instance_uuid", "execution_uuid", "id"],
    )
    op.create_table(
        "statedeck_wakeups",
        Column("uuid", Name, primary_key=True),
        Column("instance_uuid", Name, nullable=False),
        Column("due_at", BigInteger, nullable=False),
    )
    op.create_index("statedeck_wakeups_by_instance", "statedeck_wakeups", ["instance_uuid"])
    op.create_index("statedeck_wakeups_by_due", "statedeck_wakeups", ["due_at", "instance_uuid"])
