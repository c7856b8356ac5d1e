"""Writes a definition as a W3C SCXML document."""

import ast
import json
import re
from collections.abc import Iterator
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from statedeck.data import JsonObject
from statedeck.definition import Definition, Finding, State, Transition
from statedeck.definition.expressions import parse
from statedeck.definition.model import ON_ENTER
from statedeck.formats.alternatives import Alternative, Statechart, milliseconds
from statedeck.formats.annotations import NAMESPACE, OURS, stand_ins
from statedeck.formats.losses import Loss, summary

# A dot is left out too, since the event "a" would also take "a.b".
_LETTER = "A-Za-z_\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u02ff\u0370-\u037d\u037f-\u167f\u3001-\ud7ff"
_UNUSABLE = re.compile(rf"[^{_LETTER}0-9-]|^(?=[0-9-])|^(?=(?:done|error)$)")
_NOT_IN_XML = re.compile("[\ufffe\uffff]")


def to_scxml(definition: Definition) -> str:
    writer = _Writer(definition)
    root = writer.document()
    ElementTree.indent(root)
    # A comment cannot hold two hyphens in a row.
    losses = "".join(f"<!-- {re.sub('-(?=-)', '- ', str(loss))} -->\n" for loss in summary(writer.losses()))
    text = f'<?xml version="1.0" encoding="UTF-8"?>\n{losses}{ElementTree.tostring(root, "unicode")}\n'
    return _NOT_IN_XML.sub("\ufffd", text)


def scxml_losses(definition: Definition) -> list[Finding]:
    return summary(_Writer(definition).losses())


class _Writer:
    def __init__(self, definition: Definition) -> None:
        self._definition, self._chart = definition, Statechart(definition)
        self._ids = stand_ins(definition.states, _usable)
        events = (name for state in definition.states.values() for name in state.events)
        self._events = stand_ins(events, _usable, taken=[OURS])

    def document(self) -> Element:
        name = self._definition.name
        namespaces = {"xmlns": "http://www.w3.org/2005/07/scxml", f"xmlns:{OURS}": NAMESPACE}
        root = Element("scxml", namespaces, version="1.0", datamodel="ecmascript", name=_usable(name))
        root.attrib |= {f"{OURS}:name": name, "initial": self._initial(self._definition.initial)}
        for state in self._chart.inside(None):
            self._state(root, state)
        return root

    def _initial(self, names: tuple[str, ...]) -> str:
        return " ".join(self._ids[name] for name in self._chart.spelled_out(names))

    def _state(self, parent: Element, state: State) -> None:
        chart = self._chart
        tag = "parallel" if state.is_parallel else "final" if chart.is_final(state) else "state"
        element = SubElement(parent, "history" if state.history else tag, id=self._ids[state.name])
        if self._ids[state.name] != state.name:
            element.set(f"{OURS}:name", state.name)
        if state.history:
            element.set("type", state.history)
            SubElement(element, "transition", target=self._initial(state.initial))
            return
        if state.children and not state.is_parallel:
            element.set("initial", self._initial(state.initial))
        self._entry_and_exit(element, state)
        # A <final> can have no transitions, so its parent has them, before its own.
        for final in (child for child in chart.inside(state) if child.is_final):
            element.extend(self._transitions(final))
        element.extend(() if state.is_final else self._transitions(state))
        for child in chart.inside(state):
            self._state(element, child)

    def _entry_and_exit(self, element: Element, state: State) -> None:
        on_entry, on_exit = Element("onentry"), Element("onexit")
        on_entry.extend(map(_command, self._chart.entry(state)))
        on_exit.extend(map(_command, self._chart.exit(state)))
        if self._chart.alternatives(state, state.on_enter) and not self._chart.leaves_at_once(state):
            SubElement(on_entry, "raise", event=self._entered(state))
        for event in state.timeout_events:
            if (wait := milliseconds(event)) is not None:
                timer = self._timer(state, event)
                SubElement(on_entry, "send", event=timer, delay=f"{wait}ms", id=timer)
                SubElement(on_exit, "cancel", sendid=timer)
        element.extend(each for each in (on_entry, on_exit) if len(each))

    def _entered(self, state: State) -> str:
        return f"{OURS}.entered.{self._ids[state.name]}"

    def _timer(self, state: State, event: Transition) -> str:
        """An event of its own, since a timer takes only its own state's transition."""
        return f"{OURS}.timer.{self._ids[state.name]}.{self._events[event.name]}"

    def _transitions(self, state: State) -> Iterator[Element]:
        for transition in state.transitions:
            if transition is not state.on_exit:
                trigger = self._trigger(state, transition)
                for way in self._chart.alternatives(state, transition):
                    yield self._transition(state, trigger, way)

    def _trigger(self, state: State, transition: Transition) -> dict[str, str]:
        if transition is state.on_enter:
            raised = {} if self._chart.leaves_at_once(state) else {"event": self._entered(state)}
            return raised | {f"{OURS}:trigger": ON_ENTER}
        if transition is state.on_done:
            return {"event": f"done.state.{self._ids[state.name]}"}
        if transition is state.always:
            return {}
        written, wait = self._events[transition.name], milliseconds(transition)
        trigger = {"event": written if wait is None else f"{written} {self._timer(state, transition)}"}
        trigger |= {} if wait is None else {f"{OURS}:delay": f"{wait}ms"}
        return trigger | ({} if written == transition.name else {f"{OURS}:event": transition.name})

    def _transition(self, state: State, trigger: dict[str, str], way: Alternative) -> Element:
        element, states = Element("transition", trigger), self._definition.states
        conditions = [self._condition(way.guard)] if way.guard else []
        targets, is_internal = way.targets, way.is_inward and not way.reenter
        if is_internal:
            element.set(f"{OURS}:local", "self" if targets == [state.name] else "true")
        if is_internal and targets == [state.name]:  # SCXML would enter it again.
            targets = self._chart.spelled_out(state.initial)
        if state.is_final:
            element.set(f"{OURS}:source", self._ids[state.name])
            conditions.insert(0, f"In('{self._ids[state.name]}')")
            is_internal = all(state.parent in states[name].ancestors for name in targets)
        if conditions:
            element.set("cond", " && ".join(conditions))
        if way.guard:
            element.set(f"{OURS}:guard", _json(way.guard))
        if targets:
            element.set("target", " ".join(self._ids[name] for name in targets))
            element.attrib |= {"type": "internal"} if is_internal else {}
        element.extend(map(_command, way.commands))
        return element

    def _condition(self, guard: JsonObject) -> str:
        translated = self._about_states(parse(guard["when"]).tree) if "when" in guard else None
        return translated or f"guard({_json(guard['name'])})"

    def _about_states(self, node: ast.expr) -> str | None:
        """The expression in ECMAScript, if it asks only which states are active."""
        match node:
            case ast.Call(ast.Name("active"), [ast.Constant(str(name))]) if name in self._ids:
                return f"In('{self._ids[name]}')"
            case ast.Name("true" | "false" as word):
                return word
            case ast.UnaryOp(ast.Not(), operand) if inner := self._about_states(operand):
                return f"!{inner}"
            case ast.BoolOp(operator, values) if all(parts := list(map(self._about_states, values))):
                return f"({(' && ' if isinstance(operator, ast.And) else ' || ').join(map(str, parts))})"
        return None

    def losses(self) -> Iterator[Loss]:
        chart = self._chart
        for state in self._definition.states.values():
            if chart.alternatives(state, state.on_enter) and not chart.leaves_at_once(state):
                yield (
                    (*state.location, ON_ENTER),
                    "An onEnter that may stay chooses on an event that it raises",
                )
            for each in state.transitions:
                at, ways = state.location_of(each), chart.alternatives(state, each)
                if state.is_parallel and any(way.is_inward and not way.reenter for way in ways):
                    yield at, "SCXML enters a parallel state again on the way to a state inside it"
                if any(way.guard and self._condition(way.guard).startswith("guard(") for way in ways):
                    yield at, "A guard is a call of guard(name), which the data model has to supply"
                if each.all_commands:
                    yield at, f"A command is a <{OURS}:command>, which the engine has to be taught"
                if state.is_event(each) and self._events[each.name] != each.name:
                    yield at, 'In the name of an event, "_" stands for what SCXML does not allow there'
        yield from chart.losses("SCXML")


def _usable(name: str) -> str:
    return _UNUSABLE.sub("_", name)


def _command(written: JsonObject) -> Element:
    rest = {key: value for key, value in written.items() if key != "name"}
    element = Element(f"{OURS}:command", name=written["name"])
    element.text = _json(rest) if rest else None
    return element


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
