"""The timeouts to come, and those that have been given up on."""

from flask import Blueprint
from msgspec import Struct

from statedeck.definition import Transition
from statedeck.operations.search import PAGE_SIZE, find_expiring
from statedeck.records import Instance, due_at
from statedeck_web.access import requires
from statedeck_web.mount import current_runtime
from statedeck_web.parsing import read_query
from statedeck_web.rendering import render_page

pages = Blueprint("expiring", __name__)


class _Filter(Struct):
    workflow: str | None = None
    cursor: str | None = None


@pages.get("/expiring")
@requires("viewer")
def upcoming() -> str:
    runtime, chosen = current_runtime(), read_query(_Filter)
    page = find_expiring(runtime, chosen.workflow, chosen.cursor)
    versions = runtime.store.list_versions()

    def timeout_event(instance: Instance) -> Transition | None:
        name = instance.workflow_name
        rules = runtime.catalog.rules_for(name, instance.definition_version, versions[name][-1])
        state = rules.states.get(instance.current_state)
        return state.timeout_event if state else None

    parked = [] if chosen.cursor else runtime.find_parked_timeouts(PAGE_SIZE, chosen.workflow)
    return render_page(
        "expiring.html",
        rows=[(each, timeout_event(each), due_at(each)) for each in page.instances],
        parked=[(each, timeout_event(each), None) for each in parked],
        next_cursor=page.next_cursor,
        workflows=list(versions),
        now=runtime.now(),
    )
