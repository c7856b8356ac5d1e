"""Runs a creation or an event to the end of its onEnter chain.

The engine reads no clock, touches no database and never changes its arguments. It returns a Run, which
holds all that it decided, or it raises, and then there is nothing to store.

An event goes in this order:

1. Its guard is asked. A rejection gives one history record and leaves the instance as it was.
2. With `saveAs`, its subject is kept in the context. Its commands run in order, until a mandatory one is
   not ok.
3. The destination is that of the first branch whose guard passes, or else the target state; after a failure
   it is the error state. With no destination the event is internal: the context is saved, but the state is
   not entered again.
4. Entering a state overlays that state's context, so the state wins over the commands.
5. While the state entered has an onEnter, steps 2 to 4 repeat for it. An onEnter with commands and no
   target makes a stationary hop, which does not overlay again, so there the commands win.
6. A timeout's `at` is worked out last, and only for the state where the run comes to rest. So it can use
   what that state's onEnter wrote.

Each step gives one history record, and each one that is not a rejection gives one Entry for observers.
"""

from collections.abc import Callable
from datetime import datetime

from msgspec import Raw, Struct, field
from msgspec.structs import replace

from statedeck import limits
from statedeck.data import EMPTY, Change, JsonObject, changes_between, decode, encode, freeze, snapshot
from statedeck.definition import Definition, HandlerRef, State, Transition
from statedeck.engine.commands import Journal, context_too_large, perform
from statedeck.engine.context import Context, Effects
from statedeck.engine.run import Entry, Run, TimerChange, timer_as_in
from statedeck.errors import CommandFailureError, InvalidEventError, OnEnterDepthExceededError
from statedeck.records import (
    Children,
    CommandResult,
    CommandRun,
    Creation,
    GuardVerdict,
    HistoryRecord,
    Instance,
    Outcome,
    StepDetails,
)
from statedeck.text import quote

# Called as each step ends, for whoever must know which step a handler is asked in.
OnStep = Callable[[], None]


class Trigger(Struct, frozen=True):
    """Who or what set a run off."""

    metadata: JsonObject
    actor: str | None = None
    reason: str | None = None


def begin(definition: Definition, seed: Instance) -> Instance:
    """Gives a new instance the initial state's deadline and context. Only here does the caller's win."""
    state = definition.states[definition.initial_state]
    context = decode(encode({**state.context, **seed.context}))
    return replace(seed, context=context, expires_at=_deadline(state, seed.created_at))


def new_instance(
    definition: Definition,
    uuid: str,
    key: str | None,
    context: JsonObject,
    metadata: JsonObject,
    cause: Trigger,
    now: datetime,
) -> tuple[Instance, Creation]:
    """A new instance that is ready for `create`, and the record of what it was started with."""
    name, state, version = definition.name, definition.initial_state, definition.version
    seed = Instance(uuid, key, name, state, 0, version, None, None, now, context, metadata, now, now)
    return begin(definition, seed), Creation(uuid, version, state, context, cause.metadata, now, cause.actor)


def create(
    definition: Definition,
    instance: Instance,
    cause: Trigger,
    effects: Effects,
    journal: Journal | None = None,
    *,
    on_step: OnStep | None = None,
) -> Run:
    """Announces an instance that `begin` gave, and runs its initial state's onEnter chain."""
    machine = _Machine(definition, instance, cause, effects, instance.created_at, journal, on_step)
    if len(machine.encoded) > limits.CONTEXT_BYTES:
        raise context_too_large("The starting data")
    machine.entered.append(instance.current_state)
    machine.announce(None, None, cause.metadata)
    machine.follow_on_enter(previous=None)
    machine.arm_fixed_time()
    return machine.finish()


def find_event(definition: Definition, instance: Instance, event_name: str) -> Transition:
    events = definition.states[instance.current_state].events
    if event_name not in events:
        raise InvalidEventError(instance.uuid, instance.current_state, event_name, list(events))
    return events[event_name]


def trigger(
    definition: Definition,
    instance: Instance,
    event: Transition,
    cause: Trigger,
    effects: Effects,
    journal: Journal | None = None,
    first_tried_at: datetime | None = None,
    *,
    on_step: OnStep | None = None,
) -> Run:
    """With `first_tried_at`, its handlers see that as the time, and so repeat what they did then."""
    now = (first_tried_at or effects.now()) if journal is None else journal.started_at
    machine = _Machine(definition, instance, cause, effects, now, journal, on_step)
    if machine.take_event(event):
        machine.follow_on_enter(previous=instance.current_state)
        machine.arm_fixed_time()
    return machine.finish()


def screen(
    definition: Definition, instance: Instance, event: Transition, cause: Trigger, effects: Effects
) -> Run | None:
    """Asks an event's guard, and goes no further. The run is that of a rejection; None if it passes."""
    if event.guard is None:
        return None
    machine = _Machine(definition, instance, cause, effects, effects.now())
    return None if machine.admits(machine.first_step(event)) else machine.finish()


def _deadline(state: State, now: datetime) -> datetime | None:
    """None for a timeout with `at`, which has to wait for the end of the run."""
    timeout = state.timeout_event.timeout if state.timeout_event else None
    return None if timeout is None or timeout.after is None else now + timeout.after


class _Step(Struct):
    """One step while it is being taken."""

    transition: Transition
    origin: str
    trigger_metadata: JsonObject
    # What its handlers see as ctx.from_state and ctx.to_state.
    between: tuple[str | None, str]
    outcome: Outcome = "success"
    guards: list[GuardVerdict] = field(default_factory=list)
    subject_changes: list[Change] = field(default_factory=list)
    commands: list[CommandRun] = field(default_factory=list)
    results: list[CommandResult] = field(default_factory=list)
    entry_changes: list[Change] = field(default_factory=list)


class _Machine:
    """The working state of one run. `encoded` and `context` always hold the same data.

    A sweep's instances come with the context still encoded, as a Raw, since most timeouts never read it.
    """

    def __init__(
        self,
        definition: Definition,
        instance: Instance,
        cause: Trigger,
        effects: Effects,
        now: datetime,
        journal: Journal | None = None,
        on_step: OnStep | None = None,
    ) -> None:
        self.on_step = on_step
        self.journal = journal
        self.definition = definition
        self.instance = instance
        self.cause = cause
        self.effects = effects
        self.now = now
        self.encoded = encode(instance.context)
        self._context = instance.context  # Copied before a command gets it.
        self.frozen_metadata: tuple[JsonObject, JsonObject] | None = None
        self.transition_uuid = effects.new_uuid()
        self.history: list[HistoryRecord] = []
        self.entries: list[Entry] = []
        self.taken: Transition | None = None
        self.left: list[str] = []
        self.entered: list[str] = []
        self.entering_step: int | None = None
        self.timers: list[TimerChange] = []
        self.children: list[Children] = []

    @property
    def state(self) -> State:
        return self.definition.states[self.instance.current_state]

    @property
    def context(self) -> JsonObject:
        if isinstance(self._context, Raw):
            self._context = decode(self.encoded)
        return self._context

    def finish(self) -> Run:
        if self.entered and self.instance.expires_at is not None:
            self.timers.append(timer_as_in(self.instance))
        return Run(
            replace(self.instance, context=self._context),
            self.history,
            self.entries,
            self.taken,
            self.left,
            self.entered,
            self.entering_step,
            self.timers,
            self.children,
        )

    def first_step(self, event: Transition) -> _Step:
        origin = self.state.name
        return _Step(event, origin, self.cause.metadata, (origin, event.target_state or origin))

    def admits(self, step: _Step) -> bool:
        guard = step.transition.guard
        if guard is None or self._passes(guard, freeze(self.context), step):
            return True
        step.outcome = "guard-rejected"
        self._record(step, self.now)
        return False

    def take_event(self, event: Transition) -> bool:
        """Returns whether a state was entered."""
        origin = self.state
        step = self.first_step(event)
        if not self.admits(step):
            return False
        self.taken = event
        if event.save_as is not None:
            self._keep_subject(step, event.save_as)
        destination = self._run_commands(step)
        if destination is None:
            self._stay(restart_timeout=event is origin.timeout_event)
            self._complete(step)
        else:
            self._move(step, destination)
        return destination is not None

    def follow_on_enter(self, previous: str | None) -> None:
        visited = 0
        while (on_enter := self.state.on_enter) is not None:
            origin = self.state.name
            if visited == self.effects.max_on_enter_depth:
                raise OnEnterDepthExceededError(self.instance.uuid, origin, visited)
            visited += 1
            step = _Step(on_enter, origin, {"source": "onEnter"}, (previous, origin))
            destination = self._run_commands(step)
            if destination is None:
                if on_enter.commands:
                    self._enter(origin)
                    self._complete(step)
                return
            self.transition_uuid = self.effects.new_uuid()
            self._move(step, destination)
            previous = origin

    def arm_fixed_time(self) -> None:
        if (moment := self._fixed_time()) is not None:
            self.instance = replace(self.instance, expires_at=moment)

    def _fixed_time(self) -> datetime | None:
        event = self.state.timeout_event
        if event is None or event.timeout is None or event.timeout.at is None:
            return None
        here = self.state.name
        ctx = self._ctx(HandlerRef(event.name, EMPTY), self.context, (here, here))
        return self.effects.built_ins.deadline(event.name, event.timeout.at, ctx)

    def _passes(self, guard: HandlerRef, frozen_context: JsonObject, step: _Step) -> bool:
        passed = bool(self.effects.ask_guard(guard, self._ctx(guard, frozen_context, step.between)))
        step.guards.append(GuardVerdict(guard.name, passed))
        return passed

    def _keep_subject(self, step: _Step, key: str) -> None:
        subject = self.effects.built_ins.subject_to_keep(step.transition)
        self.encoded, self._context = snapshot({**self.context, key: subject}, "context")
        if len(self.encoded) > limits.CONTEXT_BYTES:
            raise context_too_large(f"Event {quote(step.transition.name)}")
        # Whole, and not as a difference, so that a replay has it even where subjects are not recorded.
        step.subject_changes = [Change((key,), subject)]

    def _run_commands(self, step: _Step) -> str | None:
        """Returns the destination, if there is one."""
        transition = step.transition
        for ref in transition.commands:
            if self._context is self.instance.context:
                self._context = decode(self.encoded)
            ctx = self._ctx(ref, self.context, step.between)
            result, encoded, context, duration_ms, best_effort, children = (
                perform(self.effects, ref, ctx) if self.journal is None else self.journal.perform(ref, ctx)
            )
            step.commands.append(
                CommandRun(ref.name, duration_ms, self._adopt(encoded, context), best_effort)
            )
            step.results.append(result)
            self.children += children
            if not result.ok and not best_effort:
                if transition.error_state is None:
                    raise CommandFailureError(self.instance.uuid, transition.name, ref.name, result)
                step.outcome = "failure"
                return transition.error_state
        if transition.branches:
            frozen_context = freeze(self.context)
            for branch in transition.branches:
                if self._passes(branch.guard, frozen_context, step):
                    return branch.target_state
        return transition.target_state

    def _ctx(self, ref: HandlerRef, context: JsonObject, between: tuple[str | None, str]) -> Context:
        if self.frozen_metadata is None:
            of_trigger = freeze(self.cause.metadata) if self.cause.metadata else EMPTY
            self.frozen_metadata = freeze(self.instance.metadata), of_trigger
        return Context(
            context,
            *self.frozen_metadata,
            ref.metadata,
            self.now,
            *between,
            self.transition_uuid,
            self.instance.uuid,
            self.instance.key,
            self.instance.workflow_name,
            self.effects,
        )

    def _adopt(self, encoded: bytes, context: JsonObject) -> list[Change]:
        changes = changes_between(self.encoded, encoded)
        self.encoded, self._context = encoded, context
        return changes

    def _overlay(self, step: _Step) -> None:
        if self.state.context:
            encoded = encode({**self.context, **self.state.context})
            if len(encoded) > limits.CONTEXT_BYTES:
                raise context_too_large(f"State {quote(self.state.name)}")
            step.entry_changes = self._adopt(encoded, decode(encoded))

    def _move(self, step: _Step, destination: str) -> None:
        if not self.entered and (self.instance.expires_at or self.state.timeout_event):
            self.timers.append(TimerChange(step.origin, None))
        self.left.append(step.origin)
        self.entered.append(destination)
        self._enter(destination)
        self._overlay(step)
        self._complete(step)
        self.entering_step = len(self.history) - 1

    def _enter(self, name: str) -> None:
        now = self.effects.now()
        self.instance = replace(
            written(self.instance, self.definition, now),
            current_state=name,
            last_transition_at=now,
            expires_at=_deadline(self.definition.states[name], now),
            timeout_retry=None,
        )

    def _stay(self, restart_timeout: bool) -> None:
        """An internal event keeps the deadline, so that a note cannot postpone an escalation."""
        now = self.effects.now()
        self.instance = written(self.instance, self.definition, now)
        if restart_timeout:
            deadline = _deadline(self.state, now) or self._fixed_time()
            ahead = deadline if deadline is not None and deadline > now else None
            self.instance = replace(self.instance, expires_at=ahead, timeout_retry=None)
            self.timers.append(timer_as_in(self.instance))

    def _complete(self, step: _Step) -> None:
        self._record(step, self.instance.updated_at)
        self.announce(step.origin, step.transition.name, step.trigger_metadata)

    def announce(self, origin: str | None, event_name: str | None, trigger_metadata: JsonObject) -> None:
        entered, at = self.instance.current_state, self.instance.updated_at
        self.entries.append(
            Entry(origin, entered, self.transition_uuid, event_name, trigger_metadata, self.encoded, at)
        )

    def _record(self, step: _Step, at: datetime) -> None:
        failing = step.results[-1] if step.outcome == "failure" else None
        details = StepDetails(
            self.instance.version,
            self.now,
            step.guards,
            step.commands,
            step.entry_changes,
            subject_changes=step.subject_changes,
            decimal=bool(self.definition.calculations),
        )
        self.history.append(
            HistoryRecord(
                uuid=self.effects.new_uuid(),
                transition_uuid=self.transition_uuid,
                workflow_instance_uuid=self.instance.uuid,
                workflow_name=self.instance.workflow_name,
                from_state=step.origin,
                event_name=step.transition.name,
                to_state=self.instance.current_state,
                outcome=step.outcome,
                command_results=step.results,
                trigger_metadata=step.trigger_metadata,
                definition_version=self.definition.version,
                created_at=at,
                details=details,
                error_message=(failing.message or failing.code or "Command failed") if failing else None,
                error_code=failing.code if failing else None,
                rejected_by=step.guards[0].name if step.outcome == "guard-rejected" else None,
                actor=self.cause.actor,
                reason=None if self.history else self.cause.reason,
            )
        )
        if self.on_step is not None:
            self.on_step()


def written(instance: Instance, definition: Definition, now: datetime) -> Instance:
    """The instance after one more write, which also adopts the governing definition's version."""
    return replace(
        instance, version=instance.version + 1, definition_version=definition.version, updated_at=now
    )
