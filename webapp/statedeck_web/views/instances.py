"""The list of instances."""

import re
from datetime import datetime, tzinfo
from typing import Any, NamedTuple

import msgspec
from flask import Blueprint, redirect, request
from flask.typing import ResponseReturnValue

from statedeck import InvalidArgumentError, Runtime, WorkflowError
from statedeck.definition import Definition
from statedeck.operations.authoring.versions import version_numbers
from statedeck.operations.instances.children import Hold, holds_of
from statedeck.operations.monitor.attention import describe_cause
from statedeck.operations.querying.dates import has_offset, read_moment, read_zone
from statedeck.operations.search import Filters, Search, count_matching, find_instances
from statedeck.records import Instance, due_at
from statedeck_web.access import requires
from statedeck_web.errors import form_refusal
from statedeck_web.mount import current_runtime, link
from statedeck_web.parsing import read_query
from statedeck_web.rendering import render_page

pages = Blueprint("instances", __name__)

# The page polls, so it counts only as far as is cheap: less far where no one index settles a match.
MOST_COUNTED, MOST_COUNTED_ROW_BY_ROW = 5_000, 500
_DATES = ("startedFrom", "startedUntil", "expiresFrom", "expiresUntil")
_WHOLE_DATE = re.compile(r"\d{4}-\d\d-\d\d", re.ASCII)


class Row(NamedTuple):
    instance: Instance
    definition: Definition
    due_at: datetime | None
    hold: Hold | None


class Results(NamedTuple):
    """`zone` is set when the dates filtered by are in one, and then every time is shown exactly."""

    rows: list[Row]
    next_cursor: str | None
    matching: int
    has_more: bool
    filters: dict[str, Any]
    cause: str | None
    zone: tzinfo | None


@pages.get("/instances")
@requires("viewer")
def search() -> ResponseReturnValue:
    runtime = current_runtime()
    results, error, status = None, None, 200
    try:
        results = _results(runtime, read_query(Search))
    except WorkflowError as refusal:
        error, status = form_refusal(refusal)
    versions = version_numbers(runtime)
    chosen = request.args.get("workflow", "")
    definitions = [runtime.get_definition(chosen, number) for number in reversed(versions.get(chosen, []))]
    return render_page(
        "instances.html",
        results=results,
        error=error,
        versions=versions,
        states=_state_choices(definitions),
        date_input=_date_input,
        follows_viewer=_follows_viewer(),
    ), status


def _state_choices(definitions: list[Definition]) -> dict[str, int]:
    """Each state that can be active, with how many parents it has in the first version that has it."""
    choices: dict[str, int] = {}
    for state in (state for definition in definitions for state in definition.states.values()):
        if state.history is None:
            choices.setdefault(state.name, len(state.ancestors))
    return choices


def _results(runtime: Runtime, search: Search) -> Results:
    instances, next_cursor = find_instances(runtime, search)
    has_two_indexes = (search.q or search.expires_from or search.expires_until) and (
        search.state or search.cause
    )
    has_terms = search.metadata or ":" in (search.q or "")
    most = MOST_COUNTED_ROW_BY_ROW if has_terms or has_two_indexes else MOST_COUNTED
    matching = count_matching(runtime, search, most + 1) if next_cursor or search.cursor else len(instances)
    holds = holds_of(runtime, instances)
    rows = [
        Row(
            each,
            runtime.get_definition(each.workflow_name, each.definition_version),
            due_at(each),
            holds.get(each.uuid),
        )
        for each in instances
    ]
    given = msgspec.to_builtins(search)
    return Results(
        rows,
        next_cursor,
        min(matching, most),
        matching > most,
        {name: given[name] for name in Filters.__struct_encode_fields__ if given[name] is not None},
        describe_cause(runtime, search.cause) if search.cause else None,
        read_zone(search.zone) if search.has_dates and not _follows_viewer() else None,
    )


def _follows_viewer() -> bool:
    """Whether the URL leaves the zone open. A date with no zone or offset is in UTC, as in the API."""
    dates = (request.args.get(name) for name in _DATES)
    return not request.args.get("zone") and all(map(has_offset, filter(None, dates)))


def _date_input(name: str) -> tuple[str, str]:
    """The type and value of an input that sends back what the URL says. A link may give any ISO time."""
    text = request.args.get(name, "")
    try:
        zone = read_zone(request.args.get("zone"))
        moment = read_moment(text, zone, name, end_of_day=name.endswith("Until")).astimezone(zone)
    except (InvalidArgumentError, OverflowError):
        return "text" if text else "date", text
    if _WHOLE_DATE.fullmatch(text):
        return "date", text
    return "datetime-local", moment.replace(tzinfo=None).isoformat(timespec="milliseconds").removesuffix(
        ".000"
    )


@pages.get("/find")
@requires("viewer")
def find() -> ResponseReturnValue:
    """Goes straight to the one instance with that UUID or key, and otherwise to the list."""
    text = request.args.get("q", "").strip()
    try:
        found = find_instances(current_runtime(), Search(q=text, limit=2)).instances if text else []
    except InvalidArgumentError:  # The list says what is wrong, beside a field in which to correct it.
        found = []
    exact = [each for each in found if text == each.key or text.lower() == each.uuid]
    if len(exact) == 1:
        return redirect(link("instance.detail", uuid=exact[0].uuid))
    return redirect(link("instances.search", q=text or None))
