"""A definition's transitions as XState and SCXML have them: guarded alternatives, tried in order."""

from collections.abc import Iterable, Iterator
from functools import cached_property, reduce
from operator import getitem
from typing import Any, NamedTuple

from statedeck.data import JsonObject
from statedeck.definition import Definition, State, Transition
from statedeck.definition.moves import is_end
from statedeck.formats.losses import STRUCTURE, Loss, keys_left_out
from statedeck.text import Location, shorten


class Alternative(NamedTuple):
    """`guard` and `commands` are as the document has them."""

    guard: JsonObject | None
    commands: list[JsonObject]
    targets: list[str]
    # Whether it leads to its own state or into it, and if so, whether it leaves that state first.
    is_inward: bool
    reenter: bool


class Statechart:
    """What the two exports need to know of a definition."""

    def __init__(self, definition: Definition) -> None:
        self.definition, self.states = definition, definition.states
        self._document = definition.to_dict()

    def written_at(self, location: Location) -> Any:
        return reduce(getitem, location, self._document)  # type: ignore[arg-type]

    def inside(self, parent: State | None) -> list[State]:
        return [
            self.states[name] for name in self.written_at(parent.location if parent else ()).get("states", ())
        ]

    def is_final(self, state: State) -> bool:
        return state.is_final or is_end(state)

    def entry(self, state: State) -> list[JsonObject]:
        return self._commands(state, state.on_enter)

    def exit(self, state: State) -> list[JsonObject]:
        """An end is never left, but other engines would run these as they stop."""
        return [] if is_end(state) else self._commands(state, state.on_exit)

    def _commands(self, state: State, transition: Transition | None) -> list[JsonObject]:
        if transition is None or not transition.commands:
            return []
        return list(self.written_at(state.location_of(transition))["commands"])

    def alternatives(self, state: State, transition: Transition | None) -> list[Alternative]:
        """Those of an onEnter are without its own commands, which `entry` gives."""
        if transition is None:
            return []
        body = {} if transition is state.always else self.written_at(state.location_of(transition))
        own = [] if transition is state.on_enter else self._commands(state, transition)
        found = []

        def add(branch: JsonObject, targets: tuple[str, ...], reenter: bool) -> None:
            is_inward = bool(targets) and all(state.holds(self.states[name]) for name in targets)
            guard = _both(body.get("guard"), branch.get("guard"))
            commands = [*own, *branch.get("commands", ())]
            found.append(Alternative(guard, commands, self.spelled_out(targets), is_inward, reenter))

        for index, each in enumerate(transition.branches):
            add(self.written_at(state.location_of_branch(transition, index)), each.targets, each.reenter)
        takes_the_event = state.is_event(transition) and (transition.save_as or not transition.branches)
        if transition.targets or own or takes_the_event:
            add({}, transition.targets, transition.reenter)
        return found

    def spelled_out(self, targets: Iterable[str]) -> list[str]:
        """Neither format gives a parallel state initial states, so the ways into it name them."""
        return [name for target in targets for name in self._in_place_of(self.states[target])]

    def _in_place_of(self, state: State) -> list[str]:
        if not state.is_parallel:
            return [state.name]
        named = [self.states[name] for name in state.initial]
        if any(each.history and each.parent == state.name for each in named):
            return list(state.initial)
        others = [name for name in state.children if not any(map(self.states[name].holds, named))]
        inside = self.spelled_out([*state.initial, *others])
        return [state.name] if set(inside) == set(state.children) else inside

    def leaves_at_once(self, state: State) -> bool:
        """Whether its onEnter is sure to leave it, and so is the same as an eventless transition."""
        ways = self.alternatives(state, state.on_enter)
        leaves = all(way.targets and (way.reenter or not way.is_inward) for way in ways)
        return bool(ways) and ways[-1].guard is None and leaves

    def losses(self, subject: str, also_kept: Iterable[str] = ()) -> Iterator[Loss]:
        """Those that the two formats share, with changes of behaviour first."""
        for state in self.states.values():
            for transition in state.transitions:
                at = state.location_of(transition)
                yield from ((at, message) for message in self._changes(state, transition))
            if state.is_parallel and state.initial != state.children:
                yield state.location, "A parallel state's own initial states hold only where it is the target"
        kept = {*STRUCTURE, "commands", *also_kept}
        # A guard or command keeps all its keys, in its annotation.
        yield from keys_left_out(
            self.definition, subject, lambda at, body: at[-1] in kept or ("name" in body and len(at) > 1)
        )
        if self.definition.events:
            yield ("events",), "Root events are written as events of each top-level state that offers them"

    def _changes(self, state: State, transition: Transition) -> Iterator[str]:
        if any(ref.is_built_in for ref in (*transition.guards, *transition.all_commands)):
            yield "Built-in guards and commands do not run outside Statedeck, so they need code too"
        if transition.guard and transition.branches:
            yield 'An event\'s guard and that of its branch became one guard, named "first and second"'
        if transition.commands and transition.branches and transition is not state.on_enter:
            yield "Branches are asked before the transition's own commands have run, not after"
        if transition.timeout and transition.timeout.at:
            yield 'A timeout with "at" became an event that nothing sends'
        elif transition.timeout and not all(
            way.targets and (way.reenter or not way.is_inward) for way in self.alternatives(state, transition)
        ):
            yield "A timeout that stays in its state fires once, and does not repeat"
        if transition.is_shared and transition.name in self._nested_events:
            yield "A root event is also taken where a state inside declares that name and does not take it"

    @cached_property
    def _nested_events(self) -> set[str]:
        return {name for state in self.states.values() if state.ancestors for name in state.events}


def milliseconds(event: Transition) -> int | None:
    """How long after entry it is sent, if it is."""
    after = event.timeout.after if event.timeout else None
    return None if after is None else max(1, round(after.total_seconds() * 1000))


def _both(first: JsonObject | None, second: JsonObject | None) -> JsonObject | None:
    if first is None or second is None:
        return first or second
    both = {"name": shorten(f"{first['name']} and {second['name']}")}
    if "when" in first and "when" in second:
        both["when"] = f"({first['when']}) and ({second['when']})"
    return both
