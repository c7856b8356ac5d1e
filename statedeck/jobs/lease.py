"""A worker's hold on a job.

Each write names the lease's token, which a takeover or a cancellation changes. So a worker that has been
replaced can save nothing, whatever its own clock says.

Where the database has one writer, anyone's long transaction holds up a renewal. One that began in time
keeps the lease until it is stored.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager
from datetime import datetime
from typing import ClassVar, Protocol

from msgspec.structs import replace

from statedeck.engine import Run
from statedeck.errors import ExecutionLeaseLostError
from statedeck.jobs.outcomes import Ending, Outcome, Result, Retry, Snooze
from statedeck.jobs.retrying import backed_off
from statedeck.records import RetryPolicy
from statedeck.runtime.services import Services
from statedeck.store import Transaction
from statedeck.store.jobs import Job, JobUpdate, LeaseRenewal
from statedeck.store.transaction import StaleWriteError

# How long a run waits for the one writer. To give up is to run a command again.
_WRITER_PATIENCE_SECONDS = 3600.0


class Holder(Protocol):
    """What a lease needs of the `Kind` that runs under it."""

    what: ClassVar[str]
    services: Services
    saved_run: Run | None

    def policy(self) -> RetryPolicy: ...
    def is_wanted_again(self, transaction: Transaction) -> bool: ...
    def save(self, transaction: Transaction, before: Job, after: Job | None) -> None: ...


class Lease:
    """One thread runs the job, and another may call `renew` beside it."""

    def __init__(
        self, kind: Holder, claimed: Job, may_go_on: Callable[[], bool], was_cut_short: bool
    ) -> None:
        assert claimed.due_at is not None and claimed.lease_token is not None
        self.job = claimed
        # False once the worker is stopping. A job that can pause should then snooze.
        self.may_go_on = may_go_on
        # Whether the attempt before this one ended with its worker.
        self.was_cut_short = was_cut_short
        # While the instance is locked nobody can claim it, and on SQLite a write would wait for ourselves.
        self.holds_instance = False
        # Set by `finish`. It stands unless that transaction then raises.
        self.result: Result | None = None
        self._kind, self._services, self._token = kind, kind.services, claimed.lease_token
        self._until = self._stored_until = claimed.due_at
        self._is_renewing = False

    @property
    def needs_renewal(self) -> bool:
        """Goes by what is stored: a write that had to wait may have put back an earlier end."""
        options = self._services.options
        return self._stored_until - options.now() <= options.lease * 2 / 3

    def check(self) -> None:
        is_safe = self._is_renewing or self.holds_instance
        if not is_safe and self._services.options.now() >= self._until:
            raise self.lost()

    def lost(self) -> ExecutionLeaseLostError:
        return ExecutionLeaseLostError(
            f"The lease on the {self._kind.what} {self.job.key} ran out or was taken over, or it was "
            "cancelled, so this worker saves nothing. A long command should call ctx.durable.heartbeat()."
        )

    def transaction(self, is_brief: bool = False) -> AbstractContextManager[Transaction]:
        store, seconds = self._services.store, self._services.options.lock_seconds
        seconds = max(seconds, _WRITER_PATIENCE_SECONDS) if store.has_one_writer else seconds
        return store.brief_transaction(seconds) if is_brief else store.transaction(seconds)

    def confirm(self) -> None:
        """Raises unless the stored job still has this lease."""
        stored = self._services.store.get_job(self.job.kind, self.job.key)
        if stored is None or stored.lease_token != self._token:
            raise self.lost()

    def renew(self) -> None:
        self.check()
        if self.holds_instance:
            self._extend()
            return
        with self._services.store.renewing(self._token) as is_announced:
            if not is_announced:
                self._extend()
                return
            self._is_renewing = True
            try:
                self._extend()
                while self.needs_renewal and not self.holds_instance:  # It had to wait.
                    self._extend()
            finally:
                self._is_renewing = False

    def _extend(self) -> None:
        until = self._end_from_now()
        if not self.holds_instance:
            self.confirm()  # A refused write would be an error in PostgreSQL's log.
            try:
                with self.transaction() as transaction:
                    transaction.write(LeaseRenewal(self.job, until))
            except StaleWriteError:
                raise self.lost() from None
            self._stored_until = until
        self._until = max(self._until, until)

    def _end_from_now(self) -> datetime:
        return self._services.options.now() + self._services.options.lease

    def write(self, transaction: Transaction, has_progressed: bool = False) -> None:
        """Lets the transaction commit only under this lease, and renews it. Progress restarts the count."""
        after = replace(self._counted(has_progressed), due_at=(until := self._end_from_now()))
        transaction.write(JobUpdate(after, self.job))

        def adopt() -> None:
            self.job, self._stored_until, self._until = after, until, max(self._until, until)

        transaction.after_commit(adopt)

    def _counted(self, has_progressed: bool) -> Job:
        return replace(self.job, attempts=1, last_error=None) if has_progressed else self.job

    def finish(self, transaction: Transaction, outcome: Outcome, has_progressed: bool = False) -> None:
        """Ends the attempt in the caller's transaction, which then commits only under this lease."""
        kind, job, now = self._kind, released(self._counted(has_progressed)), self._services.options.now()
        after = None
        if isinstance(outcome, Retry):
            after, error = backed_off(job, outcome, kind.policy(), self._services.options), outcome.error
            whose = job.instance_uuid or job.key
            transaction.after_commit(lambda: self._services.log_failure(kind.what, whose, error))
        elif (is_wanted := kind.is_wanted_again(transaction)) or isinstance(outcome, Snooze):
            until = outcome.until if isinstance(outcome, Snooze) and not is_wanted else now
            after = replace(job, due_at=until, attempts=0, last_error=None)
        kind.save(transaction, self.job, after)
        self.result = result_of(kind, job, after)

    def end(self, outcome: Outcome) -> Result:
        """Ends the attempt in a transaction of its own."""
        with self.transaction(is_brief=True) as transaction:
            self.finish(transaction, outcome)
        assert self.result is not None
        return self.result


def released(job: Job) -> Job:
    return replace(job, started_at=None, lease_token=None, is_cancelled=False, is_wanted_again=False)


def result_of(kind: Holder, job: Job, after: Job | None) -> Result:
    ending: Ending = "done"
    if after is not None:
        ending = "parked" if after.parked_at else "retrying" if after.attempts else "snoozed"
    error = after.last_error if after else None
    return Result(
        job.kind, job.key, ending, job.instance_uuid, error, after, None if error else kind.saved_run
    )
