"""A state's timeout. Its due time is on its instance, so setting one costs an event no further row.

Those that run none of the application's code share a commit, and need no claim.
"""

from collections.abc import Iterator, Sequence
from datetime import datetime

from msgspec.structs import replace

from statedeck import engine
from statedeck.definition import Definition, Transition
from statedeck.definition.graph import reachable
from statedeck.engine import Run
from statedeck.errors import WorkflowError
from statedeck.jobs.firing import Firing, summarize
from statedeck.jobs.kind import Candidate, Host
from statedeck.jobs.outcomes import Result
from statedeck.jobs.queue import work_through
from statedeck.jobs.scanning import scan
from statedeck.records import SweepResult, TimeoutRetry
from statedeck.runtime.effects import LiveEffects
from statedeck.runtime.idempotency import IdempotencyScope
from statedeck.runtime.saving import save
from statedeck.runtime.services import Services, log
from statedeck.store import InstanceUpdate, Locked, Transaction, Waiting
from statedeck.store.durable import Internals
from statedeck.store.jobs import TIMER
from statedeck.store.types import swept_at


class Timer(Firing):
    name = TIMER
    what = "timeout"

    @classmethod
    def find(cls, services: Services, now: datetime, skip: set[Waiting]) -> Iterator[Candidate]:
        """First the attempts whose workers have died, since their instances may no longer be due."""
        claimed = {each.key: each for each in super().find(services, now, skip)}
        yield from claimed.values()
        seen = set(claimed)  # One that fires may fall due again on a later page.
        is_plain: dict[Waiting, bool] = {}
        for due, definition in scan(services, services.store.find_due, now, skip):
            if (plain := is_plain.get(due.waiting)) is None:
                assert definition is not None
                plain = is_plain[due.waiting] = _calls_no_handler(services, definition, due.waiting.state)
            if due.uuid not in seen:
                seen.add(due.uuid)
                yield Candidate(due.uuid, due, plain)

    @classmethod
    def run_together(cls, runtime: Host, keys: Sequence[str]) -> tuple[list[Result], Sequence[str]]:
        try:
            runs, alone = _fire_together(runtime.services, keys)
        except Exception as error:
            log.warning("Timeouts could not be committed together, so each is tried alone: %s", error)
            return [], keys
        return [Result(TIMER, run.instance.uuid, "done", run.instance.uuid, run=run) for run in runs], alone

    def is_due(self, locked: Locked) -> bool:
        return _is_due(locked, self.services.options.now())

    def retry_of(self, locked: Locked) -> TimeoutRetry | None:
        return locked.instance.timeout_retry

    def event_of(self, rules: Definition, state: str) -> Transition | None:
        return rules.timeout_of(state)

    def effects(self, transaction: Transaction, locked: Locked, event_name: str) -> LiveEffects:
        instance = locked.instance
        effects = self.services.effects(self.services, transaction, instance, engine.TIMEOUT_TRIGGER)
        # Not by version, which a note or a rearm moves on between two tries.
        visit = instance.current_state, instance.last_transition_at, instance.expires_at
        effects.scope = IdempotencyScope((instance.uuid, "timeout", *visit), locked.internals, event_name)
        return effects

    def fire(
        self,
        transaction: Transaction,
        locked: Locked,
        rules: Definition,
        effects: LiveEffects,
        at: datetime | None,
    ) -> Run:
        run = effects.completed(engine.expire(rules, locked.instance, effects, at))
        save(self.services, transaction, locked, rules, run, effects)
        return run

    def note_failure(
        self, transaction: Transaction, locked: Locked, internals: Internals, retry: TimeoutRetry
    ) -> None:
        instance = locked.instance
        transaction.write(InstanceUpdate(replace(instance, timeout_retry=retry), instance.version, internals))


KIND = Timer


def process_timers(runtime: Host, limit: int) -> SweepResult:
    return summarize(work_through(runtime, Timer, limit))


def _is_due(locked: Locked, now: datetime) -> bool:
    at = swept_at(locked.instance, locked.internals)
    return at is not None and at <= now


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


def _fire_together(services: Services, uuids: Sequence[str]) -> tuple[list[Run], list[str]]:
    """Also gives those that failed, or turned out not to be plain."""
    runs: list[tuple[Locked, Definition, Run]] = []
    alone: list[str] = []
    known: dict[tuple[str, int, str], bool] = {}

    def is_plain(definition: Definition, state: str) -> bool:
        if (key := (definition.name, definition.version, state)) not in known:
            known[key] = _calls_no_handler(services, definition, state)
        return known[key]

    with services.store.brief_transaction(services.options.lock_seconds) as transaction:
        free = [uuid for uuid in uuids if uuid not in transaction.running_events]
        found = {each.instance.uuid: each for each in transaction.lock_free_instances(free)}
        now = services.options.now()
        for uuid in uuids:
            if (locked := found.get(uuid)) is None or not _is_due(locked, now):
                continue
            instance = locked.instance
            definition = services.catalog.governing(instance, locked.current_version)
            if is_plain(definition, instance.current_state):
                effects = services.effects(services, transaction, instance, engine.TIMEOUT_TRIGGER)
                try:
                    runs.append((locked, definition, engine.expire(definition, instance, effects)))
                except WorkflowError:  # It wrote nothing, so the others can still share the commit.
                    alone.append(uuid)
            else:
                alone.append(uuid)
        for each in runs:
            save(services, transaction, *each)
    return [run for _, _, run in runs], alone
