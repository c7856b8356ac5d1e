"""Keeps instances' secrets out of a reason that covers many of them.

Searching a large batch takes too long for a request. Its reason is then logged and audited as WITHHELD.
Whoever next has the batch searches every instance, before running any, and then shows the reason on the
batch's page and in a new entry of the audit log.
"""

import time
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from statedeck.masking import NO_SECRETS
from statedeck.operations.batches.model import Batch, Plan, Reason, Send
from statedeck.operations.batches.selection import read_chunk
from statedeck.operations.batches.storage import CHUNK, Edit, editing, find_items
from statedeck.operations.instances.quoted_secrets import quoted_by_each
from statedeck.runtime import Runtime

# How long a request searches. Large contexts still notice a pause, or the end of a turn, this often.
_SEARCH_SECONDS = 0.5


def checked_if_quick(runtime: Runtime, text: str, plan: Plan, uuids: Sequence[str] | None) -> Reason:
    """`uuids` is None if there are more instances than a request should search."""
    found = runtime.options.masker.secrets_in(plan.subject if isinstance(plan, Send) else None)
    deadline = time.monotonic() + _SEARCH_SECONDS
    for quoted in quoted_by_each(runtime, text, uuids or ()):
        found |= quoted
        if time.monotonic() > deadline:
            return Reason(found.scrub(text), is_checked=False)
    return Reason(found.scrub(text), is_checked=uuids is not None)


def note_on(runtime: Runtime, batch: Batch, text: str | None) -> Reason | None:
    if not (text := (text or "").strip()):
        return None
    items = find_items(runtime, _searched_batch(batch))
    is_all = len(items) < CHUNK and not batch.is_partly_frozen
    return checked_if_quick(runtime, text, batch.plan, [each.uuid for each in items] if is_all else None)


def _searched_batch(batch: Batch) -> int:
    """A retry's reason is typed on the page of the batch that it retries, and may quote any of that one's."""
    return batch.selection.failures_of or batch.id


def search_chunk(runtime: Runtime, batch: Batch, is_over: Callable[[], bool]) -> Batch:
    """Searches the next instances for secrets that a withheld reason quotes. After the last, it is shown."""
    items = find_items(runtime, _searched_batch(batch), after=batch.searched_up_to)
    reasons = "\n".join(batch.withheld.values())
    found, position, deadline = NO_SECRETS, batch.searched_up_to, time.monotonic() + _SEARCH_SECONDS
    for item, quoted in zip(
        items, quoted_by_each(runtime, reasons, [each.uuid for each in items]), strict=True
    ):
        found, position = found | quoted, item.position
        if time.monotonic() > deadline or is_over():
            break
    is_done = len(items) < CHUNK and (not items or position == items[-1].position)
    cursor = batch.freeze_cursor
    if is_done and batch.is_partly_frozen:  # It was cancelled, and its reason is still about the rest too.
        members, cursor = read_chunk(runtime, batch.selection, cursor)
        for quoted in quoted_by_each(runtime, reasons, [each.uuid for each, _ in members]):
            found |= quoted
        is_done = cursor is None
    with editing(runtime, batch.id) as edit:
        # Otherwise there may be a note that was not searched for, or someone else has got further.
        if _progress(edit.batch) == _progress(batch):
            batch = edit.batch
            batch.withheld = {place: found.scrub(text) for place, text in batch.withheld.items()}
            batch.searched_up_to, batch.freeze_cursor = position, cursor
            if is_done:
                _show(edit)
    return edit.batch


def _progress(batch: Batch) -> object:
    return batch.withheld, batch.searched_up_to, batch.freeze_cursor


def _show(edit: Edit) -> None:
    batch = edit.batch
    for place, reason in batch.withheld.items():
        entry = batch.log[place] = replace(batch.log[place], reason=reason)
        edit.audit("reason", entry.actor, reason, {"for": entry.action})
    batch.reason = batch.withheld.get(0, batch.reason)
    batch.withheld = {}
