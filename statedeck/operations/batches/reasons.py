"""Keeps instances' secrets out of a reason that covers many of them.

Searching a large batch takes too long for a request. So a reason is logged and audited as WITHHELD, which
is all that a reader can find there. Whoever next has the batch searches every instance, before running any,
and then puts the reason in its place, without the secrets that it quoted.
"""

import time
from collections.abc import Callable

import msgspec
from msgspec.structs import replace

from statedeck.masking import DISTINCTIVE_LENGTH, scrub
from statedeck.operations.batches.model import WITHHELD, Batch
from statedeck.operations.batches.selection import read_chunk, whole_instances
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
    """Searches the next instances for secrets that a withheld reason quotes. After the last, it is shown."""
    # A retry's reason is typed on the page of the batch that it retries, and may quote any of that one's.
    items = find_items(runtime, batch.selection.failures_of or batch.id, after=batch.searched_up_to)
    reasons = "\n".join(batch.withheld.values())
    found, position, deadline = set[str](), batch.searched_up_to, time.monotonic() + _CHUNK_SECONDS
    for item, instance in zip(items, whole_instances(runtime, [each.uuid for each in items]), strict=True):
        found |= _quoted_in(runtime, reasons, instance)
        position = item.position
        if time.monotonic() > deadline or is_over():
            break
    is_done = len(items) < CHUNK and (not items or position == items[-1].position)
    cursor = batch.freeze_cursor
    if is_done and batch.is_partly_frozen:  # It was cancelled, and its reason is still about the rest too.
        members, cursor = read_chunk(runtime, batch.selection, cursor)
        for instance in whole_instances(runtime, [each.uuid for each, _ in members]):
            found |= _quoted_in(runtime, reasons, instance)
        is_done = cursor is None
    with editing(runtime, batch.id) as edit:
        # Otherwise there may be a note that was not searched for, or someone else has got further.
        if _progress(edit.batch) == _progress(batch):
            batch = edit.batch
            batch.withheld = {place: scrub(text, found) for place, text in batch.withheld.items()}
            batch.searched_up_to, batch.freeze_cursor = position, cursor
            if is_done:
                _show(runtime, batch)
    return edit.batch


def _progress(batch: Batch) -> object:
    return batch.withheld, batch.searched_up_to, batch.freeze_cursor


def _show(runtime: Runtime, batch: Batch) -> None:
    for place, reason in batch.withheld.items():
        batch.log[place] = replace(batch.log[place], reason=reason)
    batch.reason = batch.withheld.get(0, batch.reason)
    since = batch.log[min(batch.withheld) :]
    batch.withheld = {}
    # Each entry of the log has one in the audit log. One with no note may repeat the batch's reason there.
    query = (
        "SELECT id, record FROM statedeck_audit WHERE action = ? AND record LIKE ? ORDER BY id DESC LIMIT ?"
    )
    store, pattern = sql_store(runtime), f'%"batchId":"{batch.id}"%'
    with store.writing() as connection:
        for action in {each.action for each in since}:
            notes = [each.reason for each in reversed(since) if each.action == action]
            rows = store.read(query, f"batch-{action}", pattern, len(notes))
            for (row_id, record), note in zip(rows, notes, strict=False):
                if (entry := msgspec.json.decode(record, type=AuditEntry)).reason == WITHHELD:
                    shown = msgspec.json.encode(replace(entry, reason=note or batch.reason)).decode()
                    change = schema.audit.update().where(schema.audit.c.id == row_id)
                    connection.execute(change, {"record": shown})
