"""Appends to the audit log."""

from statedeck.data import JsonObject
from statedeck.masking import NO_SECRETS
from statedeck.records import AuditEntry, Instance
from statedeck.runtime import Runtime
from statedeck.runtime.arguments import check_attribution


def record(
    runtime: Runtime,
    action: str,
    detail: JsonObject,
    *,
    actor: str | None,
    reason: str | None = None,
    instance: Instance | None = None,
    workflow_name: str | None = None,
    batch_id: str | None = None,
) -> None:
    """Joins the caller's transaction, so that an action and its entry commit together."""
    check_attribution(actor, reason)
    uuid, key = "", None
    if instance is not None:
        uuid, key, workflow_name = instance.uuid, instance.key, instance.workflow_name
    reason = runtime.services.scrubbed(reason, instance) if instance else reason and NO_SECRETS.scrub(reason)
    entry = AuditEntry(uuid, action, detail, runtime.now(), actor, reason, workflow_name, key, batch_id)
    with runtime.services.transaction() as transaction:
        transaction.write(entry)
