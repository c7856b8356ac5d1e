"""Calls a WSGI app in steps, so that no thread waits for a client."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextvars import Context
from typing import IO, Any, NoReturn, TypeVar
from urllib.parse import unquote_to_bytes
from wsgiref.types import WSGIApplication, WSGIEnvironment

from aiohttp import web

T = TypeVar("T")


def environ_of(request: web.BaseRequest, body: IO[bytes], address: tuple[str, int]) -> WSGIEnvironment:
    """`body` has just been written, so its position is its length."""
    path, query = (
        part.encode(errors="surrogateescape")
        for part in (request.rel_url.raw_path, request.rel_url.raw_query_string)
    )
    environ: WSGIEnvironment = {}
    for raw_name, raw_value in request.raw_headers:
        # With an underscore, a client's header could pass for one that its proxy sets.
        if b"_" not in raw_name:
            name, value = f"HTTP_{raw_name.decode().upper().replace('-', '_')}", raw_value.decode("latin-1")
            environ[name] = f"{environ[name]}, {value}" if name in environ else value
    for read_already in ("HTTP_CONTENT_LENGTH", "HTTP_TRANSFER_ENCODING"):
        environ.pop(read_already, None)
    environ |= {
        "REQUEST_METHOD": request.method,
        "REQUEST_URI": path.decode("latin-1"),
        "SCRIPT_NAME": "",
        "PATH_INFO": unquote_to_bytes(path).decode("latin-1"),
        "QUERY_STRING": query.decode("latin-1"),
        "CONTENT_TYPE": environ.pop("HTTP_CONTENT_TYPE", ""),
        "CONTENT_LENGTH": str(body.tell()),
        "REMOTE_ADDR": request.remote or "",
        "SERVER_NAME": address[0],
        "SERVER_PORT": str(address[1]),
        "SERVER_PROTOCOL": f"HTTP/{request.version.major}.{request.version.minor}",
        "wsgi.version": (1, 0),
        "wsgi.url_scheme": "http",
        "wsgi.input": body,
        "wsgi.errors": sys.stderr,
        "wsgi.multithread": True,
        "wsgi.multiprocess": True,
        "wsgi.run_once": False,
    }
    body.seek(0)
    return environ


class Call:
    """One call of a Flask app, which starts its response before it returns. Any thread may take each step."""

    def __init__(self, app: WSGIApplication, environ: WSGIEnvironment) -> None:
        self.status = 0
        self.headers = [("Server", "statedeck")]
        self.body: bytes | None = None
        """The whole body. None if its length is not known, and then `next_piece` gives it."""
        self._app = app
        self._environ = environ
        self._context = Context()
        self._result: Iterable[bytes] = ()
        self._pieces: Iterator[bytes] = iter(())

    def start(self) -> None:
        self._result = self._step(self._app, self._environ, self._start_response)
        self._pieces = iter(self._result)
        if self.status == 304 or any(name.lower() == "content-length" for name, _ in self.headers):
            try:
                self.body = self._step(b"".join, self._pieces)
            finally:
                self.close()

    def next_piece(self) -> bytes | None:
        return self._step(lambda: next(self._pieces, None))

    def close(self) -> None:
        if close := getattr(self._result, "close", None):
            self._step(close)

    def _start_response(
        self, status: str, headers: list[tuple[str, str]], _error: object = None
    ) -> Callable[[bytes], object]:
        self.status = int(status.partition(" ")[0])
        self.headers += headers
        return _write

    def _step(self, function: Callable[..., T], *arguments: Any) -> T:
        try:
            return self._context.run(function, *arguments)
        except Exception:
            raise
        except BaseException as error:  # Which would end the event loop, and with it the server.
            raise RuntimeError(f"The request was cut short by {type(error).__name__}.") from error


def _write(_piece: bytes) -> NoReturn:
    raise NotImplementedError("Return the body from the app, as Flask does.")
