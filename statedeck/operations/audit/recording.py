"""Appends to the audit log."""

from collections.abc import Collection

from statedeck.data import JsonObject
from statedeck.masking import scrub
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
    secrets: Collection[str] = (),
) -> None:
    """Joins the caller's transaction, so that an action and its entry commit together.

    `secrets` and the instance's own are hidden in `reason`.
    """
    check_attribution(actor, reason)
    uuid, key = "", None
    if instance is not None:
        uuid, key, workflow_name = instance.uuid, instance.key, instance.workflow_name
        if reason:
            secrets = {*secrets, *runtime.options.masker.secrets_in(instance.context, instance.metadata)}
    reason = reason and scrub(reason, secrets)
    entry = AuditEntry(uuid, action, detail, runtime.now(), actor, reason, workflow_name, key, batch_id)
    with runtime.services.transaction() as transaction:
        transaction.write(entry)
