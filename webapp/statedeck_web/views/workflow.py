"""One workflow: its diagram with live figures, its versions, and its exports."""

from collections import Counter
from datetime import datetime
from functools import partial
from typing import NamedTuple

from flask import Blueprint, Response
from msgspec import Struct

from statedeck.definition import Definition
from statedeck.definition.moves import drawn_moves
from statedeck.diagram import Badge, Marks
from statedeck.operations.authoring.drafts import Drafts
from statedeck.operations.authoring.exports import FORMATS
from statedeck.operations.authoring.versions import stored_version, version_numbers
from statedeck.operations.monitor.activity import Activity, Stay, activity_of
from statedeck.operations.monitor.backlog import find_backlog
from statedeck.operations.monitor.counts import Counts
from statedeck.operations.monitor.rollups import WINDOWS, WindowName
from statedeck.operations.monitor.running import running_long_by_workflow
from statedeck.operations.schedules import status_of
from statedeck.operations.search.causes import ANY
from statedeck.operations.search.timers import TimerSearch, find_timers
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
    # How many parents it has.
    depth: int
    instances: int
    terminated: int
    stuck: int
    oldest: datetime | None
    stay: Stay | None
    url: str
    stuck_url: str
    terminated_url: str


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
        expiring=find_timers(runtime, TimerSearch(name, limit=_NEXT_TO_EXPIRE)).timers,
        numbers=numbers[::-1],
        versions=[stored_version(runtime, name, number) for number in numbers[:-6:-1]],
        missing=runtime.handlers.missing_for(definition),
        backlog=find_backlog(runtime, name),
        running=running_long_by_workflow(runtime, name),
        schedule=runtime.get_definition(name).schedule and status_of(runtime, name),
        formats=FORMATS,
        has_draft=any(draft.owner == caller().name for draft in drafts),
        drafts=drafts,
        **summary(counts, minutes.points, window, activity.points),
    )


def _state_rows(
    definition: Definition, version: int | None, counts: Counts, activity: Activity
) -> list[_StateRow]:
    instances, terminated, stuck = Counter[str](), Counter[str](), counts.stuck_by_state()
    oldest: dict[str, datetime] = {}
    for tally in counts.in_states():
        rules = current_runtime().get_definition(definition.name, tally.version)
        is_terminated = not tally.is_active and tally.state in rules.unfinished_states
        (terminated if is_terminated else instances)[tally.state] += tally.instances
        if tally.is_active:
            oldest[tally.state] = min(tally.oldest, oldest.get(tally.state, tally.oldest))
    stays = activity.time_in_state
    search = partial(link, "instances.search", workflow=definition.name, version=version)
    return [
        _StateRow(
            name=state,
            is_active=state in oldest or state in definition.unfinished_states,
            is_drawn=state in definition.states,
            depth=len(definition.states[state].ancestors) if state in definition.states else 0,
            instances=instances[state],
            terminated=terminated[state],
            stuck=stuck[state],
            oldest=oldest.get(state),
            stay=stays.get(state),
            url=search(state=state, status="active" if terminated[state] else None),
            stuck_url=search(state=state, cause=ANY),
            terminated_url=search(state=state, status="finished"),
        )
        for state in dict.fromkeys([*definition.states, *instances, *terminated])
        if instances[state] or terminated[state] or state in stays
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


@pages.get("/transitions")
@requires("viewer")
def transitions(name: str) -> str:
    definition = current_runtime().get_definition(name, read_choices().version)
    return render_page("transitions.html", definition=definition, moves=drawn_moves(definition))


@pages.get("/export/<file_format>")
@requires("viewer")
def export(name: str, file_format: str) -> Response:
    definition = current_runtime().get_definition(name, read_choices().version)
    return download_export(definition, file_format, f"{name}-v{definition.version}")
