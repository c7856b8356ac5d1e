"""The pure step: every transition rule, once."""

from statedeck.engine.context import Command, Context, Effects
from statedeck.engine.step import Entry, Run, Trigger, begin, create, find_event, trigger
from statedeck.engine.timeouts import TIMEOUT_TRIGGER, RetryPolicy, expire, note_failure, postpone, rearm

__all__ = [
    "TIMEOUT_TRIGGER",
    "Command",
    "Context",
    "Effects",
    "Entry",
    "RetryPolicy",
    "Run",
    "Trigger",
    "begin",
    "create",
    "expire",
    "find_event",
    "note_failure",
    "postpone",
    "rearm",
    "trigger",
]
