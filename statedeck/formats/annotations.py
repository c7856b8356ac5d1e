"""What an XState or SCXML export notes for Statedeck alone, so that it imports back as it was.

Other tools pass over these: they are in XState's `meta` and `params`, and in an XML namespace of their own.
"""

from collections.abc import Callable, Collection, Iterable
from itertools import count
from typing import Any

from statedeck.data import JsonObject

# The key in XState, and the prefix in SCXML.
OURS = "statedeck"
NAMESPACE = "urn:statedeck"


def split_notes(holder: Any) -> tuple[Any, JsonObject]:
    """A `meta` or `params` without our notes, and the notes."""
    if not (isinstance(holder, dict) and isinstance(holder.get(OURS), dict)):
        return holder, {}
    return {key: value for key, value in holder.items() if key != OURS}, holder[OURS]


def stand_ins(
    names: Iterable[str], usable: Callable[[str], str], taken: Collection[str] = ()
) -> dict[str, str]:
    """What to write for each name: itself if the format allows it, or else the nearest that is free."""
    nearest = {name: usable(name) for name in names}
    written = {name: name for name in nearest if nearest[name] == name and name not in taken}
    used, numbers = {*taken, *written}, count(2)
    for name in (name for name in nearest if name not in written):
        written[name] = nearest[name]
        while written[name] in used:
            written[name] = f"{nearest[name]}_{next(numbers)}"
        used.add(written[name])
    return written
