"""The simulator's fields for the state that a run starts in, and for the state of each of its regions."""

from collections.abc import Mapping
from typing import NamedTuple

from statedeck import Definition
from statedeck.data import JsonObject
from statedeck.definition import State
from statedeck.definition.tree import state_names
from statedeck.engine.routes import active_of

BEGINNING = "beginning"
_PREFIX = "state:"
# What a start says of where it stands, which holds for no other state.
_STANDING = ("state", "expiresAt", "timers", "queued", "joined", "expect")
_ONLY_MIDWAY = ("history", "children")


class StateField(NamedTuple):
    """`options` are values and their words."""

    name: str
    region: str | None
    options: list[tuple[str, str]]
    value: str


def state_fields(definition: Definition, start: JsonObject) -> list[StateField]:
    """A start in a parallel state has one more for each region."""
    states = definition.states
    options = [(BEGINNING, "The beginning"), *_options(definition, None)]
    if not (names := state_names(start.get("state"))) or not states.keys() >= set(names):
        return [StateField("state", None, options, BEGINNING)]
    active = active_of(definition, names)
    fields = [StateField("state", None, options, _PREFIX + active.current_state)]
    for region in map(states.__getitem__, states[active.current_state].children):
        holder = definition.holder_of(name for name in active.leaves if region.holds(states[name]))
        if holder is not None and region.children:
            inside = _options(definition, region)
            fields.append(StateField(f"state.{region.name}", region.name, inside, _PREFIX + holder.name))
    return fields


def _options(definition: Definition, region: State | None) -> list[tuple[str, str]]:
    depth = 0 if region is None else len(region.ancestors) + 1
    return [
        (_PREFIX + state.name, "\N{EM SPACE}" * (len(state.ancestors) - depth) + state.name)
        for state in definition.states.values()
        if not state.history
        and (region is None or (region.holds(state) and (state is not region or state.is_parallel)))
    ]


def with_chosen_states(
    definition: Definition, start: JsonObject, form: Mapping[str, str]
) -> JsonObject | None:
    """None if the form leaves the states as they are."""
    fields, states = state_fields(definition, start), definition.states
    changed = [field for field in fields if form.get(field.name, "") not in ("", field.value)]
    if not changed:
        return None
    if form.get("state") == BEGINNING:
        return {key: value for key, value in start.items() if key not in (*_STANDING, *_ONLY_MIDWAY)}
    if changed[0].region is None:
        names = [form["state"].removeprefix(_PREFIX)]
    else:
        regions = {field.region for field in changed}
        leaves = active_of(definition, state_names(start["state"])).leaves
        names = [name for name in leaves if regions.isdisjoint(states[name].ancestors)]
        names += [form[field.name].removeprefix(_PREFIX) for field in changed]
    rest = {key: value for key, value in start.items() if key not in _STANDING}
    return rest | {"state": names[0] if len(names) == 1 else names}
