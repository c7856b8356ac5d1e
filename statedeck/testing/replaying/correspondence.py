"""Which state of one definition is which of another."""

import functools
from collections.abc import Mapping
from typing import NamedTuple

from statedeck.data import decode
from statedeck.definition import Definition, State
from statedeck.design import compare


class Correspondence(NamedTuple):
    """`names` holds only the renamed states. `is_retimed` says that some deadline may differ."""

    names: Mapping[str, str]
    is_retimed: bool


def correspond(old: Definition, new: Definition, renamed: Mapping[str, str]) -> Correspondence:
    """`renamed` overrules what the comparison finds."""
    return _correspond(old.source, new.source, tuple(renamed.items()))


@functools.lru_cache(maxsize=64)
def _correspond(old_text: str, new_text: str, renamed: tuple[tuple[str, str], ...]) -> Correspondence:
    old, new = (Definition.from_valid(decode(text)) for text in (old_text, new_text))
    # The comparison keeps the old states in their order, under their new names.
    pairs = dict(zip(old.states, compare(old, new).before.states, strict=True)) | dict(renamed)
    kept = [
        (state, new.states[pairs[name]]) for name, state in old.states.items() if pairs[name] in new.states
    ]
    is_retimed = any(_timing(before) != _timing(after) for before, after in kept)
    return Correspondence({was: now for was, now in pairs.items() if was != now}, is_retimed)


def _timing(state: State) -> object:
    """An event that enters its own state again restarts the wait, and one with no target does not."""
    if (event := state.timeout_event) is None:
        return None
    restarts = {name for name, each in state.events.items() if state.name in each.destinations}
    stays = {name for name in restarts if state.events[name].target_state is None}
    return event.name, event.timeout, restarts, stays
