"""Signing in and out, and the link that creates the first admin. A host app has its own instead."""

import hmac
import re

from flask import Blueprint, redirect, render_template, request, session
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import Forbidden

from statedeck import InvalidArgumentError
from statedeck.operations.accounts import SHORTEST_PASSWORD, Account
from statedeck.operations.roles import Identity
from statedeck_web.access import requires
from statedeck_web.mount import current_mount, link

pages = Blueprint("sign_in", __name__)

# One slash and no more: browsers read "//host" and "/\host" as another site, and skip tabs on the way.
_LOCAL_PATH = re.compile(r"/(?![/\\])[^\x00-\x1f]*")


def signed_in() -> Identity | None:
    name, stamp = session.get("statedeck_user", ("", ""))
    account = current_mount().accounts.find_user(name) if name else None
    return account.identity if account and account.stamp == stamp else None


def _begin_session(account: Account) -> ResponseReturnValue:
    session.clear()
    session.permanent = True
    session["statedeck_user"] = account.identity.name, account.stamp
    wanted = request.args.get("next", "")
    return redirect(wanted if _LOCAL_PATH.fullmatch(wanted) else link("home.overview"), 303)


@pages.route("/sign-in", methods=["GET", "POST"])
@requires("public")
def form() -> ResponseReturnValue:
    accounts, error = current_mount().accounts, None
    if request.method == "POST":
        if account := accounts.sign_in(request.form.get("name", ""), request.form.get("password", "")):
            return _begin_session(account)
        error = "That name and password do not match an account."
    page = render_template("statedeck/sign_in.html", error=error, has_accounts=accounts.setup_code() is None)
    return page, 401 if error else 200


@pages.route("/setup", methods=["GET", "POST"])
@requires("public")
def setup() -> ResponseReturnValue:
    accounts, error = current_mount().accounts, None
    if (code := accounts.setup_code()) is None:
        return redirect(link("home.overview"), 303)
    if not hmac.compare_digest(code.encode(), request.args.get("code", "").encode()):
        raise Forbidden("This is not the set-up link. Open the one that `statedeck serve` printed.")
    if request.method == "POST":
        name, password = request.form.get("name", ""), request.form.get("password", "")
        try:
            return _begin_session(accounts.add_user(name, password, "admin", only_if_first=True))
        except InvalidArgumentError as refusal:
            error = str(refusal)
    return render_template(
        "statedeck/setup.html", error=error, shortest=SHORTEST_PASSWORD
    ), 400 if error else 200


@pages.post("/sign-out")
@requires("viewer")
def sign_out() -> ResponseReturnValue:
    session.clear()
    return redirect(link("sign_in.form"), 303)
