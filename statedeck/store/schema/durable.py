"""Queued executions, their checkpoints, and the wake-ups of joins."""

from sqlalchemy import BigInteger, Column, Index, Table, Text

from statedeck.store.schema.core import Name, RowId, index_of_set, metadata

executions = Table(
    "statedeck_executions",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("uuid", Name, nullable=False),
    Column("instance_uuid", Name, nullable=False),
    Column("idempotency_key", Name),
    Column("workflow_name", Name, nullable=False),
    Column("definition_version", BigInteger, nullable=False),
    Column("from_state", Name, nullable=False),
    Column("revision", BigInteger, nullable=False),
    # The instance's UUID again, until the execution has finished.
    Column("holds", Name),
    # Set only while it is pending or running.
    Column("available_at", BigInteger),
    Column("lease_until", BigInteger),
    Column("progress", Text, nullable=False),
    Column("record", Text, nullable=False),
    Index("statedeck_executions_by_uuid", "uuid", unique=True),
    Index("statedeck_executions_by_key", "instance_uuid", "idempotency_key", unique=True),
    index_of_set("statedeck_executions_unfinished", "holds", unique=True),
    index_of_set("statedeck_executions_by_due", "available_at", "uuid"),
)

checkpoints = Table(
    "statedeck_checkpoints",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("instance_uuid", Name, nullable=False),
    Column("execution_uuid", Name, nullable=False),
    Column("record", Text, nullable=False),
    Index("statedeck_checkpoints_by_execution", "instance_uuid", "execution_uuid", "id"),
)

wakeups = Table(
    "statedeck_wakeups",
    metadata,
    Column("uuid", Name, primary_key=True),
    Column("instance_uuid", Name, nullable=False),
    Column("due_at", BigInteger, nullable=False),
    Index("statedeck_wakeups_by_instance", "instance_uuid"),
    Index("statedeck_wakeups_by_due", "due_at", "instance_uuid"),
)
