"""The timeouts to come, and those that are late, failing or off."""

from datetime import datetime
from typing import Any, NamedTuple

from flask import Blueprint, request
from flask.typing import ResponseReturnValue
from msgspec import Struct

from statedeck.definition import Transition
from statedeck.operations.authoring.versions import version_numbers
from statedeck.operations.instances.children import holds_of
from statedeck.operations.monitor.attention import Group, groups_of
from statedeck.operations.monitor.backlog import held_timeouts
from statedeck.operations.monitor.counts import Counts
from statedeck.operations.monitor.deadlines import HORIZONS, Horizon
from statedeck.operations.search import Search, count_matching, find_instances
from statedeck.operations.search.causes import OVERDUE_AFTER
from statedeck.records import Instance, due_at
from statedeck_web.access import requires
from statedeck_web.figures import Scope, age, counts_in
from statedeck_web.instance_forms import carry_out
from statedeck_web.mount import current_mount, current_runtime
from statedeck_web.parsing import read_query
from statedeck_web.rendering import go_to, is_htmx, render_page, this_page

pages = Blueprint("expiring", __name__)

_MOST_GROUPS, _ROWS_PER_GROUP, _MOST_HELD = 6, 3, 10
_MOST_COUNTED = 5_000


class _Query(Struct):
    workflow: str | None = None
    ahead: Horizon = "1h"
    cursor: str | None = None


class _Row(NamedTuple):
    instance: Instance
    event: Transition | None
    is_busy: bool

    @property
    def due_at(self) -> datetime | None:
        return due_at(self.instance)


@pages.get("/expiring")
@requires("viewer")
def upcoming(**answer: Any) -> str:
    runtime, query = current_runtime(), read_query(_Query)
    counts, versions = counts_in(Scope(query.workflow)), version_numbers(runtime)

    def rows(instances: list[Instance]) -> list[_Row]:
        holds = holds_of(runtime, instances)
        return [
            _Row(
                each,
                _timeout_of(each.workflow_name, each.definition_version, each.current_state, versions),
                each.uuid in holds,
            )
            for each in instances
        ]

    now, (stretch, stretches) = runtime.now(), HORIZONS[query.ahead]
    on_time, horizon = (now - OVERDUE_AFTER).isoformat(), (now + stretch * stretches).isoformat()
    coming = Search(query.workflow, expires_from=on_time, expires_until=horizon, cursor=query.cursor)
    page = find_instances(runtime, coming)
    beyond = Search(query.workflow, expires_from=horizon, limit=1)
    later = [] if page.next_cursor else find_instances(runtime, beyond).instances
    groups = [] if query.cursor else _groups_about_timeouts(counts, versions)
    trouble = []
    for group in groups[:_MOST_GROUPS]:
        sample = find_instances(runtime, Search(cause=group.id, limit=_ROWS_PER_GROUP)).instances
        trouble.append((group, _status(group, sample), rows(sample)))
    # An instance has one cause, so one that is stuck for another reason is in no group of the overdue.
    late = Search(query.workflow, expires_until=on_time, limit=_ROWS_PER_GROUP)
    overdue = 0 if query.cursor else count_matching(runtime, late, _MOST_COUNTED)
    grouped = sum(group.instances for group, status, _ in trouble if status == "overdue")
    held, held_total = ([], 0) if query.cursor else held_timeouts(runtime, query.workflow, _MOST_HELD)
    ahead = current_mount().counts.deadlines(query.ahead)
    return render_page(
        "expiring.html",
        query=query,
        rows=rows(page.instances),
        next_cursor=page.next_cursor,
        horizon=horizon,
        next_later=due_at(later[0]) if later else None,
        trouble=trouble,
        more_groups=len(groups) - len(trouble),
        overdue=overdue,
        most_counted=_MOST_COUNTED,
        on_time=on_time,
        oldest_overdue=rows(find_instances(runtime, late).instances) if overdue > grouped else [],
        held=rows(held),
        held_total=held_total,
        ahead=ahead,
        horizons=HORIZONS,
        age=age,
        workflows=list(versions),
        **answer,
    )


@pages.post("/expiring")
@requires("operator")
def act() -> ResponseReturnValue:
    notice, status, _ = carry_out(request.form["uuid"])
    if instance := current_runtime().get_instance(request.form["uuid"]):  # Its row may have left the list.
        notice = notice._replace(title=f"{instance.key or instance.uuid[-12:]}: {notice.title}")
    if status == 200 and not is_htmx():
        return go_to(this_page(), notice)
    return upcoming(notice=notice, refused=None if status == 200 else request.form), status


def _status(group: Group, sample: list[Instance]) -> str:
    if group.cause.kind in ("raised", "missing"):  # Nothing retries a timeout that was fired by hand.
        return "retrying" if any(each.timeout_retry for each in sample) else "failed"
    return "overdue" if group.cause.kind == "unhandled" else group.cause.kind


def _timeout_of(name: str, version: int, state: str, versions: dict[str, list[int]]) -> Transition | None:
    rules = current_runtime().catalog.rules_for(name, version, versions.get(name, [version])[-1])
    return rules.timeout_of(state)


def _groups_about_timeouts(counts: Counts, versions: dict[str, list[int]]) -> list[Group]:
    causes = {
        share.cause
        for share in counts.shares
        if share.cause.kind != "failed"
        and share.cause.job is None
        and (event := _timeout_of(share.cause.workflow, share.version, share.state, versions))
        and share.cause.event in (None, event.name)
    }
    return groups_of(current_runtime(), [share for share in counts.shares if share.cause in causes])
