"""The tables that running a workflow needs."""

from sqlalchemy import BigInteger, Boolean, Column, Index, Integer, MetaData, Table, Text, text

metadata = MetaData()

# SQLite numbers rows by itself only for a column typed exactly INTEGER.
RowId = BigInteger().with_variant(Integer(), "sqlite")
# Compared byte by byte, so that order and prefix search do not depend on the server's locale.
Name = Text().with_variant(Text(collation="C"), "postgresql")


def index_of_set(name: str, *columns: str, unique: bool = False, where: str | None = None) -> Index:
    """An index of only the rows whose column `where`, or else whose first indexed column, is set."""
    is_set = text(f"{where or columns[0]} IS NOT NULL")
    return Index(name, *columns, unique=unique, sqlite_where=is_set, postgresql_where=is_set)


definitions = Table(
    "statedeck_definitions",
    metadata,
    Column("name", Name, primary_key=True),
    Column("version", BigInteger, primary_key=True),
    Column("record", Text, nullable=False),
)

instances = Table(
    "statedeck_instances",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("uuid", Name, nullable=False),
    Column("business_key", Name),
    Column("workflow_name", Name, nullable=False),
    Column("current_state", Name, nullable=False),
    Column("version", BigInteger, nullable=False),
    Column("definition_version", BigInteger, nullable=False),
    Column("expires_at", BigInteger),
    Column("due_at", BigInteger),
    Column("parked_at", BigInteger),
    Column("last_transition_at", BigInteger, nullable=False),
    Column("created_at", BigInteger, nullable=False),
    Column("updated_at", BigInteger, nullable=False),
    Column("timeout_retry", Text),
    # Late, so that SQLite reads the columns above without passing through large values.
    Column("metadata", Text, nullable=False),
    Column("context", Text, nullable=False),
    # Set only while it is stuck: its incidents as JSON, and the digest and start of the first.
    Column("cause", Name),
    Column("cause_at", BigInteger),
    Column("incidents", Text),
    # The first three are set only for a child, and repeat what its `internals` say. `has_ended` is 0 or 1.
    Column("parent_uuid", Name),
    Column("parent_round", BigInteger),
    Column("has_ended", BigInteger),
    Column("internals", Text),
    # Set only with a configuration: its JSON, and which of its timers `due_at` is for.
    Column("configuration", Text),
    Column("due_state", Name),
    Column("due_event", Name),
    Column("terminated", BigInteger),  # 1 or unset.
    Index("statedeck_instances_by_uuid", "uuid", unique=True),
    Index("statedeck_instances_by_workflow", "workflow_name", "id"),
    # The last two let a count by state, with the oldest in each, read nothing else.
    Index(
        "statedeck_instances_by_state",
        *("workflow_name", "current_state", "id", "definition_version", "last_transition_at"),
    ),
    index_of_set("statedeck_instances_by_cause", "cause", "id"),
    index_of_set("statedeck_instances_stuck", "workflow_name", "id", where="cause"),
    index_of_set("statedeck_instances_by_key", "business_key", "workflow_name", unique=True),
    index_of_set("statedeck_instances_by_due", "due_at", "uuid"),
    index_of_set("statedeck_instances_by_parked", "parked_at", "uuid"),
    index_of_set("statedeck_instances_by_parent", "parent_uuid", "parent_round", "has_ended", "id"),
    index_of_set(
        "statedeck_instances_terminated",
        *("workflow_name", "current_state", "id", "definition_version"),
        where="terminated",
    ),
)

creations = Table(
    "statedeck_creations",
    metadata,
    Column("instance_uuid", Name, primary_key=True),
    Column("record", Text, nullable=False),
)


def _log(name: str, *searched: Column[str] | Index) -> Table:
    """Records that are only ever appended. `id` gives their order, even at equal timestamps."""
    return Table(
        name,
        metadata,
        Column("id", RowId, primary_key=True),
        Column("instance_uuid", Name, nullable=False),
        Column("created_at", BigInteger, nullable=False),
        Column("record", Text, nullable=False),
        Index(f"{name}_by_instance", "instance_uuid", "id"),
        *searched,
    )


history = _log("statedeck_history")
failed_attempts = _log("statedeck_failed_attempts")
# `action` is unset for the single items of a batch, which only their own instances' pages show.
audit = _log(
    "statedeck_audit",
    Column("action", Name),
    Column("actor", Name),
    Column("workflow_name", Name),
    index_of_set("statedeck_audit_by_action", "action", "id"),
)

# `fingerprints` is a JSON list. Rows are only appended, so an event need not read what is there.
fingerprints = Table(
    "statedeck_fingerprints",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("instance_uuid", Name, nullable=False),
    Column("fingerprints", Text, nullable=False),
    Index("statedeck_fingerprints_by_instance", "instance_uuid"),
)

receipts = Table(
    "statedeck_receipts",
    metadata,
    Column("instance_uuid", Name, primary_key=True),
    Column("idempotency_key", Name, primary_key=True),
    Column("record", Text, nullable=False),
)

workers = Table(
    "statedeck_workers",
    metadata,
    Column("name", Name, primary_key=True),
    Column("seen_at", BigInteger, nullable=False),
    Column("stopped", Boolean, nullable=False),
)
