"""Takes the steps of one run. `engine.step` gives the order that things happen in."""

from collections.abc import Sequence
from datetime import datetime

from statedeck.definition import ON_DONE, ON_ENTER, Definition, State, Transition
from statedeck.engine.choices import Choice, choose, handlers_of, leaving, reroute, select, without_conflicts
from statedeck.engine.commands import Journal
from statedeck.engine.context import Effects
from statedeck.engine.handling import Handling, Step
from statedeck.engine.position import Position, deadline_after
from statedeck.engine.recording import OnStep, Recording
from statedeck.engine.routes import Aim, Route, first_route, route_of
from statedeck.engine.run import Run, Trigger
from statedeck.errors import OnEnterDepthExceededError
from statedeck.records import Instance, Timer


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
        self.effects = effects
        self.position = Position(definition, instance)
        self.handling = Handling(instance, self.position, cause, effects, now, journal)
        self.recording = Recording(definition, self.handling, on_step)
        # What the last step entered, and from where. Their onEnter has yet to run.
        self.arrived: Sequence[State] = ()
        self.came_from: str | None = None
        # By state, the onEnters that have run their commands and have yet to go anywhere.
        self.waiting: dict[str, Choice] = {}
        # The parents that have finished, whose onDone has yet to be taken.
        self.done: tuple[State, ...] = ()
        # The first event to be let in that has nothing to do. It is taken if no other is.
        self.idle: Choice | None = None

    def start(self) -> Run:
        """For a new instance, which is already in its first states."""
        route = first_route(self.definition)
        self.arrived, self.done = route.entering, route.done
        self.recording.started(route.entered)
        self._settle()
        return self.recording.run(())

    def take_event(self, event: Transition, is_alone: bool) -> Run:
        step = self._step_of(event, is_alone)
        if not (choices := self._select(step, event, is_alone)):
            self.recording.rejected(step)
            return self.recording.run(())
        taken = self._take(step, choices)
        self._settle()
        return self.recording.run([choice.transition for choice in taken])

    def screen(self, event: Transition, is_alone: bool) -> tuple[Run | None, tuple[bool, ...]]:
        """Finds out who takes the event, and goes no further. Gives any rejection, and the verdicts."""
        step = self._step_of(event, is_alone)
        if (source := self._only_source(event, is_alone)) is not None:  # Its branches can wait.
            is_admitted = self._admit(step, event, source, event) is not None
        else:
            is_admitted = bool(self._select(step, event, is_alone))
        if not is_admitted:
            self.recording.rejected(step)
        return None if is_admitted else self.recording.run(()), tuple(each.passed for each in step.guards)

    def _step_of(self, event: Transition, is_alone: bool) -> Step:
        position = self.position
        step = Step(event.name, position.current_state, self.handling.cause.metadata)
        if is_alone and len(position.active) > 1:
            step.offered_to = event.source or position.active[0].name
        return step

    # Which transitions are enabled.

    def _only_source(self, event: Transition, is_alone: bool) -> State | None:
        """The state that is asked, if no other can be."""
        active = self.position.active
        if len(active) == 1 or is_alone or event.join is not None:
            return active[0] if event.source is None else self.position.states[event.source]
        return None

    def _select(self, step: Step, event: Transition, is_alone: bool) -> list[Choice]:
        if (source := self._only_source(event, is_alone)) is not None:
            choice = self._offer(step, event, source, event) or self.idle
            return [] if choice is None else [choice]
        handlers = handlers_of(self.position, event)
        chosen = select(
            self.position, lambda state: self._offer(step, event, state, handlers.get(state.name))
        )
        return chosen if chosen or self.idle is None else [self.idle]

    def _offer(self, step: Step, sent: Transition, state: State, event: Transition | None) -> Choice | None:
        choice = self._admit(step, sent, state, event)
        if choice is None or choice.is_decided or self._has_work(step, choice):
            return choice
        self.idle = self.idle or choice
        return None

    def _admit(self, step: Step, sent: Transition, state: State, event: Transition | None) -> Choice | None:
        """The caller has checked the input of `sent`."""
        if event is None:
            return None
        if event is not sent and event.input is not None:
            self.effects.built_ins.check_input(event)
        choice = choose(self.position, state, event)
        return choice if event.guard is None or self.handling.passes(step, event.guard, choice) else None

    def _has_work(self, step: Step, choice: Choice) -> bool:
        """False for one that has nothing but branches, none of which passes."""
        if choice.is_decided or choice.commands or choice.transition.save_as is not None:
            return True
        self._decide(step, choice)
        return choice.branch is not None or bool(choice.targets)

    def _decide(self, step: Step, choice: Choice) -> None:
        transition, choice.is_decided = choice.transition, True
        for index, branch in enumerate(transition.branches):
            if branch.guard is None or self.handling.passes(step, branch.guard, choice):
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

        aims: tuple[Aim, ...] = ()
        for choice in choices:
            if choice.targets:
                aims += ((None if choice.domain is None else choice.domain.name, choice.targets),)
                self.came_from = choice.source.name
        route, now = (
            route_of(self.definition, self.position.leaves, self.position.memory, aims),
            self.effects.now(),
        )
        if route.entering:
            self._follow(step, route, now)
        for choice in choices:
            if choice.transition.timeout is not None and choice.source.name not in route.left:
                self._restart_timer(choice.source.name, choice.transition, now)
        self.recording.completed(step, now, choices, route.left, route.entered)
        return choices

    def _act(self, step: Step, choices: Sequence[Choice], exited: dict[str, Choice]) -> Choice | None:
        """Runs the commands that have yet to run. Stops at a failure, and gives the choice that it is of."""
        for choice in choices:
            if not choice.is_decided:
                if not self.handling.run(step, choice):
                    return choice
                self._decide(step, choice)
        for state, choice in leaving(self.position, choices) if self.definition.has_on_exit else ():
            if state.on_exit is not None and state.name not in exited:
                exited[state.name] = choice
                if not self.handling.run(step, choice, exiting=state):
                    return choice
        for choice in choices:
            if choice.commands and not self.handling.run(step, choice):
                return choice
        return None

    def _follow(self, step: Step, route: Route, now: datetime) -> None:
        self.position.follow(route, now)
        self.arrived, self.recording.last_transition_at = route.entering, now
        self.done += route.done
        for state in route.entering:
            if state.context:
                self.handling.overlay(step, state)
        for name in route.left if self.waiting else ():
            self.waiting.pop(name, None)

    def _restart_timer(self, state: str, event: Transition, now: datetime) -> None:
        """Only its own event restarts a timer, so that a note cannot postpone an escalation."""
        deadline = deadline_after(event, now) or self.handling.fixed_time(state, event)
        ahead = deadline if deadline is not None and deadline > now else None
        self.position.set(Timer(state, event.name, ahead, restarted_at=now))

    # What follows a step by itself.

    def _settle(self) -> None:
        rounds = 0
        while self.definition.has_automatic_steps and self._take_round(rounds):
            rounds += 1
        if self.definition.has_fixed_times:
            self._arm_fixed_times()

    def _take_round(self, rounds: int) -> bool:
        """False once the instance has come to rest."""
        arriving = [(state, state.on_enter) for state in self.arrived if state.on_enter is not None]
        if not (arriving or self.waiting or self.done or self.definition.has_always):
            return False
        step = self._new_step(ON_ENTER)
        for state, on_enter in arriving:
            self._check_depth(rounds, state, ON_ENTER)
            self._run_entry_commands(step, state, on_enter)
        if not self.waiting:
            step = self._stay(step)
        if not (choices := self._eventless(step)):
            self._stay(step)
            step, choices = self._finished_parent()
        if not choices:
            return False
        self._check_depth(rounds, choices[0].source, choices[0].transition.name)
        if not step.commands:
            step.name = choices[0].transition.name
            step.trigger_metadata = {"source": step.name}
        self.arrived, self.handling.transition_uuid = (), self.effects.new_uuid()
        self._take(step, choices)
        return True

    def _new_step(self, name: str) -> Step:
        return Step(name, self.position.current_state, {"source": name})

    def _check_depth(self, rounds: int, state: State, step_name: str) -> None:
        if rounds == self.effects.max_on_enter_depth:
            raise OnEnterDepthExceededError(self.handling.instance.uuid, state.name, rounds, step_name)

    def _run_entry_commands(self, step: Step, state: State, on_enter: Transition) -> None:
        choice = choose(self.position, state, on_enter)
        choice.between = self.came_from, state.name
        if not self.handling.run(step, choice):
            reroute(self.position, choice, [choice], {})
        if choice.targets or not choice.is_decided:
            self.waiting[state.name] = choice

    def _eventless(self, step: Step) -> list[Choice]:
        """Error routes go first, so that nothing builds on an entry that has failed."""

        def ask(state: State) -> Choice | None:
            if (earlier := self.waiting.get(state.name)) is not None:
                choice = choose(self.position, state, earlier.transition)
                choice.between, choice.commands = earlier.between, ()
                if self._has_work(step, choice):
                    return choice
                del self.waiting[state.name]
            if state.always is None:
                return None
            choice = choose(self.position, state, state.always)
            return choice if self._has_work(step, choice) else None

        failed = [choice for choice in self.waiting.values() if choice.has_failed]
        choices = without_conflicts(failed) or select(self.position, ask)
        for choice in choices:
            self.waiting.pop(choice.source.name, None)
        return choices

    def _stay(self, step: Step) -> Step:
        """Ends a step that has run entry commands and goes nowhere. Time in its states counts from here."""
        if not step.commands:
            return step
        self.recording.last_transition_at = now = self.effects.now()
        self.position.restart(self.arrived, now)
        self.recording.completed(step, now)
        return self._new_step(ON_ENTER)

    def _finished_parent(self) -> tuple[Step, list[Choice]]:
        while True:
            step = self._new_step(ON_DONE)
            if not self.done:
                return step, []
            state, self.done = self.done[0], self.done[1:]
            if state.on_done is not None and state.name in self.position.entered_at:
                choice = choose(self.position, state, state.on_done)
                if self._has_work(step, choice):
                    return step, [choice]

    def _arm_fixed_times(self) -> None:
        for state in self.position.active:
            for event in state.timeout_events if state.name in self.recording.entered else ():
                if (deadline := self.handling.fixed_time(state.name, event)) is not None:
                    self.position.set(Timer(state.name, event.name, deadline))
