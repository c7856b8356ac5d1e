"""What a batch is: a plan, a frozen list of instances, and how far it has come."""

from datetime import datetime
from typing import Annotated, Any, Literal, NamedTuple, get_args

from msgspec import UNSET, Meta, Struct, UnsetType, field

from statedeck import limits
from statedeck.data import JsonObject
from statedeck.errors import WorkflowError
from statedeck.principal import Role
from statedeck.store import Waiting

Status = Literal[
    "freezing",
    "previewing",
    "ready",
    "trying",
    "tried",
    "running",
    "paused",
    "stopped",
    "finished",
    "cancelled",
]
PREPARING: tuple[Status, ...] = ("freezing", "previewing")
UNDER_WAY: tuple[Status, ...] = ("trying", "running")
AT_REST: tuple[Status, ...] = ("ready", "tried", "paused", "stopped")
ENDED: tuple[Status, ...] = ("finished", "cancelled")

# In the order in which a trial picks them. "due" applies too, and leaves a deadline that has passed.
Forecast = Literal["applies", "due", "unknown", "rejected", "cannot", "skipped", "pending"]
Result = Literal["success", "queued", "rejected", "error-route", "crashed", "skipped", "pending"]
FORECASTS: tuple[Forecast, ...] = get_args(Forecast)
RESULTS: tuple[Result, ...] = get_args(Result)
FAILURES: tuple[Result, ...] = ("error-route", "crashed")

MOST_CHOSEN = MOST_TRIED = 1_000
FASTEST_RATE = 100_000
# A batch stops by itself when too many of this many latest attempts have failed.
WATCHED_ATTEMPTS = 50
DEFAULT_STOP_AFTER = 20
WITHHELD = "(Withheld until a worker has checked it for secrets.)"

Version = Annotated[int, Meta(ge=1, le=limits.INTEGER)]


class UnknownBatchError(WorkflowError):
    http_status = 404


class BatchConflictError(WorkflowError):
    """The batch is not where the caller took it to be."""

    http_status = 409


class _Plan(Struct, frozen=True, rename="camel", forbid_unknown_fields=True, tag_field="action"):
    pass


class Send(_Plan, frozen=True, tag="send"):
    event: str
    subject: Any = None
    queue: Annotated[bool, Meta(description="Run each in the background, with retries.")] = False
    override: Annotated[bool, Meta(description="Have a join give up on open children.")] | UnsetType = UNSET
    state: Annotated[str, Meta(description="Offer it to this active state alone.")] | UnsetType = UNSET


_TimerEvent = Annotated[str, Meta(description="Only the timeouts of this event.")]
_TimerState = Annotated[str, Meta(description="Only the timeouts of this state.")]


class TimerPlan(_Plan, frozen=True, kw_only=True, omit_defaults=True):
    event: _TimerEvent | None = None
    state: _TimerState | None = None


class Rearm(TimerPlan, frozen=True, tag="rearm"):
    pass


class Postpone(TimerPlan, frozen=True, tag="postpone"):
    """Moves the earliest timeout that matches, from its deadline or from now, whichever is later."""

    seconds: Annotated[float, Meta(gt=0, le=limits.DURATION.total_seconds())]


class Migrate(_Plan, frozen=True, tag="migrate"):
    workflow: str
    from_version: Version
    to_version: Version
    state_mapping: dict[str, str | list[str]] = field(default_factory=dict)
    exclude_states: list[str] = field(default_factory=list)


class Delete(_Plan, frozen=True, tag="delete"):
    pass


class RetryParked(_Plan, frozen=True, tag="retry"):
    pass


class CancelParked(_Plan, frozen=True, tag="cancel"):
    pass


Plan = Send | Rearm | Postpone | Migrate | Delete | RetryParked | CancelParked


def action_of(plan: Plan) -> str:
    return str(plan.__struct_config__.tag)


def role_for(plan: Plan) -> Role:
    return "author" if isinstance(plan, Migrate) else "operator"


class Selection(Struct, frozen=True, rename="camel", omit_defaults=True):
    """Exactly one of: the fields of a Search, chosen instances, or the failures of an earlier batch."""

    search: JsonObject | None = None
    uuids: list[str] | None = None
    failures_of: int | None = None


class Reason(NamedTuple):
    """What someone typed about a batch. Until it `is_checked`, it may quote a secret of any instance."""

    text: str
    is_checked: bool


class LogEntry(Struct, frozen=True, rename="camel"):
    """With no actor, the batch did it by itself."""

    action: str
    at: datetime
    actor: str | None
    reason: str | None
    detail: JsonObject


class Batch(Struct, rename="camel"):
    id: int
    plan: Plan
    selection: Selection
    reason: str
    log: list[LogEntry] = field(default_factory=list)
    status: Status = "freezing"
    total: int = 0
    # Each adds up to `total`.
    forecasts: dict[Forecast, int] = field(default_factory=lambda: dict.fromkeys(FORECASTS, 0))
    results: dict[Result, int] = field(default_factory=lambda: dict.fromkeys(RESULTS, 0))
    # Where the frozen instances wait, which tells what handlers a worker needs.
    places: set[Waiting] = field(default_factory=set)
    freeze_cursor: str | None = None
    previewed_to: int = 0
    # The soonest deadline that a migration's dry run found still ahead. The dry run is stale from then on.
    next_deadline: datetime | None = None
    # By their place in the log, the reasons for which WITHHELD stands in. These must not leave the server.
    withheld: dict[int, str] = field(default_factory=dict)
    # How far its items have been searched for secrets that those quote.
    searched_up_to: int = 0
    # Whoever last set it going, who is the actor of what it does.
    runner: str | None = None
    rate: int | None = None
    stop_after: int | None = DEFAULT_STOP_AFTER
    trial_left: int = 0
    # Whether each of the latest attempts failed, oldest first.
    recent: list[bool] = field(default_factory=list)
    # Set while events may have committed whose results are not recorded yet.
    is_sending: bool = False
    missing_handlers: list[str] = field(default_factory=list)
    retried_as: int | None = None

    @property
    def revision(self) -> int:
        return len(self.log)

    @property
    def left(self) -> int:
        return self.results["pending"]

    @property
    def failures(self) -> int:
        return sum(self.results[each] for each in FAILURES)

    @property
    def is_partly_frozen(self) -> bool:
        """Which it stays, if it is cancelled meanwhile."""
        return self.freeze_cursor is not None or (not self.total and self.status != "finished")

    @property
    def needs_worker(self) -> bool:
        return self.is_sending or bool(self.withheld) or self.status in (*PREPARING, *UNDER_WAY)


class Item(NamedTuple):
    """One instance of a batch. `detail` explains its result or, until it has one, its forecast.

    `state` names its active leaves.
    `version` is the one that the instance must still have. After an error route it is the one that the
    event left, so that a retry can tell whether anyone else has touched the instance since.
    """

    position: int
    uuid: str
    key: str | None
    state: str
    version: int
    forecast: Forecast = "pending"
    result: Result = "pending"
    detail: str = ""

    def previewed(self, forecast: Forecast, detail: str = "") -> "Item":
        return self._replace(forecast=forecast, detail=detail)

    def ended(self, result: Result, detail: str = "") -> "Item":
        return self._replace(result=result, detail=detail)
