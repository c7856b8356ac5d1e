"""Batches and their results."""

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Integer, Text

revision = "0003"
down_revision = "0002"

RowId = BigInteger().with_variant(Integer(), "sqlite")
Name = Text().with_variant(Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table(
        "statedeck_batches",
        Column("id", RowId, primary_key=True),
        Column("idempotency_key", Name),
        Column("needs_worker", Boolean, nullable=False),
        Column("record", Text, nullable=False),
    )
    op.create_index("statedeck_batches_by_key", "statedeck_batches", ["idempotency_key"], unique=True)
    op.create_index("statedeck_batches_by_need", "statedeck_batches", ["needs_worker", "id"])
    op.create_table(
        "statedeck_batch_items",
        Column("batch_id", BigInteger, primary_key=True),
        Column("position", BigInteger, primary_key=True),
        Column("uuid", Name, nullable=False),
        Column("business_key", Name),
        Column("state", Name, nullable=False),
        Column("version", BigInteger, nullable=False),
        Column("forecast", Name, nullable=False),
        Column("result", Name, nullable=False),
        Column("detail", Text, nullable=False),
    )
    for column in ("forecast", "result"):
        op.create_index(
            f"statedeck_batch_items_by_{column}", "statedeck_batch_items", ["batch_id", column, "position"]
        )
