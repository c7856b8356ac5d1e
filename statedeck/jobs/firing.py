"""What timers and joins share: each fires an event that nobody sends, all or nothing, under its lock.

Both belong to one visit to a state. So between attempts they are kept on the instance, where leaving the
state ends them at no cost, and they have a row among the jobs only from a claim to the end of that attempt.
The lock is held while the commands run, so no other worker tries again before they have returned, however
long ago the lease ran out. An instance's timers and joins share that lock, so they are claimed one at a time,
but each has its own attempts, incident and idempotency keys.
"""

from abc import abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from typing import ClassVar, Literal, NamedTuple

from msgspec.structs import replace

from statedeck.definition import Definition
from statedeck.engine import Run
from statedeck.errors import ExecutionLeaseLostError, WorkflowError
from statedeck.jobs.kind import Kind
from statedeck.jobs.lease import Lease, released
from statedeck.jobs.outcomes import Done, Outcome, Result, Retry
from statedeck.records import (
    BusinessFailure,
    FailedAttempt,
    Instance,
    SweepResult,
    TimeoutFailure,
    TimeoutRetry,
)
from statedeck.runtime import incidents
from statedeck.runtime.declaring import Offer
from statedeck.runtime.effects import LiveEffects
from statedeck.runtime.failures import describe_failure
from statedeck.runtime.idempotency import IdempotencyScope, with_unknown_calls
from statedeck.runtime.parent_end import awaits_its_fate
from statedeck.runtime.services import log
from statedeck.store import Locked, Transaction
from statedeck.store.durable import Internals
from statedeck.store.jobs import Job, JobDeletion


class Declared(NamedTuple):
    """Which timer or join. `event` is empty for a deadline that has outlived its timeout."""

    state: str
    event: str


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
    def candidates(self, locked: Locked) -> Iterable[Declared]:
        """The first that is due is claimed."""

    @abstractmethod
    def is_due(self, locked: Locked, at: Declared) -> bool: ...

    @abstractmethod
    def retry_of(self, locked: Locked, at: Declared) -> TimeoutRetry | None:
        """How its earlier attempts went."""

    @abstractmethod
    def effects(self, transaction: Transaction, locked: Locked, at: Declared) -> LiveEffects: ...

    @abstractmethod
    def fire(
        self,
        transaction: Transaction,
        locked: Locked,
        rules: Definition,
        at: Declared,
        effects: LiveEffects,
        tried_at: datetime | None,
    ) -> Run:
        """Runs the event and saves it. With `tried_at`, its handlers see that as the time."""

    @abstractmethod
    def note_failure(
        self,
        transaction: Transaction,
        locked: Locked,
        at: Declared,
        internals: Internals,
        retry: TimeoutRetry,
    ) -> None:
        """Leaves `version` alone, so that an open page does not go stale."""

    def dismiss(self, transaction: Transaction, locked: Locked | None) -> None:
        """Called when a scan found it, and it turns out not to be due."""

    def lock_instance(self, transaction: Transaction, wait: bool) -> Locked | None:
        locked = None if self.key in transaction.running_events else transaction.lock_instance(self.key, wait)
        return locked and self.services.catalog.adopted(locked)

    def lock(self, transaction: Transaction, wait: bool) -> bool:
        """An instance that has been deleted needs no lock."""
        self._locked = self.lock_instance(transaction, wait)
        return self._locked is not None or self.services.store.get_internals(self.key) is None

    def read(self, transaction: Transaction) -> Job | None:
        if (claimed := super().read(transaction)) is not None:
            return claimed
        locked = self._locked
        if locked is None or (at := next(self._due(locked), None)) is None:
            self.dismiss(transaction, locked)
            return None
        job = Job(self.name, self.key, self.services.options.now(), self.key, state=at.state, event=at.event)
        retry = self.retry_of(locked, at)
        return job if retry is None else replace(job, attempts=retry.attempts, last_error=retry.last_error)

    def _due(self, locked: Locked, only: Declared | None = None) -> Iterator[Declared]:
        candidates = () if awaits_its_fate(self.services, locked.internals) else self.candidates(locked)
        return (at for at in candidates if only in (None, at) and self.is_due(locked, at))

    def _still_due(self, locked: Locked, claimed: Job) -> Declared | None:
        """With no configuration there is only one, which other rules may have renamed."""
        is_named = locked.instance.configuration is not None
        return next(
            self._due(locked, Declared(claimed.state or "", claimed.event or "") if is_named else None), None
        )

    def is_wanted_again(self, transaction: Transaction) -> bool:
        return False

    def run(self, lease: Lease) -> Outcome:
        try:
            with self.services.transaction() as transaction:
                assert self._locked is not None
                transaction.ask_for_reserve(
                    f"{self.name} {self._locked.instance.workflow_name} {lease.job.state}"
                )
                outcome = self._attempt(transaction, lease)
                lease.finish(transaction, outcome)
            return outcome
        except Exception as error:
            if self._ran_on is not None or isinstance(error, ExecutionLeaseLostError):
                raise
            # It never got the lock, so the attempt does not count.
            text, ids = describe_failure(error), {"instance_uuid": self.key}
            log.warning("The %s of %s could not begin: %s", self.what, self.key, text, extra=ids)
            lease.result = replace(lease.end(Done()), ending="failed", error=text)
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
        if locked is None or (at := self._still_due(locked, lease.job)) is None:
            return Done()
        self._ran_on = locked
        rules = self.services.catalog.governing(locked.instance, locked.current_version)
        effects = self.effects(transaction, locked, at)
        if locked.instance.configuration is not None and (
            event := rules.states[at.state].events.get(at.event)
        ):
            effects.offer = Offer(rules, locked.instance, event, is_alone=True)
        self._scope = effects.scope
        # If it dies, the time of the claim is all that the next attempt has to make the same requests from.
        tried_at = effects.scope.first_tried_at or (lease.job.started_at if rules.makes_calls else None)
        transaction.running_events[self.key] = None
        try:
            with transaction.savepoint():  # So that a failure is undone while the lock is kept.
                self.saved_run = self.fire(transaction, locked, rules, at, effects, tried_at)
            return Done()
        except Exception as error:
            self._failed_attempt = effects.failed(error, at.event or None, rules.version)
            return Retry(error)
        finally:
            del transaction.running_events[self.key]

    def save(self, transaction: Transaction, before: Job, after: Job | None) -> None:
        if after is not None and after.is_running:
            transaction.write(after)
            return
        # Waits for it. Workers that each take the lock and lose it would else never back off.
        locked = None if after is None else self.lock_instance(transaction, wait=True)
        if after is not None and locked is not None:
            at = self._still_due(locked, before)
            if at is not None and self._is_same_visit(locked, at, before):
                self._back_off(transaction, locked, at, before, after)
        transaction.write(JobDeletion(before))

    def _is_same_visit(self, locked: Locked, at: Declared, claimed: Job) -> bool:
        instance = locked.instance
        if self._ran_on is not None and instance.configuration is None:
            return instance == self._ran_on.instance
        return claimed.started_at is not None and instance.entered_at[at.state] <= claimed.started_at

    def _back_off(
        self, transaction: Transaction, locked: Locked, at: Declared, before: Job, after: Job
    ) -> None:
        assert after.last_error is not None and before.started_at is not None
        instance, current_version, internals = locked
        attempt, rules = self._failed_attempt, self.services.catalog.rules_of(instance, current_version)
        if self._scope is not None:
            internals = self._scope.left_open(internals)
        elif at.event and rules.makes_calls:
            internals = with_unknown_calls(
                internals, at.event, before.started_at, state_of_calls(instance, at)
            )
        internals = incidents.job_failed(
            *(internals, instance, self.name, at.event or None, after.last_error, attempt),
            self.services.options.now(),
            is_parked=after.parked_at is not None,
            is_cancelled=before.is_cancelled,
            state=at.state,
        )
        self.note_failure(transaction, locked, at, internals, retry_after(after))
        transaction.write(*([attempt] if attempt else []))

    def cancel(self, transaction: Transaction, job: Job) -> None:
        """Parks it, since it would otherwise be due again at once."""
        error, now = f"The {self.what} was cancelled while it ran.", self.services.options.now()
        parked = replace(released(job), due_at=None, parked_at=now, last_error=error)
        self.save(transaction, replace(job, is_cancelled=True), parked)


def state_of_calls(instance: Instance, at: Declared) -> str | None:
    """What its seed and its open calls are kept under."""
    return None if instance.configuration is None else at.state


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
