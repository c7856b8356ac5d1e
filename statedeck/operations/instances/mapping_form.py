"""The questions that planning a migration asks: where each state goes, and where in each further region."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from statedeck.definition import Definition, State
from statedeck.engine.placement import clash, gaps, obstacle
from statedeck.engine.routes import active_of
from statedeck.operations.instances.migrating import suggested_mapping

# Every choice for every state of a large definition would be millions of options.
_MOST_CHOICES = 100


class Gap(NamedTuple):
    """A region or parent of the target, in which a state has to be chosen."""

    state: State
    choices: list[str]
    chosen: str


class Row(NamedTuple):
    state: State
    choices: list[str]
    chosen: str
    gaps: list[Gap]


class MappingForm:
    def __init__(self, source: Definition, target: Definition) -> None:
        self.source, self.target = source, target
        self.states = [state for state in source.states.values() if state.history is None]
        self.suggested = suggested_mapping(source, target)
        self._destinations = [name for name in target.states if obstacle(target, name) is None]

    def row(self, name: str, typed: Sequence[str] | None) -> Row:
        """`typed` is its destination and then its further states, or None for the suggestion."""
        state, suggestion = self.source.states[name], self.suggested.get(name, "")
        chosen, *further = [suggestion] if typed is None else typed or [""]
        is_unchanged = chosen in (suggestion, "") and suggestion == name
        choices = [name] if is_unchanged and len(self._destinations) > _MOST_CHOICES else self._destinations
        found: list[Gap] = []
        names = [chosen] if chosen in choices and not self.target.is_flat else []
        while names and (
            missing := [
                each for each in self._gaps(state, names) if all(each is not gap.state for gap in found)
            ]
        ):
            inside = [
                each
                for each in map(self.target.states.__getitem__, self._destinations)
                if missing[0].holds(each)
            ]
            leaves = [each.name for each in inside if not each.children]
            answer = next((each for each in further if each in leaves), leaves[0] if len(leaves) == 1 else "")
            found.append(Gap(missing[0], leaves, answer))
            names += [answer] if answer else []
        return Row(state, choices, chosen, found)

    def _gaps(self, state: State, names: list[str]) -> list[State]:
        """Those that no other row answers. A region that a parent gains is asked for once, on its row."""
        beside = active_of(self.source, (state.name,)).states
        others = (each for each in beside if each is not state and each.name not in state.ancestors)
        theirs = [
            name
            for each in others
            if (name := self.suggested.get(each.name)) and not clash(self.target, [name, *names])
        ]
        around = [self.source.states[name] for name in state.ancestors]
        asked_above = {self.suggested.get(each.name) for each in around if each.is_parallel}
        missing = [
            each
            for each in gaps(self.target, [*names, *theirs])
            if each.parent is None or each.parent not in asked_above
        ]
        if state.children:  # The states inside it say the rest.
            return [each for each in missing if state.is_parallel and each.parent == names[0]]
        # Another region's own rows fill it, even if their states are gone.
        return [each for each in missing if each.name not in theirs]

    def read(self, typed: Mapping[str, Sequence[str]]) -> tuple[dict[str, str | list[str]], list[str]]:
        """The mapping, and the states that are left out."""
        mapping: dict[str, str | list[str]] = {
            old: new for old, new in self.suggested.items() if self.source.states[old].history and old != new
        }
        for old, (first, *further) in typed.items():
            names = [first, *filter(None, further)]
            if first and names != [old]:
                mapping[old] = names if len(names) > 1 else first
        # One that has no place anyway is not left out, so that the dry run counts it as having nowhere to go.
        return mapping, [old for old, (first, *_) in typed.items() if not first and self._is_staying(old)]

    def _is_staying(self, name: str) -> bool:
        """Whether to choose nothing for it is to leave its instances on their version."""
        state = self.source.states.get(name)
        is_in_tree = state is not None and bool(state.ancestors or state.children)
        return name in self.suggested if is_in_tree else obstacle(self.target, name) is None
