"""Turns the errors of database drivers into Statedeck's own."""

import sqlite3
from types import TracebackType

from sqlalchemy import Engine, exc

from statedeck.errors import DatabaseUnavailableError, WorkflowError, WorkflowInstanceBusyError

_LOCK_NOT_AVAILABLE, _DEADLOCK_DETECTED = "55P03", "40P01"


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

    def __init__(self, engine: Engine) -> None:
        self._where = engine.url.set(query={}).render_as_string(hide_password=True)
        self._dbapi = engine.dialect.loaded_dbapi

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
        if is_lock_error(cause):
            raise WorkflowInstanceBusyError("", f"The database is busy: {reason}. Try again.") from cause
        unavailable = self._dbapi.OperationalError | self._dbapi.InterfaceError | exc.TimeoutError
        is_corrupt = getattr(cause, "sqlite_errorname", None) in ("SQLITE_NOTADB", "SQLITE_CORRUPT")
        if getattr(cause, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_IOERR:
            reason += ". The disk may be full or failing"  # A quota or a file size limit ends up here.
        if isinstance(cause, unavailable) or is_corrupt:
            raise DatabaseUnavailableError(f"The database {self._where} cannot be used: {reason}.") from cause
        raise WorkflowError(f"The database refused the change: {reason}.") from cause
