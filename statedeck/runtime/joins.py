"""Fires a parent's join once its children have ended.

A child's last commit leaves a wake-up, and so does a parent that comes to rest in a state with a join. Under
the parent's lock, the wake-ups are read before the children are, and only those that were read are deleted.
A child that ends meanwhile therefore leaves its own, so no join is lost. Firing begins a new round in the
same commit, so none fires twice.
"""

from itertools import chain, islice
from typing import Any

from msgspec.structs import replace

from statedeck import engine, limits
from statedeck.data import JsonObject
from statedeck.definition import Definition, State, Transition
from statedeck.engine import Run
from statedeck.errors import WorkflowError
from statedeck.masking import Secrets
from statedeck.records import FailedAttempt, SweepResult, TimeoutRetry
from statedeck.runtime import incidents
from statedeck.runtime.effects import LiveEffects
from statedeck.runtime.firing import Firing, summarize
from statedeck.runtime.idempotency import IdempotencyScope
from statedeck.runtime.ids import new_uuid
from statedeck.runtime.saving import save
from statedeck.runtime.scanning import scan
from statedeck.runtime.services import Services
from statedeck.store import InstanceUpdate, Locked, Transaction
from statedeck.store.durable import Ties, Wakeup, WakeupTaken

# A join with no children fires at once, so a loop through one would otherwise keep a worker busy for good.
MOST_IDLE_JOINS = 1_000


def process_joins(services: Services, limit: int) -> SweepResult:
    services.catalog.join_rechecks.recheck_joins()
    woken = scan(services, services.store.find_woken, services.options.now(), set())
    return summarize(
        islice((each for due, _ in woken for each in JoinFiring(services, due.uuid).fire()), limit)
    )


def is_waiting(services: Services, locked: Locked, event: Transition) -> bool:
    """Whether children have yet to end before the join may fire."""
    uuid, round_, children = locked.instance.uuid, locked.ties.round, services.store.get_children
    return bool(children(uuid, round_, False, 1)) and (
        event.join == "all" or not children(uuid, round_, True, 1)
    )


def ended_children(services: Services, locked: Locked) -> list[JsonObject]:
    """The subject of the instance's next join."""
    children = services.store.get_children(locked.instance.uuid, locked.ties.round, True, limits.INTEGER)
    return [
        {"uuid": child.uuid, "key": child.key, "state": child.current_state, "context": child.context}
        for child in children
    ]


def secrets_of_children(services: Services, subject: Any) -> Secrets:
    """What the children know to mask in the contexts that a join hands to their parent."""
    kept = services.store.get_fingerprints([child["uuid"] for child in subject])
    return Secrets(chain.from_iterable(kept.values())).quoted_in(subject)


def is_awaited(services: Services, child: Ties) -> bool:
    """Whether a join of the parent may yet need this child."""
    parent = services.store.get_instance(child.parent) if child.parent else None
    ties = services.store.get_ties(parent.uuid) if parent else None
    if parent is None or ties is None or ties.round != child.parent_round:
        return False
    current_version = services.store.current_version(parent.workflow_name) or 0
    rules = services.catalog.rules_of(parent, current_version)
    may_move = ties.execution is not None or parent.current_state in rules.active_states
    return may_move and any(state.join_event for state in rules.states.values())


class JoinFiring(Firing):
    what = "join"

    def __init__(self, services: Services, uuid: str) -> None:
        super().__init__(services, uuid)
        # Whether it got to look, so that a worker can tell an instance that someone else had locked.
        self.has_looked = False
        self._taken: list[WakeupTaken] = []
        self._subject: list[JsonObject] = []
        self._scope: IdempotencyScope | None = None

    def lock_if_due(self, transaction: Transaction) -> Locked | None:
        store = self.services.store
        locked = self.try_lock(transaction)
        if locked is None and store.get_ties(self.uuid) is not None:
            return None
        self.has_looked = True
        self._taken = [
            WakeupTaken(each) for each in store.get_wakeups(self.uuid, self.services.options.now())
        ]
        if locked is not None and self._taken:
            # A wake-up may have come with a version that was published after the lock was taken.
            current_version = store.current_version(locked.instance.workflow_name) or 0
            locked = locked._replace(current_version=current_version)
            if self._is_due(locked):
                return locked
            self._end_if_terminal(transaction, locked)
        transaction.write(*self._taken)  # A busy parent is woken again when its execution ends.
        return None

    def _end_if_terminal(self, transaction: Transaction, locked: Locked) -> None:
        """A new version may have made a child's state terminal while it rested there."""
        instance, _, ties = locked
        if ties.parent is not None and not ties.has_ended and ties.execution is None:
            rules = self._rules(locked)
            if (state := rules.states.get(instance.current_state)) is not None and state.is_terminal:
                save(self.services, transaction, locked, rules, Run(instance, [], []))

    def _is_due(self, locked: Locked) -> bool:
        event, ties, retry = self._event(locked), locked.ties, locked.ties.join_retry
        if event is None or ties.execution is not None or ties.is_join_spent:
            return False
        if retry is not None and (retry.retry_at is None or retry.retry_at > self.services.options.now()):
            return False
        if is_waiting(self.services, locked, event):
            return False
        self._subject = ended_children(self.services, locked)
        return len(self._subject) != ties.join_refused_at

    def _rules(self, locked: Locked) -> Definition:
        return self.services.catalog.rules_of(locked.instance, locked.current_version)

    def _event(self, locked: Locked) -> Transition | None:
        state = self._rules(locked).states.get(locked.instance.current_state)
        return None if state is None else state.join_event

    def event_of(self, state: State) -> Transition | None:
        return state.join_event

    def calls(self, transaction: Transaction, locked: Locked) -> LiveEffects:
        calls = self.services.calls(
            self.services, transaction, locked.instance, engine.JOIN_TRIGGER, self._subject
        )
        calls.secrets_to_keep = secrets_of_children(self.services, self._subject)
        event = self._event(locked)
        assert event is not None
        calls.scope = self._scope = IdempotencyScope(
            [self.uuid, "join", locked.ties.round], locked.ties, event.name
        )
        return calls

    def run_and_save(
        self, transaction: Transaction, locked: Locked, rules: Definition, calls: LiveEffects
    ) -> Run:
        event, ended = self._event(locked), len(self._subject)
        assert event is not None
        ties = replace(locked.ties, idle_joins=0 if ended else locked.ties.idle_joins + 1)
        if ties.idle_joins > MOST_IDLE_JOINS:
            raise WorkflowError(
                f"This instance has joined {MOST_IDLE_JOINS:,} times in a row with no children, so it may be "
                "looping without end. Start children in the loop, or give it a way out or a timeout."
            )
        cause, first_tried_at = engine.JOIN_TRIGGER, calls.scope.first_tried_at
        run = calls.completed(
            engine.trigger(rules, locked.instance, event, cause, calls, None, first_tried_at)
        )
        step = run.history[0]
        if step.outcome == "guard-rejected":
            rejected = locked._replace(ties=incidents.join_rejected(locked.ties, locked.instance, step))
            transaction.write(rejected.retied(join_retry=None, join_refused_at=ended))
            transaction.write(step)
        else:
            save(self.services, transaction, locked, rules, run, calls, ties)
        transaction.write(*self._taken)
        return run

    def back_off(
        self, transaction: Transaction, locked: Locked, error: str, attempt: FailedAttempt | None
    ) -> TimeoutRetry:
        options, event, instance = self.services.options, self._event(locked), locked.instance
        assert event is not None
        now = options.now()
        retry = engine.note_failure(locked.ties.join_retry, error, options.timeout_retry, now)
        if attempt is not None:
            transaction.write(attempt)
        ties = replace(self._scope.left_open(locked.ties) if self._scope else locked.ties, join_retry=retry)
        ties = incidents.job_failed(
            ties, instance, "join", event.name, error, attempt, now, is_parked=retry.retry_at is None
        )
        transaction.write(InstanceUpdate(instance, instance.version, ties), *self._taken)
        if retry.retry_at is not None:
            transaction.write(Wakeup(new_uuid(), self.uuid, retry.retry_at))
        return retry
