"""A loopback proxy that stands in for a network that fails, and for an address that moves."""

import socket
import threading
from contextlib import suppress

from sqlalchemy import make_url


class Proxy:
    """`url` reaches the database at `target`, which a test may change."""

    def __init__(self, target):
        self.target = target
        self.is_silent = False
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._sockets = []
        self._lost = set()
        self.port = self._listener.getsockname()[1]
        self.url = make_url(target).set(host="127.0.0.1", port=self.port).render_as_string(False)

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_error):
        for each in (self._listener, *self._sockets):
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
            each.close()

    def lose_connections(self):
        """They stay open at both ends, and carry nothing more."""
        self._lost.update(self._sockets)

    def fall_silent(self):
        """New connections too are accepted and never answered, until `is_silent` is cleared."""
        self.is_silent = True
        self.lose_connections()

    def _accept(self):
        with suppress(OSError):
            while True:
                client, target = self._listener.accept()[0], make_url(self.target)
                self._sockets.append(client)
                if not self.is_silent:
                    self._sockets.append(server := socket.create_connection((target.host, target.port)))
                    for ends in ((client, server), (server, client)):
                        ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                        threading.Thread(target=self._carry, args=ends, daemon=True).start()

    def _carry(self, source, destination):
        with suppress(OSError):
            while (data := source.recv(65536)) and source not in self._lost:
                destination.sendall(data)
        if source not in self._lost:
            with suppress(OSError):
                destination.shutdown(socket.SHUT_RDWR)
