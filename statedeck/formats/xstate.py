"""Reads an XState machine as JSON: a version 4 or 5 config, a Stately export, or a serialized machine."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import takewhile
from operator import is_not
from typing import Any

from statedeck.data import JsonObject, encode
from statedeck.definition import Source
from statedeck.definition.json_positions import Position
from statedeck.formats.annotations import split_notes
from statedeck.formats.chart import Chart, Edge, Node, Trigger, refuse
from statedeck.formats.conditions import is_active
from statedeck.formats.durations import parse_seconds
from statedeck.text import Location, describe_type, format_path, quote

_TELLING_KEYS = {"on", "after", "always", "invoke", "entry", "exit", "initial", "states", "type"}
_STATE_KEYS = _TELLING_KEYS | {"id", "description", "meta", "tags", "onDone", "onEntry", "onExit", "parallel"}
# These only repeat other keys, or speak to XState's own tools.
_BOOKKEEPING = {
    *("key", "order", "transitions", "history", "$schema", "tsTypes", "types", "schema", "schemas"),
    *("predictableActionArguments", "preserveActionOrder"),
}
_TRANSITION_KEYS = {
    *("target", "guard", "cond", "actions", "description", "meta", "reenter", "internal", "delay"),
    *("event", "eventType", "source", "in"),
}
_INVOKE_KEYS = {"id", "src", "type", "input", "data", "onDone", "onError"}
_TIMER_ACTIONS = {"xstate.send", "xstate.raise", "xstate.cancel"}
# Version 5 has none of these. In version 4, a transition enters its own state again unless it says not to.
_VERSION_4_KEYS = {
    *("cond", "internal", "in", "onEntry", "onExit", "activities", "tsTypes", "schema"),
    *("predictableActionArguments", "preserveActionOrder"),
}
_FREE_FORM_KEYS = {"context", "meta", "params", "input", "data", "output", "schemas", "types"}
_COSMETIC_KEYS = {"meta", "tags", "description", "version", "id", "systemId"}
_SHORTEST_DELAY = 0.001
_UNESCAPED_DOT = re.compile(r"(?<!\\)\.")


def is_xstate(document: JsonObject) -> bool:
    states = document.get("states")
    if states is None and document.keys() >= {"id", "on"}:
        return True
    if "initialState" in document or not isinstance(states, dict):
        return False
    bodies = [body for body in states.values() if isinstance(body, dict)]
    if any("events" in body or "onEnter" in body for body in bodies):
        return False
    has_telling_state = any(not _TELLING_KEYS.isdisjoint(body) for body in bodies)
    return has_telling_state or not document.keys().isdisjoint(("initial", "id", "type", "on"))


def read_xstate(source: Source) -> Chart:
    return _Reader(source).read()


class _Reader:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._chart = Chart(at=self._position(()))
        self._configs: dict[Node, tuple[JsonObject, Location]] = {}
        self._by_id: dict[str, Node] = {}
        self._by_key: dict[tuple[Node, str], Node] = {}
        self._is_version_4 = _is_version_4(source.data)

    def read(self) -> Chart:
        machine, root = self._source.data, self._chart.root
        name = _notes(machine).get("name") or machine.get("id") or machine.get("key") or ""
        root.name = self._text(name, ("id",))
        self._declare(root, machine, (), "")
        for node, (config, at) in self._configs.items():
            self._fill(node, config, at)
        for node in self._configs:
            self._report_wider_exits(node)
        if isinstance(machine.get("context"), dict):
            self._chart.context = machine["context"]
        if "order" in machine and isinstance(machine.get("initial"), dict):
            self._chart.change(
                root.at,
                'XState 5 serializes a machine without its "always" transitions and its context. '
                "If it has any, import its source file instead.",
            )
        return self._chart

    def _declare(self, node: Node, config: JsonObject, at: Location, prefix: str) -> None:
        kind = config.get("type")
        if kind not in (None, "atomic", "compound", "parallel", "final", "history"):
            self._chart.change(self._position((*at, "type")), f"The unknown type {quote(kind)} was left out.")
        node.is_parallel = kind == "parallel" or config.get("parallel") is True
        node.is_final = kind == "final"
        if node.parent and (kind == "history" or (config.get("history") and not config.get("states"))):
            node.history = "deep" if config.get("history") == "deep" else "shallow"
        self._configs[node] = config, at
        self._by_id.setdefault(self._text(config.get("id") or "", (*at, "id")) or "(machine)", node)
        if node.is_final and node.parent and config.get("states"):
            self._chart.note(node.at, f"{quote(node.name)} is final, so the states inside it were left out.")
            return
        for key, body, place in self._members(config, at, "states"):
            if _notes(body).get("isStart"):
                continue
            name = self._text(_notes(body).get("name", prefix + key), place)
            child = self._by_key[node, key] = self._chart.add(name, self._position(place), node)
            self._declare(child, self._object(body, place), place, f"{prefix}{key}.")

    def _fill(self, node: Node, config: JsonObject, at: Location) -> None:
        known = _STATE_KEYS | _BOOKKEEPING | ({"target"} if node.history else set())
        if config.get("activities") == config.get("invoke"):  # Version 4 serializes them under both keys.
            known.add("activities")
        if node.parent is None:
            known -= {"meta", "tags"} if split_notes(config.get("meta"))[0] else {"tags"}
            known |= {"context"} if isinstance(config.get("context"), dict) else set()
        self._note_unknown(config, at, known)
        node.extras = self._extras(config, at)
        if node.parent is None:
            node.extras.pop("metadata", None)
        self._transitions(node, config, at)
        for actions, keys in ((node.entry, ("entry", "onEntry")), (node.exit, ("exit", "onExit"))):
            actions += [action for key in keys for action in self._actions(config, at, key)]
            if "order" in config and any(edge.event.startswith("after ") for edge in node.edges):
                # A serialized machine lists the actions that start and stop its timers.
                actions[:] = [action for action in actions if not _is_timer(action)]
        self._invoke(node, config, at)
        self._initial(node, config, at)

    def _initial(self, node: Node, config: JsonObject, at: Location) -> None:
        key = "target" if node.history else "initial"
        initial, at = config.get(key), (*at, key)
        if isinstance(initial, dict):
            self._note_unknown(initial, at, {"target", "source", "actions", "reenter", "eventType"})
            self._chart.enter_with(node, self._actions(initial, at, "actions"), self._position(at))
            initial = initial.get("target")
        start = self._object(config.get("states"), at).get(initial) if isinstance(initial, str) else None
        if start and _notes(start).get("isStart"):
            initial = self._object(start.get("always"), at).get("target")
        if node.is_parallel or not (node.children or node.history):
            return
        for name in self._target_names(initial, at):
            relative = name if node.history or name[0] in "#." else f".{name}"
            found = self._by_key.get((node, name)) or self._find(relative, node)
            node.initial.append(found or self._chart.missing(name, self._position(at)))

    def _transitions(self, node: Node, config: JsonObject, at: Location) -> None:
        if isinstance(config.get("on"), list):  # Version 4 also takes a list in which each names its event.
            listed = [(self._object(body, place), place) for body, place in _items(config, at, "on")]
            handlers = [(self._text(body.get("event", ""), place), body, place) for body, place in listed]
        else:
            handlers = list(self._members(config, at, "on"))
        # An exact name is tried before any wildcard, and a longer wildcard before a shorter one.
        handlers.sort(key=lambda each: (1, -len(each[0])) if _is_wildcard(each[0]) else (0, 0))
        for event, bodies, place in handlers:
            is_done = event.removeprefix("xstate.").startswith("done.state.")
            if is_done and self._is_own(event, node):
                node.edges += self._edges(node, event, "onDone", bodies, place)
                continue
            if is_done:
                self._chart.report_unsent(event, self._position(place))
            node.edges += self._edges(node, event, "event" if event else "always", bodies, place)
        if isinstance(config.get("after"), list):
            node.edges += self._edges(node, "after", "event", config["after"], (*at, "after"))
        else:
            for delay, bodies, place in self._members(config, at, "after"):
                node.edges += self._edges(node, "after", "event", bodies, place, delay)
        automatic: dict[str, Trigger] = {"always": "always", "onDone": "onDone"}
        for key, trigger in automatic.items():
            if config.get(key):
                node.edges += self._edges(node, "", trigger, config[key], (*at, key))

    def _is_own(self, done_event: str, node: Node) -> bool:
        return self._find(f"#{done_event.partition('done.state.')[2]}", node) is node

    def _invoke(self, node: Node, config: JsonObject, at: Location) -> None:
        for body, place in _items(config, at, "invoke"):
            body = self._object({"src": body} if isinstance(body, str) else body, place)
            self._note_unknown(body, place, _INVOKE_KEYS)
            source = body.get("src") or body.get("id") or f"invoke in {node.name}"
            command = self._reference("command", source, (*place, "src"))
            if inputs := {key: body[key] for key in ("input", "data") if body.get(key)}:
                command["metadata"] = {**command.get("metadata", {}), **inputs}
            node.entry.append(command)
            name = self._text(body.get("id") or command["name"], place)
            endings = {"onDone": f"done.invoke.{name}", "onError": f"error.platform.{name}"}
            events = {key: event for key, event in endings.items() if body.get(key)}
            for key, event in events.items():
                node.edges += self._edges(node, event, "event", body[key], (*place, key))
            then = f" When the work ends, send {' or '.join(map(quote, events.values()))}." if events else ""
            self._chart.change(
                self._position(place),
                f"The invoked {quote(command['name'])} is now a command that starts the work, and leaving "
                f"{quote(node.name)} does not stop it.{then}",
            )

    def _edges(
        self, node: Node, event: str, trigger: Trigger, bodies: Any, at: Location, delay: object = None
    ) -> list[Edge]:
        edges = []
        for index, body in enumerate(bodies if isinstance(bodies, list) else [bodies]):
            place = (*at, index) if isinstance(bodies, list) else at
            body = self._object({"target": body} if isinstance(body, str) else body, place)
            self._note_unknown(body, place, _TRANSITION_KEYS)
            edge = Edge(event, self._position(place), trigger=trigger, extras=self._extras(body, place))
            edge.prefix = event.removesuffix("*") if _is_wildcard(event) else None
            edge.actions = self._actions(body, place, "actions")
            edge.guard = self._guard(body, node, place)
            names = self._target_names(body.get("target"), place)
            edge.targets = [self._resolve(name, node, place) for name in names]
            by_default = self._is_version_4 and not any(name.startswith(".") for name in names)
            edge.reenters = bool(body.get("reenter", not body.get("internal", not by_default)))
            notes = _notes(body)
            if notes.get("trigger") == "onEnter":
                edge.event, edge.trigger = "", "onEnter"
            elif (wait := body.get("delay", delay)) is not None:
                self._delay(edge, wait)
            edge.event = self._text(notes.get("event", edge.event), place)
            # An export has a timeout's transitions twice: under its delay, and under its event's name.
            edges += [] if notes.get("isTimed") else [edge]
        return edges

    def _delay(self, edge: Edge, wait: object) -> None:
        edge.delay = parse_seconds(f"{wait}ms")
        edge.event = f"after {wait}" if edge.delay is None else f"after {wait}ms"
        if edge.delay is None:
            message = f"The length of the delay {quote(wait)} is not in the file. Give this event a timeout."
            self._chart.change(edge.at, message)
        elif edge.delay == 0:
            edge.delay = _SHORTEST_DELAY
            self._chart.note(edge.at, "A timeout cannot be zero, so this one is a millisecond.")

    def _report_wider_exits(self, node: Node) -> None:
        """XState stays in a parallel state on the way between its regions, where SCXML leaves it."""
        for edge in node.edges:
            scope = node.scope_of(edge)
            for around in takewhile(partial(is_not, scope), node.lineage()):
                holds_all = edge.targets and all(around.holds(to) and to is not around for to in edge.targets)
                has_effects = around.entry or around.exit or any(each.delay for each in around.edges)
                if around is not node and holds_all and has_effects:
                    self._chart.change(
                        edge.at,
                        f"This transition leaves a region, so it now enters {quote(around.name)} again, "
                        "which repeats its actions and restarts its timers.",
                    )

    def _guard(self, body: JsonObject, node: Node, at: Location) -> JsonObject | None:
        guards = [body[key] for key in ("guard", "cond") if body.get(key)]
        if body.get("in"):
            guards.append({"type": "stateIn", "stateValue": body["in"]})
        if not guards:
            return None
        guard = guards[0] if len(guards) == 1 else {"type": "and", "guards": guards}
        at = (*at, "guard" if "guard" in body else "cond")
        if _operator(guard) is None:
            return self._reference("guard", guard, at)
        names: list[str] = []
        text = self._condition(guard, node, at, names)
        reference = self._chart.reference("guard", text, self._position(at))
        if not names:
            return reference | {"when": text}
        message = (
            f"This combines guards, so it became the one guard {quote(reference['name'])}, which needs code."
        )
        self._chart.change(self._position(at), message)
        return reference

    def _condition(
        self, guard: Any, node: Node, at: Location, names: list[str], is_inner: bool = False
    ) -> str:
        """A combined guard as an expression. `names` collects the application's guards in it."""
        operator = _operator(guard)
        if operator is None:
            names.append(self._reference("guard", guard, at)["name"])
            return names[-1]
        if operator == "stateIn":
            states = self._states_in(guard.get("stateValue"), node, at)
            parts = [is_active(state) for state in states]
        else:
            parts = [self._condition(each, node, at, names, True) for each, _ in _items(guard, at, "guards")]
        text = (" or " if operator == "or" else " and ").join(parts) or (
            "false" if operator == "or" else "true"
        )
        text = f"({text})" if len(parts) > 1 and (is_inner or operator == "not") else text
        return f"not {text}" if operator == "not" else text

    def _states_in(self, value: Any, node: Node, at: Location) -> list[Node]:
        """Those that a state value such as `{"a": "b"}` names."""
        # Version 4 counts from the grandparent of the transition's state.
        above = [*node.lineage()]
        start = above[min(2, len(above) - 1)] if self._is_version_4 else self._chart.root

        def paths(value: Any) -> list[str]:
            if not isinstance(value, dict):
                return [self._text(value, at)]
            return [f"{key}.{path}" if path else key for key in value for path in paths(value[key]) or [""]]

        return [self._resolve(path if path[:1] == "#" else f".{path}", start, at) for path in paths(value)]

    def _target_names(self, target: Any, at: Location) -> list[str]:
        return [self._text(name, at) for name in (target if isinstance(target, list) else [target]) if name]

    def _resolve(self, target: str, node: Node, at: Location) -> Node:
        return self._find(target, node) or self._chart.missing(target, self._position(at))

    def _find(self, target: str, node: Node) -> Node | None:
        """`#id` and `#id.child` start anywhere, `.child` inside `node`, and any other name beside it."""
        steps = _UNESCAPED_DOT.split(target.removeprefix("#"), maxsplit=200)
        steps = [step.replace("\\.", ".") for step in steps]
        if target.startswith("#"):
            for length in range(len(steps), 0, -1):  # An id may hold dots too.
                if start := self._by_id.get(".".join(steps[:length])):
                    return self._descend(start, steps[length:])
            return None
        if target.startswith("."):
            return self._descend(node, steps[1:] if target != "." else [])
        return self._descend(node.parent or node, steps)

    def _descend(self, node: Node, steps: list[str]) -> Node | None:
        for index, step in enumerate(steps):
            if (node, step) not in self._by_key:
                return self._by_key.get((node, ".".join(steps[index:])))
            node = self._by_key[node, step]
        return node

    def _actions(self, config: JsonObject, at: Location, key: str) -> list[JsonObject]:
        return [self._reference("command", action, place) for action, place in _items(config, at, key)]

    def _reference(self, kind: str, value: Any, at: Location) -> JsonObject:
        """An action, guard or actor: a name, or an object with a type and parameters."""
        if isinstance(value, str):
            return self._chart.reference(kind, value, self._position(at))
        rest = dict(self._object(value, at))
        if rest.get("type") == "xstate.guard" and "name" in rest:
            del rest["type"]
        key = next((key for key in ("type", "name", "id") if isinstance(rest.get(key), str)), None)
        if key is None:
            message = "This has no name, so it was named after its content."
            self._chart.note(self._position(at), message)
        name = rest.pop(key) if key else encode(value).decode()
        only_params = rest.keys() == {"params"} and isinstance(rest["params"], dict)
        if name.startswith("xstate.") and not _is_timer({"name": name, "metadata": rest}):
            message = f"XState's own {quote(name)} is now a {kind} like any other, which needs code."
            self._chart.change(self._position(at), message)
        metadata, built_in = split_notes(rest["params"] if only_params else rest)
        return self._chart.reference(kind, name, self._position(at), metadata) | built_in

    def _extras(self, config: JsonObject, at: Location) -> JsonObject:
        extras: JsonObject = {}
        if config.get("description"):
            extras["description"] = self._text(config["description"], (*at, "description"))
        meta = split_notes(config.get("meta"))[0] or {}
        metadata = dict(meta) if isinstance(meta, dict) else {"meta": meta}
        if config.get("tags"):
            metadata = {"meta": metadata} if "tags" in metadata else metadata
            metadata["tags"] = config["tags"]
        return extras | ({"metadata": metadata} if metadata else {})

    def _note_unknown(self, config: JsonObject, at: Location, known: set[str]) -> None:
        for key, value in config.items():
            if key not in known and value not in (None, [], {}, ""):
                place = (*at, key)
                tell = self._chart.note if key in _COSMETIC_KEYS else self._chart.change
                tell(self._position(place), f"{quote(format_path(place))} was left out.")

    def _members(self, config: JsonObject, at: Location, key: str) -> Iterator[tuple[str, Any, Location]]:
        for name, value in self._object(config.get(key), (*at, key)).items():
            yield name, value, (*at, key, name)

    def _object(self, value: Any, at: Location) -> JsonObject:
        if value is not None and not isinstance(value, dict):
            refuse(f"{format_path(at)} must be an object, not {describe_type(value)}.", self._position(at))
        return value or {}

    def _text(self, value: Any, at: Location) -> str:
        if isinstance(value, bool) or not isinstance(value, str | int):
            refuse(f"{format_path(at)} must be text, not {describe_type(value)}.", self._position(at))
        return str(value)

    def _position(self, at: Location) -> Position | None:
        positions = self._source.positions
        return positions.get(at) or (self._position(at[:-1]) if at else None)


def _items(config: JsonObject, at: Location, key: str) -> Iterator[tuple[Any, Location]]:
    """XState takes one value wherever it takes a list."""
    value = config.get(key)
    if isinstance(value, list):
        yield from ((item, (*at, key, index)) for index, item in enumerate(value) if item is not None)
    elif value:
        yield value, (*at, key)


def _notes(config: Any) -> JsonObject:
    """Those of a machine, state or transition that Statedeck exported."""
    return split_notes(config.get("meta"))[1] if isinstance(config, dict) else {}


def _is_timer(action: JsonObject) -> bool:
    details = action.get("metadata")
    return action["name"] in _TIMER_ACTIONS and (not details or b"xstate.after" in encode(details))


def _is_wildcard(event: str) -> bool:
    return event == "*" or event.endswith(".*")


def _operator(guard: Any) -> str | None:
    """Which of XState's own guards this is, if any."""
    kind = str(guard.get("type")).removeprefix("xstate.") if isinstance(guard, dict) else None
    needs = {"and": "guards", "or": "guards", "not": "guards", "stateIn": "stateValue"}
    return kind if kind in needs and needs[kind] in guard else None


def _is_version_4(value: Any, has_names_as_keys: bool = False) -> bool:
    if not isinstance(value, dict):
        return isinstance(value, list) and any(map(_is_version_4, value))
    if has_names_as_keys:
        return "" in value or any(map(_is_version_4, value.values()))
    return not _VERSION_4_KEYS.isdisjoint(value) or any(
        _is_version_4(value[key], key in ("states", "on", "after")) for key in value.keys() - _FREE_FORM_KEYS
    )
