"""Edits that add, copy, move and delete states and events."""

import difflib
import re
from typing import Literal

from statedeck import limits
from statedeck.data import JsonObject
from statedeck.design import document as doc
from statedeck.design import family
from statedeck.design.edits.base import Edit, Edited, Path, changed
from statedeck.design.edits.commands import name_calls_apart
from statedeck.design.references import rename_states
from statedeck.errors import InvalidArgumentError
from statedeck.text import Location, quote

_TYPO_LIKENESS = 0.85


class AddState(Edit, frozen=True):
    """Inside `parent`, if that is given. A history state is "shallow" or "deep"."""

    name: str | None = None
    parent: str | None = None
    kind: Literal["plain", "final", "shallow", "deep"] = "plain"
    selects: bool = True

    def apply(self, document: JsonObject) -> Edited:
        home, taken = family.require_holder(document, self.parent), doc.state_places(document)
        name = doc.free_name("new state", taken) if self.name is None else self.name
        name = name.strip() if home else name
        doc.check_free(name, taken)
        if self.kind != "plain" and not home:
            raise InvalidArgumentError("A final or a history state needs a parent.")
        # A parent that starts in a final state does so only for want of another.
        is_first = all(
            doc.value_at(document, (*home, "states", each, "final"))
            for each in family.children_of(document, home)
        )
        if self.kind == "plain" and is_first and not family.is_parallel(document, home):
            family.set_initial(document, home, [name])
        body = {"plain": {}, "final": {"final": True}}.get(self.kind, {"history": self.kind})
        doc.container(document, (*home, "states"))[name] = body
        family.pin_initial(document, home)
        return Edited(document, f"add state {quote(name)}", (*home, "states", name) if self.selects else None)


class Duplicate(Edit, frozen=True):
    """Copies an event, or a state with all inside it. Loops stay loops, and each call gets its own name."""

    path: Path

    def apply(self, document: JsonObject) -> Edited:
        original, siblings = doc.require(document, self.path), doc.container(document, self.path[:-1])
        old, body = str(self.path[-1]), doc.copy_of(original)
        if doc.is_state(self.path):
            taken, names = set(doc.state_places(document)), {}
            for each in family.names_within(document, self.path):
                names[each] = doc.free_name(f"{each} copy", taken)
                taken.add(names[each])
            name = names[old]
            rename_states({"states": {old: body}}, names)
        else:
            name = doc.free_name(old, siblings, "")
            doc.remove(body, ("join",))  # A state can have only one.
        doc.insert_after(siblings, old, name, body)
        name_calls_apart(document, {(*self.path[:-1], name)})
        return Edited(document, f"duplicate {quote(old)}", (*self.path[:-1], name))


class DeleteState(Edit, frozen=True):
    """Takes along the states inside it, and the plain arrows into any of them.

    An arrow that does more is left, for a finding to point at.
    """

    name: str

    def apply(self, document: JsonObject) -> Edited:
        at = doc.require_state(document, self.name)
        gone = set(family.names_within(document, at))
        for place in plain_arrows_into(document, at):
            doc.remove(document, place)
        del doc.container(document, at[:-1])[self.name]
        for holder in doc.ancestors_of(at):
            family.part_from(document, holder, gone)
        for place, name in reversed(doc.state_references(document)):
            if name in gone and isinstance(place[-1], int):  # One of several, and the others still hold.
                doc.remove(document, place)
            elif name in gone and place == ("initialState",) and at[2:]:
                doc.put(document, place, at[-3])
        inside = f" and the {len(gone) - 1:,} inside it" if len(gone) > 1 else ""
        return Edited(document, f"delete state {quote(self.name)}{inside}", at[:-2])


def plain_arrows_into(document: JsonObject, at: Location) -> list[Location]:
    """From outside the state at `at`, to it or to one inside it."""
    names = set(family.names_within(document, at))

    def is_plain(arrow: JsonObject) -> bool:
        targets = {name for _, name in doc.names_at(arrow, [("targetState",)])}
        return list(arrow) == ["targetState"] and bool(targets) and targets <= names

    outside = (place for place in doc.transitions_in(document) if place[: len(at)] != at)
    return [place for place in outside if is_plain(doc.members(document, place))]


class AddEvent(Edit, frozen=True):
    """With no `source`, it is offered in every state. A target that does not exist yet is created."""

    source: str | None
    name: str | None = None
    target: str = ""
    selects: bool = True

    def apply(self, document: JsonObject) -> Edited:
        home = _home_of_events(document, self.source)
        events = doc.container(document, home)
        name = doc.free_name("NewEvent", events, "") if self.name is None else self.name.strip()
        doc.check_free(name, events)
        target = destination(document, self.target, home)
        events[name] = {"targetState": target} if target else {}
        place = (*home, name)
        return Edited(document, f"add event {quote(name)}", place if self.selects else None)


def _home_of_events(document: JsonObject, source: str | None) -> Location:
    at = doc.resolve(document, doc.events_of(source))
    if source is not None and family.is_history(document, at[:-1]):
        raise InvalidArgumentError(f"{quote(source)} is a history state, so it can have no events.")
    return at


class AddNextState(Edit, frozen=True):
    """Adds a state inside `parent`, or at the top level, and an event from `source` to it."""

    source: str
    parent: str | None = None

    def apply(self, document: JsonObject) -> Edited:
        name = doc.free_name("new state", doc.state_places(document))
        added = AddState(name, self.parent).apply(document)
        AddEvent(self.source, None, name).apply(document)
        return added


def home_beside(document: JsonObject, at: Location) -> str | None:
    """The parent for a new state that `at` leads to. Beside a region it would be one more region."""
    state = doc.state_of(at)
    if state and "initialState" in at[len(state) :][:1]:
        return str(state[-1])
    around = (each for each in doc.ancestors_of(state) if not family.is_parallel(document, each))
    return next((str(each[-1]) for each in around), None)


def destination(document: JsonObject, typed: str, at: Location) -> str:
    """Creates the state, unless its name looks like a slip for another's. A finding then offers both."""
    states = doc.state_places(document)
    name = typed if typed in states else typed.strip()
    if name and name not in states:
        digits = re.findall(r"\d+", name)
        # "step 2" is no slip for "step 1", nor "inactive" for "active".
        alike = [
            s.casefold() for s in states if re.findall(r"\d+", s) == digits and abs(len(s) - len(name)) < 2
        ]
        if not difflib.get_close_matches(name.casefold()[: limits.NAME_LENGTH], alike, 1, _TYPO_LIKENESS):
            AddState(name, home_beside(document, at)).apply(document)
    return name


class AddTarget(Edit, frozen=True):
    """Adds a state of another region to the `targetState` or `initialState` at `path`."""

    path: Path
    target: str

    def apply(self, document: JsonObject) -> Edited:
        name = self.target if self.target in doc.state_places(document) else self.target.strip()
        names = [each for _, each in doc.names_at(document, [self.path])]
        doc.check_free(name, names)
        doc.put(document, self.path, [*names, name] if names else name)
        return changed(document, "add to", self.path)


class MoveEvent(Edit, frozen=True):
    """Gives an event to another state or, with a blank `source`, to every state."""

    path: Path
    source: str

    def apply(self, document: JsonObject) -> Edited:
        name, home = str(self.path[-1]), _home_of_events(document, self.source or None)
        body = doc.require(document, self.path)
        if home != self.path[:-1]:
            doc.check_free(name, doc.container(document, home))
            doc.put(document, (*home, name), body)
            doc.remove(document, self.path)
        return Edited(document, f"move event {quote(name)}", (*home, name))
