"""A worker's hold on an execution.

Each write names the revision that the worker last saw, and a claim or a cancellation moves that on. So a
worker that has been replaced can save nothing, whatever its own clock says.

Where the database has one writer, anyone's long transaction holds up a renewal. One that began in time
vouches for the worker until it is stored, and meanwhile the lease does not run out.
"""

from contextlib import AbstractContextManager, suppress
from typing import Any

from msgspec.structs import replace

from statedeck.errors import ExecutionLeaseLostError
from statedeck.runtime.services import Services
from statedeck.store import Transaction
from statedeck.store.durable import Progress, ProgressUpdate
from statedeck.store.transaction import StaleWriteError

# How long a run waits for the one writer. To give up is to run a command again.
_WRITER_PATIENCE_SECONDS = 3600.0


class Lease:
    """One thread runs the execution, and another may call `renew` beside it."""

    def __init__(self, services: Services, claimed: Progress) -> None:
        assert claimed.lease_until is not None
        self._services = services
        self.progress = self._renewed = claimed
        self._until = claimed.lease_until
        self._is_vouched_for = False
        # While the instance is locked nobody can claim it, and on SQLite a write would wait for ourselves.
        self.holds_instance = False

    @property
    def needs_renewal(self) -> bool:
        """Goes by what is stored: a write that had to wait may have put back an earlier end."""
        options, stored = self._services.options, max(self._renewed, self.progress, key=lambda p: p.revision)
        return stored.lease_until is not None and stored.lease_until - options.now() <= options.lease * 2 / 3

    def check(self) -> None:
        if not self._is_vouched_for and self._services.options.now() >= self._until:
            raise self.lost()

    def lost(self) -> ExecutionLeaseLostError:
        return ExecutionLeaseLostError(
            f"The lease on execution {self.progress.execution_uuid} ran out or was taken over, so this "
            "worker saves nothing. A long command should call ctx.durable.heartbeat()."
        )

    def transaction(self) -> AbstractContextManager[Transaction]:
        store, seconds = self._services.store, self._services.options.lock_seconds
        return store.transaction(max(seconds, _WRITER_PATIENCE_SECONDS) if store.has_one_writer else seconds)

    def renew(self) -> None:
        self.check()
        if self.holds_instance:
            self._extend()
            return
        with self._services.store.vouching(self.progress.execution_uuid) as is_vouching:
            if not is_vouching:
                self._extend()
                return
            self._is_vouched_for = True
            try:
                self._extend()
                while self.needs_renewal and not self.holds_instance:  # It had to wait.
                    self._extend()
            finally:
                self._is_vouched_for = False

    def _extend(self) -> None:
        """Keeps the revision, so that it never makes the running thread's next write stale."""
        until, token = self._services.options.now() + self._services.options.lease, self.progress.lease_token
        while not self.holds_instance:
            stored = self._services.store.get_execution(self.progress.execution_uuid)
            if token is None or stored is None or stored.progress.lease_token != token:
                raise self.lost()
            renewed = replace(stored.progress, lease_until=until)
            with suppress(StaleWriteError):  # The token tells whose write came first.
                with self.transaction() as transaction:
                    transaction.write(ProgressUpdate(renewed, renewed.revision))
                self._renewed = renewed
                break
        self._until = max(self._until, until)

    def write(self, transaction: Transaction, **changes: Any) -> None:
        """Renews the lease if the status stays "running", and otherwise gives it up."""
        self.check()
        now, before = self._services.options.now(), self.progress
        after = replace(before, revision=before.revision + 1, updated_at=now, **changes)
        if after.status == "running":
            after = replace(after, lease_until=now + self._services.options.lease)
        else:
            after = replace(after, lease_token=None, lease_until=None)
        transaction.write(ProgressUpdate(after, before.revision))
        transaction.after_commit(lambda: self._adopt(after))

    def _adopt(self, committed: Progress) -> None:
        self.progress, self._until = committed, max(self._until, committed.lease_until or self._until)
