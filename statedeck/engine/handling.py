"""Asks a run's guards and runs its commands, on one working context, and notes what each did."""

from datetime import datetime

from msgspec import Raw, Struct, field
from msgspec.structs import replace

from statedeck import limits
from statedeck.data import EMPTY, Change, JsonObject, changes_between, decode, encode, freeze, snapshot
from statedeck.definition import HandlerRef, State, Transition
from statedeck.engine.choices import Choice
from statedeck.engine.commands import Journal, context_too_large, perform
from statedeck.engine.context import Context, Effects
from statedeck.engine.position import Position
from statedeck.engine.run import Trigger
from statedeck.errors import CommandFailureError
from statedeck.records import Children, CommandResult, CommandRun, GuardVerdict, Instance
from statedeck.text import quote


class Step(Struct):
    """One step while it is being taken. `origin` is the instance's current state before it."""

    name: str
    origin: str
    trigger_metadata: JsonObject
    guards: list[GuardVerdict] = field(default_factory=list)
    subject_changes: list[Change] = field(default_factory=list)
    commands: list[CommandRun] = field(default_factory=list)
    results: list[CommandResult] = field(default_factory=list)
    entry_changes: list[Change] = field(default_factory=list)
    # The last result that took an error state.
    failing: CommandResult | None = None
    offered_to: str | None = None


class Handling:
    """`encoded` and `context` always hold the same data.

    A sweep's instances come with the context still encoded, as a Raw, since most timeouts never read it.
    """

    def __init__(
        self,
        instance: Instance,
        position: Position,
        cause: Trigger,
        effects: Effects,
        now: datetime,
        journal: Journal | None = None,
    ) -> None:
        self.instance = instance
        self.position = position
        self.cause = cause
        self.effects = effects
        self.now = now
        self.journal = journal
        self.encoded = encode(instance.context)
        self.stored_context = instance.context  # Copied before a command gets it.
        self.transition_uuid = effects.new_uuid()
        self.children: list[Children] = []
        self._frozen_metadata: tuple[JsonObject, JsonObject] | None = None
        self._frozen_context: JsonObject | None = None

    @property
    def context(self) -> JsonObject:
        if isinstance(self.stored_context, Raw):
            self.stored_context = decode(self.encoded)
        return self.stored_context

    def passes(self, step: Step, guard: HandlerRef, choice: Choice) -> bool:
        if self._frozen_context is None:
            self._frozen_context = freeze(self.context)
        passed = bool(self.effects.ask_guard(guard, self._ctx(guard, self._frozen_context, choice.between)))
        step.guards.append(GuardVerdict(guard.name, passed, _name_in_tree(choice.source)))
        return passed

    def run(self, step: Step, choice: Choice, exiting: State | None = None) -> bool:
        """Runs the choice's commands, or the onExit of a state that it leaves.

        False if a mandatory one is not ok, and the choice must take its error state.
        """
        between: tuple[str | None, str]
        if exiting is not None and exiting.on_exit is not None:
            owner, commands, between = exiting, exiting.on_exit.commands, (exiting.name, choice.targets[0])
        else:
            owner, commands, between, choice.commands = choice.source, choice.commands, choice.between, ()
        place = _name_in_tree(owner)
        for ref in commands:
            if self.stored_context is self.instance.context:  # Also while it is a Raw.
                self.stored_context = decode(self.encoded)
            ctx = self._ctx(ref, self.stored_context, between)
            result, encoded, context, duration_ms, best_effort, children = (
                perform(self.effects, ref, ctx) if self.journal is None else self.journal.perform(ref, ctx)
            )
            changes = self._adopt(encoded, context)
            step.commands.append(
                CommandRun(ref.name, duration_ms, changes, best_effort, place, exiting is not None)
            )
            step.results.append(result)
            if children:
                self.children += [replace(each, region=owner.region) for each in children]
            if not result.ok and not best_effort:
                if choice.transition.error_state is None or choice.has_failed:
                    raise CommandFailureError(self.instance.uuid, choice.transition.name, ref.name, result)
                step.failing = result
                return False
        return True

    def keep_subject(self, step: Step, event: Transition, key: str) -> None:
        subject = self.effects.built_ins.subject_to_keep(event)
        self.encoded, self.stored_context = snapshot({**self.context, key: subject}, "context")
        self._frozen_context = None
        if len(self.encoded) > limits.CONTEXT_BYTES:
            raise context_too_large(f"Event {quote(event.name)}")
        # Whole, and not as a difference, so that a replay has it even where subjects are not recorded.
        step.subject_changes.append(Change((key,), subject))

    def overlay(self, step: Step, state: State) -> None:
        encoded = encode({**self.context, **state.context})
        if len(encoded) > limits.CONTEXT_BYTES:
            raise context_too_large(f"State {quote(state.name)}")
        step.entry_changes += self._adopt(encoded, decode(encoded))

    def fixed_time(self, state: str, event: Transition) -> datetime | None:
        """The deadline of a timeout with `at`."""
        if event.timeout is None or event.timeout.at is None:
            return None
        ctx = self._ctx(HandlerRef(event.name, EMPTY), self.context, (state, state))
        return self.effects.built_ins.deadline(event.name, event.timeout.at, ctx)

    def _ctx(self, ref: HandlerRef, context: JsonObject, between: tuple[str | None, str]) -> Context:
        if self._frozen_metadata is None:
            of_trigger = freeze(self.cause.metadata) if self.cause.metadata else EMPTY
            self._frozen_metadata = freeze(self.instance.metadata), of_trigger
        return Context(
            context,
            *self._frozen_metadata,
            ref.metadata,
            self.now,
            *between,
            self.transition_uuid,
            self.instance.uuid,
            self.instance.key,
            self.instance.workflow_name,
            self.effects,
            None,
            self.position.entered_at,
        )

    def _adopt(self, encoded: bytes, context: JsonObject) -> list[Change]:
        changes = changes_between(self.encoded, encoded)
        self.encoded, self.stored_context, self._frozen_context = encoded, context, None
        return changes


def _name_in_tree(state: State) -> str | None:
    return state.name if state.ancestors or state.children else None
