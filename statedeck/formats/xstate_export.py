"""Writes a definition as the JSON config of an XState 5 machine, for `createMachine`."""

import json
import re
from collections.abc import Iterator
from itertools import count

from statedeck.data import JsonObject
from statedeck.definition import Definition, Finding, State, Transition
from statedeck.definition.model import ON_ENTER
from statedeck.formats.alternatives import Alternative, Statechart, milliseconds
from statedeck.formats.annotations import OURS, stand_ins
from statedeck.formats.losses import Loss, summary
from statedeck.text import quote

# Every JavaScript object has these already, and puts a key that is a number before all others.
_SPECIAL_KEY = (
    r"^(?=(?:__\w+__|constructor|toString|toLocaleString|valueOf|hasOwnProperty|isPrototypeOf"
    r"|propertyIsEnumerable)$)"
)
_UNUSABLE_IN_STATE = re.compile(rf"[.\\]|^#|^(?=\d+$)|{_SPECIAL_KEY}")
_UNUSABLE_IN_EVENT = re.compile(rf"\*|^(?=xstate\.|done\.state\.)|{_SPECIAL_KEY}")


def to_xstate(definition: Definition) -> str:
    """JSON has no comments, so what it leaves out is listed in the machine's `meta`."""
    return json.dumps(_Writer(definition).machine(), indent=2, ensure_ascii=False) + "\n"


def xstate_losses(definition: Definition) -> list[Finding]:
    return summary(_Writer(definition).losses())


class _Writer:
    def __init__(self, definition: Definition) -> None:
        self._definition, self._chart = definition, Statechart(definition)
        self._id = _usable_for_state(definition.name)
        self._ids = stand_ins(definition.states, _usable_for_state, taken=[self._id])
        events = (name for state in definition.states.values() for name in state.events)
        self._events = stand_ins(events, lambda name: _UNUSABLE_IN_EVENT.sub("_", name))

    def machine(self) -> JsonObject:
        definition = self._definition
        notes = {
            "name": definition.name,
            "leftOut": [str(loss) for loss in summary(self.losses())],
        }
        head = {"id": self._id, "description": definition.description, "meta": {OURS: _present(notes)}}
        return _present(head | self._inside(None, definition.initial))

    def _inside(self, parent: State | None, initial: tuple[str, ...]) -> JsonObject:
        states = {self._ids[state.name]: self._state(state) for state in self._chart.inside(parent)}
        if not states or (parent and parent.is_parallel):
            return {"states": states}
        if self._is_one_child(parent, initial):
            return {"initial": self._ids[initial[0]], "states": states}
        # XState starts only in a child, so one is added that leads on at once.
        start = stand_ins(["start"], str, taken=states)["start"]
        onward = {"always": {"target": self._targets(self._chart.spelled_out(initial))}}
        return {"initial": start, "states": {start: {**onward, "meta": {OURS: {"isStart": True}}}, **states}}

    def _is_one_child(self, parent: State | None, initial: tuple[str, ...]) -> bool:
        first, *others = (self._definition.states[name] for name in self._chart.spelled_out(initial))
        return not others and first.parent == (parent.name if parent else None)

    def _state(self, state: State) -> JsonObject:
        chart, key = self._chart, self._ids[state.name]
        # Without this note, an import would put the parent's name before a nested state's.
        notes = {OURS: {"name": state.name}} if state.ancestors or key != state.name else {}
        metadata = chart.written_at(state.location).get("metadata", {})
        head = {"id": key, "description": state.description, "meta": metadata | notes}
        if state.history:
            default = self._targets(chart.spelled_out(state.initial))
            return _present(head | {"type": "history", "history": state.history, "target": default})
        on_enter = self._transitions(state, state.on_enter)
        leaves_at_once = chart.leaves_at_once(state)
        after = {"0": on_enter} if on_enter and not leaves_at_once else {}
        for event in state.timeout_events:
            if (wait := milliseconds(event)) is not None:
                free = next(str(each) for each in count(wait) if str(each) not in after)
                after[free] = self._transitions(state, event, {"event": event.name})
        body = {
            "type": "parallel" if state.is_parallel else "final" if chart.is_final(state) else None,
            "entry": list(map(_reference, chart.entry(state))),
            "exit": list(map(_reference, chart.exit(state))),
            "always": [*(on_enter if leaves_at_once else ()), *self._transitions(state, state.always)],
            "after": after,
            "on": {self._events[name]: self._event(state, each) for name, each in state.events.items()},
            "onDone": self._transitions(state, state.on_done),
        }
        return _present(head | body | self._inside(state, state.initial))

    def _event(self, state: State, event: Transition) -> list[JsonObject]:
        renamed = self._events[event.name] != event.name and event.name
        return self._transitions(
            state, event, _present({"event": renamed, "isTimed": bool(milliseconds(event))})
        )

    def _transitions(
        self, state: State, transition: Transition | None, notes: JsonObject | None = None
    ) -> list[JsonObject]:
        if transition is None:
            return []
        notes = {"trigger": ON_ENTER} if transition is state.on_enter else notes
        written = self._chart.written_at(state.location_of(transition)) if transition.metadata else {}
        meta = written.get("metadata", {}) | ({OURS: notes} if notes else {})
        about = {"description": transition.description, "meta": meta}
        return [_present(self._way(way) | about) for way in self._chart.alternatives(state, transition)]

    def _way(self, way: Alternative) -> JsonObject:
        # A history state may lead back to the source, which XState would then not leave.
        may_return = any(self._definition.states[name].history for name in way.targets)
        return {
            "guard": way.guard and _reference(way.guard),
            "target": self._targets(way.targets),
            "reenter": way.reenter if way.is_inward else may_return,
            "actions": list(map(_reference, way.commands)),
        }

    def _targets(self, names: list[str]) -> str | list[str]:
        targets = [f"#{self._ids[name]}" for name in names]
        return targets[0] if len(targets) == 1 else targets

    def losses(self) -> Iterator[Loss]:
        definition, chart = self._definition, self._chart
        late_start = "XState starts only in a child, so a state was added that leads on to these"
        if not self._is_one_child(None, definition.initial):
            yield ("initialState",), late_start
        for state in definition.states.values():
            if state.children and not state.is_parallel and not self._is_one_child(state, state.initial):
                yield (*state.location, "initialState"), late_start
            if chart.alternatives(state, state.on_enter) and not chart.leaves_at_once(state):
                yield (*state.location, ON_ENTER), "An onEnter that may stay chooses after a delay of 0 ms"
            for each in state.transitions:
                if any(self._stays_in_parallel(state, way) for way in chart.alternatives(state, each)):
                    message = "XState does not leave a parallel state on the way out of one of its regions"
                    yield state.location_of(each), message
            for name, event in state.events.items():
                if self._events[name] != name:
                    yield state.location_of(event), f"{quote(name)} is sent as {quote(self._events[name])}"
        yield from chart.losses("XState JSON", also_kept=("description", "metadata"))

    def _stays_in_parallel(self, state: State, way: Alternative) -> bool:
        if not way.targets or (way.is_inward and not way.reenter):
            return False
        states = self._definition.states
        holders = (
            name for name in state.ancestors if all(name in states[to].ancestors for to in way.targets)
        )
        return next((states[name].is_parallel for name in holders), False)


def _usable_for_state(name: str) -> str:
    return _UNUSABLE_IN_STATE.sub("_", name)


def _reference(written: JsonObject) -> str | JsonObject:
    """A guard or an action. The keys of a built-in one are among its parameters."""
    built_in = {key: value for key, value in written.items() if key not in ("name", "metadata")}
    params = written.get("metadata", {}) | ({OURS: built_in} if built_in else {})
    return {"type": written["name"], "params": params} if params else str(written["name"])


def _present(config: JsonObject) -> JsonObject:
    return {key: value for key, value in config.items() if value}
