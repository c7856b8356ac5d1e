"""How far each workflow's schedule has come, and whether it is paused."""

from sqlalchemy import Column, Table, Text

from statedeck.store.schema.core import Name, metadata

schedules = Table(
    "statedeck_schedules",
    metadata,
    Column("workflow_name", Name, primary_key=True),
    Column("record", Text, nullable=False),
)
