"""What the handlers of one recorded run answered.

A record names its handlers and no more. Which of a definition's handlers each was, and which guards were
asked without leaving a trace, is learnt by taking the engine through the run on the recorded rules.
"""

from collections.abc import Sequence

from msgspec import Struct

from statedeck.data import JsonObject
from statedeck.definition import HandlerRef
from statedeck.engine import Context, Entry
from statedeck.records import CommandResult, CommandRun, HistoryRecord


class Asked(Struct, frozen=True):
    """A handler as the recorded rules have it, and the ctx that they give it."""

    ref: HandlerRef
    ctx: Context
    # After a command, the same guard may answer otherwise than it did for the event.
    guards_event: bool = False


class Verdict(Struct, eq=False):
    step: int
    name: str
    passed: bool
    asked: Asked | None = None


class Outcome(Struct, eq=False):
    step: int
    run: CommandRun
    result: CommandResult
    asked: Asked | None = None


class Answers:
    """In the order given. Steps count from the run's first."""

    __slots__ = ("entries", "has_run", "inputs", "outcomes", "verdicts")

    def __init__(self, rows: Sequence[HistoryRecord]) -> None:
        self.verdicts: list[Verdict] = []
        self.outcomes: list[Outcome] = []
        for step, row in enumerate(rows):
            for verdict in row.details.guards:
                self.verdicts.append(Verdict(step, verdict.name, verdict.passed))
            for run, result in zip(row.details.commands, row.command_results, strict=True):
                self.outcomes.append(Outcome(step, run, result))
        self.has_run = False
        # The schemas that the subject is known to fit.
        self.inputs: list[JsonObject | None] = []
        # One for each step. Empty until the recorded rules have been run.
        self.entries: Sequence[Entry] = ()
