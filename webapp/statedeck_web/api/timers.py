"""Routes that list timers, and postpone, fire or rearm one."""

from datetime import datetime
from typing import Annotated

from msgspec import Meta

from statedeck.data import JsonObject
from statedeck.operations.instances.operator_actions import fire_timeout
from statedeck.operations.instances.timers import Which, change_timeout
from statedeck.operations.reporting.documents import (
    InstanceDocument,
    ListedTimer,
    history_documents,
    timers_document,
    to_document,
)
from statedeck.operations.search.timers import TimerSearch, find_timers
from statedeck.records import TriggerResult
from statedeck_web.access import caller
from statedeck_web.api.routing import Shape, route
from statedeck_web.api.shapes import Count
from statedeck_web.mount import current_runtime


class TimerAction(Shape):
    event: Annotated[str, Meta(description="The timeout's event, if the instance has several.")] | None = None
    state: Annotated[str, Meta(description="Its state, if several have that event.")] | None = None
    reason: str | None = None
    expected_version: Count | None = None


class Postponing(TimerAction, kw_only=True):
    until: Annotated[datetime, Meta(tz=True)]


class TimerPage(Shape):
    items: list[ListedTimer]
    next_cursor: str | None


@route("GET", "/timers", "viewer", TimerPage)
def list_timers(query: TimerSearch) -> JsonObject:
    """List the timers of all instances, soonest first"""
    return timers_document(current_runtime(), *find_timers(current_runtime(), query))


@route("POST", "/workflows/{uuid}/timeout/rearm", "operator", InstanceDocument, 201)
def rearm_timeout(uuid: str, body: TimerAction) -> JsonObject:
    """Make each failing, parked or disarmed timeout that matches due again"""
    return _changed(uuid, None, body)


@route("POST", "/workflows/{uuid}/timeout/postpone", "operator", InstanceDocument, 201)
def postpone_timeout(uuid: str, body: Postponing) -> JsonObject:
    """Move the earliest deadline that matches"""
    return _changed(uuid, body.until, body)


@route("POST", "/workflows/{uuid}/timeout/fire", "operator", TriggerResult, 201)
def fire_timeout_now(uuid: str, body: TimerAction) -> JsonObject:
    """Fire the earliest timeout that matches, now"""
    runtime, which = current_runtime(), Which(body.event, body.state)
    result = fire_timeout(
        runtime, uuid, which, principal=caller(), reason=body.reason, expected_version=body.expected_version
    )
    return history_documents(runtime, uuid, [result])[0]


def _changed(uuid: str, until: datetime | None, body: TimerAction) -> JsonObject:
    runtime = current_runtime()
    instance = change_timeout(
        runtime,
        uuid,
        until,
        Which(body.event, body.state),
        principal=caller(),
        reason=body.reason,
        expected_version=body.expected_version,
    )
    return to_document(runtime, instance)
