"""Jobs, queued executions and their checkpoints."""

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
    Column("progress", Text, nullable=False),
    Column("record", Text, nullable=False),
    Index("statedeck_executions_by_uuid", "uuid", unique=True),
    Index("statedeck_executions_by_key", "instance_uuid", "idempotency_key", unique=True),
    index_of_set("statedeck_executions_unfinished", "holds", unique=True),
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

# Its columns are the fields of `Job`. The two flags are 0 or 1.
jobs = Table(
    "statedeck_jobs",
    metadata,
    Column("kind", Name, primary_key=True),
    Column("key", Name, primary_key=True),
    Column("due_at", BigInteger),
    Column("instance_uuid", Name),
    Column("workflow_name", Name),
    Column("definition_version", BigInteger),
    Column("attempts", BigInteger, nullable=False),
    Column("last_error", Text),
    Column("parked_at", BigInteger),
    Column("started_at", BigInteger),
    Column("lease_token", Name),
    Column("is_cancelled", BigInteger, nullable=False),
    Column("is_wanted_again", BigInteger, nullable=False),
    Column("state", Name),
    Column("event", Name),
    index_of_set("statedeck_jobs_by_due", "kind", "due_at", "key", where="due_at"),
    index_of_set("statedeck_jobs_by_instance", "instance_uuid"),
    index_of_set("statedeck_jobs_running", "started_at"),
)
