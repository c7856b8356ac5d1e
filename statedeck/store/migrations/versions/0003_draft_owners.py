"""A draft outlives its publishing for a while, and its steps say who made them and on which version."""

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Text

revision = "0003"
down_revision = "0002"

Name = Text().with_variant(Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.add_column("statedeck_drafts", Column("ended_at", BigInteger))
    for column in (
        Column("is_yaml", Boolean),
        Column("author", Text),
        Column("base_version", BigInteger),
        Column("digest", Name),
    ):
        op.add_column("statedeck_draft_steps", column)
    # The text is stored as a JSON string.
    op.execute("""UPDATE statedeck_draft_steps SET is_yaml = (substr(text, 2, 1) <> '{')""")
