"""An operator's changes to a timeout or a join. Each is audited, and none writes history."""

from datetime import datetime

from statedeck import engine
from statedeck.masking import scrub
from statedeck.records import AuditEntry, Instance
from statedeck.runtime.saving import save, untroubled_join
from statedeck.runtime.services import Services, lock_for_writing, refuse_if_busy


def change_deadline(
    services: Services,
    uuid: str,
    until: datetime | None,
    actor: str | None,
    reason: str | None,
    batch_id: str | None = None,
) -> Instance:
    """Postpones the timeout to `until` or, with None, rearms it and a join that failed or was rejected."""
    with services.transaction() as transaction:
        before, current_version, ties = locked = refuse_if_busy(lock_for_writing(transaction, uuid))
        definition = services.catalog.governing(before, current_version)
        now = services.options.now()
        if until is None:
            action, after = "rearm", engine.rearm(definition, before, now)
            if ties.join_snag is not None:
                after, ties = after or engine.written(before, definition, now), untroubled_join(ties)
        else:
            action, after = "postpone", engine.postpone(definition, before, until, now)
        if after is None:
            return before
        deadlines = {"from": before.expires_at, "to": after.expires_at}
        detail = {side: moment and moment.isoformat() for side, moment in deadlines.items()}
        reason = reason and scrub(reason, services.options.masker.secrets_in(before.context, before.metadata))
        entry = AuditEntry(
            uuid, action, detail, now, actor, reason, before.workflow_name, before.key, batch_id
        )
        save(services, transaction, locked, definition, engine.Run(after, [], []), ties=ties)
        transaction.write(entry)
    return after
