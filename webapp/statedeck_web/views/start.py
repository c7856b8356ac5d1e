"""The form that starts an instance."""

import hashlib
import json

from flask import Blueprint, request
from flask.typing import ResponseReturnValue

from statedeck import DuplicateKeyError
from statedeck.json_text import parse_json
from statedeck.operations.instances.operator_actions import start_instance
from statedeck_web.access import caller, requires
from statedeck_web.errors import form_refusal
from statedeck_web.mount import current_runtime, link
from statedeck_web.rendering import go_to, render_page

pages = Blueprint("start", __name__)


@pages.route("/workflows/<statedeck_name:name>/start", methods=["GET", "POST"])
@requires("operator")
def form(name: str) -> ResponseReturnValue:
    runtime = current_runtime()
    definition = runtime.get_definition(name)
    if request.method != "POST":
        return render_page("start.html", definition=definition)
    try:
        instance = start_instance(
            runtime,
            name,
            parse_json(request.form.get("context", ""), "Context"),
            parse_json(request.form.get("metadata", ""), "Metadata"),
            key=request.form.get("key", "").strip() or None,
            principal=caller(),
            idempotency_key=_idempotency_key(),
        )
    except Exception as error:
        message, status = form_refusal(error)
        holder = error.workflow_instance_uuid if isinstance(error, DuplicateKeyError) else None
        return render_page("start.html", definition=definition, error=message, holder=holder), status
    return go_to(link("instance.detail", uuid=instance.uuid))


def _idempotency_key() -> str | None:
    """The same while the form is tried again as it is. `form_key` is new each time that it is shown."""
    typed = [request.form.get(name, "") for name in ("start_key", "key", "context", "metadata")]
    return f"form:{hashlib.sha256(json.dumps(typed).encode()).hexdigest()}" if typed[0] else None
