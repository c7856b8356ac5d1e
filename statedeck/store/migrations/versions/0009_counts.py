"""Calls the monitor's stored counts by that name."""

from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.rename_table("statedeck_census", "statedeck_counts")
