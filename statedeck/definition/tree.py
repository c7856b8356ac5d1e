"""The tree of states in a definition's document, which need not be valid."""

from collections.abc import Iterator
from typing import Any

from statedeck.text import Location


def walk_states(body: Any, at: Location = ()) -> Iterator[tuple[Location, Any]]:
    """Every state inside a document or a state, parents first. A location ends with the state's name."""
    states = body.get("states") if isinstance(body, dict) else None
    for name, state in states.items() if isinstance(states, dict) else ():
        here = (*at, "states", name)
        yield here, state
        yield from walk_states(state, here)


def location_in_tree(*names: str) -> Location:
    """`names` go from a top-level state down."""
    return tuple(part for name in names for part in ("states", name))


def state_names(written: str | list[str] | None) -> tuple[str, ...]:
    """Those of a `targetState` or an `initialState`, which is one name or a list of them."""
    return () if written is None else (written,) if isinstance(written, str) else tuple(written)
