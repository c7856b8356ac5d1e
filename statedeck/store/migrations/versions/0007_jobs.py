"""Unfinished executions and wake-ups become jobs. Timers and their retries stay on their instances.

What release 0.1.0 kept them in is dropped, so a process of it that is still running can claim, save and
wake nothing. An attempt that it has begun is taken over when its lease has run out.
"""

from alembic import op
from sqlalchemy import BigInteger, Column, Text, text

revision = "0007"
down_revision = "0006"

_Name = Text().with_variant(Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table(
        "statedeck_jobs",
        Column("kind", _Name, primary_key=True),
        Column("key", _Name, primary_key=True),
        Column("due_at", BigInteger),
        Column("instance_uuid", _Name),
        Column("workflow_name", _Name),
        Column("definition_version", BigInteger),
        Column("attempts", BigInteger, nullable=False),
        Column("last_error", Text),
        Column("parked_at", BigInteger),
        Column("started_at", BigInteger),
        Column("lease_token", _Name),
        Column("is_cancelled", BigInteger, nullable=False),
        Column("is_wanted_again", BigInteger, nullable=False),
    )
    is_postgres = op.get_bind().dialect.name == "postgresql"
    if is_postgres:  # Or a running process could commit between the copy and the drop.
        op.execute("LOCK TABLE statedeck_executions, statedeck_wakeups")
    _copy_executions(is_postgres)
    op.execute(
        "INSERT INTO statedeck_jobs (kind, key, due_at, instance_uuid, attempts, is_cancelled, "
        "is_wanted_again) SELECT 'join', uuid, due_at, instance_uuid, 0, 0, 0 FROM statedeck_wakeups"
    )
    _index("by_due", ["kind", "due_at", "key"], "due_at")
    _index("by_instance", ["instance_uuid"], "instance_uuid")
    _index("running", ["started_at"], "started_at")
    op.drop_table("statedeck_wakeups")
    op.drop_index("statedeck_executions_by_due")
    op.drop_column("statedeck_executions", "available_at")
    op.drop_column("statedeck_executions", "lease_until")


def _copy_executions(is_postgres: bool) -> None:
    def field(name: str) -> str:
        return (
            f"(CAST(progress AS json) ->> '{name}')" if is_postgres else f"json_extract(progress, '$.{name}')"
        )

    updated_at = (
        f"CAST(extract(epoch FROM CAST({field('updatedAt')} AS timestamptz)) * 1000000 AS bigint)"
        if is_postgres
        else f"strftime('%s', {field('updatedAt')}) * 1000000"
    )
    op.execute(
        "INSERT INTO statedeck_jobs (kind, key, due_at, instance_uuid, workflow_name, definition_version, "
        "attempts, last_error, parked_at, started_at, lease_token, is_cancelled, is_wanted_again) "
        "SELECT 'queued', uuid, coalesce(lease_until, available_at), holds, workflow_name, "
        f"definition_version, coalesce(CAST({field('attempts')} AS bigint), 0), {field('lastError')}, "
        f"CASE WHEN available_at IS NULL THEN {updated_at} END, "
        f"CASE WHEN lease_until IS NOT NULL THEN {updated_at} END, {field('leaseToken')}, 0, 0 "
        "FROM statedeck_executions WHERE holds IS NOT NULL"
    )


def _index(name: str, columns: list[str], where: str) -> None:
    is_set = text(f"{where} IS NOT NULL")
    op.create_index(
        f"statedeck_jobs_{name}", "statedeck_jobs", columns, sqlite_where=is_set, postgresql_where=is_set
    )
