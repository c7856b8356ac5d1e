"""Reads an XState machine as JSON: a version 4 or 5 config, a Stately export, or a serialized machine."""

import re
from collections.abc import Iterator
from typing import Any

from statedeck.data import JsonObject, encode
from statedeck.definition import Source
from statedeck.definition.json_positions import Position
from statedeck.formats.chart import Chart, Edge, Node, Trigger, reference, refuse, refuse_parallel
from statedeck.formats.durations import parse_seconds
from statedeck.text import Location, describe_type, format_path, quote

_TELLING_KEYS = {"on", "after", "always", "invoke", "entry", "exit", "initial", "states", "type"}
_STATE_KEYS = _TELLING_KEYS | {"id", "description", "meta", "tags", "onDone", "onEntry", "onExit"}
# These only repeat other keys, or speak to XState's own tools.
_BOOKKEEPING = {
    *("key", "order", "transitions", "history", "$schema", "tsTypes", "types", "schema", "schemas"),
    *("predictableActionArguments", "preserveActionOrder"),
}
_TRANSITION_KEYS = {
    *("target", "guard", "cond", "actions", "description", "meta", "reenter", "internal", "delay"),
    *("event", "eventType", "source"),
}
_INVOKE_KEYS = {"id", "src", "type", "input", "data", "onDone", "onError"}
_TIMER_ACTIONS = {"xstate.send", "xstate.raise", "xstate.cancel"}
_UNESCAPED_DOT = re.compile(r"(?<!\\)\.")


def is_xstate(document: JsonObject) -> bool:
    states = document.get("states")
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

    def read(self) -> Chart:
        machine, root = self._source.data, self._chart.root
        root.name = self._text(machine.get("id") or machine.get("key") or "", ("id",))
        self._declare(root, machine, ())
        for node, (config, at) in self._configs.items():
            self._fill(node, config, at)
        if isinstance(machine.get("context"), dict):
            self._chart.context = machine["context"]
        if "order" in machine and isinstance(machine.get("initial"), dict):
            self._chart.note(
                root.at,
                'XState 5 serializes a machine without its "always" transitions and its context. '
                "If it has any, import JSON.stringify(machine.config) instead.",
            )
        return self._chart

    def _declare(self, node: Node, config: JsonObject, at: Location) -> None:
        kind = config.get("type")
        if kind == "parallel" or config.get("parallel") is True:
            refuse_parallel(node.path or "The machine", node.at)
        if kind not in (None, "atomic", "compound", "final", "history"):
            self._chart.note(self._position((*at, "type")), f"The unknown type {quote(kind)} was left out.")
        node.is_final = kind == "final"
        node.is_history = node.parent is not None and (kind == "history" or bool(config.get("history")))
        self._configs[node] = config, at
        self._by_id.setdefault(self._text(config.get("id") or "", (*at, "id")) or "(machine)", node)
        for key, child, child_at in self._members(config, at, "states"):
            self._by_key[node, key] = self._chart.add(Node(key, self._position(child_at)), node)
            self._declare(self._by_key[node, key], self._object(child, child_at), child_at)

    def _fill(self, node: Node, config: JsonObject, at: Location) -> None:
        known = _STATE_KEYS | _BOOKKEEPING | ({"target"} if node.is_history else set())
        if config.get("activities") == config.get("invoke"):  # Version 4 serializes them under both keys.
            known.add("activities")
        if node.parent is None:
            known -= {"meta", "tags"}
            known |= {"context"} if isinstance(config.get("context"), dict) else set()
        self._note_unknown(config, at, known)
        node.extras = self._extras(config, at)
        if node.parent is None:
            node.extras.pop("metadata", None)
        self._initial(node, config, at)
        self._transitions(node, config, at)
        for actions, keys in ((node.entry, ("entry", "onEntry")), (node.exit, ("exit", "onExit"))):
            actions += [action for key in keys for action in self._actions(config, at, key)]
            if "order" in config and any(edge.event.startswith("after ") for edge in node.edges):
                # A serialized machine lists the actions that start and stop its timers.
                actions[:] = [action for action in actions if not _is_timer(action)]
        self._invoke(node, config, at)

    def _initial(self, node: Node, config: JsonObject, at: Location) -> None:
        key = "target" if node.is_history else "initial"
        initial, at = config.get(key), (*at, key)
        if isinstance(initial, dict):
            self._note_unknown(initial, at, {"target", "source"})
            initial = initial.get("target")
        if names := self._target_names(initial, at):
            child = self._by_key.get((node, names[0]))
            relative = names[0] if node.is_history or names[0][0] in "#." else f".{names[0]}"
            node.initial = child or self._resolve(relative, node, at)

    def _transitions(self, node: Node, config: JsonObject, at: Location) -> None:
        if isinstance(config.get("on"), list):  # Version 4 also takes a list in which each names its event.
            listed = [(self._object(body, place), place) for body, place in _items(config, at, "on")]
            handlers = [(self._text(body.get("event", ""), place), body, place) for body, place in listed]
        else:
            handlers = list(self._members(config, at, "on"))
        for event, bodies, place in handlers:
            is_done = event.removeprefix("xstate.").startswith("done.state.") and self._is_own(event, node)
            trigger: Trigger = "done" if is_done else "event" if event else "entry"
            node.edges += self._edges(node, event, trigger, bodies, place)
            if event == "*" or event.endswith(".*"):
                message = f"There are no wildcards: {quote(event)} is now an event with exactly that name."
                self._chart.note(self._position(place), message)
        if isinstance(config.get("after"), list):
            node.edges += self._edges(node, "after", "event", config["after"], (*at, "after"))
        else:
            for delay, bodies, place in self._members(config, at, "after"):
                node.edges += self._edges(node, "after", "event", bodies, place, delay)
        automatic: dict[str, Trigger] = {"always": "entry", "onDone": "done"}
        for key, trigger in automatic.items():
            if config.get(key):
                node.edges += self._edges(node, "", trigger, config[key], (*at, key))

    def _is_own(self, done_event: str, node: Node) -> bool:
        return self._find(f"#{done_event.partition('done.state.')[2]}", node) is node

    def _invoke(self, node: Node, config: JsonObject, at: Location) -> None:
        invocations = list(_items(config, at, "invoke"))
        for body, place in invocations:
            body = self._object({"src": body} if isinstance(body, str) else body, place)
            self._note_unknown(body, place, _INVOKE_KEYS)
            source = body.get("src") or body.get("id") or f"invoke in {node.path}"
            command = self._reference(source, (*place, "src"))
            if inputs := {key: body[key] for key in ("input", "data") if body.get(key)}:
                command["metadata"] = {**command.get("metadata", {}), **inputs}
            node.entry.append(command)
            name = body.get("id") or command["name"]
            done, failed = (
                self._edges(node, f"{event}.{name}", "event", body.get(key) or [], (*place, key))
                for key, event in (("onDone", "done.invoke"), ("onError", "error.platform"))
            )
            has_one_error_route = not failed or (
                len(failed) == 1 and failed[0].target and not failed[0].guard
            )
            only_waits_for_this = len(invocations) == 1 and not node.edges and not node.children
            message = f"The invoked {quote(command['name'])} is now a command that runs on entering the state"
            if done and has_one_error_route and only_waits_for_this:
                done[0].failure = next(iter(failed), None)
                for edge in done:
                    edge.trigger = "entry"
                node.edges += done
                message += ", and no event can interrupt it."
            else:
                node.edges += done + failed
                message += ". It should only start the work: send an event when that ends."
            self._chart.note(self._position(place), message)

    def _edges(
        self, node: Node, event: str, trigger: Trigger, bodies: Any, at: Location, delay: object = None
    ) -> list[Edge]:
        edges = []
        for index, body in enumerate(bodies if isinstance(bodies, list) else [bodies]):
            place = (*at, index) if isinstance(bodies, list) else at
            body = self._object({"target": body} if isinstance(body, str) else body, place)
            self._note_unknown(body, place, _TRANSITION_KEYS)
            edge = Edge(event, self._position(place), trigger=trigger, extras=self._extras(body, place))
            edge.actions = self._actions(body, place, "actions")
            for key in ("guard", "cond"):
                if body.get(key):
                    edge.guard = self._reference(body[key], (*place, key))
            if names := self._target_names(body.get("target"), place):
                edge.target = self._resolve(names[0], node, place)
                edge.reenters = self._reenters(body, node, names[0], edge.target)
            if (wait := body.get("delay", delay)) is not None:
                self._delay(edge, wait)
            edges.append(edge)
        return edges

    def _reenters(self, body: JsonObject, node: Node, written: str, target: Node) -> bool:
        wanted = bool(body.get("reenter", not body.get("internal", True)))
        if wanted or written.startswith(".") or target is not node or node.children:
            return wanted
        # Entering a plain state again makes a difference only if it has something to repeat.
        return (
            self._configs[node][0]
            .keys()
            .isdisjoint(("entry", "exit", "onEntry", "onExit", "after", "invoke"))
        )

    def _delay(self, edge: Edge, wait: object) -> None:
        edge.delay = parse_seconds(f"{wait}ms")
        edge.event = f"after {wait}" if edge.delay is None else f"after {wait}ms"
        if edge.delay is None:
            message = f"The length of the delay {quote(wait)} is not in the file. Give this event a timeout."
            self._chart.note(edge.at, message)
        elif edge.delay == 0:
            edge.trigger = "entry"

    def _target_names(self, target: Any, at: Location) -> list[str]:
        names = [self._text(name, at) for name in (target if isinstance(target, list) else [target]) if name]
        if len(names) > 1:
            refuse_parallel(", ".join(names), self._position(at), "a set of parallel targets")
        return names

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
        return [self._reference(action, place) for action, place in _items(config, at, key)]

    def _reference(self, value: Any, at: Location) -> JsonObject:
        """An action, guard or actor: a name, or an object with a type and parameters."""
        if isinstance(value, str):
            return reference(value)
        rest = dict(self._object(value, at))
        if rest.get("type") == "xstate.guard" and "name" in rest:
            del rest["type"]
        key = next((key for key in ("type", "name", "id") if isinstance(rest.get(key), str)), None)
        if key is None:
            message = "This has no name, so it was named after its content."
            self._chart.note(self._position(at), message)
        name = rest.pop(key) if key else encode(value).decode()
        only_params = rest.keys() == {"params"} and isinstance(rest["params"], dict)
        return reference(name, rest["params"] if only_params else rest)

    def _extras(self, config: JsonObject, at: Location) -> JsonObject:
        extras: JsonObject = {}
        if config.get("description"):
            extras["description"] = self._text(config["description"], (*at, "description"))
        meta = config.get("meta") or {}
        metadata = dict(meta) if isinstance(meta, dict) else {"meta": meta}
        if config.get("tags"):
            metadata = {"meta": metadata} if "tags" in metadata else metadata
            metadata["tags"] = config["tags"]
        return extras | ({"metadata": metadata} if metadata else {})

    def _note_unknown(self, config: JsonObject, at: Location, known: set[str]) -> None:
        for key, value in config.items():
            if key not in known and value not in (None, [], {}, ""):
                place = (*at, key)
                self._chart.note(self._position(place), f"{quote(format_path(place))} was left out.")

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


def _is_timer(action: JsonObject) -> bool:
    details = action.get("metadata")
    return action["name"] in _TIMER_ACTIONS and (not details or b"xstate.after" in encode(details))
