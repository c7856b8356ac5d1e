"""An incident is why an instance needs a person. `runtime/incidents.py` opens and resolves them.

They are stored in the instance's own row, so they commit with the step that causes or ends them, need no
worker, and go when the instance is deleted.
"""

import hashlib
from datetime import datetime
from typing import Literal

import msgspec
from msgspec import Struct

# The `error` of a job that an operator stopped. No exception's type has a space in its name.
CANCELLED = "cancelled by an operator"

JobKind = Literal["timer", "join", "queued"]
IncidentKind = Literal[
    "parked_execution",
    "failing_join",
    "parked_join",
    "refused_join",
    "parked",
    "raised",
    "missing",
    "disarmed",
    "failed",
    # These two come with time and not with a write, so they are never stored.
    "overdue",
    "unhandled",
]

_JOBS: dict[IncidentKind, JobKind] = {
    "parked_execution": "queued",
    "failing_join": "join",
    "parked_join": "join",
    "refused_join": "join",
}


class IncidentKey(Struct, frozen=True, array_like=True, omit_defaults=True):
    """What incidents are grouped by. `state` declares the event; `error` is an exception's type or a code.

    For "failed", `state` is where the error route led, and is unset in a flat workflow.

    Its JSON makes a group's id, which people keep in links and scripts.
    """

    kind: IncidentKind
    workflow: str
    state: str | None = None
    event: str | None = None
    handler: str | None = None
    error: str | None = None

    @property
    def digest(self) -> str:
        return hashlib.blake2b(msgspec.json.encode(self), digest_size=10).hexdigest()

    @property
    def job(self) -> JobKind | None:
        """None for the kinds that a timer shares with the events that people send."""
        return _JOBS.get(self.kind)


class Incident(Struct, frozen=True, array_like=True):
    cause: IncidentKey
    since: datetime
    # Already without the secrets that it quoted.
    message: str = ""
    is_of_timer: bool = False

    @property
    def state(self) -> str | None:
        """The active state that it lasts no longer than. None stands for a flat instance's only one."""
        return self.cause.state

    @property
    def job(self) -> JobKind | None:
        """The job that it lasts as long as, if any."""
        return "timer" if self.is_of_timer else self.cause.job
