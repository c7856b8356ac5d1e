"""Takes the steps of one run. `engine.step` gives the order that things happen in."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime

from msgspec.structs import replace

from statedeck.data import EMPTY, JsonObject
from statedeck.definition import ON_DONE, ON_ENTER, Definition, State, Transition
from statedeck.engine.choices import Choice, choose, reroute, select, without_conflicts
from statedeck.engine.commands import Journal
from statedeck.engine.context import Effects
from statedeck.engine.handling import Handling, Step
from statedeck.engine.position import Position, deadline_after, in_order, timer_changes
from statedeck.engine.routes import entry_set, is_inside, resolve
from statedeck.engine.run import Entry, Run, Trigger
from statedeck.errors import OnEnterDepthExceededError
from statedeck.records import HistoryRecord, Instance, Outcome, StepDetails, Taken, Timer

# Called as each step ends, for whoever must know which step a handler is asked in.
OnStep = Callable[[], None]


class Machine:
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
        self.definition = definition
        self.instance = instance
        self.effects = effects
        self.on_step = on_step
        self.position = Position.of(definition, instance)
        self.handling = Handling(instance, self.position, cause, effects, now, journal)
        self.timers_before = dict(self.position.timers)
        self.version = instance.version
        self.updated_at, self.last_transition_at = instance.updated_at, instance.last_transition_at
        self.history: list[HistoryRecord] = []
        self.entries: list[Entry] = []
        self.taken: Sequence[Transition] = ()
        self.left: list[str] = []
        self.entered: list[str] = []
        # The step that took an error state, until one of the states that this led to is left.
        self.failure: tuple[HistoryRecord, set[str]] | None = None
        # What the last step entered, and from where. Their onEnter has yet to run.
        self.arrived: Sequence[State] = ()
        self.came_from: str | None = None
        # By state, the onEnters that have run their commands and have yet to go anywhere.
        self.waiting: dict[str, Choice] = {}
        # The parents that have finished, whose onDone has yet to be taken.
        self.done: list[State] = []

    def finish(self) -> Run:
        instance = replace(
            self.instance,
            version=self.version,
            definition_version=self.definition.version if self.entries else self.instance.definition_version,
            last_transition_at=self.last_transition_at,
            context=self.handling.stored_context,
            updated_at=self.updated_at,
        )
        return Run(
            self.position.put_in(instance) if self.entries else instance,
            self.history,
            self.entries,
            self.taken,
            self.left,
            self.entered,
            self.failure and self.failure[0],
            timer_changes(self.timers_before, self.position.timers),
            self.handling.children,
        )

    def start(self) -> None:
        """For a new instance, which is already in its first states."""
        active, self.timers_before = self.position.active, {}
        entered = tuple(state.name for state in active)
        self.entered += entered
        self.arrived, self.done = active, self.position.done_by(active)
        self._announce(None, None, self.handling.cause.metadata, (), entered)
        self._settle()

    def take_event(self, event: Transition, is_alone: bool) -> None:
        step = Step(event.name, self.instance.current_state, self.handling.cause.metadata)
        idle: list[Choice] = []

        def ask(choice: Choice | None) -> Choice | None:
            if choice is None or self._is_enabled(step, choice):
                return choice
            idle.append(choice)
            return None

        handlers = self._handlers(event, is_alone)
        if len(handlers) == 1:
            choice = ask(self._offer(step, event, *handlers.popitem()))
            choices = [] if choice is None else [choice]
        else:
            choices = select(
                self.position,
                lambda state: ask(self._offer(step, event, state.name, handlers.get(state.name))),
            )
        if not (choices or idle):
            self._record(step, "guard-rejected", self.handling.now)
            return
        self.taken = [choice.transition for choice in self._take(step, choices or idle[:1])]
        self._settle()

    def screen(self, event: Transition) -> tuple[bool, ...]:
        """Asks guards as `take_event` does, up to the first state that lets the event in."""
        step = Step(event.name, self.instance.current_state, self.handling.cause.metadata)
        handlers, passed = self._handlers(event, is_alone=False), list[Choice]()

        def ask(state: State) -> Choice | None:
            if not passed and (choice := self._offer(step, event, state.name, handlers.get(state.name))):
                passed.append(choice)
            return None

        select(self.position, ask)
        if not passed:
            self._record(step, "guard-rejected", self.handling.now)
        return tuple(verdict.passed for verdict in step.guards)

    # Which transitions are enabled.

    def _handlers(self, event: Transition, is_alone: bool) -> dict[str, Transition]:
        if event.source is not None and (is_alone or event.join is not None):
            return {event.source: event}
        handlers = self.position.handlers(event.name)
        # A join is taken only when it is asked for itself, since its subject has to be its children.
        return (
            handlers
            if len(handlers) < 2
            else {name: each for name, each in handlers.items() if not each.join}
        )

    def _offer(self, step: Step, sent: Transition, state: str, event: Transition | None) -> Choice | None:
        """The caller has checked the input of `sent`."""
        if event is None:
            return None
        if event is not sent and event.input is not None:
            self.effects.built_ins.check_input(event)
        choice = choose(self.position, self.position.states[state], event)
        return choice if self.handling.passes(step, event.guard, choice.between) else None

    def _is_enabled(self, step: Step, choice: Choice) -> bool:
        """False for one that has nothing but branches, none of which passes."""
        if choice.is_decided or choice.commands or choice.transition.save_as is not None:
            return True
        self._decide(step, choice)
        return choice.branch is not None or bool(choice.targets)

    def _decide(self, step: Step, choice: Choice) -> None:
        transition, choice.is_decided = choice.transition, True
        for index, branch in enumerate(transition.branches):
            if self.handling.passes(step, branch.guard, choice.between):
                choice.branch, choice.commands = index, branch.commands
                choice.aim(self.position, branch.targets, branch.reenter)
                return
        choice.aim(self.position, transition.targets, transition.reenter)

    # One step.

    def _take(self, step: Step, choices: Sequence[Choice]) -> Sequence[Choice]:
        """Gives those that were taken in the end, since an error route may put some out of the way."""
        for choice in choices:
            if choice.transition.save_as is not None:
                self.handling.keep_subject(step, choice.transition, choice.transition.save_as)
        exited: dict[str, Choice] = {}
        while (failed := self._act(step, choices, exited)) is not None:
            choices = reroute(self.position, failed, choices, exited)

        position, now = self.position, self.effects.now()
        leaving, entering = [state for state, _ in self._leaving(choices)], list[State]()
        position.remember(leaving)
        for choice in choices:
            if choice.targets:
                goals = resolve(position.states, choice.targets, position.memory)
                entering += entry_set(position.states, choice.domain, goals, position.memory)
                self.came_from = choice.source.name
        left = tuple([state.name for state in leaving])
        if entering:
            self._enter(step, left, entering, now)
        for choice in choices:
            if choice.transition.timeout is not None and choice.source.name not in left:
                self._restart(choice.source.name, choice.transition, now)
        self._complete(step, now, choices, left, tuple([state.name for state in entering]))
        return choices

    def _act(self, step: Step, choices: Sequence[Choice], exited: dict[str, Choice]) -> Choice | None:
        """Runs the commands that have yet to run. Stops at a failure, and gives the choice that it is of."""
        for choice in choices:
            if not choice.is_decided:
                if not self._run_own(step, choice):
                    return choice
                self._decide(step, choice)
        for state, choice in self._leaving(choices) if self.definition.has_on_exit else ():
            if state.on_exit is not None and state.name not in exited:
                exited[state.name] = choice
                if not self.handling.run(step, choice, state.on_exit.commands, state):
                    return choice
        for choice in choices:
            if choice.commands and not self._run_own(step, choice):
                return choice
        return None

    def _run_own(self, step: Step, choice: Choice) -> bool:
        commands, choice.commands = choice.commands, ()
        return self.handling.run(step, choice, commands)

    def _leaving(self, choices: Sequence[Choice]) -> Iterator[tuple[State, Choice]]:
        """Children before their parents, and later regions before earlier ones."""
        for state in reversed(self.position.active):
            for choice in choices:
                if choice.targets and is_inside(state, choice.domain):
                    yield state, choice
                    break

    def _enter(self, step: Step, left: Sequence[str], entering: list[State], now: datetime) -> None:
        entering.sort(key=in_order)
        self.position.move(left, entering, now)
        self.arrived, self.last_transition_at = entering, now
        for state in entering:
            if state.context:
                self.handling.overlay(step, state)
        if not self.definition.is_flat:
            self.done += self.position.done_by(entering)
        for name in left if self.waiting else ():
            self.waiting.pop(name, None)

    def _restart(self, state: str, event: Transition, now: datetime) -> None:
        """Only its own event restarts a timer, so that a note cannot postpone an escalation."""
        deadline = deadline_after(event, now) or self.handling.fixed_time(state, event)
        ahead = deadline if deadline is not None and deadline > now else None
        self.position.set(Timer(state, event.name, ahead, restarted_at=now))

    # What follows a step by itself.

    def _settle(self) -> None:
        rounds = 0
        while True:
            arriving = [state for state in self.arrived if state.on_enter is not None]
            if not (arriving or self.waiting or self.done or self.definition.has_always):
                break
            step = self._new_step(ON_ENTER)
            if arriving:
                self._check_depth(rounds, arriving[0])
                step = self._run_entry_commands(step, arriving)
            choices = self._eventless(step)
            if not choices:
                self._stay(step)
                step, choices = self._finished_parent()
            if not choices:
                break
            self._check_depth(rounds, choices[0].source)
            rounds, self.arrived = rounds + 1, ()
            if not step.commands:
                step.name = choices[0].transition.name
                step.trigger_metadata = {"source": step.name}
            self.handling.transition_uuid = self.effects.new_uuid()
            self._take(step, choices)
        self._arm_fixed_times()

    def _check_depth(self, rounds: int, state: State) -> None:
        if rounds == self.effects.max_on_enter_depth:
            raise OnEnterDepthExceededError(self.instance.uuid, state.name, rounds)

    def _run_entry_commands(self, step: Step, arriving: Sequence[State]) -> Step:
        """Gives the step to go on with, which is a new one if none of them can lead anywhere."""
        for state in arriving:
            assert state.on_enter is not None
            choice = choose(self.position, state, state.on_enter)
            choice.between = self.came_from, state.name
            if not self._run_own(step, choice):
                reroute(self.position, choice, [choice], {})
            if choice.targets or not choice.is_decided:
                self.waiting[state.name] = choice
        return step if self.waiting else self._stay(step)

    def _eventless(self, step: Step) -> list[Choice]:
        """Error routes go first, so that nothing builds on an entry that has failed."""

        def ask(state: State) -> Choice | None:
            if (earlier := self.waiting.get(state.name)) is not None:
                choice = choose(self.position, state, earlier.transition)
                choice.between, choice.commands = earlier.between, ()
                if self._is_enabled(step, choice):
                    return choice
                del self.waiting[state.name]
            if state.always is None:
                return None
            choice = choose(self.position, state, state.always)
            return choice if self._is_enabled(step, choice) else None

        failed = [choice for choice in self.waiting.values() if choice.has_failed]
        choices = without_conflicts(failed) or select(self.position, ask)
        for choice in choices:
            self.waiting.pop(choice.source.name, None)
        return choices

    def _stay(self, step: Step) -> Step:
        """Ends a step that has run entry commands and goes nowhere. Time in its states counts from here."""
        if not step.commands:
            return step
        self.last_transition_at = now = self.effects.now()
        self.position.move([state.name for state in self.arrived], self.arrived, now)
        self._complete(step, now)
        return self._new_step(ON_ENTER)

    def _finished_parent(self) -> tuple[Step, list[Choice]]:
        while True:
            step = self._new_step(ON_DONE)
            if not self.done:
                return step, []
            state = self.done.pop(0)
            if state.on_done is not None and state.name in self.position.entered_at:
                choice = choose(self.position, state, state.on_done)
                if self._is_enabled(step, choice):
                    return step, [choice]

    def _arm_fixed_times(self) -> None:
        for state in self.position.active:
            for event in state.timeout_events if state.name in self.entered else ():
                if (deadline := self.handling.fixed_time(state.name, event)) is not None:
                    self.position.set(Timer(state.name, event.name, deadline))

    # What a step leaves behind.

    def _new_step(self, name: str) -> Step:
        return Step(name, self.position.current_state, {"source": name})

    def _complete(
        self,
        step: Step,
        now: datetime,
        choices: Sequence[Choice] = (),
        left: tuple[str, ...] = (),
        entered: tuple[str, ...] = (),
    ) -> None:
        self.version, self.updated_at = self.version + 1, now
        self.left += left
        self.entered += entered
        in_tree: JsonObject = EMPTY
        if not self.definition.is_flat:
            taken = tuple([_as_taken(choice) for choice in choices])
            in_tree = {
                "taken": taken,
                "left": left,
                "entered": entered,
                "active_states": self.position.leaves,
            }
        self._record(step, "success" if step.failing is None else "failure", now, in_tree)
        if step.failing is not None:
            self.failure = self.history[-1], set(entered)
        elif self.failure is not None and not self.failure[1].isdisjoint(left):
            self.failure = None
        self._announce(step.origin, step.name, step.trigger_metadata, left, entered)

    def _announce(
        self,
        origin: str | None,
        event_name: str | None,
        trigger_metadata: JsonObject,
        left: tuple[str, ...],
        entered: tuple[str, ...],
    ) -> None:
        handling, position = self.handling, self.position
        self.entries.append(
            Entry(
                origin,
                position.current_state,
                handling.transition_uuid,
                event_name,
                trigger_metadata,
                handling.encoded,
                self.updated_at,
                left,
                entered,
                position.leaves,
            )
        )

    def _record(self, step: Step, outcome: Outcome, at: datetime, in_tree: JsonObject = EMPTY) -> None:
        handling, failing = self.handling, step.failing
        details = StepDetails(
            self.version,
            handling.now,
            step.guards,
            step.commands,
            step.entry_changes,
            subject_changes=step.subject_changes,
            decimal=bool(self.definition.calculations),
        )
        self.history.append(
            HistoryRecord(
                uuid=self.effects.new_uuid(),
                transition_uuid=handling.transition_uuid,
                workflow_instance_uuid=self.instance.uuid,
                workflow_name=self.instance.workflow_name,
                from_state=step.origin,
                event_name=step.name,
                to_state=self.position.current_state,
                outcome=outcome,
                command_results=step.results,
                trigger_metadata=step.trigger_metadata,
                definition_version=self.definition.version,
                created_at=at,
                details=replace(details, **in_tree) if in_tree else details,
                error_message=(failing.message or failing.code or "Command failed") if failing else None,
                error_code=failing.code if failing else None,
                rejected_by=step.guards[0].name if outcome == "guard-rejected" else None,
                actor=handling.cause.actor,
                reason=None if self.history else handling.cause.reason,
            )
        )
        if self.on_step is not None:
            self.on_step()


def _as_taken(choice: Choice) -> Taken:
    return Taken(
        choice.source.name, choice.transition.name, tuple(choice.targets), choice.branch, choice.has_failed
    )
