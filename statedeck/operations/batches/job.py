"""The job that takes a batch on, a slice at a time. Its key is the batch's number."""

import time
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta

from statedeck.jobs.kind import Candidate, Kind
from statedeck.jobs.lease import Lease
from statedeck.jobs.outcomes import Done, Outcome, Snooze
from statedeck.jobs.periodic import SLICE_SECONDS, ensure_due
from statedeck.jobs.queue import enqueue
from statedeck.operations.batches import preparing, reasons, running
from statedeck.operations.batches.model import PREPARING, UNDER_WAY, Batch, Reason
from statedeck.operations.batches.plans import action_for
from statedeck.operations.batches.sending import Sending
from statedeck.operations.batches.storage import (
    awaited_handlers,
    editing,
    get_batch,
    holding,
    needing_a_worker,
)
from statedeck.records import RetryPolicy
from statedeck.runtime import Runtime
from statedeck.runtime.services import Services
from statedeck.store import Transaction, Waiting
from statedeck.store.jobs import Job
from statedeck.store.sql import SqlStore

# How long to wait for a batch, or for one of its instances, that someone else has.
_HELD_SECONDS = 0.25


class Slice(Kind):
    name = what = "batch"
    prepare_seconds = 1.0

    @classmethod
    def prepare(cls, runtime: Runtime) -> None:
        """For a batch whose creator died before it could queue the job."""
        for number in needing_a_worker(runtime):
            ensure_due(runtime, cls.name, str(number))

    @classmethod
    def find(cls, services: Services, now: datetime, skip: set[Waiting]) -> Iterator[Candidate]:
        """Leaves a batch that waits for handlers to a worker that has them."""
        known = services.handlers.commands.keys() | services.handlers.guards.keys()
        assert isinstance(services.store, SqlStore)
        for found in super().find(services, now, skip):
            if known.issuperset(awaited_handlers(services.store, int(found.key))):
                yield found

    def policy(self) -> RetryPolicy:
        """For faults of the batch as a whole. That of one instance is only its result."""
        return RetryPolicy(timedelta(seconds=5), timedelta(minutes=5))

    def run(self, lease: Lease) -> Outcome:
        deadline = time.monotonic() + SLICE_SECONDS

        def is_over() -> bool:
            return not lease.may_go_on() or time.monotonic() > deadline

        while not is_over():
            take_turn(self.runtime, int(self.key), is_over)
            if not (batch := get_batch(self.runtime, self.key)).needs_worker:
                return Done()
            if not is_over():
                time.sleep(_HELD_SECONDS)
            if batch.missing_handlers:
                break
        return Snooze(self.runtime.now())

    def save(self, transaction: Transaction, before: Job, after: Job | None) -> None:
        if after is not None and after.parked_at is not None:
            self._halt(f"Its worker failed {after.attempts} times in a row: {after.last_error}")
        super().save(transaction, before, after)

    def cancel(self, transaction: Transaction, job: Job) -> None:
        self._halt("Its job was cancelled.")
        super().cancel(transaction, job)

    def _halt(self, why: str) -> None:
        """So that the batch's page says why nothing happens, and offers the way on."""
        with editing(self.runtime, int(self.key)) as edit:
            if (batch := edit.batch).status in (*PREPARING, *UNDER_WAY):
                can_resume = batch.status in UNDER_WAY
                batch.status = "paused" if can_resume else "cancelled"
                detail = {"left": batch.left, "isFault": True}
                edit.log("pause" if can_resume else "cancel", "worker", Reason(why, is_checked=True), detail)


def hand_to_worker(runtime: Runtime, batch: Batch) -> Batch:
    """Follows the commit that changed the batch, since the job's lock must be taken before the batch's."""
    if batch.needs_worker:
        enqueue(runtime.services, Job(Slice.name, str(batch.id), runtime.now()))
    return batch


def take_turn(
    runtime: Runtime, batch_id: int, is_over: Callable[[], bool] = lambda: False, *, may_run: bool = True
) -> None:
    """Takes a batch on until it needs a person, someone changes it, or `is_over`. Not if another has it."""
    with holding(runtime, batch_id) as is_ours:
        if not is_ours or not (batch := get_batch(runtime, batch_id)).needs_worker:
            return
        action = action_for(runtime, batch)
        while batch.status == "freezing" and not is_over():
            batch = preparing.freeze_chunk(runtime, batch, action)
        if may_run and batch.is_sending and isinstance(action, Sending):
            batch = running.recover(runtime, batch, action)
        while batch.withheld and batch.status != "freezing" and not is_over():
            batch = reasons.search_chunk(runtime, batch, is_over)
        if batch.status not in ("previewing", *UNDER_WAY):
            return
        if _lacks(runtime, batch, action.missing_handlers(batch.places)):
            return
        while batch.status == "previewing" and not is_over():
            batch = preparing.preview_chunk(runtime, batch, action, is_over)
        if may_run and batch.status in UNDER_WAY and not is_over():
            # The batch may have been set going meanwhile, by someone new.
            action = action_for(runtime, batch)
            if isinstance(action, Sending):
                running.run_events(runtime, batch, action, is_over)
            else:
                running.run_changes(runtime, batch, action, is_over)


def _lacks(runtime: Runtime, batch: Batch, missing: list[str]) -> bool:
    """Leaves word for the page, which a worker that has the handlers takes away again."""
    if missing != batch.missing_handlers:
        with editing(runtime, batch.id) as edit:
            edit.batch.missing_handlers = missing
    return bool(missing)
