"""A state's timeout. The earliest due time is on its instance, so setting one costs an event no further row.

Those that run none of the application's code share a commit, and need no claim.
"""

from collections.abc import Iterator, Sequence
from datetime import datetime

from msgspec.structs import replace

from statedeck import engine
from statedeck.definition import Definition, Transition
from statedeck.engine import Run
from statedeck.errors import WorkflowError
from statedeck.jobs.firing import Declared, Firing, state_of_calls, summarize
from statedeck.jobs.kind import Candidate, Host
from statedeck.jobs.outcomes import Result
from statedeck.jobs.queue import work_through
from statedeck.jobs.scanning import scan
from statedeck.records import Instance, SweepResult, TimeoutRetry, Timer, first_due
from statedeck.runtime.effects import LiveEffects
from statedeck.runtime.idempotency import IdempotencyScope
from statedeck.runtime.parent_end import awaits_its_fate
from statedeck.runtime.reach import reach_of
from statedeck.runtime.saving import save
from statedeck.runtime.services import Services, log
from statedeck.store import InstanceUpdate, Locked, Transaction, Waiting
from statedeck.store.durable import Internals
from statedeck.store.jobs import TIMER
from statedeck.store.types import swept_at


class TimerJob(Firing):
    name = TIMER
    what = "timeout"

    @classmethod
    def find(cls, services: Services, now: datetime, skip: set[Waiting]) -> Iterator[Candidate]:
        """First the attempts whose workers have died, since their instances may no longer be due."""
        claimed = {each.key: each for each in super().find(services, now, skip)}
        yield from claimed.values()
        seen, plain = (
            set(claimed),
            _PlainTimers(services),
        )  # One that fires may fall due again on a later page.
        for due, definition in scan(services, services.store.find_due, now, skip):
            assert definition is not None
            if due.uuid not in seen:
                seen.add(due.uuid)
                yield Candidate(due.uuid, due, plain.has(definition, due.waiting.state, due.event))

    @classmethod
    def run_together(cls, runtime: Host, keys: Sequence[str]) -> tuple[list[Result], Sequence[str]]:
        try:
            runs, alone = _fire_together(runtime.services, keys)
        except Exception as error:
            log.warning("Timeouts could not be committed together, so each is tried alone: %s", error)
            return [], keys
        return [Result(TIMER, run.instance.uuid, "done", run.instance.uuid, run=run) for run in runs], alone

    def candidates(self, locked: Locked) -> list[Declared]:
        instance = locked.instance
        if instance.configuration is not None:
            armed = [(timer.due_at, timer) for timer in instance.configuration.timers if timer.due_at]
            return [
                Declared(timer.state, timer.event) for _, timer in sorted(armed, key=lambda each: each[0])
            ]
        state = self.services.catalog.rules_of(instance, locked.current_version).states.get(
            instance.current_state
        )
        return [
            Declared(
                instance.current_state, state.timeout_events[0].name if state and state.timeout_events else ""
            )
        ]

    def is_due(self, locked: Locked, at: Declared) -> bool:
        now, due_at = self.services.options.now(), _timer(locked.instance, at).due_at
        return _is_due(locked, now) and due_at is not None and due_at <= now

    def retry_of(self, locked: Locked, at: Declared) -> TimeoutRetry | None:
        return _timer(locked.instance, at).retry

    def effects(self, transaction: Transaction, locked: Locked, at: Declared) -> LiveEffects:
        instance, state = locked.instance, state_of_calls(locked.instance, at)
        effects = self.services.effects(self.services, transaction, instance, engine.TIMEOUT_TRIGGER)
        # Not by version, which a note or a rearm moves on between two tries.
        visit = at.state, instance.entered_at[at.state], _timer(instance, at).expires_at
        seed = instance.uuid, "timeout", *visit, *([] if state is None else [at.event])
        effects.scope = IdempotencyScope({state: seed}, locked.internals, at.event)
        return effects

    def fire(
        self,
        transaction: Transaction,
        locked: Locked,
        rules: Definition,
        at: Declared,
        effects: LiveEffects,
        tried_at: datetime | None,
    ) -> Run:
        timer = _timer(locked.instance, at)
        run = effects.completed(engine.expire(rules, locked.instance, effects, tried_at, timer=timer))
        save(self.services, transaction, locked, rules, run, effects)
        return run

    def note_failure(
        self,
        transaction: Transaction,
        locked: Locked,
        at: Declared,
        internals: Internals,
        retry: TimeoutRetry,
    ) -> None:
        instance = locked.instance
        if instance.configuration is None:
            failing = replace(instance, timeout_retry=retry)
        else:  # It may have failed because it does not fit the rules that govern it.
            own_rules = self.services.catalog.own_rules(instance)
            failing = engine.with_timers(own_rules, instance, replace(_timer(instance, at), retry=retry))
        transaction.write(InstanceUpdate(failing, instance.version, internals))


KIND = TimerJob


def process_timers(runtime: Host, limit: int) -> SweepResult:
    return summarize(_sweep(runtime, limit))


def _sweep(runtime: Host, limit: int) -> Iterator[Result]:
    """A scan finds only the first timer of each instance, so it is repeated. None is tried twice."""
    now, tried = runtime.services.options.now(), set[tuple[str, str, str]]()

    def untried(is_first_scan: bool) -> Iterator[Candidate]:
        for candidate in TimerJob.find(runtime.services, now, set()):
            due = candidate.due
            if due.event is None:
                if is_first_scan:
                    yield candidate
            elif (timer := (due.uuid, due.waiting.state, due.event)) not in tried:
                tried.add(timer)
                yield candidate

    before = -1
    while limit and before < len(tried):
        candidates, before = untried(is_first_scan=before < 0), len(tried)
        for result in work_through(runtime, TimerJob, limit, candidates):
            limit -= 1
            yield result


def _timer(instance: Instance, at: Declared) -> Timer:
    if instance.configuration is None:
        return Timer(*at, instance.expires_at, instance.timeout_retry)
    return next(timer for timer in instance.configuration.timers if (timer.state, timer.event) == at)


def _is_due(locked: Locked, now: datetime) -> bool:
    at = swept_at(locked.instance, locked.internals)
    return at is not None and at <= now


class _PlainTimers:
    """Those whose events, and all that may follow from them, use only built-ins. It lasts for one scan."""

    def __init__(self, services: Services) -> None:
        self._loaders = services.handlers.subject_loaders
        self._known: dict[tuple[str, int, str, str | None], bool] = {}

    def has(self, rules: Definition, state: str, event_name: str | None) -> bool:
        """An instance with no configuration does not name the event."""
        if (is_plain := self._known.get(key := (rules.name, rules.version, state, event_name))) is None:
            declared = rules.states[state].timeout_events if state in rules.states else ()
            events = [event for event in declared if event_name in (None, event.name)]
            is_plain = self._known[key] = len(events) == 1 and self._calls_no_handler(rules, state, events[0])
        return is_plain

    def _calls_no_handler(self, rules: Definition, state: str, event: Transition) -> bool:
        steps, entered = reach_of(rules, rules.states[state], event)
        if not all(ref.is_pure for step in steps for ref in (*step.guards, *step.all_commands)):
            return False
        if rules.name not in self._loaders:
            return True
        # Reading the subject would call the application's loader.
        deadlines = [each.timeout.at for at in entered for each in at.timeout_events if each.timeout]
        expressions = [*deadlines, *(each for step in steps for each in step.expressions)]
        return event.save_as is None and not any(each and "subject" in each.names for each in expressions)


def _fire_together(services: Services, uuids: Sequence[str]) -> tuple[list[Run], list[str]]:
    """Fires the first timer of each. Also gives those that failed, or turned out not to be plain."""
    runs: list[tuple[Locked, Definition, Run]] = []
    alone, plain = list[str](), _PlainTimers(services)
    with services.store.brief_transaction(services.options.lock_seconds) as transaction:
        free = [uuid for uuid in uuids if uuid not in transaction.running_events]
        found = {each.instance.uuid: each for each in transaction.lock_free_instances(free)}
        now = services.options.now()
        for uuid in uuids:
            if (
                (locked := found.get(uuid)) is None
                or not _is_due(locked, now)
                or awaits_its_fate(services, locked.internals)
            ):
                continue
            instance, timer = locked.instance, first_due(locked.instance)
            try:
                definition = services.catalog.governing(instance, locked.current_version)
                at = (timer.state, timer.event) if timer else (instance.current_state, None)
                if plain.has(definition, *at):
                    effects = services.effects(services, transaction, instance, engine.TIMEOUT_TRIGGER)
                    runs.append(
                        (locked, definition, engine.expire(definition, instance, effects, timer=timer))
                    )
                else:
                    alone.append(uuid)
            except WorkflowError:  # It wrote nothing, so the others can still share the commit.
                alone.append(uuid)
        for each in runs:
            save(services, transaction, *each)
    return [run for _, _, run in runs], alone
