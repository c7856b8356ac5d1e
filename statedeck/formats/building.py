"""Writes a chart as a definition with the same tree of states, reporting whatever has to differ."""

from collections import defaultdict

from statedeck import limits
from statedeck.data import JsonObject, encode
from statedeck.definition.model import ALWAYS, ON_DONE, ON_ENTER, ON_EXIT, SECONDS_PER_TIMEOUT_FIELD
from statedeck.definition.source import TOO_LARGE
from statedeck.formats.chains import report_long_chain
from statedeck.formats.chart import Chart, Edge, Node, refuse
from statedeck.formats.machine_level import inherited_edges, settle_root
from statedeck.formats.wildcards import spell_out_wildcards
from statedeck.text import quote

# A transition must do something, also if it is there only to keep an event from the states around it.
_DO_NOTHING: JsonObject = {"name": "do nothing", "set": {}}
# An event's own commands run before its branches are asked, so a default with actions has to be a branch.
_OTHERWISE: JsonObject = {"name": "otherwise", "when": "true"}


def build(chart: Chart, fallback_name: str) -> JsonObject:
    root = chart.root
    if not (root.substates or root.edges):
        refuse("There are no states to import.", root.at)
    root.name = chart.names["workflow"].get(root.name or fallback_name, root.at)
    for node in root.walk():
        _choose_initial(chart, node)
    spell_out_wildcards(chart)
    _check_repeats(root)
    settle_root(chart)
    report_long_chain(chart)
    return _Builder(chart).document()


def _check_repeats(root: Node) -> None:
    """A transition is written out for each of its events, so a small source can give a vast result."""
    names = sum(len(edge.targets) + len(edge.actions) for node in root.walk() for edge in node.edges)
    names += len(root.exit) * sum(child.is_final for child in root.children)
    if names * len('"a",') > limits.DEFINITION_BYTES:
        refuse(TOO_LARGE)


def _choose_initial(chart: Chart, node: Node) -> None:
    if node.substates and not (node.initial or node.is_parallel):
        node.initial = node.substates[:1]
        owner = quote(node.name) if node.parent else "The machine"
        chart.change(node.at, f"{owner} has no initial state, so it starts in {quote(node.initial[0].name)}.")


class _Builder:
    def __init__(self, chart: Chart) -> None:
        self._chart = chart
        self._of_root: dict[str, list[Edge]] = {}
        for edge in chart.root.edges:
            edge.reenters = True
            self._of_root.setdefault(edge.event if edge.trigger == "event" else "", []).append(edge)
        self._size = 0

    def document(self) -> JsonObject:
        root = self._chart.root
        events = self._events(root, self._alternatives(root.edges))
        return {
            "name": root.name,
            **root.extras,
            "initialState": _names(root.initial),
            **({"events": events} if events else {}),
            "states": {child.name: self._state(child) for child in root.children},
        }

    def _state(self, node: Node) -> JsonObject:
        if node.history:
            default = {"targetState": _names(node.initial)} if node.initial else {}
            return {**node.extras, "history": node.history, **default}
        is_top_level = node.parent is self._chart.root
        inherited = inherited_edges(self._chart, node, self._of_root) if is_top_level else []
        tried = self._alternatives(node.edges, inherited)
        on_enter = self._hook(node, tried.get((ON_ENTER, ""), []), reenters=not node.children)
        if node.entry:
            commands = [*node.entry, *on_enter.pop("commands", ())]
            on_enter = {"commands": commands, **on_enter}
        keys = {
            "parallel": node.is_parallel and bool(node.children),
            "final": node.is_final and not is_top_level,
            "initialState": _names(node.initial) if node.initial else None,
            ON_ENTER: on_enter,
            ON_EXIT: {"commands": node.exit} if node.exit else None,
            ALWAYS: self._always(node, tried.get((ALWAYS, ""), [])),
            ON_DONE: self._on_done(node, tried.get((ON_DONE, ""), [])),
            "events": self._events(node, tried),
        }
        state = node.extras | {key: value for key, value in keys.items() if value}
        self._spend(len(encode(node.entry)))
        children = {child.name: self._state(child) for child in node.children}
        return state | ({"states": children} if children else {})

    def _alternatives(
        self, own: list[Edge], inherited: list[Edge] | None = None
    ) -> dict[tuple[str, str], list[Edge]]:
        """By trigger and event: the transitions to try, up to the first that has no guard."""
        alternatives: dict[tuple[str, str], list[Edge]] = defaultdict(list)
        for index, edge in enumerate([*own, *(inherited or ())]):
            tried = alternatives[edge.trigger, edge.event if edge.trigger == "event" else ""]
            if not tried or tried[-1].guard:
                tried.append(edge)
                self._spend(
                    len(encode([edge.guard, edge.actions, edge.extras, [to.name for to in edge.targets]]))
                )
            elif index < len(own) and edge.prefix is None:
                self._chart.note(
                    edge.at, "This transition comes after one with no guard, so it was left out."
                )
        return alternatives

    def _spend(self, size: int) -> None:
        self._size += size
        if self._size > limits.DEFINITION_BYTES:
            refuse(TOO_LARGE)

    def _events(self, node: Node, alternatives: dict[tuple[str, str], list[Edge]]) -> JsonObject:
        return {
            self._chart.names["event"].get(event, edges[0].at): self._event(node, edges)
            for (trigger, event), edges in alternatives.items()
            if trigger == "event"
        }

    def _event(self, node: Node, edges: list[Edge]) -> JsonObject:
        first, body = edges[0], self._timeout(node, edges) | self._extras(edges)
        if len(edges) == 1 and first.guard and body.keys().isdisjoint(("guard", "commands")):
            body |= {"guard": first.guard, **_outcome(node, first, reenters=True)}
        else:
            body |= self._choice(node, edges, reenters=True)
        does_nothing = body.keys().isdisjoint(("commands", "branches", "targetState", "errorState"))
        return body | ({"commands": [_DO_NOTHING]} if does_nothing else {})

    def _hook(self, node: Node, edges: list[Edge], reenters: bool) -> JsonObject:
        """An onEnter or an onDone, which has no guard of its own."""
        extras = self._extras(edges, ("metadata", "commands", "errorState"))
        return extras | self._choice(node, edges, reenters) if edges else {}

    def _choice(self, node: Node, edges: list[Edge], reenters: bool) -> JsonObject:
        """Branches, and the default after them. `reenters` holds unless a transition says otherwise."""
        *guarded, last = edges
        default = {} if last.guard else _outcome(node, last, reenters)
        # In a drawing, a default that does nothing only shows that no branch may pass.
        is_plain = default.keys() == {"targetState"} or (not default and self._chart.is_drawing)
        if last.guard or (guarded and not is_plain):
            guarded, default = edges, {}
        branches = [_branch(node, edge, edge.guard or _OTHERWISE, reenters) for edge in guarded]
        return ({"branches": branches} if branches else {}) | default

    def _on_done(self, node: Node, edges: list[Edge]) -> JsonObject:
        if edges and not node.can_finish:
            message = f"{quote(node.name)} has no final states to finish in, so this is never taken."
            self._chart.note(edges[0].at, message if node.children else f"{message} It was left out.")
        return self._hook(node, edges, reenters=True) if node.children else {}

    def _always(self, node: Node, edges: list[Edge]) -> list[JsonObject]:
        self._extras(edges, ())
        for edge in edges:
            if _stays(node, edge) and not self._chart.is_drawing:
                self._chart.change(
                    edge.at,
                    f"This eventless transition stays in {quote(node.name)}, so it repeats for as long as "
                    "it is enabled, and fails the event if that is more than a few times.",
                )
        return [_branch(node, edge, edge.guard, reenters=True) for edge in edges]

    def _timeout(self, node: Node, edges: list[Edge]) -> JsonObject:
        first = edges[0]
        if not first.delay:
            return {}
        may_stay = any(_stays(node, edge) for edge in edges) or (len(edges) > 1 and edges[-1].guard)
        if may_stay and not self._chart.is_drawing:
            message = f"The timeout {quote(first.event)} now repeats if it does not leave {quote(node.name)}."
            self._chart.change(first.at, message)
        return {"timeout": {"at": first.delay} if isinstance(first.delay, str) else _duration(first.delay)}

    def _extras(self, edges: list[Edge], allowed: tuple[str, ...] | None = None) -> JsonObject:
        extras: JsonObject = {}
        for edge in edges:
            for key, value in edge.extras.items():
                if (allowed is not None and key not in allowed) or extras.setdefault(key, value) != value:
                    self._chart.note(edge.at, f"The {key} of this transition had no place to go.")
        return extras


def _branch(node: Node, edge: Edge, guard: JsonObject | None, reenters: bool) -> JsonObject:
    outcome = _outcome(node, edge, reenters) or {"commands": [_DO_NOTHING]}
    return ({"guard": guard} if guard else {}) | outcome


def _outcome(node: Node, edge: Edge, reenters: bool) -> JsonObject:
    outcome: JsonObject = {"commands": edge.actions} if edge.actions else {}
    if edge.targets:
        outcome["targetState"] = _names(edge.targets)
        if edge.reenters != reenters and all(map(node.holds, edge.targets)):
            outcome["reenter"] = edge.reenters
    return outcome


def _stays(node: Node, edge: Edge) -> bool:
    return not edge.targets or node.scope_of(edge) is node


def _names(nodes: list[Node]) -> str | list[str]:
    names = list(dict.fromkeys(node.name for node in nodes))
    return names if len(names) > 1 else names[0]


def _duration(seconds: float) -> JsonObject:
    """In the largest unit that makes it a whole number."""
    for field, size in sorted(SECONDS_PER_TIMEOUT_FIELD.items(), key=lambda unit: -unit[1]):
        if seconds % size == 0:
            return {field: int(seconds // size)}
    return {"afterSeconds": seconds}
