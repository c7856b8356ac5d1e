"""Lets any name be one segment of a URL.

WSGI servers decode %2F before routing, which would split "eu/refund" in two, and browsers drop the segments
"." and "..". Names hold no control characters, so two of those are free to stand in.
"""

from collections.abc import Iterable
from urllib.parse import quote, unquote
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Flask
from werkzeug.exceptions import HTTPException
from werkzeug.routing import BaseConverter, Map

_SLASH = "\x1f"
_NOT_A_DOT_SEGMENT = "\x7f"


class _NameConverter(BaseConverter):
    def to_python(self, value: str) -> str:
        return value.replace(_SLASH, "/").removesuffix(_NOT_A_DOT_SEGMENT)

    def to_url(self, value: str) -> str:
        return quote(value + _NOT_A_DOT_SEGMENT if value in (".", "..") else value, safe="")


class _KeepEscapedSlashes:
    def __init__(self, app: WSGIApplication, routes: Map) -> None:
        self._app = app
        self._routes = routes

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        sent = (environ.get("REQUEST_URI") or environ.get("RAW_URI") or "").partition("?")[0]
        if "%2f" in sent.lower() and (path := environ.get("PATH_INFO")):
            segments = [unquote(segment, "latin-1") for segment in sent.split("/")]
            kept = "/".join(each.replace("/", _SLASH) for each in segments)[-len(path) :]
            if "/".join(segments).endswith(path) and self._is_ours(environ | {"PATH_INFO": kept}):
                environ["PATH_INFO"] = kept
        return self._app(environ, start_response)

    def _is_ours(self, environ: WSGIEnvironment) -> bool:
        """A host's routes may share our prefix, and must get their paths unchanged."""
        try:
            endpoint, _ = self._routes.bind_to_environ(environ).match()
        except HTTPException:
            return False
        return str(endpoint).startswith("statedeck.")


def allow_any_name(app: Flask) -> None:
    """After this, routes may say <statedeck_name:...>."""
    app.url_map.converters["statedeck_name"] = _NameConverter
    app.wsgi_app = _KeepEscapedSlashes(app.wsgi_app, app.url_map)  # type: ignore[method-assign]
