"""Routes about the monitor. `countedAt` is null while a large database gets its first count."""

from datetime import datetime
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from statedeck import limits
from statedeck.operations.authoring.versions import version_numbers
from statedeck.operations.monitor import activity
from statedeck.operations.monitor.attention import Group, groups_of
from statedeck.operations.monitor.backlog import Work, find_backlog
from statedeck.operations.monitor.counts import Counts
from statedeck.operations.monitor.health import list_workers, worker_health
from statedeck.operations.monitor.rollups import WINDOWS, WindowName, waiting_since
from statedeck.operations.monitor.running import MOST_SHOWN, RunningJobs, find_running
from statedeck_web.api.routing import Shape, route
from statedeck_web.figures import Scope, counts_in
from statedeck_web.mount import current_mount, current_runtime


class Totals(Shape):
    workflow: str
    active: int
    finished: int
    stuck: int
    expiring_within_hour: int
    events_per_minute: float


class WorkerSeen(Shape):
    name: str
    seen_at: datetime
    status: Annotated[str, Meta(description="running, stopped or silent.")]


class Overview(Shape):
    counted_at: datetime | None
    workflows: list[Totals]
    workers: list[WorkerSeen]
    overdue_timeouts: Annotated[int, Meta(description="Counted up to 10,000.")]


class Period(Shape):
    version: Annotated[int, Meta(ge=1, le=limits.INTEGER, description="All, if left out.")] | None = None
    window: WindowName = "1h"


class StateCount(Shape):
    """An instance counts in each of its active states, parents too."""

    version: int
    state: str
    active: bool
    instances: int
    oldest_since: datetime


class Traffic(Shape):
    from_state: str
    event: str
    to_state: str
    times: int


class Bucket(Shape):
    start: datetime
    events: int
    failures: int


class TimeInState(Shape):
    state: str
    stays: int
    median_seconds: float
    p95_seconds: float


class Figures(Shape):
    counted_at: datetime | None
    totals: Totals
    states: list[StateCount]
    bucket_seconds: int
    series: list[Bucket]
    failures_rose_at: datetime | None
    traffic: list[Traffic]
    time_in_state: list[TimeInState]
    waiting_since: Annotated[datetime, Meta(description="What came later is not added up yet.")] | None


class AttentionGroup(Shape):
    id: Annotated[str, Meta(description="Pass it as `cause` to search or to a batch.")]
    description: str
    kind: str
    workflow: str
    states: list[str]
    event: str | None
    handler: str | None
    error: Annotated[str, Meta(description="An exception's type or a result's code.")] | None
    instances: int
    since: datetime
    sample: str
    remedy_action: str | None
    remedy_event: str | None


class WaitingWork(Shape):
    work: Work
    workflow: str
    instances: int
    since: datetime
    missing_handlers: Annotated[list[str], Meta(description="Those that this server lacks.")]
    example: Annotated[str, Meta(description="The UUID of one of the instances.")]


class Attention(Shape):
    counted_at: datetime | None
    total: int
    groups: list[AttentionGroup]
    backlog: list[WaitingWork]
    running_long: RunningJobs


@route("GET", "/monitor", "viewer", Overview)
def get_overview() -> Any:
    """Count every workflow's instances, and list the workers"""
    runtime, counts = current_runtime(), current_mount().counts.all()
    minutes = activity.last_hour(runtime, list(version_numbers(runtime)))
    overview = Overview(
        counted_at=counts.counted_at,
        workflows=[_totals(name, counts.of(name), points) for name, points in minutes.items()],
        workers=[WorkerSeen(**worker._asdict()) for worker in list_workers(runtime)],
        overdue_timeouts=worker_health(runtime).overdue,
    )
    return _document(overview)


@route("GET", "/monitor/{name}", "viewer", Figures)
def get_figures(name: str, query: Period) -> Any:
    """Read a workflow's counts, traffic, failures and time in state"""
    runtime, window = current_runtime(), WINDOWS[query.window]
    counts = counts_in(Scope(name, query.version))
    points, traffic, stays = activity.activity_of(runtime, name, window, query.version)
    rose_at = activity.failures_rose_at(points)
    figures = Figures(
        counted_at=counts.counted_at,
        totals=_totals(
            name, counts, activity.activity_of(runtime, name, WINDOWS["1h"], query.version).points
        ),
        states=[
            StateCount(
                version=t.version,
                state=t.state,
                active=t.is_active,
                instances=t.instances,
                oldest_since=t.oldest,
            )
            for t in counts.in_states()
        ],
        bucket_seconds=window.seconds,
        series=[Bucket(**point._asdict()) for point in points],
        failures_rose_at=None if rose_at is None else points[rose_at].start,
        traffic=[
            Traffic(from_state=source, event=event, to_state=target, times=times)
            for (source, event, target), times in traffic.items()
        ],
        time_in_state=[
            TimeInState(state=state, stays=number, median_seconds=round(median, 3), p95_seconds=round(p95, 3))
            for state, (number, median, p95) in stays.items()
        ],
        waiting_since=waiting_since(runtime),
    )
    return _document(figures)


@route("GET", "/attention", "viewer", Attention)
def get_attention(query: Scope) -> Any:
    """List the groups of stuck instances, largest first"""
    counts = counts_in(query)
    groups = [_group(group) for group in groups_of(current_runtime(), counts.shares)]
    backlog = [WaitingWork(**each._asdict()) for each in find_backlog(current_runtime(), query.workflow)]
    return _document(
        Attention(
            counted_at=counts.counted_at,
            total=counts.stuck,
            groups=groups,
            backlog=backlog,
            running_long=find_running(current_runtime(), query.workflow, MOST_SHOWN),
        )
    )


def _totals(name: str, counts: Counts, minutes: list[activity.Point]) -> Totals:
    return Totals(
        workflow=name,
        active=counts.total(active=True),
        finished=counts.total(active=False),
        stuck=counts.stuck,
        expiring_within_hour=counts.expiring,
        events_per_minute=round(activity.events_per_minute(minutes, current_runtime().now()), 2),
    )


def _group(group: Group) -> AttentionGroup:
    cause, remedy = group.cause, group.remedy
    return AttentionGroup(
        id=group.id,
        description=group.words,
        kind=cause.kind,
        workflow=cause.workflow,
        states=group.states,
        event=cause.event,
        handler=cause.handler,
        error=cause.error,
        instances=group.instances,
        since=group.since,
        sample=group.sample,
        remedy_action=remedy.action if remedy else None,
        remedy_event=remedy.event if remedy else None,
    )


def _document(shape: Shape) -> Any:
    return msgspec.to_builtins(shape, builtin_types=[datetime])
