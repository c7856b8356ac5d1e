"""A function by which one statement on PostgreSQL can fail when an update finds no row."""

from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    if op.get_bind().dialect.name == "postgresql":
        op.execute(
            "CREATE OR REPLACE FUNCTION statedeck_refuse_stale_write() RETURNS void LANGUAGE plpgsql AS $$ "
            "BEGIN RAISE EXCEPTION 'The row changed after it was read' USING ERRCODE = 'SD001'; END $$"
        )
