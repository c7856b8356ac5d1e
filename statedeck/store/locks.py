"""Named locks between the threads of a process and, for SQLite, between processes."""

import functools
import hashlib
import os
import threading
import time
import weakref
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

try:
    import fcntl
except ImportError:  # Windows.
    fcntl = None  # type: ignore[assignment]

if TYPE_CHECKING:
    from filelock import BaseFileLock

_FIRST_PAUSE, _LONGEST_PAUSE = 0.0002, 0.005


@functools.lru_cache(maxsize=512)
def lock_number(name: str) -> int:
    """62 bits of a name's hash, which fits both a file offset and an advisory lock."""
    return int.from_bytes(hashlib.blake2b(name.encode(), digest_size=8).digest()) >> 2


class ThreadLocks:
    """One lock per name, kept only while it is held or awaited."""

    def __init__(self) -> None:
        self._mutex = threading.Lock()
        self._locks: dict[str, tuple[threading.Lock, int]] = {}

    def acquire(self, name: str, seconds: float) -> bool:
        with self._mutex:
            lock, users = self._locks.get(name) or (threading.Lock(), 0)
            self._locks[name] = lock, users + 1
            if not users:
                return lock.acquire()
        acquired = False
        try:
            acquired = lock.acquire(timeout=min(seconds, threading.TIMEOUT_MAX))
        finally:
            if not acquired:
                self._leave(name)
        return acquired

    def release(self, name: str) -> None:
        self._leave(name).release()

    def _leave(self, name: str) -> threading.Lock:
        with self._mutex:
            lock, users = self._locks.pop(name)
            if users > 1:
                self._locks[name] = lock, users - 1
        return lock


class _ByteRanges:
    """A byte of one sidecar file per name.

    Such locks belong to the process, and closing any descriptor of the file drops them all, so this
    descriptor is the process's only one.
    """

    def __init__(self, database: str) -> None:
        # Whoever can open this file can hold up every instance, so it is as private as the database.
        like = Path(database).stat()
        self.path = Path(f"{database}-locks")
        self._descriptor = os.open(self.path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, like.st_mode & 0o666)
        with suppress(OSError):  # As SQLite does for its log, or one run as root would lock the owner out.
            os.fchmod(self._descriptor, like.st_mode & 0o666)
            os.fchown(self._descriptor, like.st_uid, like.st_gid)

    def close(self) -> None:
        os.close(self._descriptor)

    def try_lock(self, name: str) -> bool:
        try:
            fcntl.lockf(self._descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, lock_number(name))
        except (BlockingIOError, PermissionError):
            return False
        return True

    def unlock(self, name: str) -> None:
        fcntl.lockf(self._descriptor, fcntl.LOCK_UN, 1, lock_number(name))


class _LockFiles:
    """A file per name, for systems without byte-range locks."""

    def __init__(self, database: str) -> None:
        self.path = Path(f"{database}-locks.d")
        self.path.mkdir(exist_ok=True)
        self._held: dict[str, BaseFileLock] = {}

    def close(self) -> None:
        """No file stays open between locks."""

    def try_lock(self, name: str) -> bool:
        from filelock import FileLock, Timeout

        lock = FileLock(self.path / f"{lock_number(name):x}", thread_local=False)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            return False
        self._held[name] = lock
        return True

    def unlock(self, name: str) -> None:
        self._held.pop(name).release()


class ProcessLocks(ThreadLocks):
    """Locks that the operating system releases if their process dies. Get them from `locks_for`."""

    def __init__(self, database: str) -> None:
        super().__init__()
        self._system = _ByteRanges(database) if fcntl else _LockFiles(database)
        self.path = self._system.path
        self._users: weakref.WeakSet[object] = weakref.WeakSet()

    def acquire(self, name: str, seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        # The system would grant a second thread the lock that its process holds, so threads queue first.
        if not super().acquire(name, seconds):
            return False
        acquired, pause = False, _FIRST_PAUSE
        try:
            # Polled, because a blocking call reports false deadlocks between threaded processes.
            while not (acquired := self._system.try_lock(name)) and time.monotonic() < deadline:
                time.sleep(pause)
                pause = min(pause * 2, _LONGEST_PAUSE)
        finally:
            if not acquired:
                super().release(name)
        return acquired

    def release(self, name: str) -> None:
        self._system.unlock(name)
        super().release(name)


_by_database: dict[str, ProcessLocks] = {}
_registering = threading.Lock()


def locks_for(real_path: str, user: object) -> ProcessLocks:
    """The one set of locks that this process uses for a database file. It lasts as long as its users."""
    with _registering:
        # Not left to a finalizer, which could close the file just after a successor had taken locks on it.
        for path in [path for path, locks in _by_database.items() if not locks._users]:
            _by_database.pop(path)._system.close()
        if real_path not in _by_database:
            _by_database[real_path] = ProcessLocks(real_path)
        _by_database[real_path]._users.add(user)
        return _by_database[real_path]


def _after_fork_in_child() -> None:
    _registering.release()
    for locks in _by_database.values():
        ThreadLocks.__init__(locks)  # A child holds none of its parent's locks.


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_registering.acquire, after_in_parent=_registering.release, after_in_child=_after_fork_in_child
    )
