"""Fires a parent's join once its children have ended.

A child's last commit leaves a wake-up, a job with a key of its own, and so does a parent that comes to rest
in a state with a join. Under the parent's lock, the wake-ups are read before the children are, and only those
that were read are deleted. A child that ends meanwhile therefore leaves its own, so no join is lost. Firing
begins a new round in the same commit, so none fires twice.
"""

from collections.abc import Iterator, Sequence
from datetime import datetime

from msgspec.structs import replace

from statedeck import engine
from statedeck.data import JsonObject
from statedeck.definition import Definition, Transition
from statedeck.engine import Run
from statedeck.errors import WorkflowError
from statedeck.jobs.firing import Firing, summarize
from statedeck.jobs.kind import Candidate, Host
from statedeck.jobs.queue import work_through
from statedeck.records import SweepResult, TimeoutRetry
from statedeck.runtime import incidents
from statedeck.runtime.effects import LiveEffects
from statedeck.runtime.idempotency import IdempotencyScope
from statedeck.runtime.ids import new_uuid
from statedeck.runtime.joins import ended_children, is_waiting, secrets_of_children
from statedeck.runtime.saving import save
from statedeck.runtime.services import Services
from statedeck.store import InstanceUpdate, Locked, Transaction, Waiting
from statedeck.store.durable import Internals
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

    def is_due(self, locked: Locked) -> bool:
        event = self.event_of(self._rules(locked), locked.instance.current_state)
        internals, retry = locked.internals, locked.internals.join_retry
        if not self._wakeups or event is None or internals.execution is not None or internals.is_join_spent:
            return False
        if retry is not None and (retry.retry_at is None or retry.retry_at > self.services.options.now()):
            return False
        if is_waiting(self.services, locked, event):
            return False
        self._subject = ended_children(self.services, locked)
        return len(self._subject) != internals.join_refused_at

    def dismiss(self, transaction: Transaction, locked: Locked | None) -> None:
        if locked is not None and self._wakeups:
            self._end_if_terminal(transaction, locked)
        transaction.write(*self._wakeups)  # A busy parent is woken again when its execution ends.

    def _end_if_terminal(self, transaction: Transaction, locked: Locked) -> None:
        """A new version may have made a child's state terminal while it rested there."""
        instance, _, internals = locked
        if internals.parent is not None and not internals.has_ended and internals.execution is None:
            rules = self._rules(locked)
            if (state := rules.states.get(instance.current_state)) is not None and state.is_terminal:
                save(self.services, transaction, locked, rules, Run(instance, [], []))

    def _rules(self, locked: Locked) -> Definition:
        return self.services.catalog.rules_of(locked.instance, locked.current_version)

    def retry_of(self, locked: Locked) -> TimeoutRetry | None:
        return locked.internals.join_retry

    def event_of(self, rules: Definition, state: str) -> Transition | None:
        return rules.states[state].join_event if state in rules.states else None

    def effects(self, transaction: Transaction, locked: Locked, event_name: str) -> LiveEffects:
        services = self.services
        effects = services.effects(services, transaction, locked.instance, engine.JOIN_TRIGGER, self._subject)
        effects.secrets_to_keep = secrets_of_children(services, self._subject)
        effects.scope = IdempotencyScope(
            [self.key, "join", locked.internals.round], locked.internals, event_name
        )
        return effects

    def fire(
        self,
        transaction: Transaction,
        locked: Locked,
        rules: Definition,
        effects: LiveEffects,
        at: datetime | None,
    ) -> Run:
        event, ended = self.event_of(rules, locked.instance.current_state), len(self._subject)
        assert event is not None
        internals = replace(locked.internals, idle_joins=0 if ended else locked.internals.idle_joins + 1)
        if internals.idle_joins > MOST_IDLE_JOINS:
            raise WorkflowError(
                f"This instance has joined {MOST_IDLE_JOINS:,} times in a row with no children, so it may be "
                "looping without end. Start children in the loop, or give it a way out or a timeout."
            )
        run = effects.completed(
            engine.trigger(rules, locked.instance, event, engine.JOIN_TRIGGER, effects, None, at)
        )
        step = run.history[0]
        if step.outcome == "guard-rejected":
            rejected = locked._replace(
                internals=incidents.join_rejected(locked.internals, locked.instance, step)
            )
            transaction.write(rejected.with_internals(join_retry=None, join_refused_at=ended))
            transaction.write(step)
        else:
            save(self.services, transaction, locked, rules, run, effects, internals)
        transaction.write(*self._wakeups)
        return run

    def note_failure(
        self, transaction: Transaction, locked: Locked, internals: Internals, retry: TimeoutRetry
    ) -> None:
        instance = locked.instance
        transaction.write(InstanceUpdate(instance, instance.version, replace(internals, join_retry=retry)))
        transaction.write(*self._wakeups)
        if retry.retry_at is not None:
            transaction.write(join_job(new_uuid(), self.key, retry.retry_at))


KIND = Join


def process_joins(runtime: Host, limit: int) -> SweepResult:
    Join.prepare(runtime)
    return summarize(work_through(runtime, Join, limit))
