"""The first schema. It stays as it is; `statedeck/store/schema/` has today's, with the reasons."""

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Integer, Text, text

revision = "0001"
down_revision = None

RowId = BigInteger().with_variant(Integer(), "sqlite")
Name = Text().with_variant(Text(collation="C"), "postgresql")


def upgrade() -> None:
    _create_core()
    _create_durable()
    _create_schedules()
    _create_people()
    _create_batches()
    _create_monitor()
    _create_search()
    if op.get_bind().dialect.name == "sqlite":
        for table in ("instances", "history", "failed_attempts", "audit"):
            _rewind_followers_on_delete(f"statedeck_{table}")
    else:
        # With room on its page, an update that changes no indexed column writes to no index.
        op.execute("ALTER TABLE statedeck_instances SET (fillfactor = 85)")


def _create_core() -> None:
    op.create_table(
        "statedeck_definitions",
        Column("name", Name, primary_key=True),
        Column("version", BigInteger, primary_key=True),
        Column("record", Text, nullable=False),
    )
    op.create_table(
        "statedeck_instances",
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
        Column("metadata", Text, nullable=False),
        Column("context", Text, nullable=False),
        Column("cause", Name),
        Column("cause_at", BigInteger),
        Column("troubles", Text),
        Column("parent_uuid", Name),
        Column("parent_round", BigInteger),
        Column("has_ended", BigInteger),
        Column("ties", Text),
    )
    _index("instances", "by_cause", "cause id", where_set="cause")
    _index("instances", "by_due", "due_at uuid", where_set="due_at")
    _index("instances", "by_key", "business_key workflow_name", unique=True, where_set="business_key")
    _index("instances", "by_parent", "parent_uuid parent_round has_ended id", where_set="parent_uuid")
    _index("instances", "by_parked", "parked_at uuid", where_set="parked_at")
    _index("instances", "by_state", "workflow_name current_state id definition_version last_transition_at")
    _index("instances", "by_uuid", "uuid", unique=True)
    _index("instances", "by_workflow", "workflow_name id")
    _index("instances", "by_workflow_due", "workflow_name due_at uuid", where_set="due_at")
    _index("instances", "stuck", "workflow_name id", where_set="cause")
    op.create_table(
        "statedeck_creations",
        Column("instance_uuid", Name, primary_key=True),
        Column("record", Text, nullable=False),
    )
    op.create_table(
        "statedeck_history",
        Column("id", RowId, primary_key=True),
        Column("instance_uuid", Name, nullable=False),
        Column("created_at", BigInteger, nullable=False),
        Column("record", Text, nullable=False),
    )
    _index("history", "by_instance", "instance_uuid id")
    op.create_table(
        "statedeck_failed_attempts",
        Column("id", RowId, primary_key=True),
        Column("instance_uuid", Name, nullable=False),
        Column("created_at", BigInteger, nullable=False),
        Column("record", Text, nullable=False),
    )
    _index("failed_attempts", "by_instance", "instance_uuid id")
    op.create_table(
        "statedeck_audit",
        Column("id", RowId, primary_key=True),
        Column("instance_uuid", Name, nullable=False),
        Column("created_at", BigInteger, nullable=False),
        Column("record", Text, nullable=False),
        Column("action", Name),
        Column("actor", Name),
        Column("workflow_name", Name),
    )
    _index("audit", "by_action", "action id", where_set="action")
    _index("audit", "by_instance", "instance_uuid id")
    op.create_table(
        "statedeck_receipts",
        Column("instance_uuid", Name, primary_key=True),
        Column("idempotency_key", Name, primary_key=True),
        Column("record", Text, nullable=False),
    )
    op.create_table(
        "statedeck_workers",
        Column("name", Name, primary_key=True),
        Column("seen_at", BigInteger, nullable=False),
        Column("stopped", Boolean, nullable=False),
    )


def _create_durable() -> None:
    op.create_table(
        "statedeck_executions",
        Column("id", RowId, primary_key=True),
        Column("uuid", Name, nullable=False),
        Column("instance_uuid", Name, nullable=False),
        Column("idempotency_key", Name),
        Column("workflow_name", Name, nullable=False),
        Column("definition_version", BigInteger, nullable=False),
        Column("from_state", Name, nullable=False),
        Column("revision", BigInteger, nullable=False),
        Column("holds", Name),
        Column("available_at", BigInteger),
        Column("lease_until", BigInteger),
        Column("progress", Text, nullable=False),
        Column("record", Text, nullable=False),
    )
    _index("executions", "by_due", "available_at uuid", where_set="available_at")
    _index("executions", "by_key", "instance_uuid idempotency_key", unique=True)
    _index("executions", "by_uuid", "uuid", unique=True)
    _index("executions", "unfinished", "holds", unique=True, where_set="holds")
    op.create_table(
        "statedeck_checkpoints",
        Column("id", RowId, primary_key=True),
        Column("instance_uuid", Name, nullable=False),
        Column("execution_uuid", Name, nullable=False),
        Column("record", Text, nullable=False),
    )
    _index("checkpoints", "by_execution", "instance_uuid execution_uuid id")
    op.create_table(
        "statedeck_wakeups",
        Column("uuid", Name, primary_key=True),
        Column("instance_uuid", Name, nullable=False),
        Column("due_at", BigInteger, nullable=False),
    )
    _index("wakeups", "by_due", "due_at instance_uuid")
    _index("wakeups", "by_instance", "instance_uuid")


def _create_schedules() -> None:
    op.create_table(
        "statedeck_schedules",
        Column("workflow_name", Name, primary_key=True),
        Column("record", Text, nullable=False),
    )


def _create_people() -> None:
    op.create_table(
        "statedeck_users",
        Column("folded_name", Name, primary_key=True),
        Column("name", Text, nullable=False),
        Column("role", Text, nullable=False),
        Column("password_hash", Text, nullable=False),
        Column("created_at", BigInteger, nullable=False),
    )
    op.create_table(
        "statedeck_tokens",
        Column("name", Name, primary_key=True),
        Column("token_hash", Name, nullable=False),
        Column("role", Text, nullable=False),
        Column("created_at", BigInteger, nullable=False),
        Column("owner", Name),
        Column("created_by", Text),
    )
    _index("tokens", "by_hash", "token_hash", unique=True)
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
    _index("guesses", "by_time", "last_at")
    op.create_table(
        "statedeck_settings",
        Column("name", Name, primary_key=True),
        Column("value", Text, nullable=False),
    )
    op.create_table(
        "statedeck_drafts",
        Column("id", Name, primary_key=True),
        Column("name", Name),
        Column("updated_at", BigInteger, nullable=False),
        Column("record", Text, nullable=False),
    )
    op.create_table(
        "statedeck_draft_steps",
        Column("draft_id", Name, primary_key=True),
        Column("position", BigInteger, primary_key=True),
        Column("label", Text, nullable=False),
        Column("is_drawable", Boolean, nullable=False),
        Column("created_at", BigInteger, nullable=False),
        Column("text", Text, nullable=False),
    )
    op.create_table(
        "statedeck_scenarios",
        Column("shelf", Name, primary_key=True),
        Column("name", Name, primary_key=True),
        Column("saved_at", BigInteger, nullable=False),
        Column("scenario", Text, nullable=False),
    )


def _create_batches() -> None:
    op.create_table(
        "statedeck_batches",
        Column("id", RowId, primary_key=True),
        Column("idempotency_key", Name),
        Column("needs_worker", Boolean, nullable=False),
        Column("record", Text, nullable=False),
    )
    _index("batches", "by_key", "idempotency_key", unique=True)
    _index("batches", "by_need", "needs_worker id")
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
    _index("batch_items", "by_forecast", "batch_id forecast position")
    _index("batch_items", "by_result", "batch_id result position")


def _create_monitor() -> None:
    op.create_table(
        "statedeck_followers",
        Column("name", Name, primary_key=True),
        Column("table_name", Name, nullable=False),
        Column("position", BigInteger, nullable=False),
        Column("gaps", Text, nullable=False),
    )
    op.create_table(
        "statedeck_rollups",
        Column("workflow_name", Name, primary_key=True),
        Column("seconds", BigInteger, primary_key=True),
        Column("start", BigInteger, primary_key=True),
        Column("events", BigInteger, nullable=False),
        Column("failures", BigInteger, nullable=False),
        Column("record", Text, nullable=False),
    )
    op.create_table(
        "statedeck_census",
        Column("stale_at", BigInteger, nullable=False),
        Column("record", Text, nullable=False),
    )


def _create_search() -> None:
    op.create_table(
        "statedeck_metadata_index",
        Column("entry", BigInteger, primary_key=True),
        Column("instance_id", BigInteger, primary_key=True),
        Column("instance_uuid", Name, nullable=False),
        sqlite_with_rowid=False,
    )
    _index("metadata_index", "by_instance", "instance_uuid")
    op.create_table(
        "statedeck_start_spans",
        Column("span", BigInteger, primary_key=True, autoincrement=False),
        Column("earliest", BigInteger, nullable=False),
        Column("latest", BigInteger, nullable=False),
        sqlite_with_rowid=False,
    )


def _index(table: str, suffix: str, columns: str, unique: bool = False, where_set: str | None = None) -> None:
    table, where = f"statedeck_{table}", None if where_set is None else text(f"{where_set} IS NOT NULL")
    op.create_index(
        f"{table}_{suffix}", table, columns.split(), unique=unique, sqlite_where=where, postgresql_where=where
    )


def _rewind_followers_on_delete(table: str) -> None:
    """AUTOINCREMENT would do too, at the price of one more page written by every commit."""
    newest = f"(SELECT coalesce(max(id), 0) FROM {table})"
    op.execute(
        f"CREATE TRIGGER {table}_rewind AFTER DELETE ON {table} WHEN old.id > {newest} BEGIN "
        f"UPDATE statedeck_followers SET position = min(position, {newest}) WHERE table_name = '{table}'; END"
    )
