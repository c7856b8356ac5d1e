"""Runs the items of a batch that the caller holds.

Nothing is done twice. A rearm, a migration or a deletion commits with its result. An event commits with a
receipt, and its result follows within a moment; if the worker dies between the two, the next one replays the
receipt. Only a command that was cut off before its commit, or whose crash was not yet recorded, runs again.
For an event that is queued, the execution is the receipt.
"""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from itertools import chain, islice

from statedeck.operations.batches.actions import Change, crashed
from statedeck.operations.batches.model import (
    FAILURES,
    FORECASTS,
    UNDER_WAY,
    WATCHED_ATTEMPTS,
    Batch,
    Item,
)
from statedeck.operations.batches.sending import Sending
from statedeck.operations.batches.storage import CHUNK, Edit, editing, get_batch, items_where, iter_items
from statedeck.runtime import Runtime

CONCURRENCY = 8
# How often results are stored, and a pause is looked for.
_REPORT_SECONDS = 0.05
_LONGEST_SLEEP_SECONDS = 0.25
# Changes share a transaction up to here. Each is a savepoint, and PostgreSQL slows down past 64 of those.
_MOST_TOGETHER = 50
_LONGEST_WRITE_SECONDS = 0.05
# SQLite's other writers poll for the write lock, so they need a gap to find it free.
_GAP_SECONDS = 0.004


class _Pace:
    """Spaces starts evenly. Time that was lost is not made up with a burst."""

    def __init__(self, rate: int | None) -> None:
        self._interval = 1 / rate if rate else 0.0
        self._next = time.monotonic()

    def delay(self) -> float:
        return max(0.0, self._next - time.monotonic())

    def start_one(self) -> None:
        self._next = max(self._next, time.monotonic() - _LONGEST_WRITE_SECONDS) + self._interval


def _waiting(runtime: Runtime, batch: Batch) -> Iterator[Item]:
    """A trial takes first those that the preview expects to apply, since only they can show anything."""
    if batch.status == "running":
        return iter_items(runtime, batch.id, result="pending")
    lists = (iter_items(runtime, batch.id, result="pending", forecast=each) for each in FORECASTS)
    return islice(chain.from_iterable(lists), batch.trial_left)


def _record(edit: Edit, ended: list[Item]) -> None:
    """Stores results, and ends the batch, its trial, or a run in which too much is failing."""
    batch = edit.batch
    stored = edit.update([item for item in ended if item.result != "pending"])
    batch.trial_left = max(0, batch.trial_left - len(stored))
    batch.recent += [item.result in FAILURES for item in stored if item.result != "skipped"]
    del batch.recent[:-WATCHED_ATTEMPTS]
    if batch.status in ("finished", "cancelled"):
        return
    if not batch.left:
        batch.status = "finished"
        edit.log("finish", detail={name: count for name, count in batch.results.items() if count})
    elif batch.status == "trying" and not batch.trial_left:
        batch.status = "tried"
    elif batch.status in UNDER_WAY and batch.stop_after and sum(batch.recent) >= batch.stop_after:
        batch.status = "stopped"
        edit.log("stop", detail={"failed": sum(batch.recent), "of": len(batch.recent)})


def run_changes(runtime: Runtime, batch: Batch, action: Change, is_over: Callable[[], bool]) -> None:
    pace, waiting = _Pace(batch.rate), _waiting(runtime, batch)
    item = next(waiting, None)
    while item is not None and not is_over():
        time.sleep(min(max(pace.delay(), _GAP_SECONDS), _LONGEST_SLEEP_SECONDS))
        with editing(runtime, batch.id) as edit:
            if edit.batch.revision != batch.revision:
                return
            ended: list[Item] = []
            deadline = time.monotonic() + _LONGEST_WRITE_SECONDS
            while item and not pace.delay() and len(ended) < _MOST_TOGETHER:
                pace.start_one()
                ended.append(_change(runtime, action, item))
                item = next(waiting, None)
                if ended[-1].result in FAILURES or time.monotonic() > deadline:
                    break
            _record(edit, ended)


def _change(runtime: Runtime, action: Change, item: Item) -> Item:
    try:
        with runtime.services.transaction() as transaction:
            return action.apply(transaction, item)
    except Exception as error:
        return crashed(item, error)


def run_events(runtime: Runtime, batch: Batch, action: Sending, is_over: Callable[[], bool]) -> None:
    with editing(runtime, batch.id) as edit:
        if edit.batch.revision != batch.revision:
            return
        edit.batch.is_sending = True
    pace, waiting = _Pace(batch.rate), _waiting(runtime, batch)
    item = next(waiting, None)
    running: set[Future[Item]] = set()
    ended: list[Item] = []
    next_report = time.monotonic() + _REPORT_SECONDS
    with ThreadPoolExecutor(CONCURRENCY, "statedeck-batch") as pool:
        while item or running:
            while item and len(running) < CONCURRENCY and not pace.delay():
                pace.start_one()
                running.add(pool.submit(action.send, item))
                item = next(waiting, None)
            has_room = item is not None and len(running) < CONCURRENCY
            done = _wait_for_any(running, min(pace.delay(), _REPORT_SECONDS) if has_room else _REPORT_SECONDS)
            running -= done
            ended += [future.result() for future in done]
            # A failure is stored at once: a crash leaves no receipt, and it may have to stop the run.
            if time.monotonic() >= next_report or any(each.result().result in FAILURES for each in done):
                if _report(runtime, batch.id, ended).revision != batch.revision or is_over():
                    item = None
                ended, next_report = [], time.monotonic() + _REPORT_SECONDS
    with editing(runtime, batch.id) as edit:
        _record(edit, ended)
        edit.batch.is_sending = False


def _wait_for_any(running: set[Future[Item]], seconds: float) -> set[Future[Item]]:
    if not running:
        time.sleep(seconds)
    return wait(running, seconds, FIRST_COMPLETED).done


def _report(runtime: Runtime, batch_id: int, ended: list[Item]) -> Batch:
    if not ended:
        return get_batch(runtime, batch_id)
    with editing(runtime, batch_id) as edit:
        _record(edit, ended)
    return edit.batch


def recover(runtime: Runtime, batch: Batch, action: Sending) -> Batch:
    """Records the events that a dead worker committed, even if the batch was since paused or cancelled."""
    has_receipt = (
        f"EXISTS (SELECT 1 FROM {action.key_table} WHERE instance_uuid = statedeck_batch_items.uuid "
        "AND idempotency_key = ? || CAST(position AS TEXT))"
    )
    condition = f"batch_id = ? AND result = 'pending' AND {has_receipt} LIMIT ?"
    while True:
        found = items_where(runtime, condition, batch.id, action.key_prefix, CHUNK)
        replayed = [action.send(item) for item in found]
        with editing(runtime, batch.id) as edit:
            _record(edit, replayed)
            edit.batch.is_sending = len(found) == CHUNK or any(item.result == "pending" for item in replayed)
        if not edit.batch.is_sending:
            return edit.batch
