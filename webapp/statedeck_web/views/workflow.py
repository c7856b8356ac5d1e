"""One workflow: its diagram with live figures, its versions, and its exports."""

from collections import Counter
from datetime import datetime
from functools import partial
from typing import NamedTuple

from flask import Blueprint, Response
from msgspec import Struct

from statedeck.definition import Definition, Transition
from statedeck.definition.moves import moves_of
from statedeck.diagram import Badge, Marks
from statedeck.operations.authoring.drafts import Drafts
from statedeck.operations.authoring.exports import FORMATS
from statedeck.operations.authoring.versions import stored_version, version_numbers
from statedeck.operations.monitor.activity import Activity, Stay, activity_of
from statedeck.operations.monitor.backlog import find_backlog
from statedeck.operations.monitor.counts import Counts
from statedeck.operations.monitor.rollups import WINDOWS, WindowName
from statedeck.operations.schedules import status_of
from statedeck.operations.search import find_expiring
from statedeck.operations.search.causes import ANY
from statedeck.records import Instance, due_at
from statedeck_web.access import caller, requires
from statedeck_web.diagrams import download_export, pane_of, read_choices
from statedeck_web.figures import age, summary
from statedeck_web.mount import current_mount, current_runtime, link
from statedeck_web.parsing import read_query
from statedeck_web.rendering import render_page

pages = Blueprint("workflow", __name__, url_prefix="/workflows/<statedeck_name:name>")

_NEXT_TO_EXPIRE = 5


class _Period(Struct):
    window: WindowName = "1h"


class _StateRow(NamedTuple):
    name: str
    is_active: bool
    # False for a state that only an older version has.
    is_drawn: bool
    instances: int
    stuck: int
    oldest: datetime | None
    stay: Stay | None
    url: str
    stuck_url: str


@pages.get("")
@requires("viewer")
def detail(name: str) -> str:
    """With no version chosen, the current diagram carries the figures of all versions."""
    runtime, chosen = current_runtime(), read_choices().version
    window = read_query(_Period, known_only=True).window
    definition = runtime.get_definition(name, chosen)
    all_counts = current_mount().counts.all().of(name)
    counts = all_counts.on(chosen)
    activity = activity_of(runtime, name, WINDOWS[window], chosen)
    minutes = activity if window == "1h" else activity_of(runtime, name, WINDOWS["1h"], chosen)
    states = _state_rows(definition, chosen, counts, activity)
    numbers, drafts = version_numbers(runtime)[name], Drafts(runtime).named(name)
    return render_page(
        "workflow.html",
        definition=definition,
        chosen=chosen,
        pane=pane_of(definition, _marks(states, activity, window), is_roomy=True),
        all_counts=all_counts,
        states=states,
        expiring=_next_to_expire(name, numbers[-1], all_counts),
        numbers=numbers[::-1],
        versions=[stored_version(runtime, name, number) for number in numbers[:-6:-1]],
        missing=runtime.handlers.missing_for(definition),
        backlog=find_backlog(runtime, name),
        schedule=runtime.get_definition(name).schedule and status_of(runtime, name),
        formats=FORMATS,
        has_draft=any(draft.owner == caller().name for draft in drafts),
        drafts=drafts,
        **summary(counts, minutes.points, window, activity.points),
    )


def _state_rows(
    definition: Definition, version: int | None, counts: Counts, activity: Activity
) -> list[_StateRow]:
    instances, stuck = counts.by_state(), Counter[str]()
    oldest: dict[str, datetime] = {}
    for share in counts.shares:
        stuck[share.state] += share.instances
    for tally in counts.tallies:
        if tally.is_active:
            oldest[tally.state] = min(tally.oldest, oldest.get(tally.state, tally.oldest))
    stays, search = activity.time_in_state, partial(link, "instances.search", workflow=definition.name)
    return [
        _StateRow(
            state,
            state in oldest or state in definition.unfinished_states,
            state in definition.states,
            instances[state],
            stuck[state],
            oldest.get(state),
            stays.get(state),
            search(version=version, state=state),
            search(version=version, state=state, cause=ANY),
        )
        for state in dict.fromkeys([*definition.states, *instances])
        if instances[state] or state in stays
    ]


def _marks(states: list[_StateRow], activity: Activity, window: WindowName) -> Marks:
    now = current_runtime().now()
    return Marks(
        states={row.name: "troubled" for row in states if row.stuck},
        badges={
            row.name: Badge(f"{row.instances:,}", row.url, "" if row.is_active else "quiet")
            for row in states
            if row.instances
        },
        alerts={
            row.name: Badge(f"⚠ {row.stuck:,}", row.stuck_url, "danger", f"{row.stuck:,} stuck")
            for row in states
            if row.stuck
        },
        notes={row.name: f"oldest {age((now - row.oldest).total_seconds())}" for row in states if row.oldest},
        traffic=activity.traffic,
        traffic_unit=f"/{window.removeprefix('1')}",
    )


def _next_to_expire(
    name: str, current_version: int, counts: Counts
) -> list[tuple[Instance, Transition | None, datetime | None]]:
    runtime = current_runtime()

    def timeout_of(version: int, state: str) -> Transition | None:
        return runtime.catalog.rules_for(name, version, current_version).timeout_of(state)

    # Else the search would pass every other workflow's deadlines, to find none.
    if not any(timeout_of(tally.version, tally.state) for tally in counts.tallies):
        return []
    soonest = find_expiring(runtime, name).instances[:_NEXT_TO_EXPIRE]
    return [(each, timeout_of(each.definition_version, each.current_state), due_at(each)) for each in soonest]


@pages.get("/transitions")
@requires("viewer")
def transitions(name: str) -> str:
    definition = current_runtime().get_definition(name, read_choices().version)
    return render_page("transitions.html", definition=definition, moves=moves_of(definition))


@pages.get("/export/<file_format>")
@requires("viewer")
def export(name: str, file_format: str) -> Response:
    definition = current_runtime().get_definition(name, read_choices().version)
    return download_export(definition, file_format, f"{name}-v{definition.version}")
