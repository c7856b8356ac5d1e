"""The column `troubles` becomes `incidents`. What it holds stays as it is, so no row is rewritten.

Release 0.1.0 names that column whenever it locks or inserts an instance. So a process of it that is still
running fails from here on, and cannot start or change an instance behind this release's back.
"""

from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.alter_column("statedeck_instances", "troubles", new_column_name="incidents")
