"""The admin's page about API tokens."""

from flask import Blueprint, request
from flask.typing import ResponseReturnValue

from statedeck import InvalidArgumentError
from statedeck.principal import ROLE_SUMMARIES, read_role
from statedeck_web.access import anyone, caller, requires
from statedeck_web.errors import form_refusal
from statedeck_web.mount import current_mount, link
from statedeck_web.rendering import Notice, go_to, render_page

pages = Blueprint("tokens", __name__)


@pages.route("/tokens", methods=["GET", "POST"])
@requires("admin")
def index() -> ResponseReturnValue:
    accounts, form = current_mount().accounts, request.form
    created, error, status = None, None, 200
    if request.method == "POST":
        try:
            # Shown in this answer, since a redirect would have to carry it in a cookie.
            created = accounts.create_token(
                form["name"], read_role(form["role"]), owner=form.get("owner") or None, principal=caller()
            )
        except InvalidArgumentError as refusal:
            error, status = form_refusal(refusal)
    return render_page(
        "access/tokens.html",
        tokens=accounts.tokens(caller()),
        users=accounts.users(caller()),
        roles=ROLE_SUMMARIES,
        is_open=current_mount().identify is anyone,
        created=created,
        error=error,
    ), status


@pages.post("/tokens/<statedeck_name:name>/revoke")
@requires("admin")
def revoke(name: str) -> ResponseReturnValue:
    current_mount().accounts.revoke_token(name, principal=caller())
    return go_to(link("tokens.index"), Notice("success", f"Revoked {name}."))
