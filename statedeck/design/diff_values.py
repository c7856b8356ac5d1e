"""What every part of a comparison shares: pairing the items of two lists, and wording a changed value."""

import json
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import takewhile
from typing import Any, Literal, NamedTuple, TypeVar

from statedeck import limits
from statedeck.data import JsonObject
from statedeck.design import document as doc
from statedeck.text import Location, format_path, shorten

T = TypeVar("T")
Kind = Literal["added", "removed", "changed", "renamed", "moved"]

# Of a long text's unchanged start, this much is shown before the change.
_LEAD_IN = 40
_MOST_LISTED = 30


class Difference(NamedTuple):
    """`location` is in the new document, or for something removed where it was."""

    kind: Kind
    location: Location
    text: str

    @property
    def place(self) -> str:
        return doc.describe_place(self.location)


def canonical(value: Any) -> str:
    """For comparing, since Python's == would take true for 1."""
    return json.dumps(value, sort_keys=True)


def changed_keys(old: JsonObject, new: JsonObject) -> list[str]:
    return [k for k in old | new if k not in old or k not in new or canonical(old[k]) != canonical(new[k])]


def pair_up(old: Sequence[T], new: Sequence[T], *keys: Callable[[int, T], Hashable]) -> dict[int, int]:
    """For each item of `new` that has a counterpart, the index of that in `old`.

    Items are paired by each of `keys` in turn, which is given an index and an item. None pairs with nothing.
    """
    pairs: dict[int, int] = {}
    for key in keys:
        taken, free = set(pairs.values()), defaultdict[Hashable, deque[int]](deque)
        for index, item in enumerate(old):
            if index not in taken and (found := key(index, item)) is not None:
                free[found].append(index)
        for index, item in enumerate(new):
            if index not in pairs and (candidates := free[key(index, item)]):
                pairs[index] = candidates.popleft()
    return dict(sorted(pairs.items()))


def unpaired(old: Sequence[T], pairs: dict[int, int]) -> list[tuple[int, T]]:
    taken = set(pairs.values())
    return [(index, item) for index, item in enumerate(old) if index not in taken]


def reordering(what: str, labels: Sequence[str], pairs: dict[int, int], at: Location) -> Iterator[Difference]:
    """`labels` are those of the new items. Of many, only the stretch that moved is named."""
    order = list(pairs.values())
    if moved := [now for now, was, due in zip(pairs, order, sorted(order), strict=True) if was != due]:
        if len(labels) > _MOST_LISTED:
            labels = [*["…"] * (moved[0] > 0), *labels[moved[0] : moved[-1] + 1]]
        yield Difference("changed", at, f"The {what} are now in the order {listed(labels)}.")


def listed(texts: Iterable[str]) -> str:
    every = list(texts)
    rest = f" and {len(every) - _MOST_LISTED:,} more" if len(every) > _MOST_LISTED else ""
    return ", ".join(every[:_MOST_LISTED]) + rest


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def show(value: Any) -> str:
    return shorten(as_json(value))


def contrast(was: str, now: str) -> tuple[str, str]:
    """Both shortened, without cutting off where they part."""
    start = 0
    if max(len(was), len(now)) > limits.NAME_LENGTH:
        shared = takewhile(lambda pair: pair[0] == pair[1], zip(was, now, strict=False))
        start = max(len(list(shared)) - _LEAD_IN, 0)
    lead = "…" if start else ""
    return shorten(lead + was[start:]), shorten(lead + now[start:])


def compare_told(
    old: JsonObject, new: JsonObject, key: str, at: Location, noun: str, tell: Callable[[Any], str]
) -> Difference:
    """For a key that has changed, as one line in the words of `tell`."""
    if key not in old:
        text = f"The {noun} is now {shorten(tell(new[key]))}."
    elif key not in new:
        text = f"The {noun}, {shorten(tell(old[key]))}, is removed."
    else:
        was, now = contrast(tell(old[key]), tell(new[key]))
        text = f"The {noun} changes from {was} to {now}."
    return Difference("changed", (*at, key), text)


def compare_data(
    old: JsonObject, new: JsonObject, key: str, at: Location, noun: str, owner: str = ""
) -> Iterator[Difference]:
    """For a key that has changed, a line for each of the very values under it that differ."""
    was, now, here = old.get(key, {}), new.get(key, {}), (*at, key)
    if isinstance(was, dict) and isinstance(now, dict) and (was or now):
        for member in changed_keys(was, now):
            yield from compare_data(was, now, member, here, format_path([noun, member]), owner)
    elif isinstance(was, list) and isinstance(now, list):
        yield from _compare_lists(was, now, here, noun, owner)
    else:
        yield compare_told(old, new, key, at, noun + owner, as_json)


def _compare_lists(
    old: list[Any], new: list[Any], at: Location, noun: str, owner: str
) -> Iterator[Difference]:
    pairs = pair_up(old, new, lambda _, item: canonical(item), lambda index, _: index)
    for index, item in enumerate(new):
        if index not in pairs:
            yield Difference("added", (*at, index), f"The {noun}{owner} gains {show(item)}.")
        elif canonical(old[pairs[index]]) != canonical(item):
            key = f"{noun}[{index}]"
            for each in compare_data({key: old[pairs[index]]}, {key: item}, key, at, key, owner):
                yield each._replace(location=(*at, index, *each.location[len(at) + 1 :]))
    for index, item in unpaired(old, pairs):
        yield Difference("removed", (*at, index), f"The {noun}{owner} loses {show(item)}.")
    yield from reordering(f"items of {noun}{owner}", [*map(show, new)], pairs, at)
