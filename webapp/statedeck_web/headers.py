"""The headers on every response."""

import secrets
from pathlib import PurePosixPath
from urllib.parse import quote

from flask import Response, g, request
from flask_wtf.csrf import generate_csrf

from statedeck_web.access import current_principal

# Python asks the machine for these, and on Windows often hears text/plain, which a browser refuses to run.
_MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


def style_nonce() -> str:
    """CodeMirror writes its own style element, which this lets in."""
    nonce: str = g.setdefault("statedeck_nonce", secrets.token_urlsafe(16))
    return nonce


def add_headers(response: Response) -> Response:
    nonce = f" 'nonce-{g.statedeck_nonce}'" if "statedeck_nonce" in g else ""
    response.headers["Content-Security-Policy"] = (
        f"default-src 'none'; script-src 'self'; style-src 'self'{nonce}; img-src 'self' data:; "
        "font-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    )
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers["Referrer-Policy"] = "same-origin"
    if request.endpoint != "statedeck.static":
        response.headers["Cache-Control"] = "no-store"
    elif response.status_code < 300 and (media_type := _MEDIA_TYPES.get(PurePosixPath(request.path).suffix)):
        response.mimetype = media_type
    if "HTTP_HX_REQUEST" in request.environ and response.status_code != 401:
        # Lets an open page carry on after its user has signed in again in another tab.
        response.headers["X-CSRFToken"] = generate_csrf()
        response.headers["X-Statedeck-User"] = (
            quote(principal.name) if (principal := current_principal()) else ""
        )
    return response
