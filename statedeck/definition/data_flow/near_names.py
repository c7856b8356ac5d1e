"""Tells a slip of the fingers from another name, more strictly than a suggestion for a sure mistake needs."""

import re
from collections.abc import Iterable

_SHORTEST = 4


def misspelt(name: str, known: Iterable[str]) -> str | None:
    """A known name that differs only in case and separators, or by one letter that is not its last.

    Names that differ at the end are often both meant: `order` and `orders`, `approved` and `approver`.
    """
    from rapidfuzz.distance import OSA  # Most definitions never get here.

    plain = _plain(name)
    for candidate in known:
        other = _plain(candidate)
        if other == plain:
            return candidate
        is_comparable = min(len(plain), len(other)) >= _SHORTEST and _digits(plain) == _digits(other)
        differs_at_end = plain[:-1] in (other, other[:-1]) or other[:-1] == plain
        if is_comparable and not differs_at_end and OSA.distance(plain, other, score_cutoff=1) == 1:
            return candidate
    return None


def _plain(name: str) -> str:
    return re.sub(r"[\s_-]", "", name).casefold()


def _digits(name: str) -> str:
    return re.sub(r"\D", "", name)
