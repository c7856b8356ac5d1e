"""Fires an event that nobody sends: a timeout or a join. Each succeeds or fails alone.

The instance is locked and checked again first, which keeps two workers from firing the same one twice. If a
command raises, or the process dies before the commit, it runs again.
"""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable
from typing import ClassVar, NamedTuple

from statedeck.definition import Definition, State, Transition
from statedeck.engine import Run
from statedeck.errors import WorkflowError
from statedeck.records import BusinessFailure, FailedAttempt, SweepResult, TimeoutFailure, TimeoutRetry
from statedeck.runtime.effects import LiveEffects
from statedeck.runtime.failures import describe_failure
from statedeck.runtime.services import Services, log
from statedeck.store import Locked, Transaction


class Fired(NamedTuple):
    """How one went: its run, or its error with the retry that was recorded."""

    uuid: str
    run: Run | None = None
    error: str | None = None
    retry: TimeoutRetry | None = None


class _Failure(NamedTuple):
    error: Exception
    attempt: FailedAttempt | None


class Firing(ABC):
    what: ClassVar[str]

    def __init__(self, services: Services, uuid: str) -> None:
        self.services = services
        self.uuid = uuid

    @abstractmethod
    def lock_if_due(self, transaction: Transaction) -> Locked | None: ...

    @abstractmethod
    def event_of(self, state: State) -> Transition | None: ...

    @abstractmethod
    def calls(self, transaction: Transaction, locked: Locked) -> LiveEffects: ...

    @abstractmethod
    def run_and_save(
        self, transaction: Transaction, locked: Locked, rules: Definition, calls: LiveEffects
    ) -> Run: ...

    @abstractmethod
    def back_off(
        self, transaction: Transaction, locked: Locked, error: str, attempt: FailedAttempt | None
    ) -> TimeoutRetry:
        """Notes the failure without touching `version`, so that an open page does not go stale."""

    def try_lock(self, transaction: Transaction) -> Locked | None:
        is_running = self.uuid in transaction.running_events
        return None if is_running else transaction.lock_instance(self.uuid, wait=False)

    def fire(self) -> list[Fired]:
        """The list is empty if the instance is gone, no longer due or locked by someone else."""
        locked: Locked | None = None
        failure: _Failure | None = None
        try:
            with self.services.transaction() as transaction:
                if (locked := self.lock_if_due(transaction)) is None:
                    return []
                outcome = self._attempt(transaction, locked)
                if isinstance(outcome, Run):
                    return [Fired(self.uuid, outcome)]
                failure = outcome
                return [self._record(transaction, locked, failure)]
        except Exception as error:
            failure = failure or _Failure(error, None)
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            # From sys.exit() or a cancelled task. With no backoff, a worker would repeat it forever.
            stand_in = WorkflowError(f"The {self.what} was cut short by {type(error).__name__}.")
            self._record_apart(locked, _Failure(stand_in, None))
            raise
        return [self._record_apart(locked, failure)]

    def _attempt(self, transaction: Transaction, locked: Locked) -> Run | _Failure:
        """Runs in a savepoint, so that a failure is undone while the lock is kept."""
        try:
            rules = self.services.catalog.governing(locked.instance, locked.current_version)
        except Exception as error:
            return _Failure(error, None)
        calls = self.calls(transaction, locked)
        transaction.running_events[self.uuid] = None
        try:
            with transaction.savepoint():
                return self.run_and_save(transaction, locked, rules, calls)
        except Exception as error:
            event = self.event_of(rules.states[locked.instance.current_state])
            return _Failure(error, calls.failed(error, event.name if event else None, rules.version))
        finally:
            del transaction.running_events[self.uuid]

    def _record(self, transaction: Transaction, locked: Locked, failure: _Failure) -> Fired:
        text = describe_failure(failure.error)
        retry = self.back_off(transaction, locked, text, failure.attempt)
        transaction.after_commit(lambda: self.services.log_failure(self.what, self.uuid, failure.error))
        return Fired(self.uuid, error=text, retry=retry)

    def _record_apart(self, locked: Locked | None, failure: _Failure) -> Fired:
        """Records a failure that took its transaction with it, if the instance is still as it was."""
        try:
            if locked is not None:
                with self.services.transaction() as transaction:
                    # Waits for it. Workers that each take the lock and lose it would else never back off.
                    transaction.lock_instance(self.uuid)
                    again = self.lock_if_due(transaction)
                    if again is not None and again.instance == locked.instance:
                        return self._record(transaction, again, failure)
        except Exception as error:
            ids = {"instance_uuid": self.uuid}
            log.warning("The failure of a %s was not recorded: %s", self.what, error, extra=ids)
        self.services.log_failure(self.what, self.uuid, failure.error)
        return Fired(self.uuid, error=describe_failure(failure.error))


def summarize(fired: Iterable[Fired]) -> SweepResult:
    """Keeps no run, so a long sweep holds only one batch of contexts at a time."""
    outcomes, business_failed, failures = Counter[str](), [], []
    for uuid, run, error, retry in fired:
        if run is not None and run.history:
            outcome = run.outcome
            outcomes[outcome] += 1
            if outcome == "failure":
                business_failed.append(BusinessFailure(uuid, run.instance.current_state))
        elif error is not None:
            failures.append((uuid, error, retry))
    return SweepResult(
        processed=outcomes["success"] + outcomes["failure"],
        rejected=outcomes["guard-rejected"],
        business_failed=business_failed,
        failed=[
            TimeoutFailure(uuid, error, retry.attempts, retry.retry_at)
            if retry
            else TimeoutFailure(uuid, error)
            for uuid, error, retry in failures
        ],
        parked=[TimeoutFailure(uuid, error) for uuid, error, retry in failures if retry and retry.parked_at],
    )
