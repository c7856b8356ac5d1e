"""Reads a W3C SCXML document."""

from collections import Counter
from collections.abc import Collection

from statedeck.data import JsonObject, json_faults
from statedeck.definition import read_json
from statedeck.formats.annotations import OURS
from statedeck.formats.chart import Chart, Edge, Node, refuse
from statedeck.formats.conditions import translate_condition
from statedeck.formats.durations import parse_seconds
from statedeck.formats.xml_tree import Element, read_xml
from statedeck.text import quote

_STATES = ("state", "final", "history", "parallel")
_ROOT_ATTRIBUTES = ("name", "initial", "initialstate", "version", "datamodel", "xsi:schemaLocation")
# The attributes that best tell one action from another, for its name.
_TELLING_ATTRIBUTES = ("location", "event", "label", "name", "sendid", "array", "cond", "id", "src", "type")


def read_scxml(content: str | bytes) -> Chart:
    root = read_xml(content)
    if root.tag != "scxml":
        refuse(f'This XML is not SCXML: it starts with {quote(root.tag)}, not "scxml".', root.at)
    return _Reader(root).read()


class _Reader:
    def __init__(self, root: Element) -> None:
        self._chart = Chart(_note(root, "name") or root.attributes.get("name", ""), root.at)
        self._elements = {self._chart.root: root}
        self._by_id: dict[str, Node] = {}
        self._unnamed: Counter[str] = Counter()
        # The delayed <send> elements that became timeouts.
        self._timers: set[Element] = set()

    def read(self) -> Chart:
        self._declare(self._chart.root)
        # Inner states first, so that their transitions come before any that an outer state gives them.
        for node, element in reversed(self._elements.items()):
            self._transitions(node, element)
        timer_ids = {timer.attributes.get("id") for timer in self._timers} - {None}
        for node, element in self._elements.items():
            self._content(node, element, timer_ids)
        return self._chart

    def _declare(self, parent: Node) -> None:
        for element in self._elements[parent].children:
            if element.tag not in _STATES:
                continue
            name = self._id(element)
            if name in self._by_id:
                refuse(f"The id {quote(name)} is given twice. Rename one.", element.at)
            node = self._by_id[name] = self._chart.add(_note(element, "name") or name, element.at, parent)
            node.is_parallel = element.tag == "parallel"
            node.is_final = element.tag == "final" or element.attributes.get("final") == "true"
            if element.tag == "history":
                node.history = "deep" if element.attributes.get("type") == "deep" else "shallow"
            self._elements[node] = element
            self._declare(node)

    def _id(self, element: Element) -> str:
        if name := element.attributes.get("id", "").strip():
            return name
        self._unnamed[element.tag] += 1
        name = f"{element.tag} {self._unnamed[element.tag]}"
        self._chart.note(element.at, f"This state has no id, so it was named {quote(name)}.")
        return name

    def _transitions(self, node: Node, element: Element) -> None:
        initial = element.attributes.get("initial") or element.attributes.get("initialstate")
        # Unlike the other formats, SCXML defines the first child as the default.
        node.initial = self._targets(initial, element) or ([] if node.is_parallel else node.substates[:1])
        for child in element.children:
            if child.tag == "initial":
                for transition in child.children:
                    self._default(node, transition)
            elif child.tag == "transition" and node.history:
                self._default(node, child)
            elif child.tag == "transition" and any(name.startswith(f"{OURS}:") for name in child.attributes):
                self._add_exported_edge(node, child)
            elif child.tag == "transition":
                self._add_edges(node, child)
        by_event: dict[str, list[Edge]] = {}
        for edge in node.edges:
            by_event.setdefault(edge.event, []).append(edge)
        for entry in element.children:
            for action in entry.children if entry.tag == "onentry" else ():
                self._try_as_timeout(node, action, by_event.get(action.attributes.get("event", ""), []))

    def _default(self, node: Node, transition: Element) -> None:
        node.initial = self._targets(transition.attributes.get("target"), transition) or node.initial
        self._note_unknown(transition, ("target",))
        for action in transition.children if node.history else ():
            self._chart.change(action.at, f"This <{action.tag}> in a history's default was left out.")

    def _add_edges(self, node: Node, element: Element) -> None:
        attributes = element.attributes
        self._note_unknown(element, ("event", "cond", "target", "type", "delay"))
        targets = self._targets(attributes.get("target"), element)
        actions = [self._action(action) for action in element.children]
        guard = self._guard(" ".join(attributes.get("cond", "").split()), element)
        delay = parse_seconds(attributes.get("delay", ""))
        if "delay" in attributes and delay is None:
            self._chart.change(element.at, f"The delay {quote(attributes['delay'])} was not understood.")
        # The standard ignores the type of a parallel state's transition, and of one to the state itself.
        stays_inside = attributes.get("type") == "internal" and not node.is_parallel and node not in targets
        for descriptor in attributes.get("event", "").split() or [""]:
            event = descriptor.removesuffix(".*").removesuffix(".") or "*" if descriptor else ""
            edge = Edge(event, element.at, targets, "event", guard, actions, delay, not stays_inside)
            owner = node
            if event.startswith("done.state."):
                owner = self._as_on_done(node, edge)
            elif not event and delay:
                edge.event = f"after {attributes['delay']}"
            elif not event:
                edge.trigger = "always"
            else:
                edge.prefix = "" if event == "*" else f"{event}."
                if event.partition(".")[0] in ("error", "done"):
                    self._chart.report_unsent(event, edge.at)
                elif descriptor != event:
                    message = f"{quote(descriptor)} takes only the events that this file names."
                    self._chart.change(edge.at, message)
            owner.edges.append(edge)

    def _add_exported_edge(self, node: Node, element: Element) -> None:
        """One that Statedeck wrote, with notes on what SCXML cannot say."""
        node = self._by_id.get(_note(element, "source"), node)
        event = next(iter(element.attributes.get("event", "").split()), "")
        edge = Edge(_note(element, "event") or event, element.at)
        if _note(element, "trigger") == "onEnter":
            edge.event, edge.trigger = "", "onEnter"
        elif not event or event.startswith("done.state."):
            edge.event, edge.trigger = "", "onDone" if event else "always"
        # It has this note in place of a target where SCXML would enter the state again.
        is_to_itself = _note(element, "local") == "self"
        edge.targets = [node] if is_to_itself else self._targets(element.attributes.get("target"), element)
        edge.reenters, edge.delay = not _note(element, "local"), parse_seconds(_note(element, "delay"))
        edge.guard = _noted_object(_note(element, "guard"), element) or None
        edge.actions = [self._action(action) for action in element.children]
        node.edges.append(edge)

    def _as_on_done(self, node: Node, edge: Edge) -> Node:
        """Gives the state that the transition now belongs to."""
        finished = self._by_id.get(edge.event.removeprefix("done.state."))
        if not (finished and node.holds(finished)):
            self._chart.report_unsent(edge.event, edge.at)
            return node
        edge.trigger, scope = "onDone", node.scope_of(edge)
        edge.reenters |= finished is not node
        if edge.targets and finished.scope_of(edge) is not scope:
            message = (
                f"This is now the onDone of {quote(finished.name)}, so it leaves fewer states on its way."
            )
            self._chart.change(edge.at, message)
        return finished

    def _guard(self, condition: str, element: Element) -> JsonObject | None:
        if not condition:
            return None
        guard = self._chart.reference("guard", condition, element.at)
        if when := translate_condition(condition, self._by_id):
            return guard | {"when": when}
        self._chart.change(element.at, f"This became the guard {quote(guard['name'])}, which needs code.")
        return guard

    def _targets(self, ids: str | None, element: Element) -> list[Node]:
        if ids and ids.strip() in self._by_id:  # Editors write ids with spaces, though the standard has none.
            return [self._by_id[ids.strip()]]
        return [
            self._by_id.get(name) or self._chart.missing(name, element.at) for name in (ids or "").split()
        ]

    def _try_as_timeout(self, node: Node, action: Element, edges: list[Edge]) -> None:
        """SCXML's timeout is a delayed event that a state sends to itself on entry."""
        attributes = action.attributes
        if (
            action.tag != "send"
            or action.children
            or attributes.keys() - {"event", "delay", "delayexpr", "id"}
        ):
            return
        delay = parse_seconds(attributes.get("delay") or attributes.get("delayexpr", "").strip("'\""))
        if delay and edges and edges[0].trigger == "event" and not edges[0].delay:
            self._timers.add(action)
            for edge in edges:
                edge.delay = delay
            self._chart.change(
                action.at,
                f"This delayed <send> became the timeout of {quote(edges[0].event)}, "
                f"which is cancelled on leaving {quote(node.name)}.",
            )

    def _content(self, node: Node, element: Element, timer_ids: Collection[str | None]) -> None:
        self._note_unknown(element, ("id", "initial", "final", "type") if node.parent else _ROOT_ATTRIBUTES)
        for child in element.children:
            if child.tag in ("onentry", "onexit"):
                (node.entry if child.tag == "onentry" else node.exit).extend(
                    self._action(action)
                    for action in child.children
                    if action not in self._timers
                    and not _serves_an_export(action)
                    and not (action.tag == "cancel" and action.attributes.get("sendid") in timer_ids)
                )
            elif child.tag == "invoke":
                node.entry.append(self._action(child))
            elif child.tag == "datamodel":
                for data in child.children:
                    self._data(data)
            elif child.tag not in (*_STATES, "transition", "initial"):
                # An element of another namespace is an editor's, such as a state's place in its picture.
                tell = self._chart.note if ":" in child.tag else self._chart.change
                tell(child.at, f"The element {quote(child.tag)} was left out.")
        for transition in (
            each for child in element.children if child.tag == "initial" for each in child.children
        ):
            self._chart.enter_with(node, list(map(self._action, transition.children)), transition.at)

    def _data(self, element: Element) -> None:
        name = element.attributes.get("id") or element.attributes.get("name")
        written = element.attributes.get("expr", "").strip() or element.inside() or "null"
        is_quoted = written[0] == written[-1] == "'" and written.count("'") == 2 and "\\" not in written
        value = read_json(written)
        is_json = value.readable and not value.errors and not json_faults(value.data, 1)
        if name and "src" not in element.attributes and (is_quoted or is_json):
            self._chart.context[name] = written[1:-1] if is_quoted else value.data
        else:
            self._chart.change(
                element.at, f"The data {quote(name or '')} is not a plain value, so it was left out."
            )

    def _action(self, element: Element) -> JsonObject:
        attributes = element.attributes
        if element.tag == f"{OURS}:command":
            command = self._chart.reference("command", attributes.get("name", ""), element.at)
            return command | _noted_object(element.inside(), element)
        telling = next((attributes[key] for key in _TELLING_ATTRIBUTES if attributes.get(key)), "")
        name = " ".join(f"{element.tag} {telling}".split())
        self._chart.change(
            element.at, f"This <{element.tag}> became the command {quote(name)}, which needs code."
        )
        content = element.inside()
        metadata = {**attributes, **({"content": content} if content else {})}
        return self._chart.reference("command", name, element.at, metadata)

    def _note_unknown(self, element: Element, known: Collection[str]) -> None:
        for name in element.attributes:
            if name not in known and not name.startswith(f"{OURS}:"):
                self._chart.note(element.at, f"The attribute {quote(name)} was left out.")


def _note(element: Element, name: str) -> str:
    return element.attributes.get(f"{OURS}:{name}", "")


def _noted_object(text: str, element: Element) -> JsonObject:
    value = read_json(text or "{}")
    if value.errors or not isinstance(value.data, dict):
        refuse(f"What this <{element.tag}> notes for Statedeck is not a JSON object.", element.at)
    return value.data


def _serves_an_export(action: Element) -> bool:
    """Whether it raises, sends or cancels the event that stands for an onEnter or a timer."""
    return (action.attributes.get("event") or action.attributes.get("sendid", "")).startswith(f"{OURS}.")
