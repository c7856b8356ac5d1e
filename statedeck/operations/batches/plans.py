"""Which action carries out each kind of plan."""

from statedeck.operations.batches.actions import Change, Deleting, Unparking
from statedeck.operations.batches.migrating import Migrating
from statedeck.operations.batches.model import (
    Batch,
    CancelParked,
    Delete,
    Migrate,
    Postpone,
    Rearm,
    RetryParked,
    Send,
)
from statedeck.operations.batches.sending import Sending
from statedeck.operations.batches.timers import Postponing, Rearming
from statedeck.runtime import Runtime


def action_for(runtime: Runtime, batch: Batch) -> Sending | Change:
    """Raises if the plan cannot be carried out at all."""
    match batch.plan:
        case Send():
            return Sending(runtime, batch, batch.plan)
        case Rearm():
            return Rearming(runtime, batch, batch.plan)
        case Postpone():
            return Postponing(runtime, batch, batch.plan)
        case Migrate():
            return Migrating(runtime, batch, batch.plan)
        case Delete():
            return Deleting(runtime, batch)
        case RetryParked() | CancelParked():
            return Unparking(runtime, batch)
