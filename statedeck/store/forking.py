"""What keeps a child of `fork` from harming the database through what it inherits.

SQLite remembers, for the whole process, which locks it holds on each open file. A child inherits that memory
but not the locks, so even its new connections would write unprotected. A fork therefore waits until the
store's connections can be closed, and a child that inherits one all the same refuses that file.
"""

import ctypes
import os
import threading
import time
from contextlib import suppress
from pathlib import Path

from statedeck.errors import DatabaseUnavailableError


class ForkSafeLock:
    """A mutex that is free in a child, where the thread that held it no longer exists."""

    def __init__(self) -> None:
        self._by_process: dict[int, threading.Lock] = {}

    def __enter__(self) -> None:
        self._by_process.setdefault(os.getpid(), threading.Lock()).acquire()

    def __exit__(self, *_error: object) -> None:
        if lock := self._by_process.get(os.getpid()):
            lock.release()


class ForkGate:
    """Knows which threads are using a connection, and holds back others while a fork waits for those."""

    def __init__(self) -> None:
        self._inside: list[int] = []
        self._open = threading.Event()
        self._open.set()

    def enter(self) -> int:
        """Gives the ticket to `leave` with. A thread that is already inside is never held back."""
        thread = threading.get_ident()
        while True:
            # Noted before looking, as `close` shuts before it looks, so neither can miss the other.
            self._inside.append(thread)
            if self._open.is_set() or self._inside.count(thread) > 1:
                return thread
            self._inside.remove(thread)
            self._open.wait()

    def leave(self, ticket: int) -> None:
        self._inside.remove(ticket)

    def close(self, deadline: float) -> bool:
        """Gives whether everyone has left. The caller does not wait for itself."""
        self._open.clear()
        while self._inside:
            if threading.get_ident() in self._inside or time.monotonic() >= deadline:
                return False
            time.sleep(0.001)
        return True

    def open(self) -> None:
        self._open.set()


def never_close(inherited: object) -> None:
    """Not even at exit. Closing a connection rolls back its transaction, which is still the parent's."""
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(inherited))


_inherited_files: dict[int, os.stat_result] = {}


def refuse_if_inherited(path: str) -> None:
    """Goes by the open descriptors, so that it sees the application's own connections too."""
    for descriptor, inherited in list(_inherited_files.items()):
        if not _is_same_file(path, inherited):
            continue
        if _is_same_file(descriptor, inherited):
            raise DatabaseUnavailableError(
                f"This process was forked while a connection to {path} was open, so SQLite would lose what "
                "it writes there. Fork outside any transaction, with your own connections to that file "
                'closed, or start the process with the method "spawn".'
            )
        _inherited_files.pop(descriptor, None)  # It has been closed, and one of ours may get its number.


def _is_same_file(file: str | int, other: os.stat_result) -> bool:
    try:
        return os.path.samestat(os.stat(file), other)  # noqa: PTH116
    except OSError:
        return False


# Each transaction asks several times, and `os.getpid` is a system call.
process_id = os.getpid()


def _note_fork() -> None:
    global process_id
    process_id = os.getpid()
    _inherited_files.clear()
    with suppress(OSError):
        for descriptor in Path("/dev/fd").iterdir():
            with suppress(OSError):  # The listing's own descriptor is closed by now.
                _inherited_files[int(descriptor.name)] = os.fstat(int(descriptor.name))


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_note_fork)
