"""Routes about workflows' schedules."""

from statedeck.data import JsonObject
from statedeck.operations import schedules
from statedeck.operations.schedules import ScheduleStatus, control_schedule
from statedeck_web.access import caller
from statedeck_web.api.routing import route
from statedeck_web.api.shapes import Why
from statedeck_web.mount import current_runtime


@route("GET", "/schedules", "viewer", list[ScheduleStatus])
def list_schedules() -> list[JsonObject]:
    """List the schedules of all workflows"""
    return [each.to_document() for each in schedules.list_schedules(current_runtime())]


@route("GET", "/schedules/{name}", "viewer", ScheduleStatus)
def get_schedule(name: str) -> JsonObject:
    """Read a workflow's schedule, with its last run and its next five"""
    return schedules.status_of(current_runtime(), name).to_document()


def _control(control: str, name: str, why: Why) -> JsonObject:
    status = control_schedule(current_runtime(), control, name, principal=caller(), reason=why.reason)
    return status.to_document()


@route("POST", "/schedules/{name}/pause", "operator", ScheduleStatus)
def pause_schedule(name: str, body: Why) -> JsonObject:
    """Start no instances until the schedule is resumed"""
    return _control("pause", name, body)


@route("POST", "/schedules/{name}/resume", "operator", ScheduleStatus)
def resume_schedule(name: str, body: Why) -> JsonObject:
    """Go on from the next occurrence"""
    return _control("resume", name, body)


@route("POST", "/schedules/{name}/retry", "operator", ScheduleStatus)
def retry_schedule(name: str, body: Why) -> JsonObject:
    """Make a start that failed due now"""
    return _control("retry", name, body)
