"""One request: read whole, run when it is admitted, and answered at the client's pace."""

import asyncio
import functools
import io
from tempfile import SpooledTemporaryFile
from typing import IO
from wsgiref.types import WSGIEnvironment

import flask
from aiohttp import web
from werkzeug.exceptions import BadRequest, HTTPException, RequestEntityTooLarge, RequestTimeout

from statedeck import WorkflowInstanceBusyError, limits
from statedeck_web.server.admission import Admission
from statedeck_web.server.lanes import Overloaded
from statedeck_web.server.wsgi import Call, environ_of

# How long a client may keep us waiting. Most proxies close an idle connection sooner, as they should.
IDLE_SECONDS = 120
_BODY_BYTES_IN_MEMORY = limits.MEGABYTE // 4
# An answer of this size fits in the connection's buffers, so sending it does not wait for the client.
_SMALL_ANSWER_BYTES = 32 * 1024
_REFUSAL = "statedeck.refusal"


class Handler:
    def __init__(self, app: flask.Flask, admission: Admission, address: tuple[str, int]) -> None:
        self.busy: set[web.RequestHandler] = set()
        """The connections whose request has arrived whole, and is not yet answered."""
        self._app = app
        self._admission = admission
        self._address = address
        self._is_stopping = False
        app.before_request(_raise_refusal)

    async def handle(self, request: web.BaseRequest) -> web.StreamResponse:
        with _place_for_body(request) as body:
            try:
                await _receive(request, body)
            except HTTPException as refusal:
                call = self._refuse(environ_of(request, io.BytesIO(), self._address), refusal)
                return await self._send(request, call)
            except ConnectionError:
                return web.Response(status=400)  # To nobody.
            self.busy.add(request.protocol)
            try:
                return await self._send(request, await self._run(environ_of(request, body, self._address)))
            finally:
                self.busy.remove(request.protocol)

    async def finish(self) -> None:
        """Waits for the requests that are running, and refuses the rest."""
        self._is_stopping = True
        while self.busy:
            await asyncio.sleep(0.02)

    async def _run(self, environ: WSGIEnvironment) -> Call:
        call = Call(self._app, environ)
        try:
            self._check_not_stopping()
            await self._admission.run(functools.partial(self._start, call), environ)
        except (Overloaded, WorkflowInstanceBusyError) as refusal:
            return self._refuse(environ, refusal)
        return call

    def _start(self, call: Call) -> None:
        self._check_not_stopping()
        call.start()

    def _check_not_stopping(self) -> None:
        if self._is_stopping:
            raise Overloaded("The server is stopping")

    def _refuse(self, environ: WSGIEnvironment, refusal: Exception) -> Call:
        """The app words it, as JSON or as a page. That needs no database, and so no thread."""
        call = Call(self._app, environ | {_REFUSAL: refusal})
        call.start()
        return call

    async def _send(self, request: web.BaseRequest, call: Call) -> web.StreamResponse:
        if call.body is None:
            response = web.StreamResponse(status=call.status, headers=call.headers)
        else:
            response = web.Response(status=call.status, headers=call.headers, body=call.body)
        if self._is_stopping:
            response.force_close()
        if call.body is not None and len(call.body) <= _SMALL_ANSWER_BYTES:
            return response
        try:
            async with asyncio.timeout(IDLE_SECONDS) as deadline:
                await response.prepare(request)
                while call.body is None and (piece := await self._next_piece(call, deadline)) is not None:
                    await response.write(piece)
                await response.write_eof()
        except (ConnectionError, TimeoutError):
            if request.transport is not None:
                request.transport.abort()
        finally:
            if call.body is None:
                await self._admission.resume(call.close)
        return response

    async def _next_piece(self, call: Call, deadline: asyncio.Timeout) -> bytes | None:
        deadline.reschedule(None)  # The time that we take is not the client's.
        piece = await self._admission.resume(call.next_piece)
        deadline.reschedule(asyncio.get_running_loop().time() + IDLE_SECONDS)
        return piece


def _raise_refusal() -> None:
    if refusal := flask.request.environ.get(_REFUSAL):
        raise refusal


def _place_for_body(request: web.BaseRequest) -> IO[bytes]:
    """Most bodies arrive with their head. The rest may be large and slow, and must not add up in memory."""
    return io.BytesIO() if request.content.is_eof() else SpooledTemporaryFile(_BODY_BYTES_IN_MEMORY)


async def _receive(request: web.BaseRequest, body: IO[bytes]) -> None:
    if (request.content_length or 0) > limits.REQUEST_BYTES:
        raise RequestEntityTooLarge
    if request.headers.get("Expect", "").lower() == "100-continue" and request.transport is not None:
        request.transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")
    while not request.content.at_eof():
        try:
            piece = request.content.read_nowait()
            body.write(piece or await asyncio.wait_for(request.content.readany(), IDLE_SECONDS))
        except TimeoutError:
            raise RequestTimeout(f"The request's body stopped coming for {IDLE_SECONDS} s.") from None
        except web.RequestPayloadError:
            raise BadRequest("The request's body is not framed as its headers say.") from None
        if body.tell() > limits.REQUEST_BYTES:
            raise RequestEntityTooLarge
