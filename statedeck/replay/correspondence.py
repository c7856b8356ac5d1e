"""Which state of one definition is which of another."""

import functools
from collections.abc import Mapping

from statedeck.data import decode
from statedeck.definition import Definition
from statedeck.design import compare


def new_names(old: Definition, new: Definition, renamed: Mapping[str, str]) -> Mapping[str, str]:
    """Holds only the renamed states. `renamed` overrules what the comparison finds."""
    return _new_names(old.source, new.source, tuple(renamed.items()))


@functools.lru_cache(maxsize=64)
def _new_names(old_text: str, new_text: str, renamed: tuple[tuple[str, str], ...]) -> Mapping[str, str]:
    old, new = (Definition.from_valid(decode(text)) for text in (old_text, new_text))
    pairs = compare(old, new).new_names | dict(renamed)
    return {was: now for was, now in pairs.items() if was != now}
