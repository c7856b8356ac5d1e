"""Mounts Statedeck in a Flask app. Nothing here changes how the app's own routes behave."""

from flask import Blueprint, Flask, Response
from werkzeug.exceptions import Unauthorized, default_exceptions

from statedeck import InvalidArgumentError, Runtime
from statedeck.operations.access.accounts import Accounts
from statedeck.operations.monitor.counts import SharedCounts
from statedeck_web import access, api, errors, headers, idempotency, names, views
from statedeck_web.mount import FILES, Identify, Mount


class Statedeck:
    """`identify()` gives the signed-in (name, role) or None. Visitors with none go to `sign_in_url`.

    Each page has a link named `site_name` back to the app: to `site_url`, or else to its home page.
    """

    blueprints: tuple[Blueprint, ...] = (*views.BLUEPRINTS, api.routes)

    def __init__(
        self,
        app: Flask,
        runtime: Runtime,
        url_prefix: str = "/workflows",
        *,
        identify: Identify,
        sign_in_url: str | None = None,
        site_name: str = "Back to the site",
        site_url: str | None = None,
    ) -> None:
        if not callable(identify):
            raise InvalidArgumentError("identify must be a function that gives (name, role), or None.")
        if not app.secret_key:
            raise InvalidArgumentError(
                "Set the app's secret_key first: Statedeck's forms are signed with it."
            )
        if "statedeck" in app.extensions:
            raise InvalidArgumentError("Statedeck is already mounted in this app, which can have only one.")
        if set(url_prefix) & set("<>?#%"):
            raise InvalidArgumentError("url_prefix must be a fixed, unescaped path, such as /workflows.")
        prefix = f"/{url_prefix.strip('/')}".rstrip("/")
        app.extensions["statedeck"] = Mount(
            runtime,
            identify,
            sign_in_url,
            prefix,
            Accounts(runtime),
            SharedCounts(runtime),
            site_name,
            site_url,
        )
        names.allow_any_name(app)

        root = Blueprint(
            "statedeck",
            __name__,
            static_folder=FILES / "static",
            # Not /static, which a host mounted at its root already has.
            static_url_path="/assets",
        )
        root.before_request(_admit)
        root.after_request(headers.add_headers)
        root.after_request(idempotency.store_answer)  # Runs first, so a repeat gets fresh headers.
        root.teardown_request(idempotency.end_claim)
        root.register_error_handler(Exception, errors.respond)
        # By status as well, because Flask prefers the host's handler for a status to our general one.
        for status in default_exceptions:
            root.register_error_handler(status, errors.respond)
        for blueprint in self.blueprints:
            root.register_blueprint(blueprint)
        app.register_blueprint(root, url_prefix=prefix)
        # We check form tokens ourselves. The host's Flask-WTF would also ask one of a bearer token's holder.
        if host_csrf := app.extensions.get("csrf"):
            for blueprint in self.blueprints:
                host_csrf.exempt(blueprint)


def _admit() -> Response | None:
    """Lets a request through to its view, unless it is refused or has been answered before."""
    try:
        access.check_request()
    except Unauthorized:
        if (answer := idempotency.answer_without_session()) is None:
            raise
        return answer
    return idempotency.answer_or_claim()
