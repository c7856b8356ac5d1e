"""Reads a W3C SCXML document."""

from collections import Counter
from collections.abc import Collection

from statedeck.data import JsonObject, json_faults
from statedeck.definition import read_json
from statedeck.formats.chart import Chart, Edge, Node, reference, refuse, refuse_parallel
from statedeck.formats.durations import parse_seconds
from statedeck.formats.xml_tree import Element, read_xml
from statedeck.text import quote, quote_all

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
        self._chart = Chart(root.attributes.get("name", ""), root.at)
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
        self._note_prefixes()
        return self._chart

    def _declare(self, parent: Node) -> None:
        for element in self._elements[parent].children:
            if element.tag not in _STATES:
                continue
            node = self._chart.add(Node(self._id(element), element.at), parent)
            if element.tag == "parallel":
                refuse_parallel(node.path, node.at)
            if self._by_id.setdefault(node.name, node) is not node:
                refuse(f"The id {quote(node.name)} is given twice. Rename one.", node.at)
            node.is_final = element.tag == "final" or element.attributes.get("final") == "true"
            node.is_history = element.tag == "history"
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
        first = next((child for child in node.children if not child.is_history), None)
        node.initial = self._target(initial, element) or first
        for child in element.children:
            if child.tag == "initial":
                for transition in child.children:
                    self._default(node, transition)
            elif child.tag == "transition" and node.is_history:
                self._default(node, child)
            elif child.tag == "transition":
                self._add_edges(node, child)
        by_event: dict[str, list[Edge]] = {}
        for edge in node.edges:
            by_event.setdefault(edge.event, []).append(edge)
        for entry in element.children:
            for action in entry.children if entry.tag == "onentry" else ():
                self._try_as_timeout(node, action, by_event.get(action.attributes.get("event", ""), []))

    def _default(self, node: Node, transition: Element) -> None:
        node.initial = self._target(transition.attributes.get("target"), transition) or node.initial
        self._note_unknown(transition, ("target",))
        for action in transition.children:
            self._chart.note(action.at, f"This <{action.tag}> in a default transition was left out.")

    def _add_edges(self, node: Node, element: Element) -> None:
        attributes = element.attributes
        self._note_unknown(element, ("event", "cond", "target", "type", "delay"))
        condition = " ".join(attributes.get("cond", "").split())
        target = self._target(attributes.get("target"), element)
        actions = [self._action(action) for action in element.children]
        delay = parse_seconds(attributes.get("delay", ""))
        if "delay" in attributes and delay is None:
            self._chart.note(element.at, f"The delay {quote(attributes['delay'])} was not understood.")
        stays_inside = attributes.get("type") == "internal" and bool(node.children) and target is not node
        for descriptor in attributes.get("event", "").split() or [""]:
            event = descriptor.removesuffix(".*").removesuffix(".") or descriptor
            edge = Edge(event, element.at, target, actions=actions, delay=delay, reenters=not stays_inside)
            edge.guard = reference(condition) if condition else None
            owner = node
            finished = self._by_id.get(event.removeprefix("done.state."))
            if event.startswith("done.state.") and finished and node in finished.lineage():
                owner, edge.trigger = finished, "done"
            elif not event and delay:
                edge.event = f"after {attributes['delay']}"
            elif not event:
                edge.trigger = "entry"
            elif descriptor != event or event in ("error", "done", "done.invoke", "done.state"):
                self._note_exact(edge, "longer names")
            owner.edges.append(edge)

    def _target(self, ids: str | None, element: Element) -> Node | None:
        names = (ids or "").split()
        if ids and ids.strip() in self._by_id:  # Editors write ids with spaces, though the standard has none.
            return self._by_id[ids.strip()]
        if len(names) > 1:
            refuse_parallel(" ".join(names), element.at, "a set of parallel targets")
        return self._chart.missing(names[0], element.at) if names else None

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
            self._chart.note(
                action.at,
                f"This delayed <send> became the timeout of {quote(edges[0].event)}, "
                f"which is cancelled on leaving {quote(node.path)}.",
            )

    def _content(self, node: Node, element: Element, timer_ids: Collection[str | None]) -> None:
        self._note_unknown(element, ("id", "initial", "final", "type") if node.parent else _ROOT_ATTRIBUTES)
        for child in element.children:
            if child.tag in ("onentry", "onexit"):
                (node.entry if child.tag == "onentry" else node.exit).extend(
                    self._action(action)
                    for action in child.children
                    if action not in self._timers
                    and not (action.tag == "cancel" and action.attributes.get("sendid") in timer_ids)
                )
            elif child.tag == "invoke":
                node.entry.append(self._action(child))
            elif child.tag == "datamodel":
                for data in child.children:
                    self._data(data)
            elif child.tag not in (*_STATES, "transition", "initial"):
                self._chart.note(child.at, f"The element {quote(child.tag)} was left out.")

    def _data(self, element: Element) -> None:
        name = element.attributes.get("id") or element.attributes.get("name")
        written = element.attributes.get("expr", "").strip() or element.inside() or "null"
        is_quoted = written[0] == written[-1] == "'" and written.count("'") == 2 and "\\" not in written
        value = read_json(written)
        is_json = value.readable and not value.errors and not json_faults(value.data, 1)
        if name and "src" not in element.attributes and (is_quoted or is_json):
            self._chart.context[name] = written[1:-1] if is_quoted else value.data
        else:
            self._chart.note(
                element.at, f"The data {quote(name or '')} is not a plain value, so it was left out."
            )

    def _action(self, element: Element) -> JsonObject:
        attributes = element.attributes
        telling = next((attributes[key] for key in _TELLING_ATTRIBUTES if attributes.get(key)), "")
        name = " ".join(f"{element.tag} {telling}".split())
        self._chart.note(
            element.at, f"This <{element.tag}> became the command {quote(name)}, which needs code."
        )
        content = element.inside()
        return reference(name, {**attributes, **({"content": content} if content else {})})

    def _note_prefixes(self) -> None:
        edges = [edge for node in self._elements for edge in node.edges if edge.trigger == "event"]
        longer: dict[str, dict[str, None]] = {}
        for edge in edges:
            parts = edge.event.split(".", 16)
            for length in range(1, len(parts)):
                longer.setdefault(".".join(parts[:length]), {})[edge.event] = None
        examples = {prefix: quote_all(events, most=3) for prefix, events in longer.items()}
        for edge in edges:
            if edge.event == "*" or edge.event in examples:
                self._note_exact(edge, examples.get(edge.event, "other events"))

    def _note_exact(self, edge: Edge, others: str) -> None:
        self._chart.note(
            edge.at, f"Event names match exactly, so {quote(edge.event)} does not catch {others}."
        )

    def _note_unknown(self, element: Element, known: Collection[str]) -> None:
        for name in element.attributes:
            if name not in known:
                self._chart.note(element.at, f"The attribute {quote(name)} was left out.")
