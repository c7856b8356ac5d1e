"""Lets the threads of one process share a SQLite commit, each succeeding or failing alone."""

import sqlite3
import threading
import time
from dataclasses import dataclass

from statedeck.errors import WorkflowError
from statedeck.store.driver_errors import DriverErrors
from statedeck.store.rows import UPDATE_INSTANCE, Batch, insert_statement
from statedeck.store.sqlite_connections import BareConnections, retry_while_busy
from statedeck.store.transaction import busy, stale_write


@dataclass(slots=True, eq=False)
class _Caller:
    batch: Batch
    done: bool = False
    error: BaseException | None = None


class GroupCommit:
    """The first caller to arrive leads: it writes the batches of everyone waiting, in one transaction."""

    def __init__(self, connections: BareConnections, errors: DriverErrors) -> None:
        self._connections = connections
        self._errors = errors
        self._turn = threading.Condition(threading.Lock())
        self._waiting: list[_Caller] = []
        self._has_leader = False

    def commit(self, batch: Batch, seconds: float) -> None:
        """Returns once `batch` is durable. If it raises, none of the batch was written."""
        caller, deadline = _Caller(batch), time.monotonic() + seconds
        leads = False
        try:
            with self._turn:
                self._waiting.append(caller)
                while self._has_leader and not caller.done:
                    # Once a leader has taken the batch, only its outcome can be the answer.
                    left = deadline - time.monotonic() if caller in self._waiting else threading.TIMEOUT_MAX
                    if left <= 0:
                        self._waiting.remove(caller)
                        raise busy("The database", seconds)
                    self._turn.wait(min(left, threading.TIMEOUT_MAX))
                if not caller.done:
                    self._has_leader = leads = True
            if leads:
                with self._errors:
                    connection = self._connections.take()
                try:
                    self._lead(connection, max(round(deadline - time.monotonic(), 2), 0))
                finally:
                    self._connections.give_back(connection)
        finally:
            if leads or not caller.done:
                self._leave(caller, leads)
        if caller.error is not None:
            raise caller.error

    def _leave(self, caller: _Caller, led: bool) -> None:
        with self._turn:
            if caller in self._waiting:
                self._waiting.remove(caller)
            if led:
                self._has_leader = False
                self._turn.notify_all()

    def _lead(self, connection: sqlite3.Connection, seconds: float) -> None:
        with self._errors:
            retry_while_busy(connection, "BEGIN IMMEDIATE", seconds)
        with self._turn:
            group, self._waiting = self._waiting, []
        try:
            with self._errors:
                self._write_group(connection, group)
                connection.execute("COMMIT")
        except BaseException as error:
            interrupted = WorkflowError("The commit that this call shared was interrupted.")
            for caller in group:
                caller.error = error if isinstance(error, Exception) else interrupted
            raise
        finally:
            for caller in group:
                caller.done = True

    def _write_group(self, connection: sqlite3.Connection, group: list[_Caller]) -> None:
        if len(group) == 1:
            _write(connection, group[0].batch)
            return
        merged = Batch()
        for caller in group:
            merged.extend(caller.batch)
        if self._try(connection, merged) is not None:
            for caller in group:
                caller.error = self._try(connection, caller.batch)

    def _try(self, connection: sqlite3.Connection, batch: Batch) -> Exception | None:
        connection.execute("SAVEPOINT batch")
        try:
            with self._errors:
                _write(connection, batch)
        except Exception as error:
            if not connection.in_transaction:  # A full disk ends the transaction for everyone.
                raise
            connection.execute("ROLLBACK TO batch")
            return error
        return None


def _write(connection: sqlite3.Connection, batch: Batch) -> None:
    for into, rows in batch.inserts.items():
        connection.executemany(insert_statement(into, len(rows[0])), rows)
    updates = batch.updates
    if updates and connection.executemany(UPDATE_INSTANCE, updates).rowcount != len(updates):
        raise stale_write()
