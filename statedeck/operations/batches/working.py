"""Shares batches among workers. One worker at a time has a batch, and gives it a thread of its own."""

import logging
import threading
import time
from collections.abc import Callable

from statedeck.errors import WorkflowError
from statedeck.operations.background.chore import Chore
from statedeck.operations.batches import preparing, reasons, running
from statedeck.operations.batches.actions import Sending, action_for
from statedeck.operations.batches.model import UNDER_WAY, Batch
from statedeck.operations.batches.storage import editing, get_batch, holding, needing_a_worker
from statedeck.runtime import Runtime, format_failure

log = logging.getLogger("statedeck")

_POLL_SECONDS = 0.25
# A turn ends, so that PostgreSQL never sees a transaction that has been idle for hours.
_TURN_SECONDS = 60.0
_AFTER_FAULT_SECONDS = 5.0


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
    if bool(missing) != bool(batch.missing_handlers):
        with editing(runtime, batch.id) as edit:
            edit.batch.missing_handlers = missing
    return bool(missing)


class BatchWorker(Chore):
    def __init__(self, runtime: Runtime) -> None:
        super().__init__("batches", self._hand_out, _POLL_SECONDS)
        self._runtime = runtime
        self._turns: dict[int, threading.Thread] = {}

    def stop(self) -> None:
        """Waits for the commands that are running, and records their results."""
        super().stop()
        for thread in self._turns.values():
            thread.join()

    def _hand_out(self, stopping: threading.Event) -> bool:
        self._turns = {number: thread for number, thread in self._turns.items() if thread.is_alive()}
        for number in needing_a_worker(self._runtime):
            if number not in self._turns:
                name = f"statedeck-batch-{number}"
                thread = threading.Thread(target=self._turn, args=(number, stopping), name=name, daemon=True)
                self._turns[number] = thread
                thread.start()
        return False

    def _turn(self, batch_id: int, stopping: threading.Event) -> None:
        deadline = time.monotonic() + _TURN_SECONDS

        def must_pause() -> bool:
            return stopping.is_set() or not self._may_work() or time.monotonic() > deadline

        try:
            take_turn(self._runtime, batch_id, must_pause)
        except Exception as error:
            cause = error if isinstance(error, WorkflowError) else format_failure(error)
            log.error("Batch %d was interrupted, and will be taken up again: %s", batch_id, cause)
            stopping.wait(_AFTER_FAULT_SECONDS)
