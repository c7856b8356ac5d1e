"""A worker's hold on an execution.

Each write names the revision that the worker last saw, and a claim or a cancellation moves that on. So a
worker that has been replaced can save nothing, whatever its own clock says.
"""

from typing import Any

from msgspec.structs import replace

from statedeck.errors import ExecutionLeaseLostError
from statedeck.runtime.services import Services
from statedeck.store import Transaction
from statedeck.store.durable import Progress, ProgressUpdate
from statedeck.store.transaction import StaleWriteError


class Lease:
    """One thread runs the execution, and another may call `renew` beside it."""

    def __init__(self, services: Services, claimed: Progress) -> None:
        assert claimed.lease_until is not None
        self._services = services
        self.progress = claimed
        self._until = claimed.lease_until
        # While the instance is locked nobody can claim it, and on SQLite a write would wait for ourselves.
        self.holds_instance = False

    @property
    def needs_renewal(self) -> bool:
        options = self._services.options
        return self._until - options.now() <= options.lease * 2 / 3

    def check(self) -> None:
        if self._services.options.now() >= self._until:
            raise self.lost()

    def lost(self) -> ExecutionLeaseLostError:
        return ExecutionLeaseLostError(
            f"The lease on execution {self.progress.execution_uuid} ran out or was taken over, so this "
            "worker saves nothing. A long command should call ctx.durable.heartbeat()."
        )

    def renew(self) -> None:
        """Keeps the revision, so that it never makes the running thread's next write stale."""
        self.check()
        progress, until = self.progress, self._services.options.now() + self._services.options.lease
        if progress.lease_token is None:
            raise self.lost()
        if not self.holds_instance:
            try:
                with self._services.transaction() as transaction:
                    transaction.write(ProgressUpdate(replace(progress, lease_until=until), progress.revision))
            except StaleWriteError:
                raise self.lost() from None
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
        self.progress, self._until = committed, committed.lease_until or self._until
