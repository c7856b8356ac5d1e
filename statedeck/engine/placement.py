"""Where a migration puts an instance's active states.

Each goes where the mapping says, to one state or to several regions, and by default keeps its name. One that
is not mapped itself goes with a parent that is, unless it fits beside that parent's destination. A migration
enters nothing, so no initial state fills a gap: what they come to must be a whole configuration.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

from statedeck.definition import Definition, State
from statedeck.engine.routes import Active, active_of, route_of
from statedeck.text import quote, quote_all

StateMapping = Mapping[str, str | Sequence[str]]


class NowhereToGo(Exception):
    """Says why."""


class Placement(NamedTuple):
    """`origins` gives, for each new state, the old ones that it carries on, parents first."""

    active: Active
    origins: dict[str, list[str]]

    @property
    def successors(self) -> dict[str, str]:
        """For each old state that is carried on, the first new one that does."""
        return {old: new for new, olds in reversed(self.origins.items()) for old in olds}


def destinations(mapping: StateMapping, state: str) -> list[str]:
    given = mapping.get(state, state)
    return [given] if isinstance(given, str) else list(given)


def obstacle(target: Definition, name: str) -> str | None:
    """Why no instance can be put in that state, wherever it comes from; None if one can."""
    if (state := target.states.get(name)) is None:
        return f"Version {target.version} has no state {quote(name)}."
    if state.history is not None:
        return f"{quote(name)} is a history state in version {target.version}, so no instance rests there."
    if state.on_enter is not None and not (state.ancestors or state.children):
        return _cannot_run(target, state, "an onEnter")
    return None


def place(source: Definition, target: Definition, leaves: Sequence[str], mapping: StateMapping) -> Placement:
    """For an instance whose active leaves in `source` are these. Raises NowhereToGo."""
    before = active_of(source, tuple(leaves))
    goals = _goals(before.states, target, mapping)
    names = list(dict.fromkeys(name for each in goals.values() for name in each))
    for name in names:
        if why := obstacle(target, name):
            raise NowhereToGo(why)
    if why := clash(target, sorted(names, key=lambda name: bool(target.states[name].children))):
        raise NowhereToGo(why)
    if missing := gaps(target, names):
        raise NowhereToGo(_incomplete(target, names, missing))
    active = active_of(target, tuple(name for name in names if not target.states[name].children))
    origins = {
        state.name: [old for old in goals if state.name in _carried_by(target, old, goals)]
        for state in active.states
    }
    _refuse_what_would_run(source, target, before, placement := Placement(active, origins))
    return placement


def _goals(before: Sequence[State], target: Definition, mapping: StateMapping) -> dict[str, list[str]]:
    """Where each old state goes, parents first. One that goes with its parent or children is left out."""
    goals = {state.name: destinations(mapping, state.name) for state in before if state.name in mapping}
    heirs: set[str] = set()  # The mapped parents that some leaf goes with.
    for leaf in (state for state in before if not state.children and state.name not in mapping):
        around = [name for name in leaf.ancestors if name in mapping]
        if leaf.name in target.states and not (around and clash(target, [leaf.name, *goals[around[0]]])):
            goals[leaf.name] = [leaf.name]
        elif around:
            heirs.add(around[0])
        else:  # A parent that has lost its children stands for them.
            kept = (
                name for name in leaf.ancestors if name in target.states and not target.states[name].children
            )
            name = next(kept, leaf.name)
            goals[name] = [name]
    for parent in (state for state in reversed(before) if state.children and state.name not in heirs):
        inside = [
            name for each in before if parent.name in each.ancestors for name in goals.get(each.name, ())
        ]
        wanted = destinations(mapping, parent.name)
        if inside and clash(target, [*wanted, *inside]):
            goals.pop(parent.name, None)
    reached = _with_ancestors(target, (name for each in goals.values() for name in each))
    goals |= {
        each.name: [each.name]
        for each in before
        if each.name in reached and each.children and each.name not in mapping
    }
    return {state.name: goals[state.name] for state in before if state.name in goals}


def _carried_by(target: Definition, old: str, goals: Mapping[str, list[str]]) -> list[str]:
    """Of a parent and a state inside it, only the parent carries the old state on."""
    named = [target.states[name] for name in goals[old]]
    return [each.name for each in named if not any(other.name in each.ancestors for other in named)]


def _with_ancestors(target: Definition, names: Iterable[str]) -> set[str]:
    known = (target.states[name] for name in names if name in target.states)
    return {name for state in known for name in (state.name, *state.ancestors)}


def clash(target: Definition, names: Iterable[str]) -> str | None:
    """Why these cannot all be active at once; None if they can. Those that it lacks are passed over."""
    for pair in combinations((name for name in dict.fromkeys(names) if name in target.states), 2):
        holder = target.holder_of(pair)
        if holder is None or not (holder.is_parallel or holder.name in pair):
            one, other = map(quote, pair)
            return f"{one} and {other} cannot be active together in version {target.version}."
    return None


def gaps(target: Definition, names: Collection[str]) -> list[State]:
    """The regions that an instance in these states lacks, and the parents in which it has no child."""
    reached = _with_ancestors(target, names)
    found: list[State] = []
    for state in sorted((target.states[name] for name in reached), key=lambda each: each.order):
        if state.is_parallel:
            found += [target.states[name] for name in state.children if name not in reached]
        elif state.children and reached.isdisjoint(state.children):
            found.append(state)
    return found


def _incomplete(target: Definition, names: Sequence[str], missing: Sequence[State]) -> str:
    gap = missing[0]
    if gap.parent is None or not target.states[gap.parent].is_parallel:
        return f"{quote(gap.name)} has states inside it in version {target.version}. Map to one of them."
    regions = [each.name for each in missing if each.parent == gap.parent]
    return (
        f"In version {target.version} it would have no state in the region{'s' * (len(regions) > 1)} "
        f"{quote_all(regions)} of {quote(gap.parent)}. Map it to a state in each region."
    )


def _refuse_what_would_run(
    source: Definition, target: Definition, before: Active, placement: Placement
) -> None:
    """What a state does on arrival must have been done already, by a state that it carries on."""

    def finished(rules: Definition, active: Active) -> set[str]:
        return {state.name for state in route_of(rules, (), {}, ((None, active.leaves),)).done}

    was_done, is_done = finished(source, before), finished(target, placement.active)
    for state in placement.active.states:
        olds = [source.states[name] for name in placement.origins[state.name]]
        if state.on_enter and not any(old.on_enter for old in olds):
            raise NowhereToGo(_cannot_run(target, state, "an onEnter"))
        if (
            state.on_done
            and state.name in is_done
            and not any(old.on_done and old.name in was_done for old in olds)
        ):
            raise NowhereToGo(_cannot_run(target, state, "an onDone that would be due"))
        if state.always and any(each.guard is None for each in state.always.branches):
            raise NowhereToGo(_cannot_run(target, state, 'an "always" that would be due'))


def _cannot_run(target: Definition, state: State, what: str) -> str:
    return f"State {quote(state.name)} has {what} in version {target.version}, which a migration cannot run."


def remembered(
    target: Definition, memory: Mapping[str, list[str]], mapping: StateMapping
) -> dict[str, tuple[str, ...]]:
    """What the history states remember, by the new names. What no longer fits is forgotten."""
    states, kept = target.states, {}
    for old, olds in memory.items():
        history = states.get(destinations(mapping, old)[0])
        if history is None or history.history is None:
            continue
        known = (states[name] for each in olds for name in destinations(mapping, each) if name in states)
        lines = [
            (each.name, *each.ancestors)
            for each in known
            if history.parent in each.ancestors and not each.history
        ]
        is_deep = history.history == "deep"
        names = tuple(
            dict.fromkeys(line[0 if is_deep else line.index(history.ancestors[0]) - 1] for line in lines)
        )
        if names and not clash(target, names):
            kept[history.name] = names
    return kept
