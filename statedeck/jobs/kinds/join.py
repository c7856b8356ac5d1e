"""Fires a parent's join once its children have ended.

A child's last commit leaves a wake-up, a job with a key of its own, and so does a parent that comes to rest
in a state with a join. Under the parent's lock, the wake-ups are read before the children are, and only those
that were read are deleted. A child that ends meanwhile therefore leaves its own, so no join is lost. Firing
begins a new round in the same commit, so none fires twice.

An attempt fires one join. If the instance has others, it leaves a wake-up for them however it ends.
"""

from collections.abc import Iterator, Sequence
from datetime import datetime

from msgspec.structs import replace

from statedeck import engine
from statedeck.data import JsonObject
from statedeck.definition import Definition, State
from statedeck.engine import Run
from statedeck.errors import WorkflowError
from statedeck.jobs.firing import Declared, Firing, state_of_calls, summarize
from statedeck.jobs.kind import Candidate, Host
from statedeck.jobs.queue import work_through
from statedeck.records import SweepResult, TimeoutRetry
from statedeck.runtime import incidents
from statedeck.runtime.effects import LiveEffects
from statedeck.runtime.idempotency import IdempotencyScope
from statedeck.runtime.ids import new_uuid
from statedeck.runtime.join_state import with_wait
from statedeck.runtime.joins import ended_children, has_ended, is_waiting, open_joins, secrets_of_children
from statedeck.runtime.saving import save
from statedeck.runtime.services import Services
from statedeck.store import InstanceUpdate, Locked, Transaction, Waiting
from statedeck.store.durable import Internals, Wait
from statedeck.store.jobs import JOIN, JobDeletion, join_job

# A join with no children fires at once, so a loop through one would otherwise keep a worker busy for good.
MOST_IDLE_JOINS = 1_000


class Join(Firing):
    name = JOIN
    what = "join"
    prepare_seconds = 10.0

    # As they were last read under the lock.
    _wakeups: Sequence[JobDeletion] = ()
    _subject: Sequence[JsonObject] = ()
    _state: State

    @classmethod
    def prepare(cls, runtime: Host) -> None:
        runtime.services.catalog.join_rechecks.recheck_joins()

    @classmethod
    def find(cls, services: Services, now: datetime, skip: set[Waiting]) -> Iterator[Candidate]:
        """Each instance once, however many wake-ups it has."""
        seen: set[str] = set()
        for _, due, _ in super().find(services, now, skip):
            assert due.instance_uuid is not None
            if due.instance_uuid not in seen:
                seen.add(due.instance_uuid)
                yield Candidate(due.instance_uuid, due)

    def lock_instance(self, transaction: Transaction, wait: bool) -> Locked | None:
        store, locked = self.services.store, super().lock_instance(transaction, wait)
        now = self.services.options.now()
        self._wakeups = [
            JobDeletion(job)
            for job in store.get_jobs(self.key)
            if job.kind == JOIN and not job.is_running and job.is_due(now)
        ]
        if locked is None:
            return None
        # A wake-up may have come with a version that was published after the lock was taken.
        return locked._replace(current_version=store.current_version(locked.instance.workflow_name) or 0)

    def candidates(self, locked: Locked) -> list[Declared]:
        joining = open_joins(self._rules(locked), locked.instance, locked.internals) if self._wakeups else []
        return [Declared(state.name, state.join_event.name) for state in joining if state.join_event]

    def is_due(self, locked: Locked, at: Declared) -> bool:
        state = self._state = self._rules(locked).states[at.state]
        assert state.join_event is not None
        wait, now = locked.internals.join_state.wait_in(state.name), self.services.options.now()
        if wait.retry is not None and (wait.retry.retry_at is None or wait.retry.retry_at > now):
            return False
        if is_waiting(self.services, locked, state.join_event):
            return False
        self._subject = ended_children(self.services, locked, state.join_event)
        return len(self._subject) != wait.refused_at

    def _wait(self, internals: Internals) -> Wait:
        return internals.join_state.wait_in(self._state.name)

    def dismiss(self, transaction: Transaction, locked: Locked | None) -> None:
        if locked is not None and self._wakeups:
            self._end_if_terminal(transaction, locked)
        transaction.write(*self._wakeups)  # A busy parent is woken again when its execution ends.

    def _end_if_terminal(self, transaction: Transaction, locked: Locked) -> None:
        """A new version may have made its state terminal while it rested there."""
        (instance, _, internals), rules = locked, self._rules(locked)
        is_news = (internals.parent is not None and not internals.has_ended) or internals.has_bound_children
        if is_news and has_ended(rules, instance, internals):
            save(self.services, transaction, locked, rules, Run(instance))

    def _rules(self, locked: Locked) -> Definition:
        return self.services.catalog.rules_of(locked.instance, locked.current_version)

    def retry_of(self, locked: Locked, at: Declared) -> TimeoutRetry | None:
        return self._wait(locked.internals).retry

    def effects(self, transaction: Transaction, locked: Locked, at: Declared) -> LiveEffects:
        services, state = self.services, self._state
        effects = services.effects(services, transaction, locked.instance, engine.JOIN_TRIGGER, self._subject)
        effects.secrets_to_keep = secrets_of_children(services, self._subject)
        # What other regions do between two attempts changes none of this.
        seed: list[object] = [self.key, "join", self._wait(locked.internals).since]
        seed += [state.name] if state.ancestors else []
        effects.scope = IdempotencyScope(
            {state_of_calls(locked.instance, at): seed}, locked.internals, at.event
        )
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
        event, ended, joins = self._state.join_event, len(self._subject), locked.internals.join_state
        assert event is not None
        joins = replace(joins, idle_joins=0 if ended else joins.idle_joins + 1)
        if joins.idle_joins > MOST_IDLE_JOINS:
            raise WorkflowError(
                f"This instance has joined {MOST_IDLE_JOINS:,} times in a row with no children, so it may be "
                "looping without end. Start children in the loop, or give it a way out or a timeout."
            )
        run = effects.completed(
            engine.trigger(rules, locked.instance, event, engine.JOIN_TRIGGER, effects, None, tried_at)
        )
        if (step := run.rejection) is not None:
            rejected = incidents.join_rejected(locked.internals, step, at.state)
            wait = replace(self._wait(rejected), retry=None, refused_at=ended)
            self._hold(transaction, locked, rejected, wait)
            transaction.write(step)
        else:
            counted = replace(locked.internals, join_state=joins)
            save(self.services, transaction, locked, rules, run, effects, counted)
            transaction.write(*self._wakeups)
        return run

    def note_failure(
        self,
        transaction: Transaction,
        locked: Locked,
        at: Declared,
        internals: Internals,
        retry: TimeoutRetry,
    ) -> None:
        self._hold(transaction, locked, internals, replace(self._wait(internals), retry=retry))
        if retry.retry_at is not None:
            transaction.write(join_job(new_uuid(), self.key, retry.retry_at))

    def _hold(self, transaction: Transaction, locked: Locked, internals: Internals, wait: Wait) -> None:
        """Stores why the join has not fired. The wake-ups stay while another join may need them."""
        instance = locked.instance
        is_alone = len(open_joins(self._rules(locked), instance, internals)) == 1
        transaction.write(InstanceUpdate(instance, instance.version, with_wait(internals, wait)))
        transaction.write(*(self._wakeups if is_alone else ()))


KIND = Join


def process_joins(runtime: Host, limit: int) -> SweepResult:
    Join.prepare(runtime)
    return summarize(work_through(runtime, Join, limit))
