"""Who is asking, whether they may, and whether the request really comes from them."""

from collections.abc import Callable
from typing import Any, Literal, TypeVar

from flask import current_app, g, request
from flask_wtf.csrf import validate_csrf
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import BadRequest, Forbidden, Unauthorized
from wtforms import ValidationError

from statedeck import WorkflowError, limits
from statedeck.principal import ROLES, Principal, Role
from statedeck_web.mount import current_mount

V = TypeVar("V", bound=Callable[..., Any])
Requirement = Role | Literal["public"]

SAFE_METHODS = ("GET", "HEAD", "OPTIONS")
# A form stays good for as long as a tab may stay open; the token still ends with its session.
_FORM_SECONDS = 30 * 24 * 3600


class StaleFormError(Forbidden):
    """The form's token is not this session's."""


def requires(role: Requirement) -> Callable[[V], V]:
    """Declares the least role that may call a view. A view that declares none answers nobody."""

    def declare(view: V) -> V:
        vars(view)["statedeck_role"] = role
        return view

    return declare


def anyone() -> Principal:
    """Who every visitor is when there is no sign-in."""
    return Principal("local", "admin")


def has_own_sign_in() -> bool:
    """Not so in a host app, or with sign-in turned off."""
    return "statedeck.sign_in.form" in current_app.view_functions


def current_principal() -> Principal | None:
    principal: Principal | None = g.get("statedeck_principal")
    return principal


def caller() -> Principal:
    """For a view that requires a role, where there always is one."""
    principal = current_principal()
    assert principal is not None
    return principal


def is_api_request() -> bool:
    """Whether a program is asking, which may bring a token and cannot be sent to sign in."""
    prefix = current_mount().url_prefix
    return request.path.startswith(f"{prefix}/api/") or request.path == f"{prefix}/metrics"


def check_request() -> None:
    if request.endpoint == "statedeck.static":
        return
    request.max_content_length = request.max_form_memory_size = limits.REQUEST_BYTES
    _check_query_encoding()
    role: Requirement = vars(current_app.view_functions[request.endpoint or ""])["statedeck_role"]
    token = bearer_token()
    if token is None:
        _refuse_cross_site()
    if role != "public":
        g.statedeck_principal = _authenticate(token)
        caller().require(role)
    if token is None and request.method not in SAFE_METHODS:
        _check_form_token()


def _check_query_encoding() -> None:
    try:
        request.query_string.decode()
    except UnicodeDecodeError as error:  # Which the first look at request.args would raise.
        raise BadRequest("The query is not UTF-8.") from error


def bearer_token() -> str | None:
    """A browser never sends one by itself, so it needs no defence against other sites."""
    given = request.authorization
    if given is None or given.type != "bearer" or not is_api_request() or current_mount().identify is anyone:
        return None
    return given.token or ""


def _authenticate(token: str | None) -> Principal:
    mount = current_mount()
    found = mount.identify() if token is None else mount.accounts.token_holder(token)
    if found is None:
        advice = "Send a token from `statedeck token create` as: Authorization: Bearer TOKEN"
        message = advice if token is None else "This token is not known. It may have been revoked."
        if not is_api_request():
            raise Unauthorized("You are not signed in.")
        raise Unauthorized(message, www_authenticate=WWWAuthenticate("bearer"))
    if isinstance(found, Principal):
        return found
    name, role = found
    if role not in ROLES:
        raise WorkflowError(f"identify gave the role {role!r}, which is not one of {', '.join(ROLES)}.")
    return Principal(name, role)


def _refuse_cross_site() -> None:
    """Another site may link to a page, and do nothing else."""
    headers = request.headers
    if site := headers.get("Sec-Fetch-Site"):
        is_foreign = site not in ("same-origin", "none")
    else:  # Browsers send the header above only over HTTPS and to loopback.
        is_foreign = "Origin" in headers and headers["Origin"].partition("://")[2] != request.host
    is_link = request.method == "GET" and headers.get("Sec-Fetch-Mode") == "navigate"
    if is_foreign and not is_link:
        raise Forbidden("This request came from another site, so it was refused.")


def _check_form_token() -> None:
    if is_api_request() and current_mount().identify is anyone:
        return  # A program has no form to take a token from, and no sign-in to borrow.
    token = request.headers.get("X-CSRFToken") or request.form.get("csrf_token")
    try:
        validate_csrf(token, time_limit=_FORM_SECONDS)
    except ValidationError as error:
        if not token or is_api_request():
            raise Forbidden("This request has no valid CSRF token, so nothing was done.") from error
        now = f" You are now signed in as {principal.name}." if (principal := current_principal()) else ""
        message = f"This page is from an earlier session, so nothing was done.{now} Try again."
        raise StaleFormError(message) from error
