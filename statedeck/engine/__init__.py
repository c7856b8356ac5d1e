"""The pure step: every transition rule, once."""

from statedeck.engine.built_ins import BuiltIns
from statedeck.engine.commands import Performed, perform
from statedeck.engine.context import Command, Context, Durable, Effects
from statedeck.engine.inputs import check_input
from statedeck.engine.step import (
    Entry,
    Run,
    Trigger,
    begin,
    create,
    find_event,
    new_instance,
    screen,
    trigger,
    written,
)
from statedeck.engine.timeouts import JOIN_TRIGGER, TIMEOUT_TRIGGER, expire, note_failure, postpone, rearm
from statedeck.records import RetryPolicy

__all__ = [
    "JOIN_TRIGGER",
    "TIMEOUT_TRIGGER",
    "BuiltIns",
    "Command",
    "Context",
    "Durable",
    "Effects",
    "Entry",
    "Performed",
    "RetryPolicy",
    "Run",
    "Trigger",
    "begin",
    "check_input",
    "create",
    "expire",
    "find_event",
    "new_instance",
    "note_failure",
    "perform",
    "postpone",
    "rearm",
    "screen",
    "trigger",
    "written",
]
