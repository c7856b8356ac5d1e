"""An application's own SQLAlchemy transaction, and how to learn that it has ended.

SQLAlchemy's connection events come before the COMMIT, which may yet fail, and none comes after it. So the
listener here ends the transaction itself and then reports, which leaves SQLAlchemy's COMMIT nothing to do.
"""

from collections.abc import Callable
from typing import Protocol

from sqlalchemy import Connection, NestedTransaction, TwoPhaseTransaction, event
from sqlalchemy.orm import Session, SessionTransaction, scoped_session

from statedeck.errors import InvalidArgumentError

Savepoint = NestedTransaction | SessionTransaction

# An option of the Connection, not in its `info`, which the pool holds: an abandoned one must be collected.
_WATCHER = "statedeck_watcher"


class Watcher(Protocol):
    def commit_for_host(self) -> None: ...

    def after_host(self, committed: bool) -> None:
        """Rolls back, unless it has committed."""


def watcher_of(connection: Connection) -> Watcher | None:
    watcher: Watcher | None = connection.get_execution_options().get(_WATCHER)
    return watcher


def _take_watcher(connection: Connection) -> Watcher | None:
    if (watcher := watcher_of(connection)) is not None:
        connection.execution_options(**{_WATCHER: None})
    return watcher


def _on_commit(connection: Connection) -> None:
    if (watcher := _take_watcher(connection)) is not None:
        try:
            watcher.commit_for_host()
        except BaseException:
            watcher.after_host(committed=False)
            raise
        watcher.after_host(committed=True)


def _on_rollback(connection: Connection) -> None:
    if (watcher := _take_watcher(connection)) is not None:
        watcher.after_host(committed=False)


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
        if isinstance(self.connection.get_transaction() or self.connection.begin(), TwoPhaseTransaction):
            raise InvalidArgumentError("Statedeck cannot join a two-phase transaction.")

    def watch(self, watcher: Watcher) -> None:
        # On the engine, where it comes after the application's own listeners, which may write or refuse.
        for name, listener in (("commit", _on_commit), ("rollback", _on_rollback)):
            if not event.contains(self.connection.engine, name, listener):
                event.listen(self.connection.engine, name, listener)
        self.connection.execution_options(**{_WATCHER: watcher})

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
