"""Batches and their results."""

from sqlalchemy import BigInteger, Boolean, Column, Index, Table, Text

from statedeck.store.schema.core import Name, RowId, metadata

batches = Table(
    "statedeck_batches",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("idempotency_key", Name),
    Column("needs_worker", Boolean, nullable=False),
    Column("record", Text, nullable=False),
    Index("statedeck_batches_by_key", "idempotency_key", unique=True),
    Index("statedeck_batches_by_need", "needs_worker", "id"),
)

# The instance's column is not `instance_uuid`, because an item outlives the instance that it deleted.
items = Table(
    "statedeck_batch_items",
    metadata,
    Column("batch_id", BigInteger, primary_key=True),
    Column("position", BigInteger, primary_key=True),
    Column("uuid", Name, nullable=False),
    Column("business_key", Name),
    Column("state", Name, nullable=False),
    Column("version", BigInteger, nullable=False),
    Column("forecast", Name, nullable=False),
    Column("result", Name, nullable=False),
    Column("detail", Text, nullable=False),
    Index("statedeck_batch_items_by_forecast", "batch_id", "forecast", "position"),
    Index("statedeck_batch_items_by_result", "batch_id", "result", "position"),
)
