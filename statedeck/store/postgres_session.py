"""One connection to PostgreSQL, or to a pooler in front of it."""

import os
import socket
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from statedeck.store.rows import Row

if TYPE_CHECKING:
    from statedeck.store.postgres_pipeline import Pipeline

ACTIVE, IN_TRANSACTION, IN_FAILED_TRANSACTION = 1, 2, 3  # libpq's PQTRANS_ACTIVE, _INTRANS and _INERROR.
# The server ends a transaction, and frees its locks, once it has heard nothing of us for this long.
_LOST_AFTER_SECONDS = 30

# A setting that this server's version lacks is left out.
_SET_LIMITS = (
    "SELECT set_config(name, value, {is_local}) FROM (VALUES "
    "('idle_in_transaction_session_timeout', '{idle_seconds}s'), ('transaction_timeout', '0'), "
    # For a machine that is lost in the middle of a statement, when the transaction is not idle.
    "('tcp_keepalives_idle', '15'), ('tcp_keepalives_interval', '5'), ('tcp_keepalives_count', '3'), "
    "('tcp_user_timeout', '30000')"
    ") AS limits (name, value) WHERE current_setting(name, true) IS NOT NULL"
)


class Session:
    """It lasts as long as the driver's connection, which is psycopg's or psycopg2's."""

    pipeline: "Pipeline | None" = None

    def __init__(self, driver: Any) -> None:
        self.driver = driver
        self.opened_at = time.monotonic()
        self.checked_at: float | None = None
        self.pid: int = driver.info.backend_pid
        self.is_pooled = False
        self.has_limits = False
        # Since when it has been seen waiting for one answer, and how often the server knew nothing of that.
        self.waiting_since: float | None = None
        self.times_denied = 0
        self.can_ping = hasattr(driver, "pgconn")

    def ask(self, sql: str, values: Row | None = None) -> list[Any]:
        """Runs a statement in a transaction of its own."""
        with self.driver.cursor() as cursor:
            cursor.execute(sql, values)
            rows: list[Any] = cursor.fetchall() if cursor.description else []
        self.driver.commit()
        return rows

    def check(self) -> bool:
        """Gives whether the server can be written to."""
        ((pid, read_only),) = self.ask("SELECT pg_backend_pid(), current_setting('transaction_read_only')")
        # A pooler greets a client with a made-up process, since any of its sessions may serve it.
        self.is_pooled = pid != self.pid
        if self.is_pooled:
            stop_preparing(self.driver)
        self.checked_at = time.monotonic()
        return bool(read_only == "off")

    def limits(self, is_local: bool) -> str:
        """The statement that lets a transaction last as long as its commands do, while we are alive."""
        return _SET_LIMITS.format(is_local=is_local, idle_seconds=_LOST_AFTER_SECONDS if self.can_ping else 0)

    @property
    def status(self) -> int:
        status: int = self.driver.info.transaction_status
        return status

    def ping(self) -> None:
        """Restarts the server's count of idle time. Any thread may call it."""
        with self.driver.lock, suppress(self.driver.Error):  # Its user will find out for itself.
            if (
                self.status in (IN_TRANSACTION, IN_FAILED_TRANSACTION)
                and not self.driver.pgconn.pipeline_status
            ):
                self.driver.pgconn.exec_(b"")

    def cut(self) -> None:
        """Wakes whoever is waiting on it, with the driver's own error. Any thread may call it."""
        with (
            suppress(OSError, self.driver.Error),
            socket.socket(fileno=socket.dup(self.driver.fileno())) as copy,
        ):
            if not self.driver.closed:  # Or the number may have gone to another socket.
                copy.shutdown(socket.SHUT_RDWR)

    def leave_to_parent(self) -> None:
        """A child's copy of the socket would keep the session, and its locks, after the parent has died."""
        with suppress(self.driver.Error), open(os.devnull, "rb") as nothing:  # noqa: PTH123
            os.dup2(nothing.fileno(), self.driver.fileno(), inheritable=False)


def session_of(pooled: Any) -> Session:
    session: Session | None = pooled.info.get("statedeck")
    if session is None:
        session = pooled.info["statedeck"] = Session(pooled.dbapi_connection)
    return session


def stop_preparing(driver: Any) -> None:
    """psycopg prepares what it has run five times, under a name that a pooler's other clients use too."""
    if hasattr(driver, "prepare_threshold"):
        driver.prepare_threshold = None
