"""Keeps the answers to requests that may be repeated."""

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Text

revision = "0002"
down_revision = "0001"

Name = Text().with_variant(Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table(
        "statedeck_answers",
        Column("key_hash", Name, primary_key=True),
        Column("fingerprint", Text, nullable=False),
        Column("attempt", Text, nullable=False),
        Column("expires_at", BigInteger, nullable=False),
        Column("has_failed", Boolean, nullable=False),
        Column("answer", Text),
    )
    op.create_index("statedeck_answers_by_expiry", "statedeck_answers", ["expires_at"])
