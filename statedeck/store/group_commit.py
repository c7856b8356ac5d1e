"""Lets the threads of one process share a SQLite commit, each succeeding or failing alone."""

import sqlite3
import threading
import time

from statedeck.errors import WorkflowError
from statedeck.store.driver_errors import DriverErrors
from statedeck.store.relay import PATIENCE_SECONDS, Relay
from statedeck.store.sqlite_connections import BareConnections, retry_while_busy
from statedeck.store.transaction import busy
from statedeck.store.write_set import WriteSet


class _Caller:
    """It is woken once: to lead, or with the outcome of its batch."""

    __slots__ = ("alarm", "batch", "error")

    def __init__(self, batch: WriteSet) -> None:
        self.batch = batch
        self.error: BaseException | None = None
        self.alarm = threading.Lock()
        self.alarm.acquire()


class GroupCommit:
    """One caller leads: it writes the batches of everyone waiting, in one transaction."""

    def __init__(self, connections: BareConnections, errors: DriverErrors, path: str) -> None:
        self._connections = connections
        self._errors = errors
        self._path = path
        self._mutex = threading.Lock()
        self._waiting: list[_Caller] = []
        self._leader: _Caller | None = None
        self._group: list[_Caller] = []  # Those whose batches the leader has taken.
        self._relay = Relay()

    def commit(self, batch: WriteSet, seconds: float) -> None:
        """Returns once `batch` is durable. If it raises, none of the batch was written."""
        caller, deadline = _Caller(batch), time.monotonic() + seconds
        try:
            with self._mutex:
                self._waiting.append(caller)
                self._relay.pass_on()
                self._appoint_leader()
            while not caller.alarm.acquire(timeout=PATIENCE_SECONDS):
                with self._mutex:
                    self._appoint_leader()
                    # Once a leader has taken the batch, only its outcome can be the answer.
                    is_held_up = caller in self._waiting and self._leader not in (None, caller)
                    if is_held_up and time.monotonic() >= deadline:
                        self._waiting.remove(caller)
                        raise busy("The database", seconds)
            if self._leader is caller:
                with self._errors:
                    connection = self._connections.take()
                try:
                    self._lead(connection, max(deadline - time.monotonic(), 0))
                finally:
                    self._connections.give_back(connection)
                self._connections.checkpoint_if_due(self._path)  # Before the next leader takes the lock.
        finally:
            self._leave(caller)
        if caller.error is not None:
            raise caller.error

    def _appoint_leader(self) -> None:
        # While a relay runs, more callers are on their way to share the commit.
        if not self._relay.is_running() and self._leader is None and self._waiting:
            self._leader = self._waiting[-1]  # The last to arrive may be this thread, which saves a switch.
            self._leader.alarm.release()

    def _leave(self, caller: _Caller) -> None:
        with self._mutex:
            if caller in self._waiting:
                self._waiting.remove(caller)
            if self._leader is caller:
                if self._group != [caller]:
                    self._relay.start(each.alarm.release for each in self._group if each is not caller)
                self._leader, self._group = None, []
                self._appoint_leader()

    def _lead(self, connection: sqlite3.Connection, seconds: float) -> None:
        with self._errors:
            retry_while_busy(connection, "BEGIN IMMEDIATE", seconds)
        try:
            with self._mutex:
                self._group, self._waiting = self._waiting, []
            with self._errors:
                self._write_group(connection, self._group, seconds)
                connection.execute("COMMIT")
        except BaseException as error:
            interrupted = WorkflowError("The commit that this call shared was interrupted.")
            for caller in self._group:
                caller.error = error if isinstance(error, Exception) else interrupted
            raise

    def _write_group(self, connection: sqlite3.Connection, group: list[_Caller], seconds: float) -> None:
        if len(group) == 1:
            group[0].batch.send(connection.executemany)
            return
        merged = WriteSet()
        for caller in group:
            merged.extend(caller.batch)
        try:
            merged.send(connection.executemany)  # With no savepoint, which would copy each page it changes.
        except Exception:
            if not connection.in_transaction:
                raise
            connection.execute("ROLLBACK")
            retry_while_busy(connection, "BEGIN IMMEDIATE", seconds)
            for caller in group:
                caller.error = self._try(connection, caller.batch)

    def _try(self, connection: sqlite3.Connection, batch: WriteSet) -> Exception | None:
        connection.execute("SAVEPOINT batch")
        try:
            with self._errors:
                batch.send(connection.executemany)
        except Exception as error:
            if not connection.in_transaction:  # A full disk ends the transaction for everyone.
                raise
            connection.execute("ROLLBACK TO batch")
            return error
        return None
