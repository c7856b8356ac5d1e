"""Checks each value of a definition by itself: its type, its keys and the names it refers to.

Besides findings, the check yields the part of the document that is sound, so that the graph checks and
the editor's diagram can work on a definition that still has errors.
"""

from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import Any, cast

from statedeck import limits
from statedeck.data import JsonObject, as_integer, encode
from statedeck.definition.checker import Check, CheckStopped, quoted_number_code
from statedeck.definition.command_types import (
    COMMAND_KEYS,
    command_type,
    command_types,
    is_declared,
    why_missing,
)
from statedeck.definition.expressions import Expression
from statedeck.definition.model import (
    ALWAYS,
    JOIN_WORDS,
    ON_DONE,
    ON_ENTER,
    ON_EXIT,
    SECONDS_PER_TIMEOUT_FIELD,
    timeout_seconds,
)
from statedeck.definition.outline import outline_of
from statedeck.definition.schedule import ScheduleFault, read_cron, read_zone
from statedeck.definition.tree import state_names
from statedeck.definition.tree_shape import TreeCheck
from statedeck.findings import Finding
from statedeck.text import Location, describe_type, name_fault, nearest, quote, quote_all

_LONGEST_SECONDS = limits.DURATION.total_seconds()
# Stands in for a branch's faulty guard, so that its arrow can still be drawn.
_UNNAMED_GUARD = {"name": "?"}


class ShapeCheck(TreeCheck):
    def __init__(
        self,
        known_commands: Collection[str] | None,
        known_guards: Collection[str] | None,
        is_json: bool = True,
    ) -> None:
        super().__init__(is_json)
        self._known = {"command": known_commands, "guard": known_guards}

    def root(self, document: Any) -> JsonObject:
        try:
            return self._root(document)
        except CheckStopped as stop:
            self.errors.insert(0, Finding(stop.location, str(stop)))
            return {}

    def _add(self, error: Finding) -> None:
        if len(self.errors) >= limits.ERRORS:
            raise CheckStopped(f"The check stopped at the limit of {limits.ERRORS:,} errors.")
        super()._add(error)

    def _root(self, document: Any) -> JsonObject:
        if not isinstance(document, dict):
            self._report(
                (),
                'A definition is an object with "name", "initialState" and "states", '
                f"but this is {describe_type(document)}.",
            )
            return {}
        self._outline = outline_of(document)
        checks: dict[str, Check] = {
            "name": self._name,
            "version": self._version,
            "versionPolicy": self._version_policy,
            "initialState": self._targets,
            "states": self._states,
            "description": self._text,
            "events": lambda events, at: self._named(events, at, self._shared_event),
            "schedule": self._schedule,
        }
        sound = self._object(document, (), checks, required=("name", "initialState", "states")) or {}
        states = sound.get("states", {}).values()
        heirs = sum(any(state.get(key) for key in ("events", "states", ALWAYS)) for state in states)
        ways = (
            way for event in sound.get("events", {}).values() for way in (event, *event.get("branches", ()))
        )
        moves = heirs * sum(len(state_names(way.get("targetState"))) or 1 for way in ways)
        if moves > limits.SHARED_MOVES:
            message = f"These add {moves:,} arrows in all, over the limit of {limits.SHARED_MOVES:,}."
            self._report(("events",), message)
            del sound["events"]
        return sound

    def _states(self, states: Any, at: Location) -> JsonObject | None:
        if states == {} and at == ("states",):
            self._report(at, "A workflow needs at least one state.")
        return self._named(states, at, self._state)

    def _state(self, state: Any, at: Location) -> JsonObject | None:
        self._check_unique(at)
        spot = self._spot(at)
        if at[:-2] and isinstance(state, dict) and "history" in state:
            sound = self._history_state(state, at)
        else:
            sound = self._object(state, at, self._state_checks()) or {}
            if sound and spot and spot.is_sound:
                self._check_nesting(state, sound, spot)
        events = state["events"].items() if "events" in sound else ()
        if len(joins := [name for name, event in events if isinstance(event, dict) and "join" in event]) > 1:
            self._report(at, f"A state can have one join event, but this has {quote_all(joins)}.")
        return sound if spot and spot.is_sound else None

    def _state_checks(self) -> dict[str, Check]:
        return {
            "context": self._free_form,
            "events": lambda events, at: self._named(events, at, self._event),
            ON_ENTER: self._automatic,
            ON_EXIT: self._on_exit,
            ALWAYS: self._always,
            "description": self._text,
            "metadata": self._free_form,
            "states": self._states,
            "initialState": self._initial_states,
            "parallel": self._boolean,
            "final": self._boolean,
            ON_DONE: self._automatic,
            "history": self._misplaced(
                'A history state remembers where its parent was. Move it into that parent\'s "states".'
            ),
            "targetState": self._misplaced(
                'Only a history state has a "targetState" of its own. Put it in an event, or in "onEnter".'
            ),
        }

    def _history_state(self, state: JsonObject, at: Location) -> JsonObject:
        checks: dict[str, Check] = {
            "history": self._history,
            "targetState": self._history_targets,
            "description": self._text,
            "metadata": self._free_form,
        }
        refusal = self._misplaced("A history state is never active, so this would do nothing. Remove it.")
        others = (state.keys() & self._state_checks()) - checks.keys()
        return self._object(state, at, checks | dict.fromkeys(others, refusal)) or {}

    def _misplaced(self, message: str) -> Check:
        return lambda _, at: self._report(at, message, "misplaced-key")

    def _on_exit(self, body: Any, at: Location) -> JsonObject | None:
        checks: dict[str, Check] = {"commands": self._commands, "metadata": self._free_form}
        refusal = self._misplaced(
            "onExit only runs commands. Put this on the transition that leaves the state."
        )
        others = (body.keys() & self._transition_checks()) - checks.keys() if isinstance(body, dict) else ()
        return self._object(body, at, checks | dict.fromkeys(others, refusal))

    def _always(self, branches: Any, at: Location) -> list[JsonObject] | None:
        if isinstance(branches, dict):
            self._report(at, '"always" is a list of branches, such as [{"guard": …, "targetState": …}].')
            return None
        return self._branches(branches, at, required=())

    def _automatic(self, body: Any, at: Location) -> JsonObject | None:
        return self._object(body, at, self._transition_checks())

    def _transition_checks(self) -> dict[str, Check]:
        return {
            "commands": self._commands,
            "branches": self._branches,
            "targetState": self._targets,
            "errorState": self._state_reference,
            "reenter": self._boolean,
            "metadata": self._free_form,
        }

    def _event(self, event: Any, at: Location, trigger: Check | None = None) -> JsonObject | None:
        if str(at[-1]).startswith("$"):
            self._report(at, 'Event names that start with "$" are reserved. Rename it.')
        checks: dict[str, Check] = {
            **self._transition_checks(),
            "guard": self._guard,
            "timeout": trigger or self._timeout,
            "join": trigger or self._join,
            "input": self._input,
            "saveAs": self._name,
            "description": self._text,
        }
        sound = self._object(event, at, checks)
        if sound is not None and not (
            event.keys() & {"targetState", "errorState", "saveAs"}
            or event.get("commands")
            or event.get("branches")
        ):
            message = (
                'This event does nothing. Give it a state to go to ("targetState") or "commands" to run.'
            )
            self._report(at, message, "does-nothing")
        if sound is not None and trigger is None and "join" in event and "timeout" in event:
            message = 'An event has either "join" or "timeout". For a deadline, add a second event.'
            self._report(at, message)
        return sound

    def _shared_event(self, event: Any, at: Location) -> JsonObject | None:
        refusal = "A root event cannot have a {}. Declare the event in each state that needs one."
        return self._event(event, at, trigger=lambda _, at: self._report(at, refusal.format(at[-1])))

    def _input(self, schema: Any, at: Location) -> Any:
        if self._free_form(schema, at) is None:
            return None
        # The schema library takes longer to import than all the rest, and most definitions do not need it.
        from statedeck.definition.input_schema import schema_faults

        faults = schema_faults(encode(schema))
        for location, message in faults:
            self._report((*at, *location), message)
        return None if faults else schema

    def _branches(
        self, branches: Any, at: Location, required: Collection[str] = ("guard",)
    ) -> list[JsonObject] | None:
        checks: dict[str, Check] = {
            "guard": self._guard,
            "targetState": self._targets,
            "commands": self._commands,
            "reenter": self._boolean,
        }

        def branch(body: Any, at: Location) -> JsonObject | None:
            leads = () if isinstance(body, dict) and body.get("commands") else ("targetState",)
            sound = self._object(body, at, checks, required=(*required, *leads))
            if not sound or not ("targetState" in sound or sound.get("commands")):
                return None
            return {"guard": _UNNAMED_GUARD, **sound} if required or "guard" in body else sound

        return self._list(branches, at, branch)

    def _commands(self, commands: Any, at: Location) -> list[JsonObject] | None:
        return self._list(commands, at, self._command)

    def _command(self, command: Any, at: Location) -> JsonObject | None:
        keys = [key for key in command if key not in COMMAND_KEYS] if isinstance(command, dict) else []
        # Only a key that is no type's has to be compared with them all, which imports them all.
        types = {key: found for key in keys if (found := command_type(key))}
        known = types if len(types) == len(keys) else command_types()
        checks: dict[str, Check] = {key: partial(self._config, each) for key, each in known.items()}
        if len(keys) == 1 and not types and self._may_be_a_type(keys[0], command[keys[0]], known):
            checks[keys[0]] = self._missing_type
        sound = self._handler("command", command, at, {"transactional": self._boolean, **checks}, checks)
        if len(types) > 1:
            listed = quote_all(key for key in command_types() if key in types)
            self._report(at, f"A command does one thing, but this has {listed}. Split it up.")
        calls = [each for each in types.values() if each.about.calls_out and not each.is_pure]
        if calls and command.get("transactional") is True:
            what = calls[0].about.subject or f"A command of the type {quote(calls[0].about.key)}"
            message = f"{what} cannot be rolled back, so it cannot be transactional. Remove this."
            self._report((*at, "transactional"), message)
        return sound

    def _may_be_a_type(self, key: Any, written: Any, known: Collection[str]) -> bool:
        """Rather than a slip for one of the keys that a command has here."""
        if is_declared(key):
            return True
        if not isinstance(written, dict) or name_fault(key):
            return False
        return self._suggestions_left <= 0 or nearest(key, [*COMMAND_KEYS, *known], cutoff=0.75) is None

    def _missing_type(self, written: Any, at: Location) -> Any:
        key = str(at[-1])
        if is_declared(key):
            self._report(at, why_missing(key))
        else:
            keys = quote_all([*COMMAND_KEYS, *command_types()])
            message = (
                f"Unknown key {quote(key)}. The keys here are {keys}. "
                "If it is a command type, the package that provides it is not installed."
            )
            self._report(at, message, "unknown-key")
        return written if self._is_json else {}

    def _guard(self, guard: Any, at: Location) -> JsonObject | None:
        checks: dict[str, Check] = {"when": lambda text, at: self._expression(text, at, Expression.verdict)}
        return self._handler("guard", guard, at, checks, ("when",))

    def _handler(
        self, kind: str, ref: Any, at: Location, extra: Mapping[str, Check], built_in_keys: Collection[str]
    ) -> JsonObject | None:
        if isinstance(ref, str):
            self._report(at, f'A {kind} is an object. Write {{"name": {quote(ref)}}}.', "bare-handler")
            return None if name_fault(ref) else {"name": ref}
        checks = {"name": self._name, "metadata": self._free_form, **extra}
        sound = self._object(ref, at, checks, required=("name",))
        if sound is None or "name" not in sound:
            return None
        name, known = sound["name"], self._known[kind]
        if known is not None and name not in known and ref.keys().isdisjoint(built_in_keys):
            message = f"No {kind} named {quote(name)} is registered."
            otherwise = " Register it in the application given to --app."
            self._unknown(at, "unknown-handler", message, name, known, otherwise)
        return sound

    def _timeout(self, timeout: Any, at: Location) -> JsonObject | None:
        checks: dict[str, Check] = dict.fromkeys(SECONDS_PER_TIMEOUT_FIELD, self._duration)
        checks["at"] = lambda text, at: self._expression(text, at, Expression.time)
        sound = self._object(timeout, at, checks)
        if sound is None:
            return None
        if timeout.keys().isdisjoint(checks):
            self._report(at, f"A timeout needs at least one of {quote_all(checks)}.")
        elif "at" in timeout and not timeout.keys().isdisjoint(SECONDS_PER_TIMEOUT_FIELD):
            self._report(at, 'A timeout has either "at" or a duration. Remove one.')
        elif timeout_seconds(sound) > _LONGEST_SECONDS:
            self._report(at, f"These add up to more than the limit of {limits.DURATION_YEARS} years.")
            return None
        return sound or None

    def _duration(self, amount: Any, at: Location) -> float | None:
        if self._above_zero(amount, at) is None:
            return None
        if amount * SECONDS_PER_TIMEOUT_FIELD[str(at[-1])] > _LONGEST_SECONDS:
            self._report(at, f"This is longer than the limit of {limits.DURATION_YEARS} years.")
            return None
        return cast(float, amount)

    def _join(self, join: Any, at: Location) -> str | None:
        if join not in list(JOIN_WORDS):
            message = 'A join is "all", to wait for every child, or "any", to wait for the first.'
            self._unknown(at, "unknown-value", message, str(join), JOIN_WORDS)
            return None
        return str(join)

    def _schedule(self, schedule: Any, at: Location) -> JsonObject | None:
        def reading(read: Callable[[str], str]) -> Check:
            def check(text: Any, at: Location) -> str | None:
                try:
                    return read(text) if self._is(str, "text", text, at) else None
                except ScheduleFault as fault:
                    self.errors.append(
                        Finding(at, str(fault), code="unknown-value", suggestion=fault.suggestion)
                    )
                    return None

            return check

        if isinstance(schedule, str):
            self._report(
                at, f'A schedule is an object. Write {{"cron": {quote(schedule)}}}.', "bare-schedule"
            )
            return None
        checks = {"cron": reading(read_cron), "timezone": reading(read_zone)}
        sound = self._object(schedule, at, checks, required=("cron",))
        # Without its zone, it would be shown at the wrong times.
        return sound if sound and "cron" in sound and sound.keys() == schedule.keys() else None

    def _version(self, version: Any, at: Location) -> int | None:
        number = as_integer(version)
        if number is None or number < 1:
            message = "The version must be a whole number from 1 up, without quotes."
            self._report(at, message, quoted_number_code(version))
            return None
        return number

    def _version_policy(self, policy: Any, at: Location) -> str | None:
        if policy not in ("pinned", "latest"):
            self._report(at, 'The version policy must be "pinned" or "latest".')
            return None
        return str(policy)
