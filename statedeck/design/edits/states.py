"""Edits that add, copy, move and delete states and events."""

import difflib
import re

from statedeck import limits
from statedeck.data import JsonObject
from statedeck.design import document as doc
from statedeck.design.edits.base import STATES, Edit, Edited, Path
from statedeck.design.edits.commands import name_calls_apart
from statedeck.design.edits.paths import follow_renames
from statedeck.text import Location, quote

_TYPO_LIKENESS = 0.85


class AddState(Edit, frozen=True):
    name: str | None = None

    def apply(self, document: JsonObject) -> Edited:
        states = doc.container(document, STATES)
        name = doc.free_name("new state", states) if self.name is None else self.name
        doc.check_free(name, states)
        if not states:
            document["initialState"] = name
        states[name] = {}
        return Edited(document, f"add state {quote(name)}", ("states", name))


class Duplicate(Edit, frozen=True):
    """Copies a state or an event. A state's loops stay loops, and each call gets a name of its own."""

    path: Path

    def apply(self, document: JsonObject) -> Edited:
        original, siblings = doc.require(document, self.path), doc.container(document, self.path[:-1])
        old = str(self.path[-1])
        if self.path[:-1] == STATES:
            name, body = doc.free_name(f"{old} copy", siblings), doc.copy_of(original)
            follow_renames({"states": {name: body}}, {old: name})
        else:
            name, body = doc.free_name(old, siblings, ""), doc.copy_of(original)
            for trigger in ("timeout", "join"):  # A state can have only one of each.
                doc.remove(body, (trigger,))
        doc.insert_after(siblings, old, name, body)
        name_calls_apart(document, (*self.path[:-1], name))
        return Edited(document, f"duplicate {quote(old)}", (*self.path[:-1], name))


class DeleteState(Edit, frozen=True):
    """Takes the plain arrows into it along. Any that does more is left, for a finding to point at."""

    name: str

    def apply(self, document: JsonObject) -> Edited:
        doc.require(document, ("states", self.name))
        for place in plain_arrows_into(document, self.name):
            doc.remove(document, place)
        del document["states"][self.name]
        return Edited(document, f"delete state {quote(self.name)}", ())


def plain_arrows_into(document: JsonObject, state: str) -> list[Location]:
    return [
        place
        for place in doc.transitions_in(document)
        if place[:2] != ("states", state) and doc.value_at(document, place) == {"targetState": state}
    ]


class AddEvent(Edit, frozen=True):
    """With no `source`, it is offered in every state. A target that does not exist yet is created."""

    source: str | None
    name: str | None = None
    target: str = ""
    selects: bool = True

    def apply(self, document: JsonObject) -> Edited:
        events = doc.container(document, doc.events_of(self.source))
        name = doc.free_name("NewEvent", events, "") if self.name is None else self.name.strip()
        doc.check_free(name, events)
        target = destination(document, self.target)
        events[name] = {"targetState": target} if target else {}
        place = (*doc.events_of(self.source), name)
        return Edited(document, f"add event {quote(name)}", place if self.selects else None)


class AddNextState(Edit, frozen=True):
    """Adds a state, and an event from `source` to it."""

    source: str

    def apply(self, document: JsonObject) -> Edited:
        added = AddState().apply(document)
        AddEvent(self.source, None, next(reversed(document["states"]))).apply(document)
        return added


def destination(document: JsonObject, typed: str) -> str:
    """Creates the state, unless its name looks like a slip for another's. A finding then offers both."""
    states = doc.container(document, STATES)
    name = typed if typed in states else typed.strip()
    if name and name not in states:
        digits = re.findall(r"\d+", name)
        # "step 2" is no slip for "step 1", nor "inactive" for "active".
        alike = [
            s.casefold() for s in states if re.findall(r"\d+", s) == digits and abs(len(s) - len(name)) < 2
        ]
        if not difflib.get_close_matches(name.casefold()[: limits.NAME_LENGTH], alike, 1, _TYPO_LIKENESS):
            AddState(name).apply(document)
    return name


class MoveEvent(Edit, frozen=True):
    """Gives an event to another state or, with a blank `source`, to every state."""

    path: Path
    source: str

    def apply(self, document: JsonObject) -> Edited:
        name, home = str(self.path[-1]), doc.events_of(self.source or None)
        body = doc.require(document, self.path)
        if home != self.path[:-1]:
            doc.check_free(name, doc.container(document, home))
            doc.put(document, (*home, name), body)
            doc.remove(document, self.path)
        return Edited(document, f"move event {quote(name)}", (*home, name))
