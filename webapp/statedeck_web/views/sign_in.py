"""Signing in and out, one's own password, and the link that creates the first admin.

A host app has its own instead.
"""

import hmac
import re
from datetime import timedelta

from flask import Blueprint, Response, current_app, make_response, redirect, request, session
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import Forbidden

from statedeck import InvalidArgumentError
from statedeck.operations.access.credentials import SHORTEST_PASSWORD, fold
from statedeck.operations.access.sessions import Session, Sessions, Visitor, WrongPasswordError
from statedeck.operations.access.sign_in_throttle import TooManyGuessesError
from statedeck.principal import Principal
from statedeck.text import printable, shorten
from statedeck_web.access import StaleFormError, caller, requires
from statedeck_web.errors import respond
from statedeck_web.idempotency import replaces_session
from statedeck_web.mount import current_mount, current_runtime, link
from statedeck_web.rendering import Notice, answer_to_form, go_to, render_page, render_template

pages = Blueprint("sign_in", __name__)

# One slash and no more: browsers read "//host" and "/\host" as another site, and skip tabs on the way.
_LOCAL_PATH = re.compile(r"/(?![/\\])[^\x00-\x1f]*")
_MARK_LIFETIME = timedelta(days=365)


def signed_in() -> Principal | None:
    secret = session.get("statedeck_session")
    return _sessions().holder(secret) if secret else None


def _sessions() -> Sessions:
    return Sessions(current_runtime())


def _mark_cookie() -> str:
    return f"{current_app.config['SESSION_COOKIE_NAME']}_browser"


def _visitor() -> Visitor:
    address = shorten(printable(request.remote_addr or ""), 64)  # Behind a proxy it comes from a header.
    return Visitor(address, request.cookies.get(_mark_cookie(), ""))


def _wanted() -> str:
    wanted = request.args.get("next", "")
    return wanted if _LOCAL_PATH.fullmatch(wanted) else link("home.overview")


def _enter(name: str, begun: Session, notice: Notice | None = None) -> Response:
    # Forms that are open in other tabs stay good, unless they were drawn for someone else.
    if session.get("statedeck_last_user", fold(name)) != fold(name):
        session.clear()
    session.permanent = True
    session.update(statedeck_session=begun.secret, statedeck_last_user=fold(name))
    response = make_response(go_to(_wanted(), notice))
    secure = current_app.session_interface.get_cookie_secure(current_app)
    response.set_cookie(
        _mark_cookie(), begun.mark, _MARK_LIFETIME, secure=secure, httponly=True, samesite="Strict"
    )
    return response


@pages.route("/sign-in", methods=["GET", "POST"])
@requires("public")
@replaces_session
def form() -> ResponseReturnValue:
    error, status, headers = None, 200, {}
    if request.method == "POST":
        name, password = request.form.get("name", ""), request.form.get("password", "")
        try:
            return _enter(name, _sessions().sign_in(name, password, _visitor()))
        except WrongPasswordError as refusal:
            error, status = str(refusal), 401
        except TooManyGuessesError as refusal:
            error, status, headers = str(refusal), 429, {"Retry-After": str(refusal.seconds)}
    elif "next" in request.args and signed_in():  # In another tab, since this one was sent here.
        return redirect(_wanted(), 303)
    return _render_form(error), status, headers


def _render_form(error: str | None) -> str:
    has_accounts = current_mount().accounts.has_users()
    return render_template(
        "statedeck/sign_in.html", error=error, has_accounts=has_accounts, **answer_to_form()
    )


@pages.errorhandler(StaleFormError)
def _carry_on(error: StaleFormError) -> ResponseReturnValue:
    """A sign-in form from before another tab's sign-in still leads to the page that was wanted."""
    if request.endpoint != "statedeck.sign_in.form":
        return respond(error)
    if (principal := signed_in()) and fold(principal.name) == fold(request.form.get("name", "")):
        return redirect(_wanted(), 303)
    return _render_form("This page is from an earlier session. Enter your password again."), 403


@pages.route("/setup", methods=["GET", "POST"])
@requires("public")
@replaces_session
def setup() -> ResponseReturnValue:
    accounts, error = current_mount().accounts, None
    if (code := accounts.setup_code()) is None:
        return redirect(link("home.overview"), 303)
    if not hmac.compare_digest(code.encode(), request.args.get("code", "").encode()):
        raise Forbidden("This is not the set-up link. Open the one that `statedeck serve` printed.")
    if request.method == "POST":
        name, password = request.form.get("name", ""), request.form.get("password", "")
        try:
            admin = accounts.add_first_admin(name, password)
            return _enter(name, _sessions().begin(admin, _visitor()))
        except InvalidArgumentError as refusal:
            error = str(refusal)
    return render_template(
        "statedeck/setup.html", error=error, shortest=SHORTEST_PASSWORD
    ), 400 if error else 200


@pages.route("/password", methods=["GET", "POST"])
@requires("viewer")
@replaces_session
def password() -> ResponseReturnValue:
    error, status = None, 200
    if request.method == "POST":
        current, new = request.form["current"], request.form["new"]
        try:
            if new != request.form["again"]:
                raise InvalidArgumentError("The two new passwords differ.")
            begun = _sessions().change_password(caller(), current, new, _visitor())
            return _enter(
                caller().name,
                begun,
                Notice("success", "Password changed.", "Your other sessions and tokens have ended."),
            )
        except WrongPasswordError:
            error, status = "That is not your current password.", 400
        except (InvalidArgumentError, TooManyGuessesError) as refusal:
            error, status = str(refusal), refusal.http_status
    owned = [token.name for token in current_mount().accounts.own_tokens(caller())]
    return render_page("password.html", error=error, shortest=SHORTEST_PASSWORD, owned=owned), status


@pages.post("/sign-out")
@requires("viewer")
@replaces_session
def sign_out() -> ResponseReturnValue:
    _sessions().sign_out(session.pop("statedeck_session"))
    return go_to(link("sign_in.form"), Notice("success", "You are signed out."))
