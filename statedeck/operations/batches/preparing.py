"""Freezes a selection and previews it. Each chunk commits with its cursor, so a crash loses only that one."""

import time
from collections.abc import Callable

from statedeck.operations.batches.actions import GONE, Action, changed_since
from statedeck.operations.batches.model import Batch, Item
from statedeck.operations.batches.selection import read_chunk, search_of
from statedeck.operations.batches.storage import editing, find_items, items_where
from statedeck.operations.instances.children import internals_of
from statedeck.operations.querying.database import one_of
from statedeck.operations.search.finding import whole_instances
from statedeck.records import Instance
from statedeck.runtime import Runtime
from statedeck.store import Waiting
from statedeck.store.durable import NO_INTERNALS, Internals

# Slow guards still show progress, and notice a cancellation, this often.
_PREVIEW_SECONDS = 0.5


def freeze_chunk(runtime: Runtime, batch: Batch, action: Action) -> Batch:
    members, next_cursor = read_chunk(runtime, batch.selection, batch.freeze_cursor)
    if batch.freeze_cursor:  # A long freeze must not take in what was started after it was asked for.
        members = [member for member in members if member[0].created_at <= batch.log[0].at]
    repeats = _met_before(runtime, batch, [instance for instance, _ in members])
    internals = internals_of(runtime, [instance.uuid for instance, _ in members])
    frozen = [_frozen(action, *member, internals) for member in members if member[0].uuid not in repeats]
    with editing(runtime, batch.id) as edit:
        if (edit.batch.status, edit.batch.freeze_cursor) == ("freezing", batch.freeze_cursor):
            batch = edit.batch
            edit.add(frozen)
            batch.places |= {
                Waiting(i.workflow_name, i.definition_version, i.current_state) for i, _ in members
            }
            batch.freeze_cursor = next_cursor
            if next_cursor is None:
                _move_on(batch)
    return edit.batch


def _met_before(runtime: Runtime, batch: Batch, instances: list[Instance]) -> set[str]:
    """A search by deadline pages in that order, so an instance whose deadline moves can come round again."""
    search = search_of(batch.selection)
    moved = [each.uuid for each in instances if each.timeout_retry or each.updated_at >= batch.log[0].at]
    if not (moved and batch.total and (search.expires_from or search.expires_until)):
        return set()
    condition = f"batch_id = ? AND {one_of('uuid', moved)}"
    return {item.uuid for item in items_where(runtime, condition, batch.id, *moved)}


def _frozen(action: Action, instance: Instance, version: int, internals: dict[str, Internals]) -> Item:
    item = Item(0, instance.uuid, instance.key, ", ".join(instance.active_states), version)
    return _quick_preview(action, item, instance, internals)


def _quick_preview(action: Action, item: Item, instance: Instance, internals: dict[str, Internals]) -> Item:
    if action.has_changed(item, instance):
        return item.previewed("skipped", changed_since(instance))
    return action.quick_preview(item, instance, internals.get(instance.uuid, NO_INTERNALS))


def preview_chunk(runtime: Runtime, batch: Batch, action: Action, is_over: Callable[[], bool]) -> Batch:
    previewed, deadline = [], time.monotonic() + _PREVIEW_SECONDS
    items = find_items(runtime, batch.id, forecast="pending", after=batch.previewed_to)
    uuids = [each.uuid for each in items]
    internals = internals_of(runtime, uuids)
    for item, instance in zip(items, whole_instances(runtime, uuids), strict=True):
        if instance is None:
            previewed.append(item.previewed("skipped", GONE))
        else:
            seen = _quick_preview(action, item, instance, internals)
            previewed.append(action.preview(item, instance) if seen.forecast == "pending" else seen)
        if time.monotonic() > deadline or is_over():
            break
    with editing(runtime, batch.id) as edit:
        if edit.batch.status == "previewing":
            edit.update(previewed)
            edit.batch.next_deadline = action.next_deadline
            edit.batch.previewed_to = previewed[-1].position if previewed else 0
            _move_on(edit.batch)
    return edit.batch


def _move_on(batch: Batch) -> None:
    batch.status = "previewing" if batch.forecasts["pending"] else "ready" if batch.total else "finished"
