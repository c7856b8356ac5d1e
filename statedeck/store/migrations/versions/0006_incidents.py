"""Instances keep their incidents under that name, and a process of release 0.1.0 can no longer write them.

That release names the old column whenever it locks or inserts an instance, so it fails rather than write what
this one would miss. What the column holds stays as it is, and no row is rewritten.
"""

from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.alter_column("statedeck_instances", "troubles", new_column_name="incidents")
    op.alter_column("statedeck_instances", "ties", new_column_name="internals")
