"""Stuck instances, grouped by cause."""

from flask import Blueprint

from statedeck.operations.monitor.attention import groups_of
from statedeck.operations.monitor.backlog import find_backlog
from statedeck.operations.schedules import troubled_schedules
from statedeck_web.access import requires
from statedeck_web.figures import Scope, counts_in
from statedeck_web.mount import current_runtime
from statedeck_web.parsing import read_query
from statedeck_web.rendering import render_page

pages = Blueprint("attention", __name__)

_MOST_GROUPS = 100


@pages.get("/attention")
@requires("viewer")
def groups() -> str:
    runtime, chosen = current_runtime(), read_query(Scope)
    counts = counts_in(chosen)
    return render_page(
        "attention.html",
        chosen=chosen,
        counts=counts,
        groups=groups_of(runtime, counts.shares, _MOST_GROUPS),
        causes=len({share.cause for share in counts.shares}),
        schedules=troubled_schedules(runtime, chosen.workflow),
        backlog=find_backlog(runtime, chosen.workflow),
        workflows=list(runtime.store.list_versions()),
    )
