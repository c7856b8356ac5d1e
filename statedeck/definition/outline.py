"""Where each state of a document stands, so that a name can be judged before its state has been checked."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from statedeck import limits
from statedeck.definition.checker import CheckStopped
from statedeck.text import Location, name_fault, quote


class Spot(NamedTuple):
    """`ancestors` start with its parent. `is_sound` is False for a state that the sound part leaves out."""

    at: Location
    ancestors: tuple[str, ...]
    is_parent: bool
    is_parallel: bool
    is_history: bool
    is_sound: bool


Outline = Mapping[str, Spot]


def outline_of(document: Any) -> Outline:
    """Of two states with one name, it has the first. Raises CheckStopped for a tree past the limits."""
    outline: dict[str, Spot] = {}
    count = 0

    def visit(parent: Any, at: Location, ancestors: tuple[str, ...], is_sound: bool) -> bool:
        """Gives whether it has a child that can be active."""
        nonlocal count
        found = []
        for name, body in _children(parent):
            here = (*at, "states", str(name))
            if (count := count + 1) > limits.STATES:
                raise CheckStopped(f"There are more states than the limit of {limits.STATES:,}.", ("states",))
            if len(ancestors) == limits.STATE_DEPTH:
                raise CheckStopped(
                    f"States are nested deeper than the limit of {limits.STATE_DEPTH} levels. "
                    "Move some of them up, or into a child workflow.",
                    here,
                )
            is_first = isinstance(name, str) and name not in outline
            is_kept = is_sound and is_first and not name_fault(name)
            is_history = bool(ancestors) and isinstance(body, dict) and "history" in body
            spot = Spot(here, ancestors, False, False, is_history, is_kept)
            if is_first:
                outline[name] = spot
            if not is_history and visit(body, here, (name, *ancestors), is_kept):
                outline[name] = spot._replace(is_parent=True, is_parallel=body.get("parallel") is True)
            found += [name] if is_kept else []
        if all(outline[name].is_history for name in found):
            outline.update({name: outline[name]._replace(is_sound=False) for name in found})
            return False
        return True

    visit(document, (), (), is_sound=True)
    return outline


def _children(body: Any) -> Iterator[tuple[Any, Any]]:
    states = body.get("states") if isinstance(body, dict) else None
    return iter(states.items() if isinstance(states, dict) else ())


def clashes(outline: Outline, names: Sequence[str]) -> Iterator[tuple[int, str]]:
    """Each of these that cannot be entered together with those before it, by its index, and why."""
    # The name that claims a whole state, and for each parent the name and the child that lead through it.
    whole: dict[str, str] = {}
    through: dict[str | None, tuple[str, str]] = {}
    for index, name in enumerate(names):
        spot = outline[name]
        # A history state may lead anywhere in its parent.
        chain = spot.ancestors if spot.is_history else (name, *spot.ancestors)
        steps = list(zip((*chain[1:], None), chain, strict=True))
        covering = next((whole[each] for each in chain if each in whole), None)
        rival = next(
            (
                through[parent][0]
                for parent, child in steps
                if through.get(parent, ("", child))[1] != child
                and not (parent and outline[parent].is_parallel)
            ),
            None,
        )
        if covering == name:
            yield index, f"{quote(name)} is in this list twice. Remove one."
        elif other := covering or through.get(chain[0], ("", ""))[0]:
            yield index, f"{quote(other)} and {quote(name)} overlap: one leads into the other. Keep one."
        elif rival:
            why = f"{quote(rival)} and {quote(name)} cannot be active together."
            yield index, f"{why} A list names states in different regions of one parallel state."
        else:
            whole[chain[0]] = name
            for parent, child in steps:
                through.setdefault(parent, (name, child))
