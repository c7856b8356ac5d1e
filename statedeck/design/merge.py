"""A three-way merge of two documents that were made from one, by path.

What only one side changed is taken from that side. Where both changed the same thing differently there is a
conflict, and the caller chooses. States are followed through moves, states and events through renames, and
commands and branches through their lists, so that a change stays with the part that it was made to. The
documents may have any shape, and the result may be invalid although both sides were valid.
"""

import json
import operator
from collections import Counter
from collections.abc import Sequence
from enum import Enum
from typing import Any, Literal, NamedTuple

from statedeck import limits
from statedeck.design import document as doc
from statedeck.design.document import STATES
from statedeck.design.flat import PARENT, can_be_flattened, children_by_parent, flattened, nested, parents_in
from statedeck.design.matching import (
    canonical,
    keys_missing_from,
    match_items,
    named_collections,
    rename,
    renames,
)
from statedeck.text import Location

Side = Literal["mine", "theirs"]
Subject = Literal["value", "name", "parent", "order", "text"]
_Parents = dict[str, str | None]


class _NoValue(Enum):
    ABSENT = "absent"
    UNKNOWN = "unknown"


ABSENT = _NoValue.ABSENT
# As the base, this makes a conflict of every difference, since nothing tells who made it.
UNKNOWN = _NoValue.UNKNOWN

# Removing the last member of one of these removes its key, which says nothing against other members.
_GO_WHEN_EMPTY = {"events", "commands", "branches", "context", "metadata", "required", "headers", "always"}
# Half of one side's and half of the other's would be a rule that neither wrote.
_INDIVISIBLE = {"guard", "timeout"}
# In any other list an item's position may be its meaning.
_LISTS_OF_PARTS = {"commands", "branches", "always", "required", "enum"}
_ORDERED = {"states", "events", "properties", *_LISTS_OF_PARTS}


class Conflict(NamedTuple):
    """A side that removed the value has ABSENT. An index in `location` is the one that the base has.

    Where the subject is a state's parent, None stands for the top level.
    """

    location: Location
    subject: Subject
    mine: Any
    theirs: Any


class Merged(NamedTuple):
    document: Any
    conflicts: list[Conflict]


def merge(base: Any, mine: Any, theirs: Any, choices: Sequence[Side] = ()) -> Merged:
    """`choices` settle the conflicts in order, and any that are left go to `mine`.

    The number and order of the conflicts do not depend on the choices.
    """
    merger = _Merger(choices)
    sides = [each if each is UNKNOWN else doc.copy_of(each) for each in (base, mine, theirs)]
    flat = [flattened(each) for each in sides]
    is_tree = all(map(can_be_flattened, sides)) and any(map(operator.is_not, flat, sides))
    base, mine, theirs = flat if is_tree else sides
    if base is not UNKNOWN:
        merger.agree_on_names(base, mine, theirs)
    merged = merger.tree(base, mine, theirs) if is_tree else merger.value(base, mine, theirs, ())
    return Merged(merged, merger.conflicts)


class _Merger:
    def __init__(self, choices: Sequence[Side]) -> None:
        self._choices = iter(choices)
        self.conflicts: list[Conflict] = []
        # What a side renamed or newly leads to. That side counts on it, even if its body is as it was.
        self._counted_on: set[Location] = set()
        self._is_flattened = False

    def _choose(self, at: Location, subject: Subject, mine: Any, theirs: Any) -> Side:
        self.conflicts.append(Conflict(at, subject, mine, theirs))
        return next(self._choices, "mine")

    def agree_on_names(self, base: Any, mine: Any, theirs: Any) -> None:
        """Makes each side's renames in all three documents."""
        for at in named_collections(base):
            by_me, by_them = renames(base, mine, at), renames(base, theirs, at)
            my_names, their_names = doc.members(mine, at), doc.members(theirs, at)
            agreed: dict[str, str] = {}
            for old in by_me | by_them:
                my, their = by_me.get(old), by_them.get(old)
                if my != their and (my in their_names or their in my_names):
                    continue  # The other side has given that name to something else.
                is_disputed = my is not None and their is not None and my != their
                if my is None or (is_disputed and self._choose((*at, old), "name", my, their) == "theirs"):
                    agreed[old] = by_them[old]
                else:
                    agreed[old] = my
            for document, own in ((base, {}), (mine, by_me), (theirs, by_them)):
                rename(document, at, agreed | {own[old]: new for old, new in agreed.items() if old in own})
            self._counted_on.update((*at, new) for new in agreed.values())
        known = _arrows(base)
        for side in (mine, theirs):
            targets = {name for _, name in _arrows(side) - known}
            self._counted_on.update((*STATES, name) for name in targets & doc.members(side, STATES).keys())

    def tree(self, base: Any, mine: Any, theirs: Any) -> Any:
        """Merges flattened documents, and gives a tree. Order counts only among the children of a parent."""
        self._is_flattened = True
        old, my, their = sides = [parents_in(each) for each in (base, mine, theirs)]
        newly_filled = (parent for side in (my, their) for name, parent in side.items() - old.items())
        self._counted_on.update((*STATES, parent) for parent in newly_filled if parent)
        merged = self.value(base, mine, theirs, ())
        for remover, other in ((my, theirs), (their, mine)):
            self._restore_families(merged, old, remover, doc.members(other, STATES))

        families = [children_by_parent(each) for each in sides]
        children = children_by_parent(_sound_parents(parents_in(merged), old | their | my))
        for parent in list(families[1] | families[2]):
            at = STATES if parent is None else (*STATES, parent, "states")
            was, by_me, by_them = (dict.fromkeys(each.get(parent, ())) for each in families)
            staying = dict.fromkeys(children.get(parent, ()))
            order = [name for name in self._order(was, by_me, by_them, at) if name in staying]
            children[parent] = list(dict.fromkeys(order) | staying)
        places = doc.state_places(nested(theirs)) | doc.state_places(nested(mine))
        self.conflicts = [_in_tree(each, places) for each in self.conflicts]
        return nested(merged, children)

    def _restore_families(self, merged: Any, old: _Parents, remover: _Parents, bodies: Any) -> None:
        """A state that is kept although a side deleted it brings back the parent that it was deleted with,
        and all that was in that. Only what the caller chose to remove stays away."""
        states = doc.members(merged, STATES)
        refused = {at[1] for at, *_ in self.conflicts if doc.is_state(at)} - states.keys()
        deleted_with: dict[str, str] = {}
        for name, parent in old.items():  # A parent comes before its children.
            if name not in remover and name not in refused:
                deleted_with[name] = deleted_with.get(parent or "", name)
        homes = parents_in(merged)
        kept = {
            outermost
            for name, outermost in deleted_with.items()
            if name in homes and (name == outermost or homes[name] in deleted_with)
        }
        for name, outermost in deleted_with.items():
            if outermost in kept and name in bodies:
                states.setdefault(name, bodies[name])

    def value(self, base: Any, mine: Any, theirs: Any, at: Location) -> Any:
        if _identical(mine, theirs):
            return mine
        if (by_members := self._by_members(base, mine, theirs, at)) is not None:
            return by_members
        is_dropped = at in self._counted_on and base is not ABSENT and ABSENT in (mine, theirs)
        if not is_dropped:
            for is_same in (_identical, _equal):
                if is_same(base, mine):
                    return theirs
                if is_same(base, theirs) or is_same(mine, theirs):
                    return mine
        return mine if self._choose(at, "value", mine, theirs) == "mine" else theirs

    def _by_members(self, base: Any, mine: Any, theirs: Any, at: Location) -> Any:
        """None if the values can only be taken whole."""
        if len(at) > limits.NESTING:
            return None
        is_named = doc.is_named_part(at)
        key = at[-1] if at and not is_named else None
        kind = list if key in _LISTS_OF_PARTS and base is not UNKNOWN else dict
        is_removed = ABSENT in (mine, theirs)
        if key in _INDIVISIBLE or (is_named and base is ABSENT) or (is_removed and key not in _GO_WHEN_EMPTY):
            return None
        sides: list[Any] = [kind() if each is ABSENT else each for each in (base, mine, theirs)]
        old, my, their = sides
        if not (isinstance(my, kind) and isinstance(their, kind) and isinstance(old, kind | _NoValue)):
            return None
        if is_removed and not (my or their):
            return None
        merged = self._list(old, my, their, at) if kind is list else self._mapping(old, my, their, at)
        was_emptied = not merged and (is_removed or (my and their))
        return ABSENT if was_emptied and key in _GO_WHEN_EMPTY else merged

    def _list(self, base: Any, mine: Any, theirs: Any, at: Location) -> list[Any]:
        sides = _identified(base, mine), _identified(base, theirs)
        return list(self._mapping(dict(enumerate(base)), *sides, at).values())

    def _mapping(self, base: Any, mine: Any, theirs: Any, at: Location) -> dict[Any, Any]:
        merged = {
            key: self.value(
                UNKNOWN if base is UNKNOWN else base.get(key, ABSENT),
                mine.get(key, ABSENT),
                theirs.get(key, ABSENT),
                (*at, key),
            )
            for key in mine | theirs
        }
        is_ordered_later = self._is_flattened and at == STATES
        order = merged if is_ordered_later else self._order({} if base is UNKNOWN else base, mine, theirs, at)
        return {key: merged[key] for key in order if merged[key] is not ABSENT}

    def _order(self, base: Any, mine: Any, theirs: Any, at: Location) -> list[Any]:
        """The order of the side that changed it, with the other's keys after those that they follow there."""
        shared = base.keys() & mine.keys() & theirs.keys()
        old, my, their = ([key for key in side if key in shared] for side in (base, mine, theirs))
        follows_theirs = list(mine) == list(base) or my == old != their
        if old != my != their != old and at and at[-1] in _ORDERED:
            shown = ([key if isinstance(key, str) else base[key] for key in keys] for keys in (my, their))
            follows_theirs = self._choose(at, "order", *shown) == "theirs"
        leading, other = (theirs, mine) if follows_theirs else (mine, theirs)
        followers = keys_missing_from(leading, other)
        keys = (each for key in leading for each in (key, *followers.get(key, ())))
        return [*followers.get(None, ()), *keys]


def _sound_parents(parents: _Parents, known: _Parents) -> _Parents:
    """A state whose parent is gone goes up to the next that is left. Where each side put one state inside
    the other, the circle is opened at the top level."""
    sound: _Parents = {}
    for name, parent in parents.items():
        passed = set()
        while parent is not None and parent not in parents:
            passed.add(parent)
            parent = None if known.get(parent) in passed else known.get(parent)
        around = parent
        while around not in (None, name):
            around = sound.get(str(around))
        sound[name] = None if around == name else parent
    return sound


def _in_tree(conflict: Conflict, places: dict[str, Location]) -> Conflict:
    """A conflict between flattened documents, as it is in the documents themselves."""
    at, subject, *sides = conflict
    if not (state := doc.state_of(at)):
        return conflict
    if at[2:] == (PARENT,):
        at, subject, sides = state, "parent", [None if each is ABSENT else each for each in sides]
    elif at == state and subject == "value":
        sides = [
            {key: each[key] for key in each if key not in (PARENT, "states")}
            if isinstance(each, dict)
            else each
            for each in sides
        ]
    return Conflict((*places.get(str(state[1]), state), *at[2:]), subject, *sides)


def _identified(base: list[Any], items: list[Any]) -> dict[int | str, Any]:
    """Each item under its index in `base` or, if it is new, its content, so that both sides can add it."""
    origins = {now: was for was, now in match_items(base, items).items()}
    repeats = Counter[str]()
    identified: dict[int | str, Any] = {}
    for index, item in enumerate(items):
        repeats[content := canonical(item)] += index not in origins
        identified[origins.get(index, f"{repeats[content]} {content}")] = item
    return identified


def _arrows(document: Any) -> set[tuple[Location, str]]:
    return {(doc.owner_of(place), name) for place, name in doc.state_references(document)}


def _identical(a: Any, b: Any) -> bool:
    """Equal, and in the same order."""
    return a is b if isinstance(a, _NoValue) or isinstance(b, _NoValue) else json.dumps(a) == json.dumps(b)


def _equal(a: Any, b: Any) -> bool:
    return a is b if isinstance(a, _NoValue) or isinstance(b, _NoValue) else canonical(a) == canonical(b)
