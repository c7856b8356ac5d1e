"""The pure step: every transition rule, once."""

from statedeck.engine.built_ins import BuiltIns, Values
from statedeck.engine.commands import CommandOutput, Performed, perform, result_in
from statedeck.engine.context import Command, Context, Durable, Effects
from statedeck.engine.inputs import check_input
from statedeck.engine.position import fits
from statedeck.engine.run import Entry, Run, TimerChange, Trigger
from statedeck.engine.step import (
    begin,
    create,
    find_event,
    new_instance,
    offered_events,
    screen,
    trigger,
    written,
)
from statedeck.engine.timeouts import (
    JOIN_TRIGGER,
    TIMEOUT_TRIGGER,
    event_of,
    expire,
    find_timer,
    next_timer,
    note_failure,
    postpone,
    rearm,
    timers_of,
    with_timers,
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
    "event_of",
    "expire",
    "find_event",
    "find_timer",
    "fits",
    "new_instance",
    "next_timer",
    "note_failure",
    "offered_events",
    "perform",
    "postpone",
    "rearm",
    "result_in",
    "screen",
    "timers_of",
    "trigger",
    "with_timers",
    "written",
]
