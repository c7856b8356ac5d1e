"""What the worker keeps for the monitor. All of it is derived, and none is needed to run a workflow."""

from sqlalchemy import BigInteger, Column, Table, Text

from statedeck.store.schema.core import Name, metadata

# How far each reader of an append-only table has come. On SQLite, triggers pull `position` back when the
# newest rows are deleted, because their ids will be given out again.
followers = Table(
    "statedeck_followers",
    metadata,
    Column("name", Name, primary_key=True),
    Column("table_name", Name, nullable=False),
    Column("position", BigInteger, nullable=False),
    Column("gaps", Text, nullable=False),
)

# A workflow's activity in the `seconds` from `start`. The row where both are 0 holds all time.
rollups = Table(
    "statedeck_rollups",
    metadata,
    Column("workflow_name", Name, primary_key=True),
    Column("seconds", BigInteger, primary_key=True),
    Column("start", BigInteger, primary_key=True),
    Column("events", BigInteger, nullable=False),
    Column("failures", BigInteger, nullable=False),
    Column("record", Text, nullable=False),
)

# One row: the latest count of all instances. `stale_at` is by the machine's clock, not the runtime's.
counts = Table(
    "statedeck_counts",
    metadata,
    Column("stale_at", BigInteger, nullable=False),
    Column("record", Text, nullable=False),
)
