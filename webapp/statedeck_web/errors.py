"""Turns an exception into an answer: JSON for the API, a line of text for htmx, and otherwise a page."""

import logging
import re
from http import HTTPStatus
from urllib.parse import urlencode

from flask import Response, make_response, redirect, request, url_for
from werkzeug.exceptions import (
    BadRequestKeyError,
    HTTPException,
    MethodNotAllowed,
    NotFound,
    RequestEntityTooLarge,
    SecurityError,
    ServiceUnavailable,
)

from statedeck import DuplicateKeyError, WorkflowDefinitionError, limits
from statedeck.data import JsonObject
from statedeck.operations.access.answers import StillRunningError
from statedeck.operations.reporting.documents import finding_document
from statedeck.operations.reporting.failures import explain, run_particulars, status_of
from statedeck.runtime import failure_of, format_failure
from statedeck.text import printable, quote
from statedeck_web.access import StaleFormError, has_own_sign_in, is_api_request
from statedeck_web.mount import current_mount, link
from statedeck_web.rendering import is_htmx, json_response, render_template

log = logging.getLogger("statedeck")

_FIXED_MESSAGES = {
    500: "Something went wrong on the server. The cause is in its log.",
    503: "The database cannot be reached or written to. The cause is in the server's log.",
}
# Headers that tell a page's script to send its form afresh, and that it has certainly not acted.
_MARKS: dict[type, str] = {StaleFormError: "X-Stale-Form", ServiceUnavailable: "X-Not-Run"}
_TITLES: dict[type, str] = {StaleFormError: "Nothing was done", StillRunningError: "Still running"}


def log_if_fault(error: Exception) -> None:
    if status_of(error) >= 500:
        cause = error if status_of(error) == 503 else format_failure(error)
        log.error("%s %s failed: %s", request.method, printable(request.path), cause, extra=_ids(error))


def _ids(error: Exception) -> dict[str, object]:
    """Which instance a fault concerns. The path alone does not say, when it has a key or none."""
    if (failure := failure_of(error)) and failure.instance_uuid:
        return {"instance_uuid": failure.instance_uuid, "workflow_name": failure.workflow_name}
    uuid = (request.view_args or {}).get("uuid")
    return {"instance_uuid": printable(str(uuid))} if uuid else {}


def form_refusal(error: Exception) -> tuple[str, int]:
    """The message and status with which to show a form again. Any other fault is raised on."""
    message = explain(error)
    if message is None or status_of(error) == 503:
        raise error
    log_if_fault(error)
    return message, status_of(error)


def respond(error: Exception) -> Response:
    # A handler's own HTTP error is its crash, and says nothing about this request.
    if isinstance(error, HTTPException) and not failure_of(error):
        status, message = error.code or 500, _http_message(error)
        headers = [header for header in error.get_headers() if header[0] != "Content-Type"]
        headers += [(name, "true") for kind, name in _MARKS.items() if isinstance(error, kind)]
    else:
        log_if_fault(error)
        status = status_of(error)
        seconds = 1 if isinstance(error, StillRunningError) else 5 if status == 503 else None
        headers = [("Retry-After", str(seconds))] if seconds else []
        message = _FIXED_MESSAGES.get(status) or explain(error) or ""
    phrase = HTTPStatus(status).phrase

    if is_api_request():
        body = {"statusCode": status, "error": phrase, "message": message}
        response = json_response(
            body | (_particulars(error) if status < 500 else {}) | run_particulars(error), status
        )
    elif is_htmx() or isinstance(error, SecurityError):  # That host could load no style sheet.
        response = Response(message, status, mimetype="text/plain")
    elif status == 401 and (url := _sign_in_url()):
        return make_response(redirect(url, 303))
    else:
        page = render_template(
            "statedeck/error.html",
            status=status,
            phrase=_TITLES.get(type(error), phrase),
            message=message,
            back=_page_of_form(),
            is_overloaded=isinstance(error, ServiceUnavailable),
            is_running=isinstance(error, StillRunningError),
        )
        response = Response(page, status)
    response.headers.extend(headers)
    return response


def _http_message(error: HTTPException) -> str:
    match error:
        case RequestEntityTooLarge():
            return limits.REQUEST_TOO_LARGE
        case NotFound() if error.description == NotFound.description:
            return f"There is nothing at {quote(request.path)}."
        case BadRequestKeyError():
            return f"The form has no field {quote(error.args[0])}."
        case MethodNotAllowed():
            return f"{quote(request.path)} does not take {request.method}."
    return error.description or ""


def _particulars(error: Exception) -> JsonObject:
    match error:
        case DuplicateKeyError():
            return {"uuid": error.workflow_instance_uuid}
        case WorkflowDefinitionError() if error.findings:
            return {"findings": [finding_document(finding) for finding in error.findings]}
    return {}


def _page_of_form() -> str | None:
    """The address of the page that posted this request, if the browser names one of ours."""
    ours = request.method == "POST" and re.fullmatch(
        rf"https?://{re.escape(request.host)}(/(?![/\\])[!-~]*)", request.referrer or ""
    )
    return ours[1] if ours else None


def _page_asked_for() -> str:
    # Built afresh, since request.url has lost the escapes in a name.
    path = url_for(request.endpoint or "", **request.view_args or {})
    return f"{path}?{request.query_string.decode()}" if request.query_string else path


def _sign_in_url() -> str | None:
    url = link("sign_in.form") if has_own_sign_in() else current_mount().sign_in_url
    if url is None or (wanted := _page_asked_for() if request.method == "GET" else _page_of_form()) is None:
        return url
    return f"{url}{'&' if '?' in url else '?'}{urlencode({'next': wanted})}"
