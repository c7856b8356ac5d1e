"""Keeps instances' secrets out of a reason that covers many of them.

A request searches only the first instances, so that it answers at once whatever the batch's size. Whoever
next has the batch searches them all, before running any, and hides what it finds in the stored reasons.
"""

import time
from collections.abc import Callable, Collection

import msgspec
from msgspec.structs import replace

from statedeck.masking import DISTINCTIVE_LENGTH, scrub
from statedeck.operations.batches.model import Batch
from statedeck.operations.batches.selection import whole_instances
from statedeck.operations.batches.storage import CHUNK, editing, find_items
from statedeck.operations.database import sql_store
from statedeck.records import AuditEntry, Instance
from statedeck.runtime import Runtime
from statedeck.store import schema

# Large contexts still notice a pause, or the end of a turn, this often.
_CHUNK_SECONDS = 0.5


def _quoted_in(runtime: Runtime, text: str, instance: Instance | None) -> set[str]:
    """Short values do not count: among so many instances, some CVV would be the number of the ticket."""
    secrets = runtime.options.masker.secrets_in(instance.context, instance.metadata) if instance else ()
    return {each for each in secrets if len(each) >= DISTINCTIVE_LENGTH and each in text}


def without_secrets(runtime: Runtime, reason: str, uuids: list[str]) -> str:
    chunks = (whole_instances(runtime, uuids[start : start + CHUNK]) for start in range(0, len(uuids), CHUNK))
    instances = (each for chunk in chunks for each in chunk)
    return scrub(reason, {secret for each in instances for secret in _quoted_in(runtime, reason, each)})


def search_chunk(runtime: Runtime, batch: Batch, is_over: Callable[[], bool]) -> Batch:
    """Searches the next items for secrets that the batch's reason or one of its notes quotes."""
    items = find_items(runtime, batch.id, after=batch.searched_to or 0)
    reasons = "\n".join(entry.reason or "" for entry in batch.log)
    found, position, deadline = set[str](), batch.total, time.monotonic() + _CHUNK_SECONDS
    for item, instance in zip(items, whole_instances(runtime, [each.uuid for each in items]), strict=True):
        found |= _quoted_in(runtime, reasons, instance)
        position = item.position
        if time.monotonic() > deadline or is_over():
            break
    with editing(runtime, batch.id) as edit:
        if found:
            _hide(runtime, edit.batch, found)
        if edit.batch.revision == batch.revision:  # Otherwise there may be a note that was not searched.
            edit.batch.searched_to = position if position < batch.total else None
    return edit.batch


def _hide(runtime: Runtime, batch: Batch, secrets: Collection[str]) -> None:
    batch.reason = scrub(batch.reason, secrets)
    batch.log = [replace(each, reason=each.reason and scrub(each.reason, secrets)) for each in batch.log]
    query = "SELECT id, record FROM statedeck_audit WHERE action = ? AND record LIKE ?"
    with sql_store(runtime).writing() as connection:
        for action in {f"batch-{each.action}" for each in batch.log}:
            for row_id, record in sql_store(runtime).read(query, action, f'%"{batch.id}"%'):
                entry = msgspec.json.decode(record, type=AuditEntry)
                if entry.reason and entry.batch_id == str(batch.id):
                    hidden = msgspec.json.encode(replace(entry, reason=scrub(entry.reason, secrets))).decode()
                    change = schema.audit.update().where(schema.audit.c.id == row_id)
                    connection.execute(change, {"record": hidden})
