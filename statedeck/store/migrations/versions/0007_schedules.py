"""Schedules."""

from alembic import op
from sqlalchemy import Column, Text

revision = "0007"
down_revision = "0006"

Name = Text().with_variant(Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table(
        "statedeck_schedules",
        Column("workflow_name", Name, primary_key=True),
        Column("record", Text, nullable=False),
    )
