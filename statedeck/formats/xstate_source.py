"""Finds the XState machine in JavaScript or TypeScript, and gives it the form that it has as JSON."""

from collections import Counter
from collections.abc import Callable
from typing import Any

from tree_sitter import Node

from statedeck import limits
from statedeck.data import JsonObject
from statedeck.definition import Source
from statedeck.definition.json_positions import Position
from statedeck.definition.source import TOO_DEEP
from statedeck.formats.chart import Chart, refuse
from statedeck.formats.javascript import Code, Script, Value, as_text, unreadable
from statedeck.formats.report import Report, changes_behaviour
from statedeck.formats.xstate import read_xstate
from statedeck.text import Location, format_path, quote, quote_all

Convert = Callable[[Value, Location], Any]

_MAKERS = ("createMachine", "Machine")
_OVERRIDES = ("provide", "withConfig", "withContext")
_VERSION_4_IMPLEMENTATIONS = ("services", "activities")
_IMPLEMENTATIONS = ("actions", "guards", "actors", *_VERSION_4_IMPLEMENTATIONS)
_VERSION_4_CALLS = ("createModel", "withConfig", "withContext")
_TYPE_KEYS = ("types", "tsTypes", "schema", "schemas")
_COSMETIC_KEYS = {"meta", "description", "tags"}
# The parts of a location that would only lengthen the name of a handler.
_UNSPOKEN = {"states", "on", "actions", "guards", "guard", "cond", "src"}
# About what a value takes in JSON, with its key.
_BYTES_PER_VALUE = 16
_LEFT_OUT: Any = object()


def read_xstate_source(text: str) -> Chart:
    report = Report()
    reader = _Reader(Script(text, report), report)
    config = reader.machine()
    chart = read_xstate(Source(config, find_positions=lambda: reader.positions))
    for entry in report.report():
        tell = chart.change if changes_behaviour(entry) else chart.note
        tell((entry.line or 1, entry.column or 1), entry.message)
    return chart


class _Reader:
    def __init__(self, script: Script, report: Report) -> None:
        self._script = script
        self._report = report
        self.positions: dict[Location, Position] = {}
        # What `setup` and the second argument give, such as "delays", each by name.
        self._given: dict[str, dict[str, Value]] = {}
        self._handlers: dict[Node, str] = {}
        self._taken = Counter[str]()

    def machine(self) -> JsonObject:
        script = self._script
        calls = [call for call in script.calls if call.callee in _MAKERS and call.arguments]
        # One that another invokes is written inside it or before it, so the main one ends last.
        found = sorted(calls or script.configs, key=lambda each: each.node.end_byte)
        if not found:
            script.check_syntax(script.root)
            refuse('This code has no XState machine. Import the file that calls "createMachine".')
        *others, main = found
        script.check_syntax(main.node if calls else script.root)
        if others:
            more = f", with {len(others) - 1:,} more" if len(others) > 1 else ""
            message = f"This machine was left out{more}, and the one on line {main.at[0]} was read."
            self._report.change(others[0].at, f"{message} Import each from a file of its own.")
        config = script.value(main.arguments[0] if calls else main)
        if isinstance(config.data, Code) and len(script.configs) == 1 and not others:
            [only] = script.configs
            message = f"{unreadable(config.data)}, so it was taken to be the object on line {only.at[0]}."
            self._report.change(config.at, message)
            config = script.value(only)
        if not isinstance(config.data, dict):
            why = unreadable(config.data) if isinstance(config.data, Code) else "This is not an object"
            refuse(f"{why}. Write the machine's config in this file, as an object.", config.at)
        if calls:
            self._read_options(main)
        machine: JsonObject = self._at(self._state, config, ())
        if not (machine.get("states") or ("states" not in config.data and machine.get("on"))):
            refuse('This machine has no "states" that can be read without running the code.', config.at)
        is_version_4 = any(kind in self._given for kind in _VERSION_4_IMPLEMENTATIONS) or (
            main.callee == "Machine" or any(call.callee in _VERSION_4_CALLS for call in script.calls)
        )
        # This key says so to the reader of the JSON.
        return machine | ({"predictableActionArguments": True} if is_version_4 else {})

    def _read_options(self, call: Code) -> None:
        script = self._script
        setup = call.owner and script.value(call.owner).data
        is_setup = isinstance(setup, Code) and setup.callee == "setup"
        for written in (*(setup.arguments[:1] if setup and is_setup else ()), *call.arguments[1:2]):
            for kind, members in self._members(script.value(written)).items():
                if kind in ("delays", *_IMPLEMENTATIONS):
                    self._given.setdefault(kind, {}).update(self._members(members))
                if kind in _IMPLEMENTATIONS and (names := self._needing_code(members)):
                    message = f"The code of the {kind} {quote_all(names)} is not carried over."
                    self._report.change(members.at, f"{message} Supply it under the same names.")
        for other in (*(each for each in script.calls if each.callee in _OVERRIDES), *call.arguments[2:]):
            self._report.change(other.at, f"What {quote(other.callee or str(other))} gives was left out.")

    def _needing_code(self, implementations: Value) -> list[str]:
        return [name for name, each in self._members(implementations).items() if _callee(each) != "stateIn"]

    def _members(self, value: Value) -> dict[str, Value]:
        if isinstance(value.data, Code):
            self._report.change(value.at, f"{unreadable(value.data)}, so it was left out.")
        return value.data if isinstance(value.data, dict) else {}

    # Each of these gives the JSON for one kind of value, or _LEFT_OUT.

    def _at(self, convert: Convert, value: Value, at: Location) -> Any:
        if len(at) > limits.NESTING:
            refuse(TOO_DEEP, value.at)
        self._script.spend(_BYTES_PER_VALUE + (len(value.data) if isinstance(value.data, str) else 0))
        self.positions.setdefault(at, value.at)
        return convert(value, at)

    def _object(self, value: Value, at: Location, convert: Callable[[str], Convert]) -> Any:
        if not isinstance(value.data, dict):
            return self._plain(value, at)
        members = {key: self._at(convert(key), each, (*at, key)) for key, each in value.data.items()}
        return {key: each for key, each in members.items() if each is not _LEFT_OUT}

    def _each(self, convert: Convert) -> Convert:
        """XState takes one value wherever it takes a list."""

        def each(value: Value, at: Location) -> Any:
            if not isinstance(value.data, list):
                return convert(value, at)
            items = [self._at(convert, item, (*at, index)) for index, item in enumerate(value.data)]
            return [item for item in items if item is not _LEFT_OUT]

        return each

    def _plain(self, value: Value, at: Location) -> Any:
        if isinstance(value.data, Code):
            tell = self._report.change if _COSMETIC_KEYS.isdisjoint(at[-2:]) else self._report.note
            tell(value.at, f"{unreadable(value.data)}, so {format_path(at)} was left out.")
            return _LEFT_OUT
        if isinstance(value.data, dict):
            return self._object(value, at, lambda key: self._plain)
        return self._each(self._plain)(value, at) if isinstance(value.data, list) else value.data

    def _state(self, value: Value, at: Location) -> Any:
        if isinstance(value.data, Code):
            self._report.change(value.at, f"{unreadable(value.data)}, so the state {quote(at[-1])} is empty.")
            return {}
        transitions = self._each(self._transition)
        by_key: dict[str, Convert] = {
            "states": lambda states, at: self._object(states, at, lambda key: self._state),
            **dict.fromkeys(("on", "after"), self._handlers_by_name),
            **dict.fromkeys(("always", "onDone"), transitions),
            **dict.fromkeys(("initial", "target"), transitions),
            **dict.fromkeys(("entry", "exit", "onEntry", "onExit"), self._each(self._handler)),
            **dict.fromkeys(_TYPE_KEYS, lambda value, at: _LEFT_OUT if at[-1] == "types" else {}),
            "invoke": self._each(self._invoke),
            "context": self._context,
        }
        return self._object(value, at, lambda key: by_key.get(key, self._plain))

    def _context(self, value: Value, at: Location) -> Any:
        result = value.data.result if isinstance(value.data, Code) else None
        return self._plain(self._script.value(result) if result else value, at)

    def _handlers_by_name(self, value: Value, at: Location) -> Any:
        transitions = self._each(self._transition)
        if isinstance(value.data, list):
            return transitions(value, at)
        handlers = self._object(value, at, lambda key: transitions)
        for name in handlers if at[-1] == "after" and isinstance(handlers, dict) else ():
            if (wait := self._wait(name)) is not None:
                listed = handlers[name] if isinstance(handlers[name], list) else [handlers[name]]
                bodies = (each if isinstance(each, dict) else {"target": each} for each in listed)
                handlers[name] = [{**body, "delay": wait} for body in bodies]
        return handlers

    def _wait(self, name: Any) -> float | None:
        """The milliseconds of a named delay."""
        given = self._given.get("delays", {}).get(name) if isinstance(name, str) else None
        data = given and given.data
        if isinstance(data, Code) and data.result:
            data = self._script.value(data.result).data
        return data if isinstance(data, int | float) else None

    def _transition(self, value: Value, at: Location) -> Any:
        if isinstance(value.data, Code) and (value.data.is_function or value.data.callee):
            return self._plain(value, at)
        if not isinstance(value.data, dict):
            return self._name(value, at)
        by_key: dict[str, Convert] = {
            "target": self._each(self._name),
            "event": self._name,
            "actions": self._each(self._handler),
            "delay": lambda delay, at: self._wait(delay.data) or self._name(delay, at),
            "in": self._state_value,
            **dict.fromkeys(("guard", "cond"), self._guard),
        }
        return self._object(value, at, lambda key: by_key.get(key, self._plain))

    def _name(self, value: Value, at: Location) -> Any:
        if isinstance(value.data, Code):
            return self._script.guessed_name(value.data)
        return as_text(value.data) or self._plain(value, at)

    def _state_value(self, value: Value, at: Location) -> Any:
        if isinstance(value.data, dict):
            return self._object(value, at, lambda key: self._state_value)
        return self._name(value, at)

    def _invoke(self, value: Value, at: Location) -> Any:
        if isinstance(value.data, Code):
            return {"src": self._handler(value, at)}
        by_key: dict[str, Convert] = {
            "src": self._handler,
            "id": self._name,
            **dict.fromkeys(("onDone", "onError"), self._each(self._transition)),
        }
        return self._object(value, at, lambda key: by_key.get(key, self._plain))

    def _guard(self, value: Value, at: Location) -> Any:
        named = self._given.get("guards", {}).get(value.data) if isinstance(value.data, str) else None
        value = named if named and _callee(named) == "stateIn" else value
        operator = _callee(value)
        if operator in ("and", "or", "not", "stateIn") and value.data.arguments:
            inner = self._script.value(value.data.arguments[0])
            if operator == "stateIn":
                return {
                    "type": operator,
                    "stateValue": self._at(self._state_value, inner, (*at, "stateValue")),
                }
            return {"type": operator, "guards": self._at(self._each(self._guard), inner, (*at, "guards"))}
        return self._handler(value, at, "guard")

    def _handler(self, value: Value, at: Location, kind: str = "command") -> Any:
        """An action, a guard or an actor. One that is written in place gets a name."""
        if isinstance(value.data, dict):
            return self._object(value, at, lambda key: self._name if key == "type" else self._plain)
        if not isinstance(code := value.data, Code):
            return self._plain(value, at)
        if code.node not in self._handlers:
            name = value.name or (str(code) if code.node.type == "member_expression" else None)
            self._handlers[code.node] = name = name or self._new_name(at, code.callee, kind)
            message = f"{quote(str(code))} is code, so it became the {kind} {quote(name)}, for you to supply."
            self._report.change(code.at, message)
        return self._handlers[code.node]

    def _new_name(self, at: Location, callee: str | None, kind: str) -> str:
        """Such as "open.CLOSE.guard" or "open.entry.assign"."""
        place = [part for part in at if isinstance(part, str) and part not in _UNSPOKEN]
        ending = [callee] if callee else [kind] if kind == "guard" else []
        name = ".".join([*place[-4:], *ending])
        self._taken[name] += 1
        return name if self._taken[name] == 1 else f"{name}.{self._taken[name]}"


def _callee(value: Value) -> str | None:
    return value.data.callee if isinstance(value.data, Code) else None
