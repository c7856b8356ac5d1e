"""The form on an instance's page that terminates it."""

from flask import Blueprint, request
from flask.typing import ResponseReturnValue

from statedeck import InvalidArgumentError, WorkflowError
from statedeck.operations.instances.operator_actions import existing
from statedeck.operations.instances.terminating import terminate_instance
from statedeck_web.access import caller, requires
from statedeck_web.errors import form_refusal
from statedeck_web.mount import current_runtime, link
from statedeck_web.rendering import Notice, go_to

pages = Blueprint("termination", __name__)


@pages.post("/instances/<uuid>/terminate")
@requires("operator")
def terminate(uuid: str) -> ResponseReturnValue:
    runtime, reason = current_runtime(), request.form.get("reason", "").strip() or None
    uuid = existing(runtime, uuid).uuid
    try:
        if (version := request.form.get("version", type=int)) is None:
            raise InvalidArgumentError("The form does not say which version of the instance it shows.")
        terminate_instance(runtime, uuid, principal=caller(), reason=reason, expected_version=version)
        notice = Notice("success", "The instance was terminated.", "What it did before is not undone.")
    except WorkflowError as error:
        notice = Notice("danger", "Terminating was refused, and nothing changed.", form_refusal(error)[0])
    return go_to(link("instance.detail", uuid=uuid), notice)
