"""An application's own SQLAlchemy transaction, and how to learn that it has ended.

SQLAlchemy's connection events come before the COMMIT, which may yet fail. So the transaction's object is
given a subclass, whose three public endings report once they are done.
"""

from collections.abc import Callable
from typing import Protocol

from sqlalchemy import Connection, NestedTransaction, RootTransaction, event
from sqlalchemy.orm import Session, SessionTransaction, scoped_session

from statedeck.errors import InvalidArgumentError

Savepoint = NestedTransaction | SessionTransaction

# Kept on the Connection and not in its `info`, which the pool holds: an abandoned one must be collected.
_WATCHER = "_statedeck_watcher"


class Watcher(Protocol):
    def before_commit(self) -> None:
        """May refuse the commit by raising."""

    def after_host(self, committed: bool) -> None: ...


class _Watched(RootTransaction):
    __slots__ = ()

    def commit(self) -> None:
        if (watcher := watcher_of(self.connection)) is not None and self.is_active:
            watcher.before_commit()
        self._end(super().commit, commits=True)

    def rollback(self) -> None:
        self._end(super().rollback, commits=False)

    def close(self) -> None:
        self._end(super().close, commits=False)

    def _end(self, ending: Callable[[], None], commits: bool) -> None:
        # An object whose transaction is over may be ended again, while its connection is on to the next.
        is_current = self.connection.get_transaction() is self
        watcher: Watcher | None = vars(self.connection).pop(_WATCHER, None) if is_current else None
        committed = False
        try:
            ending()
            committed = commits
        finally:
            if watcher is not None:
                watcher.after_host(committed)


def watcher_of(connection: Connection) -> Watcher | None:
    watcher: Watcher | None = vars(connection).get(_WATCHER)
    return watcher


class HostTransaction:
    """The transaction of a connection or a session. It is begun if it has not been."""

    def __init__(self, host: object) -> None:
        host = host() if isinstance(host, scoped_session) else host
        if not isinstance(host, Connection | Session):
            raise InvalidArgumentError(
                f"joining takes a SQLAlchemy Connection or Session, not {type(host).__name__}."
            )
        self.session = host if isinstance(host, Session) else None
        self.connection = host.connection() if isinstance(host, Session) else host
        self._root = self.connection.get_transaction() or self.connection.begin()
        if type(self._root) not in (RootTransaction, _Watched):
            raise InvalidArgumentError("Statedeck cannot join a two-phase transaction.")

    def watch(self, watcher: Watcher) -> None:
        self._root.__class__ = _Watched
        vars(self.connection)[_WATCHER] = watcher

    def savepoint(self) -> Savepoint:
        """Through the session if there is one, so that its objects go back with their rows."""
        if self.session is None:
            return self.connection.begin_nested()
        savepoint = self.session.begin_nested()
        self.session.connection()  # A session sends the SAVEPOINT only when it next uses the connection.
        return savepoint

    def when_settled(self, callback: Callable[[], None]) -> None:
        """A session cannot be used until some time after its connection has committed."""
        session = self.session
        if session is None or (outermost := session.get_transaction()) is None:
            callback()
            return
        if "statedeck_settling" not in session.info:
            event.listen(session, "after_transaction_end", _run_settled)
        session.info.setdefault("statedeck_settling", {}).setdefault(outermost, []).append(callback)


def _run_settled(session: Session, ended: SessionTransaction) -> None:
    for callback in session.info.get("statedeck_settling", {}).pop(ended, ()):
        callback()
