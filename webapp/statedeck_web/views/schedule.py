"""The buttons of the schedule's card on a workflow's page."""

from flask import Blueprint, request
from flask.typing import ResponseReturnValue

from statedeck.operations.schedules import control_schedule
from statedeck_web.access import caller, requires
from statedeck_web.mount import current_runtime, link
from statedeck_web.rendering import Notice, go_to

pages = Blueprint("schedule", __name__)

_ANSWERS = {
    "pause": Notice("success", "The schedule is paused.", "It starts nothing until it is resumed."),
    "resume": Notice("success", "The schedule is resumed.", "It goes on from its next run."),
    "retry": Notice("success", "The start is due again.", "A worker will try it in a moment."),
}


@pages.post("/workflows/<statedeck_name:name>/schedule/<any(pause, resume, retry):action>")
@requires("operator")
def control(name: str, action: str) -> ResponseReturnValue:
    reason = request.form.get("reason", "").strip() or None
    control_schedule(current_runtime(), action, name, principal=caller(), reason=reason)
    return go_to(link("workflow.detail", name=name), _ANSWERS[action])
