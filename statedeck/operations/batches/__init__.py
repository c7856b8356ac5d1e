"""One mechanism for doing a thing to many instances: freeze, preview, try a few, run."""

from statedeck.operations.batches.controls import Control, Order, control_batch, create_batch, retry_failures
from statedeck.operations.batches.job import take_turn
from statedeck.operations.batches.model import (
    Batch,
    CancelParked,
    Delete,
    Migrate,
    Plan,
    Postpone,
    Rearm,
    RetryParked,
    Selection,
    Send,
)
from statedeck.operations.batches.selection import chosen, matching
from statedeck.operations.batches.storage import get_batch, iter_items, list_batches, page_of_items

__all__ = [
    "Batch",
    "CancelParked",
    "Control",
    "Delete",
    "Migrate",
    "Order",
    "Plan",
    "Postpone",
    "Rearm",
    "RetryParked",
    "Selection",
    "Send",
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
