"""What an instance's own indexes cannot say of its configuration. One that has none has no rows here.

Every column is in the key. So a query reads nothing else, and a row is only ever inserted or deleted, by a
writer that knows all of it: there is no index by instance for each event to keep up.
"""

from sqlalchemy import BigInteger, Column, Index, Table

from statedeck.store.schema.core import Name, metadata

# Each active state but a leaf that is the instance's `current_state`. A parent that is, has `is_current` 1:
# it counts among the instances already, and is here for the time of its entry.
active_states = Table(
    "statedeck_active_states",
    metadata,
    Column("workflow_name", Name, primary_key=True),
    Column("state", Name, primary_key=True),
    Column("instance_id", BigInteger, primary_key=True),
    Column("definition_version", BigInteger, primary_key=True),
    Column("entered_at", BigInteger, primary_key=True),
    Column("is_current", BigInteger, primary_key=True),
    Column("is_terminated", BigInteger, primary_key=True),
    sqlite_with_rowid=False,
)

# Each timer that has a due time but the first, which is the instance's own `due_at`.
later_timers = Table(
    "statedeck_later_timers",
    metadata,
    Column("due_at", BigInteger, primary_key=True),
    Column("instance_uuid", Name, primary_key=True),
    Column("state", Name, primary_key=True),
    Column("event", Name, primary_key=True),
    Column("workflow_name", Name, primary_key=True),
    Column("definition_version", BigInteger, primary_key=True),
    Index("statedeck_later_timers_by_workflow", "workflow_name", "due_at", "instance_uuid"),
    sqlite_with_rowid=False,
)
