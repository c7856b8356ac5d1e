"""Checks each value of a definition by itself: its type, its keys and the names it refers to.

Besides findings, the check yields the part of the document that is sound, so that the graph checks and
the editor's diagram can work on a definition that still has errors.
"""

import math
from collections.abc import Callable, Collection, Mapping
from typing import Any

from statedeck import limits
from statedeck.data import JsonObject, as_integer
from statedeck.definition.findings import Finding
from statedeck.definition.model import ON_ENTER, SECONDS_PER_TIMEOUT_FIELD, timeout_seconds
from statedeck.text import Location, describe_type, did_you_mean, name_fault, quote, quote_all

Check = Callable[[Any, Location], Any]
"""Returns the sound part of a value, or None if it has none."""

_LONGEST_SECONDS = limits.DURATION_YEARS * 365.25 * 86_400
# Each suggestion compares against every known name, so a file full of mistakes gets only the first few.
_MOST_SUGGESTIONS = 20


class ShapeCheck:
    def __init__(
        self,
        known_commands: Collection[str] | None,
        known_guards: Collection[str] | None,
        is_json: bool = True,
    ) -> None:
        self._is_json = is_json
        self.errors: list[Finding] = []
        self._known = {"command": known_commands, "guard": known_guards}
        self._state_names: Collection[str] = ()
        self._suggestions_left = _MOST_SUGGESTIONS

    def root(self, document: Any) -> JsonObject:
        if not isinstance(document, dict):
            self._report(
                (),
                'A definition is an object with "name", "initialState" and "states", '
                f"but this is {describe_type(document)}.",
            )
            return {}
        if isinstance(states := document.get("states"), dict):
            self._state_names = states.keys()
        checks: dict[str, Check] = {
            "name": self._name,
            "version": self._version,
            "versionPolicy": self._version_policy,
            "initialState": self._state_reference,
            "states": self._states,
        }
        return self._object(document, (), checks, required=("name", "initialState", "states")) or {}

    def _states(self, states: Any, at: Location) -> JsonObject | None:
        if states == {}:
            self._report(at, "A workflow needs at least one state.")
        elif isinstance(states, dict) and len(states) > limits.STATES:
            self._report(at, f"There are {len(states):,} states, over the limit of {limits.STATES:,}.")
            return None
        return self._named(states, at, self._state)

    def _state(self, state: Any, at: Location) -> JsonObject:
        checks: dict[str, Check] = {
            "context": self._free_form,
            "events": lambda events, at: self._named(events, at, self._event),
            ON_ENTER: lambda body, at: self._object(body, at, self._transition_checks()),
            "metadata": self._free_form,
        }
        sound = self._object(state, at, checks) or {}
        if "events" in sound:
            events = state["events"].items()
            timeouts = [name for name, event in events if isinstance(event, dict) and "timeout" in event]
            if len(timeouts) > 1:
                self._report(at, f"A state can have one timeout event, but this has {quote_all(timeouts)}.")
        return sound

    def _transition_checks(self) -> dict[str, Check]:
        return {
            "commands": self._commands,
            "targetState": self._state_reference,
            "errorState": self._state_reference,
            "metadata": self._free_form,
        }

    def _event(self, event: Any, at: Location) -> JsonObject | None:
        if str(at[-1]).startswith("$"):
            self._report(at, 'Event names that start with "$" are reserved. Rename it.')
        checks = {**self._transition_checks(), "guard": self._guard, "timeout": self._timeout}
        sound = self._object(event, at, checks)
        if sound is not None and not (
            "targetState" in event or "errorState" in event or event.get("commands")
        ):
            self._report(at, 'This event does nothing. Give it "targetState", "errorState" or "commands".')
        return sound

    def _commands(self, commands: Any, at: Location) -> list[JsonObject] | None:
        if not self._is(list, "a list", commands, at):
            return None
        checks: dict[str, Check] = {"transactional": self._boolean}
        refs = [self._handler("command", ref, (*at, index), checks) for index, ref in enumerate(commands)]
        return [ref for ref in refs if ref is not None]

    def _guard(self, guard: Any, at: Location) -> JsonObject | None:
        return self._handler("guard", guard, at, {})

    def _handler(self, kind: str, ref: Any, at: Location, extra: Mapping[str, Check]) -> JsonObject | None:
        if isinstance(ref, str):
            self._report(at, f'A {kind} is an object. Write {{"name": {quote(ref)}}}.')
            return None
        checks = {"name": self._name, "metadata": self._free_form, **extra}
        sound = self._object(ref, at, checks, required=("name",))
        if sound is None or "name" not in sound:
            return None
        name, known = sound["name"], self._known[kind]
        if known is not None and name not in known:
            advice = self._suggest(name, known) or " Register it in the application given to --app."
            self._report(at, f"No {kind} named {quote(name)} is registered.{advice}")
        return sound

    def _timeout(self, timeout: Any, at: Location) -> JsonObject | None:
        sound = self._object(timeout, at, dict.fromkeys(SECONDS_PER_TIMEOUT_FIELD, self._duration))
        if sound is None:
            return None
        if timeout.keys().isdisjoint(SECONDS_PER_TIMEOUT_FIELD):
            self._report(at, f"A timeout needs at least one of {quote_all(SECONDS_PER_TIMEOUT_FIELD)}.")
        elif timeout_seconds(sound) > _LONGEST_SECONDS:
            self._report(at, f"These add up to more than the limit of {limits.DURATION_YEARS} years.")
            return None
        return sound or None

    def _duration(self, amount: Any, at: Location) -> float | None:
        if isinstance(amount, bool) or not isinstance(amount, int | float):
            self._report(at, f"This must be a number above zero, not {describe_type(amount)}.")
        elif not 0 < amount < math.inf:
            self._report(at, "This must be a finite number above zero.")
        elif amount * SECONDS_PER_TIMEOUT_FIELD[str(at[-1])] > _LONGEST_SECONDS:
            self._report(at, f"This is longer than the limit of {limits.DURATION_YEARS} years.")
        else:
            return amount
        return None

    def _state_reference(self, name: Any, at: Location) -> str | None:
        if not self._is(str, "the name of a state", name, at):
            return None
        if name not in self._state_names:
            self._report(at, f"{quote(name)} is not a state.{self._suggest(name, self._state_names)}")
            return None
        return None if name_fault(name) else str(name)

    def _version(self, version: Any, at: Location) -> int | None:
        number = as_integer(version)
        if number is None or number < 1:
            self._report(at, "The version must be a whole number from 1 up, without quotes.")
            return None
        return number

    def _version_policy(self, policy: Any, at: Location) -> str | None:
        if policy not in ("pinned", "latest"):
            self._report(at, 'The version policy must be "pinned" or "latest".')
            return None
        return str(policy)

    def _name(self, name: Any, at: Location) -> str | None:
        if fault := name_fault(name):
            self._report(at, f"The name {fault}.")
            return None
        return str(name)

    def _boolean(self, value: Any, at: Location) -> bool | None:
        return bool(value) if self._is(bool, "true or false", value, at) else None

    def _free_form(self, value: Any, at: Location) -> Any:
        """Left out of the sound part if the document is not JSON, since the fault may lie in here."""
        return value if self._is(dict, "an object", value, at) and self._is_json else None

    def _named(self, members: Any, at: Location, check: Check) -> JsonObject | None:
        """An object whose keys are names that the author chose."""
        if not self._is(dict, "an object", members, at):
            return None
        sound = {}
        for name, member in members.items():
            is_named = self._name(name, (*at, str(name))) is not None
            value = check(member, (*at, str(name)))
            if is_named and value is not None:
                sound[name] = value
        return sound

    def _object(
        self, body: Any, at: Location, checks: Mapping[str, Check], required: Collection[str] = ()
    ) -> JsonObject | None:
        """An object whose keys the format fixes."""
        if not self._is(dict, "an object", body, at):
            return None
        for key in required:
            if key not in body:
                self._report((*at, key), f"{quote(key)} is required.")
        sound = {}
        for key, value in body.items():
            if key not in checks:
                advice = self._suggest(str(key), checks) or f" The keys here are {quote_all(checks)}."
                self._report((*at, str(key)), f"Unknown key {quote(key)}.{advice}")
            elif (checked := checks[key](value, (*at, key))) is not None:
                sound[key] = checked
        return sound

    def _is(self, kind: type, expected: str, value: Any, at: Location) -> bool:
        if isinstance(value, kind):
            return True
        advice = " Write {} for an empty one." if value is None and kind is dict else ""
        if kind is str and isinstance(value, int | float):
            advice = " Put it in quotes."
        self._report(at, f"This must be {expected}, not {describe_type(value)}.{advice}")
        return False

    def _suggest(self, name: str, known: Collection[str]) -> str:
        self._suggestions_left -= 1
        return did_you_mean(name, known) if self._suggestions_left >= 0 else ""

    def _report(self, at: Location, message: str) -> None:
        self.errors.append(Finding(at, message))
