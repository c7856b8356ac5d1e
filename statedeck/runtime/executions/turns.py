"""Claims an execution and runs it until it ends, fails or is told to pause.

The instance and its history do not change until the end. Then they commit together with the last checkpoint
and the completed execution. A command with a checkpoint never runs again; one without may.
"""

from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from typing import Literal, NamedTuple

from msgspec.structs import replace

from statedeck import engine
from statedeck.data import freeze
from statedeck.definition.model import ON_ENTER
from statedeck.engine import Run, Trigger
from statedeck.errors import (
    CommandFailureError,
    ExecutionLeaseLostError,
    OnEnterDepthExceededError,
    WorkflowError,
)
from statedeck.records import PollFailure, PollResult
from statedeck.runtime import incidents
from statedeck.runtime.executions.journal import Journal, Paused
from statedeck.runtime.executions.lease import Lease
from statedeck.runtime.failures import describe_failure, failure_of
from statedeck.runtime.idempotency import IdempotencyScope
from statedeck.runtime.ids import new_uuid
from statedeck.runtime.queueing import read_checkpoints
from statedeck.runtime.saving import save
from statedeck.runtime.scanning import scan
from statedeck.runtime.services import Services, lock_for_writing
from statedeck.store import InstanceUpdate, Locked
from statedeck.store.durable import Checkpoint, ProgressUpdate, Queued, Wakeup
from statedeck.store.transaction import StaleWriteError

Ending = Literal["progressed", "completed", "retrying", "parked", "skipped", "failed"]


class Turn(NamedTuple):
    uuid: str
    ending: Ending
    was_claimed: bool = True
    error: str | None = None


def poll(services: Services, limit: int) -> PollResult:
    """Runs at most one command of each due execution."""
    if services.store.current_transaction() is not None:
        raise WorkflowError(
            "process_pending_executions cannot run inside a transaction, since each checkpoint must commit."
        )
    found = list(islice(scan(services, services.store.find_queued, services.options.now(), set()), limit))
    turns = [take_turn(services, due.uuid, may_go_on=lambda: False) for due, _ in found]

    def ended(ending: Ending) -> list[str]:
        return [turn.uuid for turn in turns if turn.ending == ending]

    return PollResult(
        processed=sum(turn.was_claimed for turn in turns),
        progressed=ended("progressed"),
        completed=ended("completed"),
        retrying=ended("retrying"),
        parked=ended("parked"),
        skipped=ended("skipped"),
        failed=[PollFailure(turn.uuid, turn.error or "") for turn in turns if turn.ending == "failed"],
    )


def take_turn(
    services: Services, uuid: str, may_go_on: Callable[[], bool], leases: set[Lease] | None = None
) -> Turn:
    """The lease is in `leases` for as long as the turn lasts, for another thread to renew."""
    leases = set() if leases is None else leases
    lease = None
    try:
        claim = _claim(services, uuid)
        if isinstance(claim, Turn):
            return claim
        leases.add(lease := claim.lease)
        return Turn(uuid, _Runner(services, claim, may_go_on).run())
    except (ExecutionLeaseLostError, StaleWriteError):
        if lease is not None:
            services.failure_log.warning("%s", lease.lost(), extra=_ids(lease))
        return Turn(uuid, "skipped", lease is not None)
    except Exception as error:
        text, ids = describe_failure(error), _ids(lease)
        services.failure_log.warning("Execution %s could not be saved: %s", uuid, text, extra=ids)
        return Turn(uuid, "failed", lease is not None, text)
    finally:
        if lease is not None:
            leases.remove(lease)


def _ids(lease: Lease | None) -> dict[str, str]:
    return {} if lease is None else {"instance_uuid": lease.progress.workflow_instance_uuid}


class _Claim(NamedTuple):
    queued: Queued
    checkpoints: list[Checkpoint]
    locked: Locked
    lease: Lease
    was_cut_short: bool


def _claim(services: Services, uuid: str) -> _Claim | Turn:
    """What is read before the lock is checked by the write, which names its revision."""
    stored = services.store.get_execution(uuid)
    if stored is None or not stored.progress.is_claimable(services.options.now()):
        return Turn(uuid, "skipped", was_claimed=False)
    queued, before = stored
    checkpoints = read_checkpoints(services, stored)
    with services.transaction() as transaction:
        locked = transaction.lock_instance(queued.workflow_instance_uuid, wait=False)
        if locked is None or locked.ties.execution != uuid:
            return Turn(uuid, "skipped", was_claimed=False)
        # Asked before the next read, which sees a renewal that ends in between.
        if before.lease_token is not None and services.store.is_vouched_for(uuid):
            return Turn(uuid, "skipped", was_claimed=False)
        # Workers race for claims all day, and a refused write would be an error in PostgreSQL's log.
        if services.store.get_execution(uuid) != stored:
            return Turn(uuid, "skipped", was_claimed=False)
        now = services.options.now()
        after = replace(before, revision=before.revision + 1, updated_at=now)
        if before.attempts >= queued.policy.max_attempts:
            error = (
                f"The worker died or lost its lease on attempt {before.attempts}, the last one allowed. "
                "The command may be ending its process, or outlasting its lease."
            )
            parked = replace(after, status="parked", last_error=error, lease_token=None, lease_until=None)
            instance, event_name = locked.instance, queued.event_name or ON_ENTER
            ties = incidents.job_failed(
                locked.ties, instance, "queued", event_name, error, None, now, is_parked=True
            )
            transaction.write(
                ProgressUpdate(parked, before.revision), InstanceUpdate(instance, instance.version, ties)
            )
            return Turn(uuid, "parked")
        after = replace(
            after,
            status="running",
            attempts=before.attempts + 1,
            lease_token=new_uuid(),
            lease_until=now + services.options.lease,
        )
        transaction.write(ProgressUpdate(after, before.revision))
    return _Claim(queued, checkpoints, locked, Lease(services, after), before.status == "running")


class _Runner:
    def __init__(self, services: Services, claim: _Claim, may_go_on: Callable[[], bool]) -> None:
        queued, checkpoints, locked, self._lease, was_cut_short = claim
        self._services, self._queued, self._instance = services, queued, locked.instance
        self._definition = services.catalog.version(queued.workflow_name, queued.definition_version)
        self._cause = Trigger(queued.trigger_metadata, queued.actor, queued.reason)
        self._calls = services.calls(services, None, self._instance, self._cause, freeze(queued.subject))
        self._journal = Journal(services, queued, checkpoints, self._lease, self._calls, may_go_on)
        self._journal.was_cut_short = was_cut_short
        if queued.event_name is None:
            self._calls.scope = IdempotencyScope([self._instance.uuid], locked.ties, ON_ENTER)
        else:
            event = engine.find_event(self._definition, self._instance, queued.event_name)
            self._calls.scope = IdempotencyScope.of_event(
                self._definition, self._instance, locked.ties, event, queued.subject
            )
        self._calls.scope.has_uuid_keys = queued.has_uuid_keys

    def run(self) -> Ending:
        with self._journal.open:  # Rolls back a transactional command that nothing below gets to save.
            try:
                return self._go_on()
            except Exception as error:
                # Its own commands may meet these too, in a nested call, and then the lease tells.
                if isinstance(error, ExecutionLeaseLostError | StaleWriteError):
                    self._lease.renew()
                return self._fail(error)

    def _go_on(self) -> Ending:
        try:
            run = self._calls.completed(self._run_engine())
        except Paused:
            with self._journal.saving(status="pending", available_at=self._services.options.now()):
                return "progressed"
        result = run.result() if run.history else None
        with self._journal.saving(
            status="completed", attempts=0, last_error=None, result=result
        ) as transaction:
            locked = lock_for_writing(transaction, self._instance.uuid)
            if locked.ties.execution != self._queued.uuid:
                raise self._lease.lost()
            freed = replace(locked.ties, execution=None)
            save(self._services, transaction, locked, self._definition, run, self._calls, freed)
            name, version = self._definition.name, self._definition.version
            # Under the policy "latest", rules that came meanwhile may have a join here, or end it here.
            if self._services.catalog.rules_for(name, version, locked.current_version).version != version:
                transaction.write(Wakeup(new_uuid(), self._instance.uuid, self._services.options.now()))
        return "completed"

    def _run_engine(self) -> Run:
        definition, instance, journal = self._definition, self._instance, self._journal
        if self._queued.event_name is None:
            return engine.create(definition, instance, self._cause, journal, journal)
        event = engine.find_event(definition, instance, self._queued.event_name)
        return engine.trigger(definition, instance, event, self._cause, journal, journal)

    def _fail(self, error: Exception) -> Ending:
        services, journal, policy = self._services, self._journal, self._queued.policy
        event_name = self._queued.event_name or ON_ENTER
        attempt = self._calls.failed(error, event_name, self._definition.version)
        attempt = replace(attempt, execution_uuid=self._queued.uuid)
        if self._calls.transaction is not None:  # What failed came after a transactional command.
            with suppress(WorkflowError):
                journal.save_so_far()
        failure, attempts, now = failure_of(error), journal.attempt, services.options.now()
        is_final = isinstance(error, CommandFailureError | OnEnterDepthExceededError) and not (
            failure and failure.raised_by_handler
        )
        parks = is_final or attempts >= policy.max_attempts
        with journal.saving(
            status="parked" if parks else "pending",
            attempts=attempts,
            last_error=attempt.error,
            available_at=now if parks else now + policy.delay_after(attempts),
        ) as transaction:
            if parks or self._calls.scope.has_calls:
                locked = lock_for_writing(transaction, self._instance.uuid)
                ties = incidents.job_failed(
                    self._calls.scope.left_open(locked.ties),
                    locked.instance,
                    "queued",
                    event_name,
                    attempt.error,
                    attempt,
                    now,
                    is_parked=parks,
                )
                transaction.write(InstanceUpdate(locked.instance, locked.instance.version, ties))
            transaction.write(attempt)
        services.log_failure("queued event", self._instance.uuid, error)
        return "parked" if parks else "retrying"
