"""The further processes of `serve --workers`, which answer requests on the first one's socket.

Each runs the same command line afresh, so it shares no connection or lock with its parent. A socket pair
links the two: the child says on it that it is ready, and learns from its closing that the parent was killed.
"""

import logging
import os
import socket
import subprocess
import sys
import threading
import time

import click

log = logging.getLogger("statedeck")

_DESCRIPTORS = "STATEDECK_INHERITED_SOCKETS"
_SECONDS_BETWEEN_STARTS = 2


class _Child:
    def __init__(self, listener: socket.socket) -> None:
        self.started_at = time.monotonic()
        self.link, theirs = socket.socketpair()
        with theirs:
            descriptors = listener.fileno(), theirs.fileno()
            self.process = subprocess.Popen(
                [sys.executable, *sys.orig_argv[1:]],
                env=os.environ | {_DESCRIPTORS: " ".join(map(str, descriptors))},
                pass_fds=descriptors,
            )


class Children:
    def __init__(self, listener: socket.socket) -> None:
        self._listener = listener
        self._children: list[_Child] = []

    def start(self, count: int) -> None:
        """Returns once they all answer requests."""
        self._children = [_Child(self._listener) for _ in range(count)]
        if not all(child.link.recv(1) for child in self._children):
            raise click.ClickException("One of the --workers did not start. Its own message is above.")

    def replace_ended(self) -> None:
        for index, child in enumerate(self._children):
            status = child.process.poll()
            if status is not None and time.monotonic() - child.started_at > _SECONDS_BETWEEN_STARTS:
                log.error(
                    "Server process %d ended with status %d. Starting another.", child.process.pid, status
                )
                child.link.close()
                self._children[index] = _Child(self._listener)

    def ask_to_stop(self) -> None:
        for child in self._children:
            child.process.terminate()

    def wait(self) -> None:
        for child in self._children:
            child.process.wait()
            child.link.close()


class Parent:
    """A child's view of the process that started it."""

    def __init__(self, listener: int, link: int) -> None:
        self.listener, self._link = socket.socket(fileno=listener), socket.socket(fileno=link)
        for each in (self.listener, self._link):
            each.set_inheritable(False)
        threading.Thread(target=self._end_with_it, name="statedeck-parent", daemon=True).start()

    @classmethod
    def find(cls) -> "Parent | None":
        descriptors = os.environ.pop(_DESCRIPTORS, None)
        return cls(*map(int, descriptors.split())) if descriptors else None

    def report_ready(self) -> None:
        self._link.sendall(b".")

    def _end_with_it(self) -> None:
        try:
            self._link.recv(1)
        finally:
            os._exit(1)
