"""What the overview and a workflow's page both show, as the values that _monitor.html expects."""

from datetime import datetime, timedelta
from functools import partial
from typing import Annotated, Any

from msgspec import Meta, Struct

from statedeck import InvalidArgumentError, limits
from statedeck.operations.monitor.activity import Point, events_per_minute, failures_rose_at
from statedeck.operations.monitor.attention import groups_of
from statedeck.operations.monitor.counts import Counts
from statedeck.operations.monitor.health import list_workers
from statedeck.operations.monitor.rollups import WINDOWS, WindowName, waiting_since
from statedeck.operations.monitor.tallies import SOON
from statedeck_web.mount import current_mount, current_runtime, link

_MOST_GROUPS = 5
_BEHIND_AFTER = timedelta(seconds=15)
_UNITS = (("d", 86_400), ("h", 3_600), ("min", 60), ("s", 1))


class Scope(Struct, frozen=True, forbid_unknown_fields=True):
    workflow: str | None = None
    version: Annotated[int, Meta(ge=1, le=limits.INTEGER, description="Needs a workflow.")] | None = None


def counts_in(scope: Scope) -> Counts:
    """A mistyped workflow or version is refused, and not shown as having nothing in it."""
    if scope.workflow is not None:
        current_runtime().get_definition(scope.workflow, scope.version)
    elif scope.version is not None:
        raise InvalidArgumentError("To filter by version, choose a workflow too.")
    return current_mount().counts.all().of(scope.workflow).on(scope.version)


def summary(
    counts: Counts, minutes: list[Point], window: WindowName = "1h", points: list[Point] | None = None
) -> dict[str, Any]:
    """`minutes` is the last hour, and `points` the chosen window if that is another."""
    runtime, points = current_runtime(), points or minutes
    now, waiting = runtime.now(), waiting_since(runtime)
    return {
        "counts": counts,
        "groups": groups_of(runtime, counts.shares, _MOST_GROUPS),
        "causes": len({share.cause for share in counts.shares}),
        "minutes": minutes,
        "rate": events_per_minute(minutes, now),
        "points": points,
        "rose_at": failures_rose_at(points),
        "window": window,
        "windows": WINDOWS,
        "behind_since": waiting if waiting and now - waiting > _BEHIND_AFTER else None,
        "workers": list_workers(runtime),
        "duration": duration,
        "expiring_url": partial(_expiring_url, counts.counted_at or now),
    }


def _expiring_url(counted_at: datetime, workflow: str | None = None, version: int | None = None) -> str:
    """The very hour that was counted. A search includes its start and not its end, unlike a count."""
    start = counted_at + timedelta(microseconds=1)
    hour = {"expiresFrom": start.isoformat(), "expiresUntil": (start + SOON).isoformat()}
    return link("instances.search", workflow=workflow, version=version, **hour)


def age(seconds: float) -> str:
    """In whole units, as the browser writes an age."""
    name, size = next((unit for unit in _UNITS if seconds >= unit[1]), _UNITS[-1])
    return f"{max(0, int(seconds // size)):,} {name}"


def duration(seconds: float) -> str:
    """To about two digits, which is all that a histogram's bins can tell."""
    if seconds < 0.01:
        return "< 10 ms"
    name, size = next((unit for unit in _UNITS if seconds >= unit[1]), ("ms", 0.001))
    return f"{float(f'{seconds / size:.2g}'):,g} {name}"
