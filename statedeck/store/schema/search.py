"""The indexes that search needs. The worker fills the two tables, so that creating an instance need not."""

from sqlalchemy import BigInteger, Column, Index, Table, text

from statedeck.store.schema.core import Name, instances, metadata

_HAS_DEADLINE = text("due_at IS NOT NULL")

Index(
    "statedeck_instances_by_workflow_due",
    instances.c.workflow_name,
    instances.c.due_at,
    instances.c.uuid,
    sqlite_where=_HAS_DEADLINE,
    postgresql_where=_HAS_DEADLINE,
)

# `entry` is a hash, most often of a path and its value. One that belongs to no instance has the id 0.
metadata_index = Table(
    "statedeck_metadata_index",
    metadata,
    Column("entry", BigInteger, primary_key=True),
    Column("instance_id", BigInteger, primary_key=True),
    Column("instance_uuid", Name, nullable=False),
    Index("statedeck_metadata_index_by_instance", "instance_uuid"),
    sqlite_with_rowid=False,
)

# When each run of consecutive instance ids was started, which turns a range of dates into a range of ids.
start_spans = Table(
    "statedeck_start_spans",
    metadata,
    Column("span", BigInteger, primary_key=True, autoincrement=False),
    Column("earliest", BigInteger, nullable=False),
    Column("latest", BigInteger, nullable=False),
    sqlite_with_rowid=False,
)
