"""Turns the errors of database drivers into Statedeck's own."""

import sqlite3
from collections.abc import Callable
from types import TracebackType

from sqlalchemy import Engine, exc

from statedeck.errors import DatabaseUnavailableError, WorkflowError, WorkflowInstanceBusyError

_LOCK_NOT_AVAILABLE, _DEADLOCK_DETECTED = "55P03", "40P01"
_QUERY_CANCELED, _READ_ONLY_TRANSACTION = "57014", "25006"


def postgres_state(error: object) -> str | None:
    return getattr(getattr(error, "diag", None), "sqlstate", None)


def is_deadlock(error: BaseException | None) -> bool:
    return postgres_state(error) == _DEADLOCK_DETECTED


def is_lock_error(error: BaseException) -> bool:
    cause = getattr(error, "orig", error)
    if isinstance(cause, sqlite3.Error):
        return getattr(cause, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY
    return postgres_state(cause) in (_LOCK_NOT_AVAILABLE, _DEADLOCK_DETECTED)


class DriverErrors:
    """A reusable context manager. It wraps only the store's own SQL, never a handler's."""

    def __init__(self, engine: Engine, on_read_only: Callable[[], None] = lambda: None) -> None:
        self._on_read_only = on_read_only
        self._where = engine.url.set(query={}).render_as_string(hide_password=True)
        self._dbapi = engine.dialect.loaded_dbapi

    def unavailable(self, reason: str) -> DatabaseUnavailableError:
        return DatabaseUnavailableError(f"The database {self._where} cannot be used: {reason}.")

    def read_only(self) -> DatabaseUnavailableError:
        self._on_read_only()
        return self.unavailable("it is read-only, as a standby is")

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        if error is None:
            return
        # SQLAlchemy's wrapper quotes the statement's values, secrets included, so only its cause is kept.
        cause = error.orig if isinstance(error, exc.DBAPIError) else error
        if not isinstance(cause, self._dbapi.Error | exc.TimeoutError):
            return
        reason = str(cause).partition("\n")[0].rstrip(".")
        if is_lock_error(cause) or postgres_state(cause) == _QUERY_CANCELED:  # By `statement_timeout`.
            raise WorkflowInstanceBusyError("", f"The database is busy: {reason}. Try again.") from cause
        if postgres_state(cause) == _READ_ONLY_TRANSACTION:
            raise self.read_only() from cause
        unavailable = self._dbapi.OperationalError | self._dbapi.InterfaceError | exc.TimeoutError
        is_corrupt = getattr(cause, "sqlite_errorname", None) in ("SQLITE_NOTADB", "SQLITE_CORRUPT")
        if getattr(cause, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_IOERR:
            reason += ". The disk may be full or failing"  # A quota or a file size limit ends up here.
        if isinstance(cause, unavailable) or is_corrupt:
            raise self.unavailable(reason) from cause
        raise WorkflowError(f"The database refused the change: {reason}.") from cause
