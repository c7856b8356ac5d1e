"""Migration as the pages, the API and the command line offer it."""

from typing import Any

from statedeck.definition import Definition
from statedeck.design import compare
from statedeck.engine.migration import obstacle
from statedeck.operations import audit
from statedeck.operations.batches.reasons import without_secrets
from statedeck.records import MigrationResult
from statedeck.runtime import Runtime


def destinations(target: Definition) -> list[str]:
    """The states that an instance can be put in."""
    return [state for state in target.states if obstacle(target, state) is None]


def suggested_mapping(source: Definition, target: Definition) -> dict[str, str]:
    """For each state that has an evident place in the target: its own name, or the one it was renamed to."""
    new_names = compare(source, target).new_names
    return {old: new for old, new in new_names.items() if obstacle(target, new) is None}


def migrate(
    runtime: Runtime,
    name: str,
    from_version: int,
    to_version: int,
    *,
    actor: str,
    reason: str | None,
    **options: Any,
) -> MigrationResult:
    """`Runtime.migrate_instances`, with one entry in the audit log if anything moved."""
    result = runtime.migrate_instances(name, from_version, to_version, actor=actor, reason=reason, **options)
    if result.migrated and not result.dry_run:
        detail = {"fromVersion": from_version, "toVersion": to_version, "migrated": len(result.migrated)}
        reason = reason and without_secrets(runtime, reason, [each.uuid for each in result.migrated])
        audit.record(runtime, "migrate", detail, actor=actor, reason=reason, workflow_name=name)
    return result
