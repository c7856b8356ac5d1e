"""The timeouts to come, and those that are late, failing or off."""

from datetime import datetime
from typing import Annotated, Any

from flask import Blueprint, request
from flask.typing import ResponseReturnValue
from msgspec import Meta, Struct

from statedeck.operations.authoring.versions import version_numbers
from statedeck.operations.instances.children import holds_of
from statedeck.operations.monitor.attention import Group, groups_of
from statedeck.operations.monitor.backlog import held_timeouts
from statedeck.operations.monitor.counts import Counts
from statedeck.operations.monitor.deadlines import HORIZONS, Horizon
from statedeck.operations.reporting.rules import InstanceTimer, Rules, states_around
from statedeck.operations.search import Search, count_matching, find_instances
from statedeck.operations.search.causes import OVERDUE_AFTER
from statedeck.operations.search.timers import TimerSearch, find_timers
from statedeck.records import Instance
from statedeck_web.access import requires
from statedeck_web.figures import Scope, age, counts_in
from statedeck_web.instance_forms import carry_out
from statedeck_web.mount import current_mount, current_runtime
from statedeck_web.parsing import read_query
from statedeck_web.rendering import go_to, is_htmx, render_page, this_page

pages = Blueprint("expiring", __name__)

_MOST_GROUPS, _ROWS_PER_GROUP, _MOST_HELD = 6, 3, 10
_MOST_COUNTED = 5_000
_Moment = Annotated[datetime, Meta(tz=True)]


class _Query(Struct, rename="camel"):
    workflow: str | None = None
    ahead: Horizon = "1h"
    # A stretch of time to list, in place of the time `ahead`.
    due_from: _Moment | None = None
    due_until: _Moment | None = None
    cursor: str | None = None


@pages.get("/expiring")
@requires("viewer")
def upcoming(**answer: Any) -> str:
    runtime, query = current_runtime(), read_query(_Query)
    counts, rules = counts_in(Scope(query.workflow)), Rules(runtime)

    def first_timers(instances: list[Instance], group: Group | None = None) -> list[InstanceTimer]:
        """Of each, the one that the group is about, or else the next."""
        event_name = group and group.cause.event
        return [
            min(
                timers, key=lambda each: (each.timer.event != event_name, not (group and each.needs_rearming))
            )
            for timers in map(rules.timers, instances)
            if timers
        ]

    now, (stretch, stretches) = runtime.now(), HORIZONS[query.ahead]
    on_time, horizon = (now - OVERDUE_AFTER).isoformat(), (now + stretch * stretches).isoformat()
    is_narrowed = bool(query.due_from or query.due_until)
    chosen = [moment.isoformat() if moment else None for moment in (query.due_from, query.due_until)]
    start, end = chosen if is_narrowed else (on_time, horizon)
    page = find_timers(runtime, TimerSearch(query.workflow, start, end, cursor=query.cursor))
    beyond = TimerSearch(query.workflow, horizon, limit=1)
    later = [] if page.next_cursor or is_narrowed else find_timers(runtime, beyond).timers
    shows_trouble = not (query.cursor or is_narrowed)
    groups = _groups_about_timeouts(counts, rules) if shows_trouble else []
    trouble = []
    for group in groups[:_MOST_GROUPS]:
        sample = find_instances(runtime, Search(cause=group.id, limit=_ROWS_PER_GROUP)).instances
        trouble.append((group, _status(group, sample), first_timers(sample, group)))
    # An instance has one cause, so one that is stuck for another reason is in no group of the overdue.
    late = Search(query.workflow, expires_until=on_time, limit=_ROWS_PER_GROUP)
    overdue = count_matching(runtime, late, _MOST_COUNTED) if shows_trouble else 0
    grouped = sum(group.instances for group, status, _ in trouble if status == "overdue")
    held, held_total = held_timeouts(runtime, query.workflow, _MOST_HELD) if shows_trouble else ([], 0)
    return render_page(
        "expiring.html",
        query=query,
        is_narrowed=is_narrowed,
        rows=page.timers,
        next_cursor=page.next_cursor,
        horizon=horizon,
        next_later=later[0].timer.due_at if later else None,
        trouble=trouble,
        busy=holds_of(runtime, [*held, *(row.instance for *_, sample in trouble for row in sample)]),
        more_groups=len(groups) - len(trouble),
        overdue=overdue,
        most_counted=_MOST_COUNTED,
        on_time=on_time,
        oldest_overdue=first_timers(find_instances(runtime, late).instances) if overdue > grouped else [],
        held=[row for instance in held for row in rules.timers(instance) if row.timer.expires_at],
        held_shown=len(held),
        held_total=held_total,
        ahead=current_mount().counts.deadlines(query.ahead),
        horizons=HORIZONS,
        age=age,
        workflows=list(version_numbers(runtime)),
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


def _groups_about_timeouts(counts: Counts, rules: Rules) -> list[Group]:
    causes = {
        share.cause
        for share in counts.shares
        if share.cause.kind != "failed" and share.cause.job is None
        for state in states_around(rules.for_version(share.cause.workflow, share.version), share.state)
        if any(share.cause.event in (None, event.name) for event in state.timeout_events)
    }
    return groups_of(current_runtime(), [share for share in counts.shares if share.cause in causes])
