"""Does to one child what its `onParentEnd` says. The parent's last commit leaves one for each bound child.

It runs none of the application's code: an event is only queued, and then retried and parked as any other.
What it does to the child commits with the job's deletion, so it happens once.
"""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from msgspec.structs import replace

from statedeck import engine, limits
from statedeck.engine import Run, Trigger
from statedeck.errors import (
    IncompatibleDefinitionError,
    InvalidArgumentError,
    InvalidEventError,
    InvalidInputError,
    WorkflowError,
)
from statedeck.jobs.kind import Candidate, Host, Kind
from statedeck.jobs.lease import Lease
from statedeck.jobs.outcomes import Done, Outcome, Result, Snooze
from statedeck.jobs.queue import work_through
from statedeck.records import FailedAttempt, RetryPolicy, SendEvent
from statedeck.runtime import incidents
from statedeck.runtime.ids import new_uuid
from statedeck.runtime.joins import has_ended
from statedeck.runtime.queueing import new_execution
from statedeck.runtime.services import Services
from statedeck.runtime.termination import terminate
from statedeck.store import Locked, Transaction, Waiting
from statedeck.store.jobs import PARENT_END, JobDeletion, join_job
from statedeck.text import quote

_SOON = timedelta(seconds=1)


class ParentEnd(Kind):
    name = PARENT_END
    what = "parent's end"

    _locked: Locked | None = None

    @classmethod
    def find(cls, services: Services, now: datetime, skip: set[Waiting]) -> Iterator[Candidate]:
        return (each._replace(is_plain=True) for each in super().find(services, now, skip))

    @classmethod
    def run_together(cls, runtime: Host, keys: Sequence[str]) -> tuple[list[Result], Sequence[str]]:
        services, results, alone = runtime.services, [], []
        try:
            with services.store.brief_transaction(services.options.lock_seconds) as transaction:
                for kind in (cls(runtime, key) for key in keys):
                    if not kind.lock(transaction, wait=False) or (job := kind.read(transaction)) is None:
                        continue
                    if job.is_running:
                        alone.append(job.key)
                    else:
                        kind._act(transaction)
                        transaction.write(JobDeletion(job))
                        results.append(
                            Result(cls.name, job.key, "done", job.instance_uuid, run=kind.saved_run)
                        )
        except WorkflowError:  # A child's queued event may have saved a checkpoint meanwhile.
            return [], keys
        return results, alone

    def policy(self) -> RetryPolicy:
        """It never parks, since only the database can fail it."""
        return RetryPolicy(_SOON, timedelta(minutes=1), limits.INTEGER)

    def lock(self, transaction: Transaction, wait: bool) -> bool:
        """A child that has been deleted needs no lock."""
        job, self._locked = self.read(transaction), None
        if job is None or job.instance_uuid is None:
            return True
        if job.instance_uuid not in transaction.running_events:
            self._locked = transaction.lock_instance(job.instance_uuid, wait)
        return self._locked is not None or self.services.store.get_internals(job.instance_uuid) is None

    def is_wanted_again(self, transaction: Transaction) -> bool:
        return False

    def run(self, lease: Lease) -> Outcome:
        with lease.transaction(is_brief=True) as transaction:
            if not self.lock(transaction, wait=False):
                return Snooze(self.services.options.now() + _SOON)
            self._act(transaction)
            lease.finish(transaction, Done())
        return Done()

    def _act(self, transaction: Transaction) -> None:
        services, locked = self.services, self._locked
        if locked is None or (link := locked.internals.parent_link) is None:
            return
        instance, current_version, internals = locked
        self.saved_run = Run(instance)
        if has_ended(services.catalog.rules_of(instance, current_version), instance, internals):
            return
        creation = services.store.get_creation(instance.uuid)  # It names the parent, which may be gone.
        cause = Trigger(creation.trigger_metadata if creation else {}, reason="Its parent ended.")
        if link.on_parent_end == "terminate":
            self.saved_run = terminate(services, transaction, locked, cause)
        elif isinstance(link.on_parent_end, SendEvent):
            if internals.execution is not None:  # `save` leaves a new job when the execution ends.
                transaction.write(locked.with_internals(parent_link=replace(link, is_event_held=True)))
            else:
                told = replace(internals, parent_link=replace(link, on_parent_end="leave"))
                self._send(transaction, locked._replace(internals=told), link.on_parent_end.send, cause)

    def _send(self, transaction: Transaction, locked: Locked, event_name: str, cause: Trigger) -> None:
        """A child that cannot take the event gets an incident."""
        services, instance, now = self.services, locked.instance, self.services.options.now()
        try:
            rules = services.catalog.governing(instance, locked.current_version)
            event = engine.find_event(rules, instance, event_name)
            if event.join is not None:
                raise InvalidArgumentError(f"{quote(event_name)} is a join, which waits for its children.")
            engine.check_input(event, None)
        except (
            IncompatibleDefinitionError,
            InvalidArgumentError,
            InvalidEventError,
            InvalidInputError,
        ) as error:
            attempt = FailedAttempt(
                workflow_instance_uuid=instance.uuid,
                workflow_name=instance.workflow_name,
                definition_version=instance.definition_version,
                instance_version=instance.version,
                state=instance.current_state,
                event_name=event_name,
                handler=None,
                error_type=type(error).__name__,
                error=f"Its parent ended, but it could not be sent {quote(event_name)}. {error}",
                created_at=now,
            )
            marked = locked._replace(internals=incidents.event_failed(locked.internals, attempt))
            # Its joins were held back for this event.
            transaction.write(marked.updated(instance), attempt, join_job(new_uuid(), instance.uuid, now))
        else:
            execution = new_execution(services, rules, instance, event_name, cause, now)
            queued = replace(execution.queued, idempotency_key=f"parent-end:{self.key}")
            transaction.write(execution._replace(queued=queued), locked.with_internals(execution=queued.uuid))
            transaction.after_commit(services.store.notifier.notify)


KIND = ParentEnd


def process_parent_ends(runtime: Host, limit: int) -> list[Result]:
    return list(work_through(runtime, ParentEnd, limit))
