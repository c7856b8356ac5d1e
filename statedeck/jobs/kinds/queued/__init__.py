"""A queued event, or a child's initial chain. Its key is its execution's UUID.

A checkpoint follows each command, so a crash resumes at the first unfinished one.
"""

from collections.abc import Iterable
from datetime import timedelta
from itertools import islice
from typing import Literal

from msgspec.structs import replace

from statedeck import engine
from statedeck.data import JsonObject
from statedeck.definition.model import ON_ENTER
from statedeck.engine import Run
from statedeck.errors import InvalidArgumentError, WorkflowError
from statedeck.jobs.kind import Host, Kind
from statedeck.jobs.kinds.queued.attempt import Attempt
from statedeck.jobs.lease import Lease
from statedeck.jobs.outcomes import Ending, Outcome, Snooze
from statedeck.jobs.queue import work
from statedeck.records import Instance, PollFailure, PollResult, RetryPolicy
from statedeck.runtime import incidents
from statedeck.runtime.declaring import Offer
from statedeck.runtime.idempotency import with_unknown_calls
from statedeck.runtime.parent_end import is_doomed
from statedeck.runtime.saving import save
from statedeck.runtime.services import lock_for_writing
from statedeck.store import InstanceUpdate, Locked, Transaction
from statedeck.store.durable import Queued, StoredExecution
from statedeck.store.jobs import QUEUED, Job, JobDeletion
from statedeck.text import quote

# How long it steps aside for the job that terminates its instance.
_UNTIL_TERMINATED = timedelta(seconds=10)


class QueuedEvent(Kind):
    name = QUEUED
    what = "queued event"
    log_field = "execution_uuid"

    _locked: Locked | None = None
    _claimed: StoredExecution | None = None
    _attempt: Attempt | None = None

    def _stored(self) -> StoredExecution:
        stored = self.services.store.get_execution(self.key)
        if stored is None:
            raise InvalidArgumentError(f"There is no execution {quote(self.key)}.")
        return stored

    def policy(self) -> RetryPolicy:
        return (self._attempt.queued if self._attempt else self._stored().queued).policy

    def lock(self, transaction: Transaction, wait: bool) -> bool:
        uuid = self.instance_uuid
        if uuid is None and (job := self.read(transaction)) is not None:
            uuid = job.instance_uuid
        if uuid is None:
            return True
        transaction.expect_execution(uuid=self.key)
        if wait:
            self._locked = lock_for_writing(transaction, uuid)
        elif uuid not in transaction.running_events:
            self._locked = transaction.lock_instance(uuid, wait=False)
        return self._locked is not None

    def read(self, transaction: Transaction) -> Job | None:
        job, self._claimed = self.services.store.get_job_and_execution(self.key)
        return job

    def is_wanted_again(self, transaction: Transaction) -> bool:
        return False

    def run(self, lease: Lease) -> Outcome:
        assert self._locked is not None
        # A checkpoint takes no lock, so the worker before may have saved one up to the claim's commit.
        stored = self.services.store.get_execution(self.key) if lease.was_cut_short else self._claimed
        if stored is None or stored.progress.is_finished:
            raise lease.lost()
        services, internals, may_go_on = self.services, self._locked.internals, lease.may_go_on
        if is_doomed(services, internals):
            return Snooze(services.options.now() + _UNTIL_TERMINATED)
        lease.may_go_on = lambda: may_go_on() and not is_doomed(services, internals)
        self._attempt = Attempt(self, lease, stored, self._locked)
        return self._attempt.run()

    def save(self, transaction: Transaction, before: Job, after: Job | None) -> None:
        """Parking opens an incident, and a retry resolves it."""
        failed = self._attempt and self._attempt.failed
        has_open_calls = failed and self._attempt and self._attempt.scope.has_calls
        # First, since on SQLite a read after a write takes the write lock early.
        if after is not None and (before.parked_at or after.parked_at or has_open_calls):
            self._note_on_instance(transaction, after)
        super().save(transaction, before, after)
        transaction.write(*([failed] if failed else []))

    def _note_on_instance(self, transaction: Transaction, job: Job) -> None:
        assert job.instance_uuid is not None
        (instance, _, internals), attempt = lock_for_writing(transaction, job.instance_uuid), self._attempt
        internals = incidents.resolve(attempt.scope.left_open(internals) if attempt else internals, QUEUED)
        if job.parked_at is not None:
            event_name, failed = (
                self._stored().queued.event_name or ON_ENTER,
                attempt.failed if attempt else None,
            )
            internals = incidents.job_failed(
                internals,
                instance,
                QUEUED,
                event_name,
                job.last_error or "",
                failed,
                job.parked_at,
                is_parked=True,
            )
        transaction.write(InstanceUpdate(instance, instance.version, internals))

    def cancel(self, transaction: Transaction, job: Job) -> None:
        """Frees the instance, unchanged. What its commands did elsewhere is not undone."""
        assert self._locked is not None
        (instance, current_version, internals), (queued, before) = self._locked, self._stored()
        rules = self.services.catalog.rules_of(instance, current_version)
        transaction.write(JobDeletion(job), before.cancelled(self.services.options.now()))
        freed = replace(internals, execution=None)
        if job.is_running and rules.makes_calls:
            tried_at = queued.first_tried_at or queued.created_at
            for state in self._states_of_calls(instance, queued):
                freed = with_unknown_calls(freed, queued.event_name or ON_ENTER, tried_at, state)
        save(self.services, transaction, self._locked, rules, Run(instance, [], []), internals=freed)

    def _states_of_calls(self, instance: Instance, queued: Queued) -> Iterable[str | None]:
        if instance.configuration is None or queued.event_name is None:
            return [None]
        rules = self.services.catalog.version(queued.workflow_name, queued.definition_version)
        return Offer(rules, instance, engine.find_event(rules, instance, queued.event_name)).declarations

    def describe(self) -> JsonObject:
        return {"execution": self.key, "event": self._stored().queued.event_name}

    def why_not(self, action: Literal["retried", "cancelled"]) -> str:
        status = self._stored().progress.status
        if action == "retried":
            return f"Only a parked execution can be retried. This one is {status}."
        return f"This execution cannot be cancelled: it is already {status}."


KIND = QueuedEvent


def process_executions(runtime: Host, limit: int) -> PollResult:
    """Runs at most one command of each due execution."""
    if runtime.services.store.current_transaction() is not None:
        raise WorkflowError(
            "process_pending_executions cannot run inside a transaction, since each checkpoint must commit."
        )
    found = list(islice(QueuedEvent.find(runtime.services, runtime.services.options.now(), set()), limit))
    results = [work(runtime, QueuedEvent, each.key, may_go_on=lambda: False) for each in found]

    def ended(*endings: Ending) -> list[str]:
        return [each.key for each in results if each.ending in endings]

    return PollResult(
        processed=sum(each.was_claimed for each in results),
        progressed=ended("snoozed"),
        completed=ended("done"),
        retrying=ended("retrying"),
        parked=ended("parked"),
        skipped=ended("skipped", "idle", "cancelled"),
        failed=[PollFailure(each.key, each.error or "") for each in results if each.ending == "failed"],
    )
