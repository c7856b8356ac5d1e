"""The admin's pages about users. Like signing in, they are left out of a host app."""

from flask import Blueprint, request
from flask.typing import ResponseReturnValue

from statedeck import InvalidArgumentError
from statedeck.operations.access.credentials import SHORTEST_PASSWORD
from statedeck.principal import ROLE_SUMMARIES, read_role
from statedeck_web.access import caller, requires
from statedeck_web.errors import form_refusal
from statedeck_web.idempotency import replaces_session
from statedeck_web.mount import current_mount, link
from statedeck_web.rendering import Notice, go_to, render_page

pages = Blueprint("users", __name__)


@pages.route("/users", methods=["GET", "POST"])
@requires("admin")
def index() -> ResponseReturnValue:
    accounts, form, error, status = current_mount().accounts, request.form, None, 200
    if request.method == "POST":
        try:
            user = accounts.add_user(
                form["name"], form["password"], read_role(form["role"]), principal=caller()
            )
            return go_to(link("users.index"), Notice("success", f"Added {user.name} as {user.role}."))
        except InvalidArgumentError as refusal:
            error, status = form_refusal(refusal)
    values = {"users": accounts.users(caller()), "roles": ROLE_SUMMARIES, "shortest": SHORTEST_PASSWORD}
    return render_page("access/users.html", error=error, **values), status


@pages.route("/users/<statedeck_name:name>", methods=["GET", "POST"])
@requires("admin")
@replaces_session  # When it is the admin's own.
def detail(name: str) -> ResponseReturnValue:
    accounts, notice, status = current_mount().accounts, None, 200
    user = accounts.get_user(name)
    if request.method == "POST":
        try:
            return go_to(link("users.index"), Notice("success", _change(user.name)))
        except InvalidArgumentError as refusal:
            message, status = form_refusal(refusal)
            notice = Notice("danger", "Nothing was changed.", message)
    return render_page(
        "access/user.html",
        name=user.name,
        role=user.role,
        is_last_admin=accounts.is_last_admin(user),
        owned=[token.name for token in accounts.tokens(caller()) if token.owner == user.name],
        roles=ROLE_SUMMARIES,
        shortest=SHORTEST_PASSWORD,
        notice=notice,
    ), status


def _change(name: str) -> str:
    accounts, form = current_mount().accounts, request.form
    match form["action"]:
        case "role":
            return (
                f"{name} is now {accounts.set_role(name, read_role(form['role']), principal=caller()).role}."
            )
        case "password":
            accounts.set_password(name, form["password"], principal=caller())
            return f"Reset the password of {name}."
        case "sign-out":
            accounts.end_sessions(name, principal=caller())
            return f"Signed {name} out everywhere."
        case "remove":
            accounts.remove_user(name, principal=caller())
            return f"Removed {name}."
    raise InvalidArgumentError("The form names no change that can be made to a user.")
