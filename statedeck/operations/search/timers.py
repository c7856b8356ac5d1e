"""Lists timers, soonest first. An instance's next one is on its own row, and its later ones in a table."""

import heapq
from typing import Annotated, NamedTuple

from msgspec import Meta, Struct

from statedeck.operations.querying.database import one_of, sql_store
from statedeck.operations.reporting.rules import InstanceTimer, Rules
from statedeck.operations.search.index_scans import Order
from statedeck.operations.search.query import LARGEST_PAGE, PAGE_SIZE, Group, read_period
from statedeck.operations.search.sql import COLUMNS_WITHOUT_DATA, Condition
from statedeck.runtime import Runtime
from statedeck.store.rows import to_instance, to_micros

# Each table, and its column for the instance.
TIMER_TABLES = {"statedeck_instances": "uuid", "statedeck_later_timers": "instance_uuid"}
# By due time, and then by the instance's UUID, the state and the event as one text.
_ORDER = Order("t", "", tuple[int, str])


class TimerSearch(Struct, frozen=True, forbid_unknown_fields=True, rename="camel"):
    workflow: str | None = None
    due_from: Annotated[str, Meta(description="A date or a time, year first.")] | None = None
    due_until: Annotated[str, Meta(description="Before this time, or to the end of this date.")] | None = None
    zone: Annotated[str, Meta(description="The dates' zone. By default, UTC.")] | None = None
    limit: Annotated[int, Meta(ge=1, le=LARGEST_PAGE)] = PAGE_SIZE
    cursor: Annotated[str, Meta(description="The nextCursor of the page before.")] | None = None


class TimerPage(NamedTuple):
    """The instances have no context or metadata."""

    timers: list[InstanceTimer]
    next_cursor: str | None


def find_timers(runtime: Runtime, search: TimerSearch) -> TimerPage:
    """Those that have a due time, so none that is parked, disarmed or held up by a queued event."""
    after = tuple(_ORDER.position(search.cursor)[1:]) if search.cursor else None
    # One more for the instance that the last page ended in, and one to tell whether there is a next page.
    wanted = search.limit + 2
    dues = _soonest(runtime, search, after, wanted)
    uuids = list({uuid for _, uuid in dues})
    query = f"SELECT {COLUMNS_WITHOUT_DATA} FROM statedeck_instances WHERE {one_of('uuid', uuids)}"
    rules, found = Rules(runtime), dict[tuple[int, str], InstanceTimer]()
    for instance in map(to_instance, sql_store(runtime).read(query, *uuids) if uuids else ()):
        for each in rules.timers(instance):
            if (due_at := each.timer.due_at) and (micros := to_micros(due_at), instance.uuid) in dues:
                found[micros, f"{instance.uuid} {each.timer.state} {each.timer.event}"] = each
    places = sorted(place for place in found if after is None or place > after)
    page = places[: search.limit]
    # Timers that fired between the two queries leave the page short, and are not the end of the list.
    last = page[-1] if page else max(dues, default=None)
    has_more = len(places) > len(page) or len(dues) == wanted
    return TimerPage(
        [found[place] for place in page], _ORDER.cursor((0, *last)) if last and has_more else None
    )


def _soonest(
    runtime: Runtime, search: TimerSearch, after: tuple[int, str] | None, most: int
) -> set[tuple[int, str]]:
    """Due times, each with the UUID of an instance that has one or more timers then."""
    if search.workflow is not None:
        runtime.get_definition(search.workflow)
    period = read_period(search.due_from, search.due_until, search.zone, "Due")
    if after:  # The first column's own bound moves too, or SQLite would read from the first match each time.
        period = period._replace(start=max(after[0], period.start or after[0]))
    dues: set[tuple[int, str]] = set()
    for table, uuid in TIMER_TABLES.items():
        span = (
            Condition("due_at IS NOT NULL") & period.condition("due_at") & Group(search.workflow).condition()
        )
        if after:
            span = span.also(f"(due_at, {uuid}) >= (?, ?)", after[0], after[1].partition(" ")[0])
        query = f"SELECT DISTINCT due_at, {uuid} FROM {table} WHERE {span.sql} ORDER BY 1, 2 LIMIT {most}"
        dues.update((due_at, owner) for due_at, owner in sql_store(runtime).read(query, *span.values))
    return set(heapq.nsmallest(most, dues))
