"""The pure step: every transition rule, once."""

from statedeck.engine.built_ins import BuiltIns, Values
from statedeck.engine.commands import CommandOutput, Performed, perform, result_in
from statedeck.engine.context import Command, Context, Durable, Effects
from statedeck.engine.inputs import check_input
from statedeck.engine.run import Entry, Run, TimerChange
from statedeck.engine.step import (
    Trigger,
    begin,
    create,
    find_event,
    new_instance,
    screen,
    trigger,
    written,
)
from statedeck.engine.timeouts import (
    JOIN_TRIGGER,
    TIMEOUT_TRIGGER,
    expire,
    note_failure,
    postpone,
    rearm,
    retimed,
)
from statedeck.records import RetryPolicy

__all__ = [
    "JOIN_TRIGGER",
    "TIMEOUT_TRIGGER",
    "BuiltIns",
    "Command",
    "CommandOutput",
    "Context",
    "Durable",
    "Effects",
    "Entry",
    "Performed",
    "RetryPolicy",
    "Run",
    "TimerChange",
    "Trigger",
    "Values",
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
    "result_in",
    "retimed",
    "screen",
    "trigger",
    "written",
]
