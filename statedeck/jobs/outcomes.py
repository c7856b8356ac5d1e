"""What a kind says of an attempt, and what the queue then tells its caller."""

from datetime import datetime
from typing import Literal, NamedTuple

from msgspec import Struct

from statedeck.engine import Run
from statedeck.store.jobs import Job


class Done(NamedTuple):
    """The job is deleted."""


class Retry(NamedTuple):
    """The attempt failed. The job backs off or, if that is final or was the last attempt, parks."""

    error: Exception
    is_final: bool = False


class Snooze(NamedTuple):
    """Nothing failed, and there is more to do at `until`. Its attempts start afresh."""

    until: datetime


Outcome = Done | Retry | Snooze

Ending = Literal["done", "snoozed", "retrying", "parked", "cancelled", "idle", "skipped", "failed"]
"""With "idle" nothing was due, with "skipped" someone else had it, and with "failed" nothing was recorded."""


class Result(Struct, frozen=True, gc=False):
    """`job` is as the attempt left it, and `run` is what it did to its instance."""

    kind: str
    key: str
    ending: Ending
    instance_uuid: str | None = None
    error: str | None = None
    job: Job | None = None
    run: Run | None = None
    was_claimed: bool = True
