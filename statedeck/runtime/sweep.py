"""Finds due timeouts and fires them. Those that run none of the application's code share a commit."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from msgspec.structs import replace

from statedeck import engine
from statedeck.definition import Definition, State, Transition
from statedeck.definition.graph import reachable
from statedeck.engine import Run
from statedeck.errors import WorkflowError
from statedeck.records import FailedAttempt, SweepResult, TimeoutRetry
from statedeck.runtime import incidents
from statedeck.runtime.effects import LiveEffects
from statedeck.runtime.firing import Fired, Firing, summarize
from statedeck.runtime.idempotency import IdempotencyScope
from statedeck.runtime.saving import save
from statedeck.runtime.scanning import scan
from statedeck.runtime.services import Services, log
from statedeck.store import Due, InstanceUpdate, Locked, Transaction, Waiting
from statedeck.store.types import swept_at

BATCH_SIZE = 100


class Candidate(NamedTuple):
    due: Due
    # Whether it runs none of the application's code, and so may share a transaction with others.
    is_plain: bool


def sweep(services: Services, limit: int) -> SweepResult:
    return summarize(_fire_due(services, limit))


def _fire_due(services: Services, left: int) -> Iterator[Fired]:
    batch: list[str] = []
    for due, is_plain in scan_timeouts(services, services.options.now(), set()):
        if batch and (not is_plain or len(batch) == min(BATCH_SIZE, left)):
            yield from (fired := fire_together(services, batch))
            batch, left = [], left - len(fired)
        if left == 0:
            break
        if is_plain:
            batch.append(due.uuid)
        else:
            yield from (fired := fire(services, due.uuid))
            left -= len(fired)
    yield from fire_together(services, batch)


def scan_timeouts(services: Services, now: datetime, skip: set[Waiting]) -> Iterator[Candidate]:
    is_plain: dict[Waiting, bool] = {}
    for due, definition in scan(services, services.store.find_due, now, skip):
        if due.waiting not in is_plain:
            assert definition is not None
            is_plain[due.waiting] = _calls_no_handler(services, definition, due.waiting.state)
        yield Candidate(due, is_plain[due.waiting])


def _calls_no_handler(services: Services, definition: Definition, state: str) -> bool:
    """Whether the state's timeout, and every onEnter that it may lead to, uses only built-ins."""
    states = definition.states
    event = definition.timeout_of(state)
    if event is None:
        return False

    def onward(name: str) -> list[str]:
        return on_enter.destinations if (on_enter := states[name].on_enter) else []

    entered = [states[name] for name in reachable(event.destinations, onward)]
    steps = [event, *(each.on_enter for each in entered if each.on_enter)]
    refs = [ref for step in steps for ref in (*step.guards, *step.commands)]
    if not all(ref.is_pure for ref in refs):
        return False
    if definition.name not in services.handlers.subject_loaders:
        return True
    # Reading the subject would call the application's loader.
    timeouts = [each.timeout_event.timeout for each in (states[state], *entered) if each.timeout_event]
    expressions = [timeout.at for timeout in timeouts if timeout]
    expressions += [each for ref in refs for each in ref.expressions]
    return event.save_as is None and not any(each and "subject" in each.names for each in expressions)


def fire_together(services: Services, uuids: Sequence[str]) -> list[Fired]:
    """Fires plain timeouts in one transaction. Any that turn out not to be plain are fired alone."""
    runs: list[tuple[Locked, Definition, Run]] = []
    alone: list[str] = []
    known: dict[tuple[str, int, str], bool] = {}

    def is_plain(definition: Definition, state: str) -> bool:
        if (key := (definition.name, definition.version, state)) not in known:
            known[key] = _calls_no_handler(services, definition, state)
        return known[key]

    if len(uuids) > 1:
        try:
            with services.transaction() as transaction:
                free = [uuid for uuid in uuids if uuid not in transaction.running_events]
                found = {each.instance.uuid: each for each in transaction.lock_free_instances(free)}
                now = services.options.now()
                for uuid in uuids:
                    if (locked := found.get(uuid)) is None or not _is_due(locked, now):
                        continue
                    instance = locked.instance
                    definition = services.catalog.governing(instance, locked.current_version)
                    if is_plain(definition, instance.current_state):
                        calls = services.calls(services, transaction, instance, engine.TIMEOUT_TRIGGER)
                        try:
                            runs.append((locked, definition, engine.expire(definition, instance, calls)))
                        except WorkflowError:  # It wrote nothing, so the others can still share the commit.
                            alone.append(uuid)
                    else:
                        alone.append(uuid)
                for each in runs:
                    save(services, transaction, *each)
        except Exception as error:
            log.warning("Timeouts could not be committed together, so each is tried alone: %s", error)
            runs, alone = [], list(uuids)
    else:
        alone = list(uuids)
    together = [Fired(run.instance.uuid, run) for _, _, run in runs]
    return together + [fired for uuid in alone for fired in fire(services, uuid)]


def fire(services: Services, uuid: str) -> list[Fired]:
    return _TimeoutFiring(services, uuid).fire()


def _is_due(locked: Locked, now: datetime) -> bool:
    at = swept_at(locked.instance, locked.ties)
    return at is not None and at <= now


class _TimeoutFiring(Firing):
    what = "timeout"
    _scope: IdempotencyScope | None = None

    def lock_if_due(self, transaction: Transaction) -> Locked | None:
        locked = self.try_lock(transaction)
        return locked if locked and _is_due(locked, self.services.options.now()) else None

    def event_of(self, state: State) -> Transition | None:
        return state.timeout_event

    def calls(self, transaction: Transaction, locked: Locked) -> LiveEffects:
        instance = locked.instance
        calls = self.services.calls(self.services, transaction, instance, engine.TIMEOUT_TRIGGER)
        # Not by version, which a note or a rearm moves on between two tries.
        seed = (
            instance.uuid,
            "timeout",
            instance.current_state,
            instance.last_transition_at,
            instance.expires_at,
        )
        event = self.services.catalog.governing(instance, locked.current_version).timeout_of(
            instance.current_state
        )
        calls.scope = self._scope = IdempotencyScope(seed, locked.ties, event.name if event else "")
        return calls

    def run_and_save(
        self, transaction: Transaction, locked: Locked, rules: Definition, calls: LiveEffects
    ) -> Run:
        run = calls.completed(engine.expire(rules, locked.instance, calls, calls.scope.first_tried_at))
        save(self.services, transaction, locked, rules, run, calls)
        return run

    def back_off(
        self, transaction: Transaction, locked: Locked, error: str, attempt: FailedAttempt | None
    ) -> TimeoutRetry:
        options, instance = self.services.options, locked.instance
        retry = engine.note_failure(instance.timeout_retry, error, options.timeout_retry, options.now())
        ties = self._scope.left_open(locked.ties) if self._scope else locked.ties
        ties = incidents.job_failed(
            ties, instance, "timer", None, error, attempt, options.now(), is_parked=retry.retry_at is None
        )
        update = InstanceUpdate(replace(instance, timeout_retry=retry), instance.version, ties)
        transaction.write(update, *([attempt] if attempt else []))
        return retry
