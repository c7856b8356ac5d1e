"""Which state, timer or join of one definition is which of another."""

import functools
from collections.abc import Mapping, Sequence

from statedeck.data import decode
from statedeck.definition import Definition
from statedeck.design import compare

# What tells a timer, or a join, from the others.
StateEvent = tuple[str, str]


def new_names(old: Definition, new: Definition, renamed: Mapping[str, str]) -> Mapping[str, str]:
    """Holds only the renamed states. `renamed` overrules what the comparison finds."""
    return _new_names(old.source, new.source, tuple(renamed.items()))


@functools.lru_cache(maxsize=64)
def _new_names(old_text: str, new_text: str, renamed: tuple[tuple[str, str], ...]) -> Mapping[str, str]:
    old, new = (Definition.from_valid(decode(text)) for text in (old_text, new_text))
    pairs = compare(old, new).new_names | dict(renamed)
    return {was: now for was, now in pairs.items() if was != now}


def counterparts(
    old: Sequence[StateEvent], new: Sequence[StateEvent], names: Mapping[str, str]
) -> dict[StateEvent, StateEvent]:
    """Pairs those that are the same, then an event that has moved to another state, then a renamed one."""
    pairs: dict[StateEvent, StateEvent] = {}
    left = list(new)
    for alike in (slice(2), slice(1, 2), slice(1)):
        for state, event in (each for each in old if each not in pairs):
            wanted = (names.get(state, state), event)[alike]
            if found := next((each for each in left if each[alike] == wanted), None):
                pairs[state, event] = found
                left.remove(found)
    return pairs
