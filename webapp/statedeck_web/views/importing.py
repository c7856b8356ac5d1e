"""Makes a draft from an uploaded or pasted file, in any format that we read."""

import secrets

from flask import Blueprint, request
from flask.typing import ResponseReturnValue

from statedeck import InvalidArgumentError, WorkflowError, limits
from statedeck.operations.authoring.publishing import import_draft
from statedeck.text import quote
from statedeck_web.access import caller, requires
from statedeck_web.errors import form_refusal
from statedeck_web.mount import current_runtime, link
from statedeck_web.rendering import Notice, go_to, render_page

pages = Blueprint("importing", __name__)


@pages.route("/import", methods=["GET", "POST"])
@requires("author")
def form() -> ResponseReturnValue:
    if request.method != "POST":
        return render_page("import.html")
    upload, pasted = request.files.get("file"), request.form.get("text", "").replace("\r\n", "\n")
    try:
        if bool(upload) == bool(pasted.strip()):
            raise InvalidArgumentError("Choose a file or paste its text: one of the two.")
        content = upload.read(limits.DEFINITION_BYTES + 1) if upload else pasted.encode()
        draft = import_draft(current_runtime(), content, upload.filename if upload else None, caller())
    except WorkflowError as error:
        message, status = form_refusal(error)
        if upload:  # It is no longer chosen, so the page would not say which it was.
            message = f"{message}\nThe file was {quote(upload.filename)}."
        return render_page("import.html", error=message, attempt=secrets.token_hex(4)), status
    notice = (
        None if draft.report else Notice("success", "Imported as a draft.", "Everything was carried over.")
    )
    return go_to(link("designer.of_draft", draft_id=draft.id), notice)
