"""One mechanism for doing a thing to many instances: freeze, preview, try a few, run."""

from statedeck.operations.background.chore import Chore
from statedeck.operations.batches.controls import Control, Order, control_batch, create_batch, retry_failures
from statedeck.operations.batches.model import (
    Batch,
    CancelParked,
    Delete,
    Migrate,
    Plan,
    Rearm,
    RetryParked,
    Selection,
    Send,
)
from statedeck.operations.batches.selection import chosen, matching
from statedeck.operations.batches.storage import get_batch, iter_items, list_batches, page_of_items
from statedeck.operations.batches.working import BatchWorker, take_turn
from statedeck.runtime import Runtime

__all__ = [
    "Batch",
    "CancelParked",
    "Control",
    "Delete",
    "Migrate",
    "Order",
    "Plan",
    "Rearm",
    "RetryParked",
    "Selection",
    "Send",
    "chores",
    "chosen",
    "control_batch",
    "create_batch",
    "get_batch",
    "iter_items",
    "list_batches",
    "matching",
    "page_of_items",
    "retry_failures",
    "take_turn",
]


def chores(runtime: Runtime) -> list[Chore]:
    return [BatchWorker(runtime)]
