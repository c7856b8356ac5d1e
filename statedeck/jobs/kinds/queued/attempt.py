"""Runs an execution until it ends, fails or is told to pause.

The instance and its history do not change until the end. Then they commit together with the last checkpoint
and the completed execution. A command with a checkpoint never runs again; one without may.
"""

from contextlib import suppress

from msgspec.structs import replace

from statedeck import engine
from statedeck.data import freeze
from statedeck.definition.model import ON_ENTER
from statedeck.engine import Run, Trigger
from statedeck.errors import ExecutionLeaseLostError, WorkflowError
from statedeck.jobs.kind import Kind
from statedeck.jobs.kinds.queued.journal import CheckpointJournal, Paused
from statedeck.jobs.lease import Lease
from statedeck.jobs.outcomes import Done, Outcome, Retry, Snooze
from statedeck.records import FailedAttempt
from statedeck.runtime.declaring import Offer
from statedeck.runtime.idempotency import IdempotencyScope
from statedeck.runtime.ids import new_uuid
from statedeck.runtime.retries import cannot_heal
from statedeck.runtime.saving import save
from statedeck.runtime.services import lock_for_writing
from statedeck.store import Locked
from statedeck.store.durable import StoredExecution
from statedeck.store.jobs import join_job
from statedeck.store.transaction import StaleWriteError


class Attempt:
    def __init__(self, kind: Kind, lease: Lease, stored: StoredExecution, locked: Locked) -> None:
        services, queued = kind.services, stored.queued
        self.queued = queued
        self.failed: FailedAttempt | None = None
        self._kind, self._lease, self._services = kind, lease, services
        self._instance = services.catalog.adopted(
            locked._replace(current_version=queued.definition_version)
        ).instance
        self._definition = services.catalog.version(queued.workflow_name, queued.definition_version)
        self._cause = Trigger(queued.trigger_metadata, queued.actor, queued.reason)
        self._effects = services.effects(services, None, self._instance, self._cause, freeze(queued.subject))
        self._journal = CheckpointJournal(services, stored, lease, self._effects)
        if queued.event_name is None:
            self._effects.scope = IdempotencyScope({None: [self._instance.uuid]}, locked.internals, ON_ENTER)
        else:
            event = engine.find_event(self._definition, self._instance, queued.event_name)
            offer = self._effects.offer = Offer(self._definition, self._instance, event)
            self._effects.scope = IdempotencyScope.of_event(offer, locked.internals, queued.subject)
        self._effects.scope.has_uuid_keys = queued.has_uuid_keys
        self.scope = self._effects.scope

    def run(self) -> Outcome:
        with self._journal.open:  # Rolls back a transactional command that nothing below gets to save.
            try:
                return self._go_on()
            except Exception as error:
                # Its own commands may meet these too, in a nested call, and then the lease tells.
                if isinstance(error, ExecutionLeaseLostError | StaleWriteError):
                    self._lease.renew()
                return self._fail(error)

    def _go_on(self) -> Outcome:
        try:
            run = self._effects.completed(self._run_engine())
        except Paused:
            with self._journal.saving(snooze := Snooze(self._services.options.now())):
                return snooze
        result = run.result() if run.history else None
        self._kind.saved_run = run
        completed = {"status": "completed", "attempts": 0, "last_error": None, "result": result}
        with self._journal.saving(Done(), **completed) as transaction:
            locked = lock_for_writing(transaction, self._instance.uuid)
            if locked.internals.execution != self.queued.uuid:
                raise self._lease.lost()
            freed = replace(locked.internals, execution=None)
            save(self._services, transaction, locked, self._definition, run, self._effects, freed)
            name, version = self._definition.name, self._definition.version
            # Under the policy "latest", rules that came meanwhile may have a join here, or end it here.
            if self._services.catalog.rules_for(name, version, locked.current_version).version != version:
                transaction.write(join_job(new_uuid(), self._instance.uuid, self._services.options.now()))
        return Done()

    def _run_engine(self) -> Run:
        definition, instance, journal = self._definition, self._instance, self._journal
        if self.queued.event_name is None:
            return engine.create(definition, instance, self._cause, journal, journal)
        if (state := self.queued.offered_to) is None:
            event = engine.find_event(definition, instance, self.queued.event_name)
        else:
            event = definition.states[state].events[self.queued.event_name]
        is_alone = state is not None
        return engine.trigger(definition, instance, event, self._cause, journal, journal, is_alone=is_alone)

    def _fail(self, error: Exception) -> Outcome:
        event_name = self.queued.event_name or ON_ENTER
        attempt = self._effects.failed(error, event_name, self._definition.version)
        self.failed = replace(attempt, execution_uuid=self.queued.uuid)
        if self._effects.transaction is not None:  # What failed came after a transactional command.
            with suppress(WorkflowError):
                self._journal.save_so_far()
        with self._journal.saving(retry := Retry(error, is_final=cannot_heal(error))):
            return retry
