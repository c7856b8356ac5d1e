"""The first schema."""

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Integer, Text, text

revision = "0001"
down_revision = None

RowId = BigInteger().with_variant(Integer(), "sqlite")
Name = Text().with_variant(Text(collation="C"), "postgresql")


def upgrade() -> None:
    _create_instances()
    op.create_table(
        "statedeck_definitions",
        Column("name", Name, primary_key=True),
        Column("version", BigInteger, primary_key=True),
        Column("record", Text, nullable=False),
    )
    op.create_table(
        "statedeck_creations",
        Column("instance_uuid", Name, primary_key=True),
        Column("record", Text, nullable=False),
    )
    for log in ("statedeck_history", "statedeck_failed_attempts", "statedeck_audit"):
        op.create_table(
            log,
            Column("id", RowId, primary_key=True),
            Column("instance_uuid", Name, nullable=False),
            Column("created_at", BigInteger, nullable=False),
            Column("record", Text, nullable=False),
        )
        op.create_index(f"{log}_by_instance", log, ["instance_uuid", "id"])
    for column in ("action", "actor", "workflow_name"):
        op.add_column("statedeck_audit", Column(column, Name))
    listed = text("action IS NOT NULL")
    op.create_index(
        "statedeck_audit_by_action",
        "statedeck_audit",
        ["action", "id"],
        sqlite_where=listed,
        postgresql_where=listed,
    )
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
    _create_accounts()
    _create_drafts()


def _create_instances() -> None:
    table = "statedeck_instances"
    op.create_table(
        table,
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
    )
    op.create_index(f"{table}_by_uuid", table, ["uuid"], unique=True)
    op.create_index(f"{table}_by_workflow", table, ["workflow_name", "id"])
    op.create_index(
        f"{table}_by_state", table, ["workflow_name", "current_state", "id", "definition_version"]
    )
    for suffix, columns, unique in (
        ("key", ["business_key", "workflow_name"], True),
        ("due", ["due_at", "uuid"], False),
        ("parked", ["parked_at", "uuid"], False),
    ):
        is_set = text(f"{columns[0]} IS NOT NULL")
        op.create_index(
            f"{table}_by_{suffix}",
            table,
            columns,
            unique=unique,
            sqlite_where=is_set,
            postgresql_where=is_set,
        )


def _create_accounts() -> None:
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
    )
    op.create_index("statedeck_tokens_by_hash", "statedeck_tokens", ["token_hash"], unique=True)
    op.create_table(
        "statedeck_settings",
        Column("name", Name, primary_key=True),
        Column("value", Text, nullable=False),
    )


def _create_drafts() -> None:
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
