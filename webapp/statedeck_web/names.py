"""Lets any name be one segment of a URL.

WSGI servers decode %2F before routing, which would split "eu/refund" in two, and browsers drop the segments
"." and "..". Names hold no control characters, so two of those are free to stand in.
"""

from collections.abc import Iterable
from urllib.parse import quote, unquote, urlsplit
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Flask
from werkzeug.routing import BaseConverter

_SLASH = "\x1f"
_NOT_A_DOT_SEGMENT = "\x7f"


class _NameConverter(BaseConverter):
    def to_python(self, value: str) -> str:
        return value.replace(_SLASH, "/").removesuffix(_NOT_A_DOT_SEGMENT)

    def to_url(self, value: str) -> str:
        return quote(value + _NOT_A_DOT_SEGMENT if value in (".", "..") else value, safe="")


class _KeepEscapedSlashes:
    def __init__(self, app: WSGIApplication, prefix: str) -> None:
        self._app = app
        self._prefix = f"{prefix}/"

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        sent = environ.get("REQUEST_URI") or environ.get("RAW_URI") or ""
        path = environ.get("PATH_INFO", "")
        if "%2f" in sent.lower() and path.startswith(self._prefix):
            segments = [unquote(segment, "latin-1") for segment in urlsplit(sent).path.split("/")]
            if "/".join(segments).endswith(path):
                environ["PATH_INFO"] = "/".join(each.replace("/", _SLASH) for each in segments)[-len(path) :]
        return self._app(environ, start_response)


def allow_any_name(app: Flask, prefix: str) -> None:
    """After this, routes may say <statedeck_name:...>."""
    app.url_map.converters["statedeck_name"] = _NameConverter
    app.wsgi_app = _KeepEscapedSlashes(app.wsgi_app, prefix)  # type: ignore[method-assign]
