"""What timers and joins share: each fires an event that nobody sends, all or nothing, under its lock.

Both belong to one visit to a state. So between attempts they are kept on the instance, where leaving the
state ends them at no cost, and they have a row among the jobs only from a claim to the end of that attempt.
The lock is held while the commands run, so no other worker tries again before they have returned, however
long ago the lease ran out.
"""

from abc import abstractmethod
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from typing import ClassVar, Literal

from msgspec.structs import replace

from statedeck.definition import Definition, Transition
from statedeck.engine import Run
from statedeck.errors import ExecutionLeaseLostError, WorkflowError
from statedeck.jobs.kind import Kind
from statedeck.jobs.lease import Lease, released
from statedeck.jobs.outcomes import Done, Outcome, Result, Retry
from statedeck.records import BusinessFailure, FailedAttempt, SweepResult, TimeoutFailure, TimeoutRetry
from statedeck.runtime import incidents
from statedeck.runtime.effects import LiveEffects
from statedeck.runtime.failures import describe_failure
from statedeck.runtime.idempotency import IdempotencyScope, with_unknown_calls
from statedeck.runtime.services import log
from statedeck.store import Locked, Transaction
from statedeck.store.durable import Internals
from statedeck.store.jobs import Job, JobDeletion


class Firing(Kind):
    """Its key is its instance's UUID."""

    name: ClassVar[Literal["timer", "join"]]
    log_field = "instance_uuid"
    resumes_at_once = False

    _locked: Locked | None = None
    # These are set once its commands may have run in this process.
    _ran_on: Locked | None = None
    _scope: IdempotencyScope | None = None
    _failed_attempt: FailedAttempt | None = None

    @abstractmethod
    def is_due(self, locked: Locked) -> bool: ...

    @abstractmethod
    def retry_of(self, locked: Locked) -> TimeoutRetry | None:
        """How its earlier attempts went."""

    @abstractmethod
    def event_of(self, rules: Definition, state: str) -> Transition | None: ...

    @abstractmethod
    def effects(self, transaction: Transaction, locked: Locked, event_name: str) -> LiveEffects: ...

    @abstractmethod
    def fire(
        self,
        transaction: Transaction,
        locked: Locked,
        rules: Definition,
        effects: LiveEffects,
        at: datetime | None,
    ) -> Run:
        """Runs the event and saves it. With `at`, its handlers see that as the time."""

    @abstractmethod
    def note_failure(
        self, transaction: Transaction, locked: Locked, internals: Internals, retry: TimeoutRetry
    ) -> None:
        """Leaves `version` alone, so that an open page does not go stale."""

    def dismiss(self, transaction: Transaction, locked: Locked | None) -> None:
        """Called when a scan found it, and it turns out not to be due."""

    def lock_instance(self, transaction: Transaction, wait: bool) -> Locked | None:
        return None if self.key in transaction.running_events else transaction.lock_instance(self.key, wait)

    def lock(self, transaction: Transaction, wait: bool) -> bool:
        """An instance that has been deleted needs no lock."""
        self._locked = self.lock_instance(transaction, wait)
        return self._locked is not None or self.services.store.get_internals(self.key) is None

    def read(self, transaction: Transaction) -> Job | None:
        if (claimed := super().read(transaction)) is not None:
            return claimed
        if self._locked is None or not self.is_due(self._locked):
            self.dismiss(transaction, self._locked)
            return None
        job, retry = (
            Job(self.name, self.key, self.services.options.now(), self.key),
            self.retry_of(self._locked),
        )
        return job if retry is None else replace(job, attempts=retry.attempts, last_error=retry.last_error)

    def is_wanted_again(self, transaction: Transaction) -> bool:
        return False

    def run(self, lease: Lease) -> Outcome:
        try:
            with self.services.transaction() as transaction:
                assert self._locked is not None
                claimed = self._locked.instance
                transaction.ask_for_reserve(f"{self.name} {claimed.workflow_name} {claimed.current_state}")
                outcome = self._attempt(transaction, lease)
                lease.finish(transaction, outcome)
            return outcome
        except Exception as error:
            if self._ran_on is not None or isinstance(error, ExecutionLeaseLostError):
                raise
            # It never got the lock, so the attempt does not count.
            text, ids = describe_failure(error), {"instance_uuid": self.key}
            log.warning("The %s of %s could not begin: %s", self.what, self.key, text, extra=ids)
            lease.result = lease.end(Done())._replace(ending="failed", error=text)
            return Done()
        except BaseException as error:
            # From sys.exit() or a cancelled task. With no back-off, a worker would repeat it forever.
            stand_in = WorkflowError(f"The {self.what} was cut short by {type(error).__name__}.")
            with suppress(WorkflowError):
                lease.end(Done() if isinstance(error, KeyboardInterrupt) else Retry(stand_in))
            raise

    def _attempt(self, transaction: Transaction, lease: Lease) -> Outcome:
        """The lock was let go at the claim's commit, so an event may have got in between."""
        locked = self.lock_instance(transaction, wait=True)
        lease.holds_instance = True
        lease.confirm()
        if locked is None or not self.is_due(locked):
            return Done()
        self._ran_on = locked
        rules = self.services.catalog.governing(locked.instance, locked.current_version)
        event = self.event_of(rules, locked.instance.current_state)
        effects = self.effects(transaction, locked, event.name if event else "")
        self._scope = effects.scope
        # If it dies, the time of the claim is all that the next attempt has to make the same requests from.
        at = effects.scope.first_tried_at or (lease.job.started_at if rules.makes_calls else None)
        transaction.running_events[self.key] = None
        try:
            with transaction.savepoint():  # So that a failure is undone while the lock is kept.
                self.saved_run = self.fire(transaction, locked, rules, effects, at)
            return Done()
        except Exception as error:
            self._failed_attempt = effects.failed(error, event.name if event else None, rules.version)
            return Retry(error)
        finally:
            del transaction.running_events[self.key]

    def save(self, transaction: Transaction, before: Job, after: Job | None) -> None:
        if after is not None and after.is_running:
            transaction.write(after)
            return
        # Waits for it. Workers that each take the lock and lose it would else never back off.
        locked = None if after is None else self.lock_instance(transaction, wait=True)
        if after is not None and locked is not None and self._is_as_it_was(locked, before):
            self._back_off(transaction, locked, before, after)
        transaction.write(JobDeletion(before))

    def _is_as_it_was(self, locked: Locked, claimed: Job) -> bool:
        if not self.is_due(locked):
            return False
        if self._ran_on is not None:
            return locked.instance == self._ran_on.instance
        return claimed.started_at is not None and locked.instance.last_transition_at <= claimed.started_at

    def _back_off(self, transaction: Transaction, locked: Locked, before: Job, after: Job) -> None:
        assert after.last_error is not None and before.started_at is not None
        instance, current_version, internals = locked
        attempt, rules = self._failed_attempt, self.services.catalog.rules_of(instance, current_version)
        event = self.event_of(rules, instance.current_state)
        if self._scope is not None:
            internals = self._scope.left_open(internals)
        elif event is not None and rules.makes_calls:
            internals = with_unknown_calls(internals, event.name, before.started_at)
        internals = incidents.job_failed(
            *(internals, instance, self.name, event.name if event else None, after.last_error, attempt),
            self.services.options.now(),
            is_parked=after.parked_at is not None,
            is_cancelled=before.is_cancelled,
        )
        self.note_failure(transaction, locked, internals, retry_after(after))
        transaction.write(*([attempt] if attempt else []))

    def cancel(self, transaction: Transaction, job: Job) -> None:
        """Parks it, since it would otherwise be due again at once."""
        error, now = f"The {self.what} was cancelled while it ran.", self.services.options.now()
        parked = replace(released(job), due_at=None, parked_at=now, last_error=error)
        self.save(transaction, replace(job, is_cancelled=True), parked)


def retry_after(job: Job) -> TimeoutRetry:
    return TimeoutRetry(job.attempts, job.last_error or "", job.due_at, job.parked_at)


def summarize(results: Iterable[Result]) -> SweepResult:
    """Keeps no run, so a long sweep holds only one batch of contexts at a time."""
    outcomes, business_failed, failed, parked = Counter[str](), [], [], []
    for result in results:
        uuid, run, error, job = result.key, result.run, result.error, result.job
        if run is not None and run.history:
            outcome = run.outcome
            outcomes[outcome] += 1
            if outcome == "failure":
                business_failed.append(BusinessFailure(uuid, run.instance.current_state))
        elif error is not None:
            failed.append(TimeoutFailure(uuid, error, *((job.attempts, job.due_at) if job else ())))
            if result.ending == "parked":
                parked.append(TimeoutFailure(uuid, error))
    fired = outcomes["success"] + outcomes["failure"]
    return SweepResult(fired, outcomes["guard-rejected"], business_failed, failed, parked)
