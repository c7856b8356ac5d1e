"""Queued events: a checkpoint follows each command, so a crash resumes at the first unfinished one."""

from statedeck.runtime.executions.control import cancel_execution, enqueue_event, retry_execution
from statedeck.runtime.executions.lease import Lease
from statedeck.runtime.executions.turns import Ending, Turn, poll, take_turn

__all__ = [
    "Ending",
    "Lease",
    "Turn",
    "cancel_execution",
    "enqueue_event",
    "poll",
    "retry_execution",
    "take_turn",
]
