"""Turns a statechart into a definition, noting on the chart whatever is lost or changed.

Each innermost state becomes a state, with its own transitions and those of the states around it. The
transitions for one event become one event, and the eventless ones become onEnter.
"""

from collections import defaultdict
from typing import NamedTuple

from statedeck import limits
from statedeck.data import JsonObject, encode
from statedeck.definition.json_positions import Position
from statedeck.definition.model import ON_ENTER, SECONDS_PER_TIMEOUT_FIELD
from statedeck.formats.chains import follow_chains
from statedeck.formats.chart import Chart, Edge, Node, refuse
from statedeck.formats.hierarchy import Hierarchy
from statedeck.formats.names import Names
from statedeck.text import quote, quote_all

_DEFAULT_ON_ENTER_DEPTH = 10
# Looking at a transition counts as writing this many bytes, so that the size limit bounds the time too.
_COST_OF_A_LOOK = 8


class _Option(NamedTuple):
    """A transition as it applies in one state."""

    owner: Node
    edge: Edge


class _Arrival(NamedTuple):
    """One way into a state, with the actions that the event itself could not hold."""

    actions: list[JsonObject]
    at: Position | None


def flatten(chart: Chart, fallback_name: str) -> JsonObject:
    return _Flattener(chart).document(fallback_name)


class _Flattener:
    def __init__(self, chart: Chart) -> None:
        self._chart = chart
        self._note = chart.note
        self._tree = Hierarchy(chart)
        self._names = {
            kind: Names(chart, kind) for kind in ("workflow", "state", "event", "command", "guard")
        }
        self._state_names = {n: self._names["state"].get(n.path, n.at, n) for n in self._tree.leaves}
        self._arrivals: dict[Node, list[_Arrival]] = defaultdict(list)
        self._placed: set[Edge] = set()
        self._size = 0

    def document(self, fallback_name: str) -> JsonObject:
        root = self._chart.root
        if not self._tree.leaves:
            refuse("There are no states to import.", root.at)
        start = self._tree.landing(root)
        self._arrivals[start].append(_Arrival(self._tree.entry_actions(start, None), root.at))
        options = {leaf: self._options(leaf) for leaf in self._tree.leaves}
        self._break_loops(options, start)
        states = {leaf: self._state(leaf, options[leaf]) for leaf in options}
        for leaf, state in states.items():
            self._place_arrivals(leaf, state)
        self._place_context(start, states.get(start, {}))
        self._report_leftovers()
        names = dict.fromkeys(self._event_name(edge) for edge in root.edges if edge.trigger == "event")
        shared = _lift_shared_events(list(names), list(states.values()))
        return {
            "name": self._names["workflow"].get(root.name or fallback_name, root.at),
            **root.extras,
            "initialState": self._state_name(start),
            **({"events": shared} if shared else {}),
            "states": {self._state_name(leaf): state for leaf, state in states.items()},
        }

    def _options(self, leaf: Node) -> dict[str | None, list[_Option]]:
        """By event, or None for onEnter: the transitions to try, up to the first that has no guard."""
        options: dict[str | None, list[_Option]] = defaultdict(list)
        for owner, edge in self._tree.edges_of(leaf):
            self._spend(_COST_OF_A_LOOK)
            event = self._event_name(edge) if edge.trigger == "event" else None
            if edge.trigger == "done" and leaf.finishing_event:
                event = self._names["event"].get(leaf.finishing_event, leaf.at)
            tried = options[event]
            if not tried or tried[-1].edge.guard:
                tried.append(_Option(owner, edge))
        return options

    def _break_loops(self, options: dict[Node, dict[str | None, list[_Option]]], start: Node) -> None:
        def automatic(with_branches: bool) -> dict[Node, list[Node]]:
            successors = {}
            for leaf in (start, *options):
                if edges := [option.edge for option in options.get(leaf, {}).get(None, ())]:
                    ways = [*(edges if with_branches or not edges[0].guard else ()), edges[0].failure]
                    successors[leaf] = [self._tree.landing(w.target) for w in ways if w and w.target]
            return successors

        for leaf in follow_chains(automatic(with_branches=False)).closing_a_loop:
            names: dict[str, None] = {}
            for owner, edge in options[leaf].pop(None):
                for each in filter(None, (edge, edge.failure)):
                    names[name := self._event_name(each)] = None
                    options[leaf][name].append(_Option(owner, each))
            self._note(
                leaf.at,
                f"Leaving {quote(leaf.path)} without an event would close an endless loop, "
                f"so it now waits for {quote_all(names)}.",
            )
        lengths = follow_chains(automatic(with_branches=True)).lengths
        first = max(lengths, key=lengths.__getitem__, default=start)
        if lengths.get(first, 0) > _DEFAULT_ON_ENTER_DEPTH:
            self._note(
                first.at,
                f"From {quote(first.path)}, up to {lengths[first]} states in a row wait for no event. "
                f"Make some steps events, or raise max_on_enter_depth from {_DEFAULT_ON_ENTER_DEPTH}.",
            )

    def _state(self, leaf: Node, options: dict[str | None, list[_Option]]) -> JsonObject:
        state = dict(leaf.extras)
        bodies = {event: self._transition(leaf, event, tried) for event, tried in options.items()}
        on_enter = bodies.pop(None, {})
        if leaf.entry:
            on_enter = _with_commands_first(self._references("command", leaf.entry, leaf.at), on_enter)
        events = {name: body for name, body in bodies.items() if name and body}
        self._place_timeout(leaf, events, options)
        if events and "branches" in on_enter and "targetState" not in on_enter and not self._chart.is_drawing:
            self._note(
                options[None][0].edge.at,
                f"The eventless conditions of {quote(leaf.path)} are now checked only on entering it.",
            )
        if leaf.is_final and leaf.parent is self._chart.root and (events or "targetState" in on_enter):
            self._note(leaf.at, f"{quote(leaf.path)} has ways out, so it cannot be an end. Add an end state.")
        return state | ({ON_ENTER: on_enter} if on_enter else {}) | ({"events": events} if events else {})

    def _transition(self, leaf: Node, event: str | None, options: list[_Option]) -> JsonObject:
        first = options[0].edge
        self._placed.update(option.edge for option in options)
        actions = [self._actions(leaf, option) for option in options]
        has_branches = first.guard is not None and (event is None or len(options) > 1)
        # Commands run before a branch is chosen, so only those that every outcome shares can stay here.
        commands = [] if has_branches and options[-1].edge.guard else _common_start(actions)
        body = self._extras(options, event)
        if first.guard and not has_branches:
            body["guard"] = self._references("guard", [first.guard], first.at)[0]
        if commands:
            body["commands"] = self._references("command", commands, first.at)
            if has_branches and not self._chart.is_drawing:
                self._note(first.at, f"{quote(commands[0]['name'])} now runs before the guards are checked.")
        for (_, edge), own in zip(options, actions, strict=True):
            rest = _Arrival(own[len(commands) :], edge.at)
            if has_branches and edge.guard:
                if edge.target is None:
                    self._note(edge.at, "A branch needs a target, so this one enters its own state again.")
                guard = self._references("guard", [edge.guard], edge.at)[0]
                target = self._arrive(edge.target or leaf, rest)
                body.setdefault("branches", []).append({"guard": guard, "targetState": target})
            elif edge.target:
                body["targetState"] = self._arrive(edge.target, rest)
            else:
                self._report_lost(rest)
        failure = first.failure
        if failure and failure.target and (event is None or failure.event == first.event):
            own = self._actions(leaf, _Option(options[0].owner, failure))
            shared = len(_common_start([own, commands]))
            body["errorState"] = self._arrive(failure.target, _Arrival(own[shared:], failure.at))
        if body.keys().isdisjoint(("commands", "branches", "targetState", "errorState")):
            what = quote(event) if event else "An eventless transition"
            self._note(
                first.at, f"{what} does nothing in {quote(options[0].owner.path)}, so it was left out."
            )
            return {}
        self._spend(len(encode(body)))
        return body

    def _actions(self, leaf: Node, option: _Option) -> list[JsonObject]:
        owner, edge = option
        if edge.target is leaf and owner is leaf and not edge.reenters:
            self._note(
                edge.at,
                f"{quote(self._event_name(edge))} now enters {quote(leaf.path)} again, which repeats its "
                "actions and restarts its timeout. Remove the target if it should not.",
            )
        actions = self._tree.actions_on_the_way(leaf, owner, edge)
        self._spend(len(actions) * _COST_OF_A_LOOK)
        return actions

    def _extras(self, options: list[_Option], event: str | None) -> JsonObject:
        extras: JsonObject = {}
        for _, edge in options:
            for key, value in edge.extras.items():
                if (event is None and key != "metadata") or extras.setdefault(key, value) != value:
                    self._note(edge.at, f"The {key} of this transition had no place to go.")
        return extras

    def _place_timeout(
        self, leaf: Node, events: JsonObject, options: dict[str | None, list[_Option]]
    ) -> None:
        timed = {name: option for name in events for option in options[name] if option.edge.delay}

        def wait(name: str) -> float:
            delay = timed[name].edge.delay
            return delay if isinstance(delay, int | float) else 0

        for position, name in enumerate(sorted(timed, key=wait)):
            owner, edge = timed[name]
            if position:
                self._note(
                    edge.at,
                    f"A state has one timeout, so in {quote(leaf.path)} {quote(name)} is an ordinary event.",
                )
                continue
            timeout = {"at": edge.delay} if isinstance(edge.delay, str) else _duration(wait(name))
            events[name] = {"timeout": timeout, **events[name]}
            if owner is not leaf:
                self._note(edge.at, f"The wait of {quote(name)} starts again in each state that inherits it.")
            if edge.target is None and not self._chart.is_drawing:
                self._note(edge.at, f"{quote(name)} stays in its state, so it now repeats.")

    def _arrive(self, target: Node, arrival: _Arrival) -> str:
        leaf = self._tree.landing(target)
        self._arrivals[leaf].append(arrival)
        return self._state_name(leaf)

    def _place_arrivals(self, leaf: Node, state: JsonObject) -> None:
        """Actions that every way into a state runs can just as well run on entering it."""
        arrivals = self._arrivals[leaf]
        shared = _common_start([arrival.actions for arrival in arrivals])
        if shared:
            commands = self._references("command", shared, arrivals[0].at)
            self._spend(len(encode(commands)))
            state[ON_ENTER] = _with_commands_first(commands, state.get(ON_ENTER, {}))
            names = quote_all(command["name"] for command in commands)
            self._note(arrivals[0].at, f"Moved to the onEnter of {quote(leaf.path)}: {names}.")
        for arrival in arrivals:
            self._report_lost(arrival._replace(actions=arrival.actions[len(shared) :]))

    def _report_lost(self, arrival: _Arrival) -> None:
        if arrival.actions:
            names = quote_all(action["name"] for action in arrival.actions)
            self._note(
                arrival.at,
                f"Left out, since a branch, an error route or the start cannot have commands of its own: "
                f"{names}. Add a state in between that runs them on entering.",
            )

    def _place_context(self, start: Node, state: JsonObject) -> None:
        if self._chart.context and len(self._arrivals[start]) == 1:
            state["context"] = self._chart.context
        elif self._chart.context:
            state["metadata"] = {**state.get("metadata", {}), "initialContext": self._chart.context}
            self._note(
                start.at,
                f"As the context of {quote(start.path)}, the starting data would be reset at each return. "
                'It is in that state\'s metadata as "initialContext": pass it when you start an instance.',
            )

    def _report_leftovers(self) -> None:
        self._tree.report_leftovers()
        for node in (self._chart.root, *self._chart.nodes):
            for edge in node.edges:
                if edge not in self._placed:
                    to = f" to {quote(edge.target.path)}" if edge.target else ""
                    self._note(edge.at, f"This transition{to} can never be taken, so it was left out.")

    def _references(self, kind: str, refs: list[JsonObject], at: Position | None) -> list[JsonObject]:
        return [{**ref, "name": self._names[kind].get(ref["name"], at)} for ref in refs]

    def _state_name(self, leaf: Node) -> str:
        return self._state_names.get(leaf, leaf.name)

    def _event_name(self, edge: Edge) -> str:
        written = edge.event or (f"to {edge.target.path}" if edge.target else "stay")
        return self._names["event"].get(written, edge.at)

    def _spend(self, size: int) -> None:
        self._size += size
        if self._size > limits.DEFINITION_BYTES:
            limit = limits.in_megabytes(limits.DEFINITION_BYTES)
            refuse(f"With each state's transitions written out, this is over the limit of {limit}.")


def _with_commands_first(commands: list[JsonObject], body: JsonObject) -> JsonObject:
    rest = {key: value for key, value in body.items() if key != "commands"}
    return {"commands": [*commands, *body.get("commands", ())], **rest}


def _common_start(lists: list[list[JsonObject]]) -> list[JsonObject]:
    common = []
    for first, *others in zip(*lists, strict=False):
        if any(other != first for other in others):
            break
        common.append(first)
    return common


def _duration(seconds: float) -> JsonObject:
    """In the largest unit that makes it a whole number."""
    for field, size in sorted(SECONDS_PER_TIMEOUT_FIELD.items(), key=lambda unit: -unit[1]):
        if seconds % size == 0:
            return {field: int(seconds // size)}
    return {"afterSeconds": seconds}


def _lift_shared_events(names: list[str], states: list[JsonObject]) -> JsonObject:
    """Moves a machine's own events out of the states and returns them, where root events mean the same."""
    waiting = [state["events"] for state in states if "events" in state]
    shared = {}
    for name in names:
        body = waiting[0].get(name) if waiting else None
        # A state left without events of its own would be terminal, and would not be offered this one.
        if body and "timeout" not in body and all(own.get(name) == body and len(own) > 1 for own in waiting):
            shared[name] = body
            for own in waiting:
                del own[name]
    return shared
