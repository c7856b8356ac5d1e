"""The app that `statedeck serve` runs."""

import hashlib
import re
from collections.abc import Collection

from flask import Flask, request
from werkzeug.exceptions import HTTPException, SecurityError

from statedeck import Runtime
from statedeck.operations.access import sessions
from statedeck.operations.access.accounts import Accounts
from statedeck.text import quote
from statedeck_web import access, errors, headers
from statedeck_web.extension import Statedeck
from statedeck_web.https import Https
from statedeck_web.views import sign_in, users

_LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "[::1]")


class _WithSignIn(Statedeck):
    blueprints = (*Statedeck.blueprints, sign_in.pages, users.pages)


def create_app(
    runtime: Runtime, *, open_to_hosts: Collection[str] | None = None, https: Https | None = None
) -> Flask:
    """With `open_to_hosts` there is no sign-in, and only those names and loopback's are answered."""
    app = Flask("statedeck_web", static_folder=None, template_folder=None)
    key = Accounts(runtime).session_key()
    app.config.update(
        SECRET_KEY=key,
        # Cookies ignore the port, so two servers on one machine need two names.
        SESSION_COOKIE_NAME=f"statedeck_{hashlib.sha256(key.encode()).hexdigest()[:8]}",
        SESSION_COOKIE_SAMESITE="Lax",
        # A poll that renewed the cookie could put an ended session back in place of a new one.
        SESSION_REFRESH_EACH_REQUEST=False,
        PERMANENT_SESSION_LIFETIME=sessions.LIFETIME,
    )
    if open_to_hosts is None:
        _WithSignIn(app, runtime, "", identify=sign_in.signed_in)
    else:
        hosts = {host.lower() for host in (*_LOOPBACK_HOSTS, *open_to_hosts)}
        app.before_request(lambda: _check_host(hosts))
        Statedeck(app, runtime, "", identify=access.anyone)
    # A request that matches no route never reaches the blueprint's own hooks.
    app.register_error_handler(HTTPException, errors.respond)
    app.after_request(lambda response: response if request.blueprint else headers.add_headers(response))
    (https or Https()).apply_to(app)
    return app


def _check_host(hosts: Collection[str]) -> None:
    """Otherwise any site could point its own name at this machine, and so count as the same origin."""
    # Flask's TRUSTED_HOSTS cuts at the first colon, so it cannot match an IPv6 address.
    if re.sub(r":\d+$", "", request.host).lower() not in hosts:
        raise SecurityError(f"Host {quote(request.host)} is not trusted. Open this server as localhost.")
