"""Sends requests and reads their answers, within limits of time and size, over connections that it keeps.

It uses httpx's transport and not its client, so there are no redirects, proxies, cookies or .netrc, and the
URL is not logged. The exchange is asynchronous because only that can be cut off at a total time: a blocking
client's timeout starts again with every byte. It runs in a thread apart, since the caller's may be running
an event loop.
"""

import asyncio
import contextvars
import functools
import logging
import ssl
import threading
import zlib
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import aclosing

import httpx

from statedeck import limits
from statedeck.commands.http_client.replies import Reply
from statedeck.commands.http_client.secrets import CallFault, NotConnected
from statedeck.commands.http_client.syntax import media_type_in

_THREAD_NAME = "statedeck-http"
_GZIP_OR_ZLIB = zlib.MAX_WBITS | 32
# Under the time after which common servers drop an idle connection, which a call must not meet on its way.
_IDLE_SECONDS = 1.0
# So many name look-ups may hang before one holds up another call.
_MOST_LOOK_UPS = 256
# A body that nobody wants gets this long to end, since only then can its connection be used again.
_DISCARD_SECONDS = 0.05

# At the debug level httpcore logs the response's headers, which may echo a secret.
logging.getLogger("httpcore.http11").addFilter(lambda _: threading.current_thread().name != _THREAD_NAME)


class Exchange:
    """A thread with an event loop and a pool of connections. Any thread of the same process may use it."""

    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._loop.set_default_executor(ThreadPoolExecutor(_MOST_LOOK_UPS, _THREAD_NAME))
        self._closing = asyncio.Event()
        self._calls: set[asyncio.Task[None]] = set()
        _open.add(self)
        threading.Thread(target=self._run, name=_THREAD_NAME, daemon=True).start()

    def send(self, request: httpx.Request, seconds: float, wants_body: bool) -> "Future[Reply]":
        """The body of a success is waited for only if it is wanted."""
        outcome: Future[Reply] = Future()

        def begin() -> None:
            task = self._loop.create_task(self._settle(outcome, request, seconds, wants_body))
            self._calls.add(task)
            task.add_done_callback(self._calls.discard)

        # In an empty context, or a connection would keep hold of its first caller's transaction.
        self._loop.call_soon_threadsafe(begin, context=contextvars.Context())
        return outcome

    def close(self) -> None:
        """Returns at once. The calls that were sent still get their answers, and no other may follow."""
        self._loop.call_soon_threadsafe(self._closing.set)

    def _run(self) -> None:
        self._loop.run_until_complete(self._serve())
        self._loop.close()
        _open.remove(self)

    @functools.cached_property
    def _transport(self) -> httpx.AsyncHTTPTransport:
        """Made within a call, so that a bundle of certificates that cannot be read is that call's fault."""
        pool = httpx.Limits(max_connections=None, keepalive_expiry=_IDLE_SECONDS)
        return httpx.AsyncHTTPTransport(verify=_trust(), limits=pool)

    async def _serve(self) -> None:
        await self._closing.wait()
        await asyncio.gather(*self._calls)
        if "_transport" in vars(self):
            await self._transport.aclose()
        await self._loop.shutdown_asyncgens()

    async def _settle(
        self, outcome: "Future[Reply]", request: httpx.Request, seconds: float, wants_body: bool
    ) -> None:
        try:
            async with asyncio.timeout(seconds):
                response = await self._transport.handle_async_request(request)
                async with aclosing(response):
                    outcome.set_result(await _answer(response, wants_body))
                    if not response.is_stream_consumed:
                        await asyncio.wait_for(_read(response), _DISCARD_SECONDS)
        except Exception as error:
            if not outcome.done():
                fault = NotConnected if isinstance(error, httpx.ConnectError) else CallFault
                outcome.set_exception(fault(_describe(error, seconds)))


# A forked child must never collect its parent's: their clean-up would act on sockets that the two share.
_open: set[Exchange] = set()


@functools.cache
def _trust() -> ssl.SSLContext:
    return httpx.create_ssl_context()


async def _answer(response: httpx.Response, wants_body: bool) -> Reply:
    media_type = media_type_in(response.headers.get("Content-Type", ""))
    answer = Reply(response.status_code, media_type, "", wait=response.headers.get("Retry-After", ""))
    if response.is_success and not wants_body:
        return answer
    try:
        return answer._replace(text=_as_text(await _read(response), response.encoding or "utf-8"))
    except CallFault as fault:
        return answer._replace(text=None, unreadable=str(fault))


async def _read(response: httpx.Response) -> bytes:
    """Unpacks the body itself, because httpx would unpack any amount."""
    body = bytearray()
    async for chunk in response.aiter_raw():
        body += chunk
        _check_size(body)
    packing = response.headers.get("Content-Encoding", "identity").strip().lower()
    if packing == "identity" or not body:
        return bytes(body)
    unpacker = zlib.decompressobj(_GZIP_OR_ZLIB)
    try:
        unpacked = unpacker.decompress(body, limits.HTTP_RESPONSE_BYTES + 1)
    except zlib.error:
        unpacked = b""
    _check_size(unpacked)
    if not unpacker.eof or unpacker.unused_data:
        raise CallFault("its body is packed, but not as whole gzip or deflate data.")
    return unpacked


def _check_size(body: bytes | bytearray) -> None:
    if len(body) > limits.HTTP_RESPONSE_BYTES:
        raise CallFault(f"its body is over the limit of {limits.in_megabytes(limits.HTTP_RESPONSE_BYTES)}.")


def _as_text(body: bytes, encoding: str) -> str:
    try:
        return body.decode(encoding).removeprefix("\ufeff")
    except (LookupError, UnicodeError):
        raise CallFault(
            "its body is not text in the character set that it names, or else in UTF-8."
        ) from None


def _describe(error: Exception, seconds: float) -> str:
    if isinstance(error, TimeoutError):
        return f"it had no whole answer after {seconds:g} s."
    if isinstance(error, httpx.RemoteProtocolError):  # Its text quotes the server, perhaps part of a secret.
        return "the server hung up early, or did not answer in HTTP."
    what = "it could not connect" if isinstance(error, httpx.ConnectError) else "the connection failed"
    return f"{what} ({str(error) or type(error).__name__})."
