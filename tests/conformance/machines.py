"""Makes random XState machines.

Where XState departs from SCXML, Statedeck follows SCXML, so the machines keep clear of those places. Each has
a function here that says "departure", and there is one more in walk.js.
"""

from dataclasses import dataclass, field
from itertools import count
from random import Random

EVENTS = ("A", "B", "C", "D")
_DEEPEST = 4


@dataclass(eq=False)
class Node:
    id: str
    kind: str
    parent: "Node | None"
    children: list["Node"] = field(default_factory=list)
    config: dict = field(default_factory=dict)

    @property
    def ancestors(self):
        return [self.parent, *self.parent.ancestors] if self.parent else []

    @property
    def inside(self):
        return [each for child in self.children for each in (child, *child.inside)]

    @property
    def substates(self):
        return [child for child in self.children if child.kind != "history"]


def random_machine(seed):
    return _Generator(Random(seed)).machine()


def _log(text):
    return {"type": "log", "params": {"text": text}}


class _Generator:
    def __init__(self, random):
        self.random = random
        self.numbers = count()
        self.root = self.node(None, "parallel" if self.chance(0.2) else "compound")

    def chance(self, probability):
        return self.random.random() < probability

    def machine(self):
        _keep_a_parallel_root_running(self.root)
        for node in (self.root, *self.root.inside):
            self.fill(node)
        for node in (self.root, *self.root.inside):
            _drop_events_that_xstate_would_not_offer(node)
        return self.root.config

    def node(self, parent, kind):
        node = Node(f"s{next(self.numbers)}", kind, parent)
        if kind in ("compound", "parallel"):
            for index in range(self.random.randint(2, 3)):
                node.children.append(self.node(node, self.kind_of_child(node, index)))
            if parent and self.chance(0.4):
                node.children.insert(self.random.randint(0, 2), self.node(node, "history"))
        return node

    def kind_of_child(self, parent, index):
        depth = len(parent.ancestors) + 1
        if depth < _DEEPEST and self.chance(0.85 if parent.kind == "parallel" else 0.7 / depth):
            return "parallel" if self.chance(0.3) else "compound"
        may_be_final = parent.kind == "compound" and index > 0
        return "final" if may_be_final and self.chance(0.4 if parent.parent else 0.1) else "atomic"

    def fill(self, node):
        config = node.config
        config |= {"id": node.id, "type": node.kind}
        if node.kind == "history":
            config["history"] = self.random.choice(("shallow", "deep"))
            if self.chance(0.4):
                states = [each for each in node.parent.inside if each.kind != "history"]
                config["target"] = f"#{self.random.choice(states).id}"
            return
        if node.children:
            config["states"] = {child.id: child.config for child in node.children}
        if node.kind == "compound":
            config["initial"] = self.random.choice(node.substates if node.parent else node.substates[:1]).id
        for key in ("entry", "exit"):
            if self.chance(0.8 if node.parent else 0.2):
                config[key] = _log(f"{key} {node.id}")
        events = [event for event in EVENTS if self.chance(0.2 if node.children else 0.5)]
        config["on"] = {event: self.alternatives(node) for event in events}
        if self.chance(0.1):
            config["always"] = self.alternatives(node, is_eventless=True)[:2]
        if node.parent and node.children and self.chance(0.6):
            config["onDone"] = self.alternatives(node)

    def alternatives(self, source, is_eventless=False):
        transitions = [self.transition(source) for _ in range(self.random.choice((1, 1, 2, 3)))]
        for transition in transitions:
            if transition is not transitions[-1] or self.chance(0.95 if is_eventless else 0.3):
                transition["guard"] = self.guard(is_eventless)
            # A departure: XState stops taking eventless transitions when one changes nothing. These all log.
            if is_eventless or self.chance(0.7):
                transition["actions"] = _log(f"action {next(self.numbers)}")
        return transitions

    def guard(self, is_eventless):
        """Most depend on how many actions have run, so that the answers change within a step."""
        if self.chance(0.05 if is_eventless else 0.2):
            states = [each for each in self.root.inside if each.kind != "history"]
            return {"type": "stateIn", "stateValue": f"#{self.random.choice(states).id}"}
        period = self.random.choice((5, 7, 11) if is_eventless else (2, 3, 4))
        return {"type": "every", "params": {"period": period, "offset": self.random.randrange(period)}}

    def transition(self, source):
        if self.chance(0.12):
            return {}
        while True:
            around = self.random.choice([source, *source.ancestors[:1] * 3, *source.ancestors])
            targets = self.targets(self.random.choice(around.inside or [source]))
            reenters = source.parent is not None and self.chance(0.4)
            if not any(
                departs(source, targets, reenters) for departs in (_crosses_regions, _is_to_own_history)
            ):
                return {"target": [f"#{target.id}" for target in targets], "reenter": reenters}

    def targets(self, first):
        if first.kind != "parallel" or self.chance(0.5):
            return [first]
        regions = self.random.sample(first.substates, 2)
        return [self.random.choice(region.inside or [region]) for region in regions]


def _crosses_regions(source, targets, reenters):
    """A departure: going from a region to itself or another, XState does not leave the parallel state."""
    if not reenters and all(source in (target, *target.ancestors) for target in targets):
        return False
    common = (each for each in source.ancestors if all(each in target.ancestors for target in targets))
    return next(common).kind == "parallel"


def _is_to_own_history(source, targets, reenters):
    """A departure: going to the history of a state from inside it, XState can enter what it has not left."""
    parents = {target.parent for target in targets if target.kind == "history"}
    if reenters:
        return not parents.isdisjoint(source.ancestors[1:])
    return not parents.isdisjoint(source.ancestors) or (source in parents and source.kind == "parallel")


def _drop_events_that_xstate_would_not_offer(node):
    """A departure: once any region takes an event, XState does not offer it to the states around them.

    SCXML does, by way of another region. That shows only if one of the two transitions leaves no state, or
    if the inner one leaves the outer state too, and so may give way to an earlier one.
    """
    in_regions = {
        each for holder in (node, *node.inside) if holder.kind == "parallel" for each in holder.inside
    }
    for event in list(node.config.get("on", ())):
        inner = [each for each in in_regions if event in each.config.get("on", ())]
        may_stay = inner and any(_may_leave_nothing(each, event) for each in (node, *inner))
        if may_stay or any(_may_leave(node, each.config["on"][event]) for each in inner):
            del node.config["on"][event]


def _may_leave_nothing(node, event):
    return any(each.get("target") in (None, [f"#{node.id}"]) for each in node.config["on"][event])


def _may_leave(node, transitions):
    inside = {f"#{each.id}" for each in node.inside}
    return any(not inside.issuperset(each.get("target", ())) for each in transitions)


def _keep_a_parallel_root_running(root):
    """An instance finishes only in a top-level state, which the import reports for such a machine."""
    if root.kind == "parallel":
        for node in root.children[0].inside:
            node.kind = "atomic" if node.kind == "final" else node.kind
