"""Accepts connections on an event loop in a thread of its own, until it is told to stop."""

import asyncio
import logging
import socket
import sys
import threading
from itertools import islice

from aiohttp import web
from aiohttp.http import HttpProcessingError
from flask import Flask

from statedeck import Runtime
from statedeck_web.server.admission import Admission
from statedeck_web.server.handling import IDLE_SECONDS, Handler

log = logging.getLogger("statedeck.server")

MOST_CONNECTIONS = 8_192
_BACKLOG = 2_048
_LARGEST_BATCH = 256
# Left for the database, outgoing calls and the application.
_OTHER_FILES = 2_048
_URL_BYTES = 256 * 1024
_HEADER_BYTES = 32 * 1024
_CLOSING_SECONDS = 0.1


def _is_our_fault(record: logging.LogRecord) -> bool:
    """A malformed request is not. Its error also quotes it, tokens included."""
    return not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError))


log.addFilter(_is_our_fault)


class Server:
    """`threads` is how many requests may run commands at once."""

    def __init__(self, app: Flask, listener: socket.socket, runtime: Runtime, threads: int) -> None:
        self._listener = listener
        self._admission = Admission(app.url_map, runtime, threads)
        self._handler = Handler(app, self._admission, listener.getsockname()[:2])
        self._most_connections = _make_room_for_connections()
        self._loop = asyncio.new_event_loop()
        self._stopping = asyncio.Event()
        self._thread = threading.Thread(target=self._run, name="statedeck-http", daemon=True)

    def start(self) -> None:
        self._listener.listen(_BACKLOG)
        self._listener.setblocking(False)
        self._thread.start()

    def stop(self) -> None:
        """Waits until the requests that are running have been answered."""
        self._loop.call_soon_threadsafe(self._stopping.set)
        self._thread.join()
        self._admission.close()

    def _run(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._serve())

    async def _serve(self) -> None:
        server = web.Server(
            self._handler.handle,
            logger=log,
            access_log=None,
            auto_decompress=False,
            keepalive_timeout=IDLE_SECONDS,
            max_line_size=_URL_BYTES,
            max_field_size=_HEADER_BYTES,
        )
        runner = web.ServerRunner(server, shutdown_timeout=_CLOSING_SECONDS)
        await runner.setup()
        accepting = asyncio.create_task(self._accept(server))
        await self._stopping.wait()
        accepting.cancel()
        await asyncio.wait([accepting])
        self._listener.close()
        await self._handler.finish()
        await runner.cleanup()

    async def _accept(self, server: web.Server) -> None:
        """One at a time, so that several processes each get some. In a rush, more and more at a time."""
        batch, largest_batch = 1, min(_LARGEST_BATCH, self._most_connections // 4)
        while True:
            clients = await self._take(batch)
            batch = min(batch * 2, largest_batch) if len(clients) == batch else 1
            connecting = (self._loop.connect_accepted_socket(server, client) for client in clients)
            await asyncio.gather(*connecting, return_exceptions=True)  # A client may be gone already.
            self._close_excess(server.connections)

    async def _take(self, most: int) -> list[socket.socket]:
        clients = []
        try:
            clients.append((await self._loop.sock_accept(self._listener))[0])
            while len(clients) < most:
                clients.append(self._listener.accept()[0])
        except (BlockingIOError, ConnectionError):
            pass
        except OSError as error:
            log.warning("A connection could not be accepted: %s", error)
            await asyncio.sleep(0.1)
        return clients

    def _close_excess(self, connections: list[web.RequestHandler]) -> None:
        """The oldest that are idle make way, or a newcomer could not get in."""
        idle = (each.transport for each in connections if each not in self._handler.busy)
        for transport in islice(filter(None, idle), max(len(connections) - self._most_connections, 0)):
            transport.abort()


def _make_room_for_connections() -> int:
    """Raises this process's limit of open files, which may be as low as 256, and says how many now fit."""
    if sys.platform == "win32":
        return MOST_CONNECTIONS
    import resource

    wanted = MOST_CONNECTIONS + _OTHER_FILES  # macOS allows no more than this.
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    allowed = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
    if soft != resource.RLIM_INFINITY and soft < allowed:
        resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))
    return max(allowed - _OTHER_FILES, allowed // 2)
