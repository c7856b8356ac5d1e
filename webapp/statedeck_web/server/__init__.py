"""The HTTP server of `statedeck serve`.

Only the app runs in threads. All waiting is done on one event loop, where it costs nothing: for a client
that is idle or slow, for a busy instance and for a free thread. That is why this is not a ready-made WSGI
server, each of which spends a thread on at least one of those. aiohttp speaks the protocol.

`connections` accepts clients, `handling` takes a request from its first byte to its last, `admission` says
when it may run, in which of the `lanes`, and `wsgi` calls the app.
"""

from statedeck_web.server.connections import Server

__all__ = ["Server"]
