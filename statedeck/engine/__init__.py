"""The pure step: every transition rule, once."""

from statedeck.engine.built_ins import BuiltIns
from statedeck.engine.context import Command, Context, Effects
from statedeck.engine.inputs import check_input
from statedeck.engine.step import Entry, Run, Trigger, begin, create, find_event, passes_guard, trigger
from statedeck.engine.timeouts import TIMEOUT_TRIGGER, RetryPolicy, expire, note_failure, postpone, rearm

__all__ = [
    "TIMEOUT_TRIGGER",
    "BuiltIns",
    "Command",
    "Context",
    "Effects",
    "Entry",
    "RetryPolicy",
    "Run",
    "Trigger",
    "begin",
    "check_input",
    "create",
    "expire",
    "find_event",
    "note_failure",
    "passes_guard",
    "postpone",
    "rearm",
    "trigger",
]
