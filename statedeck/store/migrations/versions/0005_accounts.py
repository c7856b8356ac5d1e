"""Sessions, sign-in backoff, and whose a token is."""

from alembic import op
from sqlalchemy import BigInteger, Column, Text

revision = "0005"
down_revision = "0004"

Name = Text().with_variant(Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.add_column("statedeck_tokens", Column("owner", Name))
    op.add_column("statedeck_tokens", Column("created_by", Text))
    op.create_table(
        "statedeck_sessions",
        Column("secret_hash", Name, primary_key=True),
        Column("folded_name", Name, nullable=False),
        Column("created_at", BigInteger, nullable=False),
    )
    op.create_table(
        "statedeck_guesses",
        Column("name_hash", Name, primary_key=True),
        Column("source", Name, primary_key=True),
        Column("failures", BigInteger, nullable=False),
        Column("last_at", BigInteger, nullable=False),
    )
    op.create_index("statedeck_guesses_by_time", "statedeck_guesses", ["last_at"])
