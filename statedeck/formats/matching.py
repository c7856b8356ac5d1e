"""Finds where each value of a document is in a later one, though it was renamed, moved or changed."""

from collections import Counter, defaultdict, deque
from collections.abc import Container, Iterator
from typing import Any

from statedeck.text import Location

# A state, an event or a command can go to another holder, where it is known by its name.
_HOLDERS = ("states", "events", "commands")
_Members = dict[Any, Any]


def match_values(old: Any, new: Any) -> dict[Location, Location]:
    """The place in `new` of each value of `old` that survives. Surer signs are used before weaker ones."""
    matching = _Matching()
    matching.descend(old, new, (), (), guess=False)
    gone, come = _named_parts(old, matching.found), _named_parts(new, matching.taken)
    for name, leavers in sorted(gone.items(), key=lambda each: _HOLDERS.index(each[0][0])):
        for was, now in _guess(leavers, come[name], {}):
            if was not in matching.found and now not in matching.taken:
                matching.descend(leavers[was], come[name][now], was, now, guess=True)
    matching.descend(old, new, (), (), guess=True)
    return matching.found


class _Matching:
    def __init__(self) -> None:
        self.found: dict[Location, Location] = {}
        self.taken: set[Location] = set()

    def descend(self, old: Any, new: Any, was: Location, now: Location, *, guess: bool) -> None:
        if was in self.found and old == new:  # An earlier pass has matched all that is in it.
            return
        self.found[was] = now
        self.taken.add(now)
        if not isinstance(old, dict | list) or type(old) is not type(new):
            return
        before, after = _members(old), _members(new)
        places = ((key, self.found.get((*was, key))) for key in before)
        pairs = {key: place[-1] for key, place in places if place and place[:-1] == now}
        # What has gone to another holder, or come from one, takes no part here.
        before = {key: each for key, each in before.items() if key in pairs or (*was, key) not in self.found}
        stayed = set(pairs.values())
        after = {key: each for key, each in after.items() if key in stayed or (*now, key) not in self.taken}
        pairs |= _same(*_unpaired(before, after, pairs))
        for key, new_key in _guess(before, after, pairs) if guess else pairs.items():
            self.descend(before[key], after[new_key], (*was, key), (*now, new_key), guess=guess)


def _members(value: Any) -> _Members:
    return value if isinstance(value, dict) else dict(enumerate(value)) if isinstance(value, list) else {}


def _walk(value: Any, at: Location = ()) -> Iterator[tuple[Location, Any]]:
    yield at, value
    for key, member in _members(value).items():
        yield from _walk(member, (*at, key))


def _named_parts(document: Any, matched: Container[Location]) -> dict[tuple[Any, str], _Members]:
    """The states, events and commands that have no match yet, by their name and then by their place."""
    parts: dict[tuple[Any, str], _Members] = defaultdict(dict)
    for at, value in _walk(document):
        if len(at) > 1 and at[-2] in _HOLDERS and isinstance(value, dict) and at not in matched:
            parts[at[-2], str(value.get("name", at[-1]))][at] = value
    return parts


def _unpaired(old: _Members, new: _Members, pairs: _Members) -> tuple[_Members, _Members]:
    claimed = set(pairs.values())
    return (
        {key: value for key, value in old.items() if key not in pairs},
        {key: value for key, value in new.items() if key not in claimed},
    )


def _same(old: _Members, new: _Members) -> _Members:
    """An object's member is known by its key, and a list's item by its content."""

    def identity(key: Any, value: Any) -> str:
        return key if isinstance(key, str) else repr(value)

    unclaimed: dict[str, deque[Any]] = defaultdict(deque)
    for key, value in new.items():
        unclaimed[identity(key, value)].append(key)
    candidates = ((key, unclaimed[identity(key, value)]) for key, value in old.items())
    return {key: waiting.popleft() for key, waiting in candidates if waiting}


def _guess(old: _Members, new: _Members, pairs: _Members) -> list[tuple[Any, Any]]:
    """`pairs`, and the other members as far as their content or their place tells which is which."""
    pairs = pairs | _alike(*_unpaired(old, new, pairs))
    return list((pairs | _in_the_same_place(old, new, pairs)).items())


def _alike(old: _Members, new: _Members) -> _Members:
    """Pairs the members that share the most values which no other member of `new` has."""
    holders = defaultdict(list)
    for key, member in new.items() if old else ():
        for leaf in _leaves(member):
            holders[leaf].append(key)
    shared = ((key, holders[leaf]) for key, member in old.items() if new for leaf in _leaves(member))
    votes = Counter((key, keys[0]) for key, keys in shared if len(keys) == 1)
    pairs, claimed = {}, set()
    for (key, new_key), _ in votes.most_common():
        if key not in pairs and new_key not in claimed:
            pairs[key] = new_key
            claimed.add(new_key)
    return pairs


def _leaves(value: Any) -> list[tuple[Location, str]]:
    return [(at, repr(each)) for at, each in _walk(value) if not _members(each)]


def _in_the_same_place(old: _Members, new: _Members, pairs: _Members) -> _Members:
    """A member that took another's place is that one, renamed or edited."""
    claimed = set(pairs.values())
    arrivals: dict[Any, deque[Any]] = defaultdict(deque)  # By the surviving member that they come after.
    previous = None
    for key in new:
        if key in claimed:
            previous = key
        else:
            arrivals[previous].append(key)
    found, previous = {}, None
    for key in old:
        if key in pairs:
            previous = pairs[key]
        elif arrivals[previous]:
            found[key] = arrivals[previous].popleft()
    return found
