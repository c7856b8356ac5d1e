"""The indexes that search needs."""

from alembic import op
from sqlalchemy import BigInteger, Column, Text, text

revision = "0004"
down_revision = "0003"

_NAME = Text().with_variant(Text(collation="C"), "postgresql")


def upgrade() -> None:
    has_deadline = text("due_at IS NOT NULL")
    op.create_index(
        "statedeck_instances_by_workflow_due",
        "statedeck_instances",
        ["workflow_name", "due_at", "uuid"],
        sqlite_where=has_deadline,
        postgresql_where=has_deadline,
    )
    op.create_table(
        "statedeck_metadata_index",
        Column("entry", BigInteger, primary_key=True),
        Column("instance_id", BigInteger, primary_key=True),
        Column("instance_uuid", _NAME, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_index("statedeck_metadata_index_by_instance", "statedeck_metadata_index", ["instance_uuid"])
    op.create_table(
        "statedeck_start_spans",
        Column("span", BigInteger, primary_key=True, autoincrement=False),
        Column("earliest", BigInteger, nullable=False),
        Column("latest", BigInteger, nullable=False),
        sqlite_with_rowid=False,
    )
