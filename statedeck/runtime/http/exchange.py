"""Sends one request and reads its answer, within limits of time and size.

It uses httpx's transport and not its client, so there are no redirects, proxies, cookies or .netrc, and the
URL is not logged. The exchange is asynchronous because only that can be cut off at a total time: a blocking
client's timeout starts again with every byte. It has a thread of its own, since the caller's may be
running an event loop.
"""

import asyncio
import functools
import logging
import ssl
import threading
import zlib
from concurrent.futures import Future
from typing import NamedTuple

import httpx

from statedeck import limits
from statedeck.runtime.http.secrets import CallFault

_THREAD_NAME = "statedeck-http"
_GZIP_OR_ZLIB = zlib.MAX_WBITS | 32

# At the debug level httpcore logs the response's headers, which may echo a secret.
logging.getLogger("httpcore.http11").addFilter(lambda _: threading.current_thread().name != _THREAD_NAME)


class Answer(NamedTuple):
    """`text` is None where `unreadable` says why."""

    status: int
    media_type: str
    text: str | None
    unreadable: str = ""


def exchange(request: httpx.Request, seconds: float, wants_body: bool) -> Answer:
    """The body of a success is read only if it is wanted."""
    outcome: Future[Answer] = Future()

    async def settle() -> None:
        try:
            async with asyncio.timeout(seconds):
                answer = await _send(request, wants_body)
            outcome.set_result(answer)
        except TimeoutError:
            outcome.set_exception(CallFault(f"it had no whole answer after {seconds:g} s."))
        except Exception as error:
            outcome.set_exception(CallFault(_describe(error)))

    # The outcome is given before the loop closes, which would wait for a name look-up that hangs.
    threading.Thread(target=lambda: asyncio.run(settle()), name=_THREAD_NAME, daemon=True).start()
    return outcome.result()


@functools.cache
def _trust() -> ssl.SSLContext:
    return httpx.create_ssl_context()


async def _send(request: httpx.Request, wants_body: bool) -> Answer:
    async with httpx.AsyncHTTPTransport(verify=_trust()) as transport:
        response = await transport.handle_async_request(request)
        media_type = response.headers.get("Content-Type", "").partition(";")[0].strip().lower()
        answer = Answer(response.status_code, media_type, "")
        try:
            if response.is_success and not wants_body:
                return answer
            return answer._replace(text=_as_text(await _read(response), response.encoding))
        except CallFault as fault:
            return answer._replace(text=None, unreadable=str(fault))
        finally:
            await response.aclose()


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


def _as_text(body: bytes, encoding: str | None) -> str:
    try:
        return body.decode(encoding or "utf-8", "replace").removeprefix("\ufeff")
    except (LookupError, UnicodeError):
        raise CallFault("its body is in a character set that cannot be read.") from None


def _describe(error: Exception) -> str:
    if isinstance(error, httpx.RemoteProtocolError):  # Its text quotes the server, perhaps part of a secret.
        return "the server hung up early, or did not answer in HTTP."
    what = "it could not connect" if isinstance(error, httpx.ConnectError) else "the connection failed"
    return f"{what} ({str(error) or type(error).__name__})."
