"""What an execution captures when it is queued, and how callers see it afterwards."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import TYPE_CHECKING

from statedeck.data import apply_changes, decode, encode
from statedeck.definition import Definition
from statedeck.definition.model import ON_ENTER
from statedeck.engine import Trigger
from statedeck.records import Execution, Instance, JournalEntry
from statedeck.runtime.ids import new_uuid
from statedeck.store.durable import Checkpoint, Progress, Queued, StoredExecution

if TYPE_CHECKING:
    from statedeck.runtime.services import Services


def new_execution(
    services: "Services",
    definition: Definition,
    instance: Instance,
    event_name: str | None,
    cause: Trigger,
    now: datetime,
) -> StoredExecution:
    queued = Queued(
        uuid=new_uuid(),
        workflow_instance_uuid=instance.uuid,
        workflow_name=instance.workflow_name,
        definition_version=definition.version,
        event_name=event_name,
        best_effort_commands=sorted(filter(services.handlers.is_best_effort, definition.command_names)),
        policy=services.options.execution_retry,
        max_on_enter_depth=services.options.max_on_enter_depth,
        instance_version=instance.version,
        from_state=instance.current_state,
        initial_context=instance.context,
        trigger_metadata=cause.metadata,
        created_at=now,
        actor=cause.actor,
        reason=cause.reason,
        has_uuid_keys=True,
    )
    return StoredExecution(queued, Progress(queued.uuid, instance.uuid, "pending", 0, now, now))


def contexts_after(queued: Queued, checkpoints: Sequence[Checkpoint]) -> Iterator[bytes]:
    """The context as each checkpoint's command left it, encoded."""
    context = decode(encode(queued.initial_context))
    for checkpoint in checkpoints:
        if checkpoint.context is not None:
            context = decode(encode(checkpoint.context))
        apply_changes(context, checkpoint.changes)
        yield encode(context)


def read_checkpoints(services: "Services", stored: StoredExecution) -> list[Checkpoint]:
    """Only as many as `stored` knows of, since a worker may have added more since it was read."""
    count = stored.progress.checkpoints
    return services.store.get_checkpoints(stored.queued)[:count] if count else []


def as_execution(
    services: "Services", stored: StoredExecution, instance: Instance | None = None
) -> Execution:
    queued, progress = stored
    instance = instance or services.store.get_instance(queued.workflow_instance_uuid)
    checkpoints = read_checkpoints(services, stored)
    contexts = contexts_after(queued, checkpoints)
    return Execution(
        uuid=queued.uuid,
        workflow_instance_uuid=queued.workflow_instance_uuid,
        workflow_name=queued.workflow_name,
        event_name=queued.event_name or ON_ENTER,
        idempotency_key=queued.idempotency_key,
        idempotency_fingerprint=queued.idempotency_fingerprint,
        status=progress.status,
        revision=progress.revision,
        journal=[
            JournalEntry(
                str(number), each.name, each.result, decode(context), each.attempts, each.completed_at
            )
            for number, (each, context) in enumerate(zip(checkpoints, contexts, strict=True))
        ],
        result=progress.result,
        rejected_by=progress.result.rejected_by if progress.result else None,
        attempts=progress.attempts,
        last_error=progress.last_error,
        available_at=progress.available_at,
        lease_token=progress.lease_token,
        lease_until=progress.lease_until,
        created_at=queued.created_at,
        updated_at=progress.updated_at,
        definition=services.catalog.version(queued.workflow_name, queued.definition_version).to_dict(),
        best_effort_commands=queued.best_effort_commands,
        policy=queued.policy,
        max_on_enter_depth=queued.max_on_enter_depth,
        instance_version=queued.instance_version,
        from_state=queued.from_state,
        initial_context=queued.initial_context,
        metadata=instance.metadata if instance else {},
        subject=queued.subject,
        trigger_metadata=queued.trigger_metadata,
        actor=queued.actor,
        reason=queued.reason,
    )
