"""Notifications on SQLite: a process touches the file of locks, which the workers watch."""

import ctypes
import os
import sys
import threading
import weakref
from pathlib import Path

from statedeck.store.base import Store
from statedeck.store.notifications import Channel, Listener

_IN_ATTRIB = 4
_LOOK_SECONDS = 0.008


class FileChannel(Channel):
    def __init__(self, store: Store) -> None:
        self._store = weakref.proxy(store)

    def _path(self) -> Path:
        self._store.identity()
        path: Path = self._store.locks.path
        return path

    def send(self) -> None:
        os.utime(self._path())  # By its name, since closing a descriptor would drop this process's locks.

    def listen(self) -> Listener:
        return _Inotify(self._path()) if sys.platform == "linux" else _ModifiedTime(self._path())


class _Inotify(Listener):
    """Sleeps until the kernel tells of a change, which it does in any container that has the file."""

    def __init__(self, path: Path) -> None:
        self._libc = ctypes.CDLL(None, use_errno=True)
        self._descriptor = _checked(self._libc.inotify_init1(os.O_CLOEXEC))
        try:
            self._watch = _checked(self._libc.inotify_add_watch(self._descriptor, bytes(path), _IN_ATTRIB))
        except OSError:
            self.close()
            raise

    def wait(self) -> bool:
        return bool(os.read(self._descriptor, 4096))

    def interrupt(self) -> None:
        self._libc.inotify_rm_watch(self._descriptor, self._watch)  # Which is itself an event.

    def close(self) -> None:
        os.close(self._descriptor)


def _checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


class _ModifiedTime(Listener):
    def __init__(self, path: Path) -> None:
        self._path = path
        self._seen = path.stat().st_mtime_ns
        self._interrupted = threading.Event()

    def wait(self) -> bool:
        while not self._interrupted.wait(_LOOK_SECONDS):
            if (modified := self._path.stat().st_mtime_ns) != self._seen:
                self._seen = modified
                return True
        return False

    def interrupt(self) -> None:
        self._interrupted.set()

    def close(self) -> None:
        """It has nothing open."""
