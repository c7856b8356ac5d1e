"""Finds due timeouts and fires them, each succeeding or failing alone.

A scan takes no lock, so each instance is locked and checked again before it fires. That is what keeps
concurrent sweeps and events from taking the same timeout twice. A timeout whose command raises, or whose
process dies before the commit, runs again.
"""

import logging
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from msgspec.structs import replace

from statedeck import engine
from statedeck.definition import Definition
from statedeck.definition.graph import reachable
from statedeck.engine import Run
from statedeck.errors import WorkflowError
from statedeck.records import (
    BusinessFailure,
    FailedAttempt,
    Instance,
    SweepResult,
    TimeoutFailure,
    TimeoutRetry,
    due_at,
)
from statedeck.runtime.calls import Calls
from statedeck.runtime.failures import describe_failure, format_failure
from statedeck.runtime.services import Services
from statedeck.store import Due, InstanceUpdate, Locked, Transaction, Waiting

log = logging.getLogger("statedeck")

_SCAN_SIZE = 200
BATCH_SIZE = 100


class Fired(NamedTuple):
    """How one timeout went: its run, or its error with the retry that was recorded."""

    uuid: str
    run: Run | None = None
    error: str | None = None
    retry: TimeoutRetry | None = None


class Candidate(NamedTuple):
    due: Due
    # Whether it runs none of the application's code, and so may share a transaction with others.
    is_plain: bool


def sweep(services: Services, limit: int) -> SweepResult:
    fired: list[Fired] = []
    batch: list[str] = []
    for due, is_plain in scan(services, services.options.now(), set()):
        if batch and (not is_plain or len(batch) == min(BATCH_SIZE, limit - len(fired))):
            fired += fire_together(services, batch)
            batch = []
        if len(fired) == limit:
            break
        if is_plain:
            batch.append(due.uuid)
        else:
            fired += fire(services, due.uuid)
    return _summarize(fired + fire_together(services, batch))


def scan(services: Services, now: datetime, skip: set[Waiting]) -> Iterator[Candidate]:
    """Due timeouts, earliest first and each instance once. The caller may add to `skip` as it goes."""
    after: Due | None = None
    seen: set[str] = set()
    is_plain: dict[Waiting, bool] = {}
    while True:
        page = services.store.find_due(now, _SCAN_SIZE, after, skip)
        for due in page:
            name, version, state = waiting = due.waiting
            if waiting not in is_plain:
                definition = services.catalog.rules_for(name, version, due.current_version)
                is_plain[waiting] = _calls_no_handler(services, definition, state)
                # Another process may have the handlers, so this one spends none of the attempts.
                if services.handlers.missing_for(definition):
                    skip.add(waiting)
            if waiting not in skip and due.uuid not in seen:
                seen.add(due.uuid)
                yield Candidate(due, is_plain[waiting])
        if len(page) < _SCAN_SIZE:
            return
        after = page[-1]


def _calls_no_handler(services: Services, definition: Definition, state: str) -> bool:
    """Whether the state's timeout, and every onEnter that it may lead to, uses only built-ins."""
    states = definition.states
    event = states[state].timeout_event if state in states else None
    if event is None:
        return False

    def onward(name: str) -> list[str]:
        return on_enter.destinations if (on_enter := states[name].on_enter) else []

    entered = [states[name] for name in reachable(event.destinations, onward)]
    steps = [event, *(each.on_enter for each in entered if each.on_enter)]
    refs = [ref for step in steps for ref in (*step.guards, *step.commands)]
    if not all(ref.is_built_in for ref in refs):
        return False
    if definition.name not in services.handlers.subject_loaders:
        return True
    # Reading the subject would call the application's loader.
    timeouts = [each.timeout_event.timeout for each in (states[state], *entered) if each.timeout_event]
    expressions = [timeout.at for timeout in timeouts if timeout]
    expressions += [each for ref in refs for each in (ref.when, *(ref.assignments or {}).values())]
    return not any(each and "subject" in each.names for each in expressions)


def fire_together(services: Services, uuids: Sequence[str]) -> list[Fired]:
    """Fires plain timeouts in one transaction. Any that turn out not to be plain are fired alone."""
    runs: list[tuple[Instance, Run]] = []
    alone: list[str] = []
    known: dict[tuple[str, int, str], bool] = {}

    def is_plain(definition: Definition, state: str) -> bool:
        if (key := (definition.name, definition.version, state)) not in known:
            known[key] = _calls_no_handler(services, definition, state)
        return known[key]

    if len(uuids) > 1:
        try:
            with services.transaction() as transaction:
                for uuid in uuids:
                    if (locked := _lock_if_due(services, transaction, uuid)) is None:
                        continue
                    instance = locked.instance
                    definition = services.catalog.governing(*locked)
                    if is_plain(definition, instance.current_state):
                        calls = _calls(services, transaction, instance)
                        try:
                            runs.append((instance, engine.expire(definition, instance, calls)))
                        except WorkflowError:  # It wrote nothing, so the others can still share the commit.
                            alone.append(uuid)
                    else:
                        alone.append(uuid)
                for instance, run in runs:
                    _save(services, transaction, instance, run)
        except Exception as error:
            log.warning("Timeouts could not be committed together, so each is tried alone: %s", error)
            runs, alone = [], list(uuids)
    else:
        alone = list(uuids)
    together = [Fired(instance.uuid, run) for instance, run in runs]
    return together + [fired for uuid in alone for fired in fire(services, uuid)]


def fire(services: Services, uuid: str) -> list[Fired]:
    """Fires one timeout. The list is empty if it is gone, no longer due or locked by someone else."""
    locked: Locked | None = None
    failure: _Failure | None = None
    try:
        with services.transaction() as transaction:
            if (locked := _lock_if_due(services, transaction, uuid)) is None:
                return []
            outcome = _attempt(services, transaction, locked)
            if isinstance(outcome, Run):
                _save(services, transaction, locked.instance, outcome)
                return [Fired(uuid, outcome)]
            failure = outcome
            return [_record(services, transaction, locked.instance, failure)]
    except Exception as error:
        failure = failure or _Failure(error, None)
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        # From sys.exit() or a cancelled task. With no backoff, a worker would repeat the commands forever.
        stand_in = WorkflowError(f"The timeout was cut short by {type(error).__name__}.")
        _record_apart(services, uuid, locked, _Failure(stand_in, None))
        raise
    return [_record_apart(services, uuid, locked, failure)]


class _Failure(NamedTuple):
    error: Exception
    attempt: FailedAttempt | None


def _lock_if_due(services: Services, transaction: Transaction, uuid: str) -> Locked | None:
    locked = None if uuid in transaction.running_events else transaction.lock_instance(uuid, wait=False)
    at = locked and due_at(locked.instance)
    return locked if at and at <= services.options.now() else None


def _calls(services: Services, transaction: Transaction, instance: Instance) -> Calls:
    return services.calls(services.options, services.handlers, transaction, instance, engine.TIMEOUT_TRIGGER)


def _attempt(services: Services, transaction: Transaction, locked: Locked) -> Run | _Failure:
    """Runs the timeout in a savepoint, so that a failure is undone while the lock is kept."""
    instance = locked.instance
    try:
        definition = services.catalog.governing(*locked)
    except Exception as error:
        return _Failure(error, None)
    calls = _calls(services, transaction, instance)
    transaction.running_events[instance.uuid] = None
    try:
        with transaction.savepoint():
            return calls.completed(engine.expire(definition, instance, calls))
    except Exception as error:
        event = definition.states[instance.current_state].timeout_event
        return _Failure(error, calls.failed(error, event.name if event else None, definition.version))
    finally:
        del transaction.running_events[instance.uuid]


def _save(services: Services, transaction: Transaction, before: Instance, run: Run) -> None:
    transaction.write(InstanceUpdate(run.instance, before.version), *run.history)
    services.observers.tell_after_commit(transaction, run)


def _record(services: Services, transaction: Transaction, instance: Instance, failure: _Failure) -> Fired:
    """Notes the retry without touching `version`, so that an open page does not go stale."""
    text = describe_failure(failure.error)
    retry = engine.note_failure(instance, text, services.options.timeout_retry, services.options.now())
    update = InstanceUpdate(replace(instance, timeout_retry=retry), instance.version)
    transaction.write(update, *([failure.attempt] if failure.attempt else []))
    transaction.after_commit(lambda: _log_failure(services, instance.uuid, failure.error))
    return Fired(instance.uuid, error=text, retry=retry)


def _record_apart(services: Services, uuid: str, locked: Locked | None, failure: _Failure) -> Fired:
    """Records a failure that took its transaction with it, if the instance is still as it was."""
    try:
        if locked is not None:
            with services.transaction() as transaction:
                again = _lock_if_due(services, transaction, uuid)
                if again is not None and again.instance == locked.instance:
                    return _record(services, transaction, again.instance, failure)
    except Exception as error:
        log.warning("The failure of a timeout was not recorded: %s", error, extra={"instance_uuid": uuid})
    _log_failure(services, uuid, failure.error)
    return Fired(uuid, error=describe_failure(failure.error))


def _log_failure(services: Services, uuid: str, error: Exception) -> None:
    services.timeout_log.warning(
        "The timeout of %s failed:\n%s", uuid, format_failure(error), extra={"instance_uuid": uuid}
    )


def _summarize(fired: list[Fired]) -> SweepResult:
    results = [(each.uuid, each.run.result()) for each in fired if each.run and each.run.history]
    rejected = sum(result.outcome == "guard-rejected" for _, result in results)
    failures = [(uuid, error, retry) for uuid, _, error, retry in fired if error is not None]
    return SweepResult(
        processed=len(results) - rejected,
        rejected=rejected,
        business_failed=[
            BusinessFailure(uuid, each.to_state) for uuid, each in results if each.outcome == "failure"
        ],
        failed=[
            TimeoutFailure(uuid, error, retry.attempts, retry.retry_at)
            if retry
            else TimeoutFailure(uuid, error)
            for uuid, error, retry in failures
        ],
        parked=[TimeoutFailure(uuid, error) for uuid, error, retry in failures if retry and retry.parked_at],
    )
