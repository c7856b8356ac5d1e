"""Edits of the tree of states: what is inside what, and of which kind."""

from typing import Annotated, Literal

from msgspec import Meta

from statedeck import limits
from statedeck.data import JsonObject, encode
from statedeck.design import document as doc
from statedeck.design import family
from statedeck.design.edits.base import Edit, Edited
from statedeck.design.edits.commands import name_calls_apart
from statedeck.design.edits.states import AddState
from statedeck.errors import InvalidArgumentError
from statedeck.text import Location, quote, quote_all

_KINDS = {"plain": "a plain state", "parallel": "parallel", "final": "final"}
_OF_HISTORY = {"history", "targetState", "description", "metadata"}
_OF_BARE_PARENT = {"states", "initialState", "parallel", "description", "metadata", "events"}


class AddRegion(Edit, frozen=True):
    """Makes `parent` parallel. Any states that took turns in it become its first region."""

    parent: str
    name: str | None = None

    def apply(self, document: JsonObject) -> Edited:
        at = family.require_holder(document, self.parent)
        name = doc.free_name("new region", doc.state_places(document)) if self.name is None else self.name
        inside = list(doc.members(document, (*at, "states")))
        if inside and not family.is_parallel(document, at):
            first = doc.free_name(f"{self.parent} main", {name.strip(), *doc.state_places(document)})
            Group(inside, first).apply(document)
        added = AddState(name.strip(), self.parent).apply(document)
        SetKind(self.parent, "parallel").apply(document)
        return added._replace(label=f"add region {quote(name.strip())}")


class SetKind(Edit, frozen=True):
    """A history state is "shallow" or "deep". A state that becomes parallel with no children gets two."""

    state: str
    kind: Literal["plain", "parallel", "final", "shallow", "deep"]

    def apply(self, document: JsonObject) -> Edited:
        at = doc.require_state(document, self.state)
        body, name, is_history = doc.container(document, at), quote(self.state), self.kind not in _KINDS
        if self.kind not in ("plain", "parallel") and not at[2:]:
            raise InvalidArgumentError(
                f"Only a state inside another can be that. Move {name} into one first."
            )
        if self.kind == "final" and body.get("states"):
            raise InvalidArgumentError(f"A final state has no states inside it, and {name} has.")
        if is_history and (extra := [key for key in body if key not in {*_OF_HISTORY, "final"}]):
            raise InvalidArgumentError(
                f"A history state only leads on. Remove the {quote_all(extra)} of {name} first."
            )
        family.pin_initial(document, at[:-2])
        for key in ("parallel", "final", *(() if is_history else ("history", "targetState"))):
            body.pop(key, None)
        if is_history:
            body["history"] = self.kind
            family.drop_from_initial(document, at[:-2], {self.state})
        elif self.kind != "plain":
            doc.put_before(body, "states", self.kind, True)
        if self.kind == "parallel":
            for _ in range(0 if family.children_of(document, at) else 2):
                AddState(doc.free_name("new region", doc.state_places(document)), self.state).apply(document)
            # Every region is entered, so naming one says nothing.
            family.drop_from_initial(document, at, doc.members(body, doc.STATES))
        family.pin_initial(document, at)
        return Edited(document, f"make {name} {_KINDS.get(self.kind, 'a history state')}")


class MakeInitial(Edit, frozen=True):
    """Makes a state the one in which its parent, or the workflow, starts."""

    state: str

    def apply(self, document: JsonObject) -> Edited:
        family.set_initial(document, doc.require_state(document, self.state)[:-2], [self.state])
        return Edited(document, f"make {quote(self.state)} initial")


class MoveState(Edit, frozen=True):
    """Moves a state, with all that is inside it, into `parent` or, if that is blank, to the top level."""

    state: str
    parent: str = ""

    def apply(self, document: JsonObject) -> Edited:
        at, home = doc.require_state(document, self.state), family.require_holder(document, self.parent)
        if home[: len(at)] == at:
            raise InvalidArgumentError(f"{quote(self.state)} cannot go inside itself.")
        if home != at[:-2]:
            family.move(document, [at], home)
        where = f"into {quote(self.parent)}" if self.parent else "to the top level"
        return Edited(document, f"move {quote(self.state)} {where}", (*home, "states", self.state))


class Group(Edit, frozen=True):
    """Puts a new parent around some states, in the innermost state that holds them all."""

    states: Annotated[list[str], Meta(min_length=1)]
    name: str | None = None

    def apply(self, document: JsonObject) -> Edited:
        places = doc.state_places(document)
        name = doc.free_name("new group", places) if self.name is None else self.name.strip()
        doc.check_free(name, places)
        chosen = {places.get(each) or doc.require_state(document, each) for each in self.states}
        members = [at for at in places.values() if at in chosen and chosen.isdisjoint(doc.ancestors_of(at))]
        home = next(
            around
            for around in (*doc.ancestors_of(members[0]), ())
            if all(at[: len(around)] == around for at in members)
        )
        names = [str(at[-1]) for at in members]
        family.pin_initial(document, home)
        initial = family.initial_of(document, home)
        entry = next((each for each in initial if each in names), None) or _way_in(document, members)
        are_regions = family.is_parallel(document, home) and all(at[:-2] == home for at in members)

        group = (*home, "states", name)
        body = {"parallel": True} if are_regions and members[1:] else {}
        doc.put_before(doc.container(document, group[:-1]), str(members[0][len(home) + 1]), name, body)
        family.move(document, members, group)
        if entry and not body.get("parallel"):
            family.set_initial(document, group, [entry])
        if initial == (entry,):
            family.set_initial(document, home, [name])
        return Edited(document, f"group {quote_all(names)}", group)


def _way_in(document: JsonObject, members: list[Location]) -> str | None:
    """The first of them that a state outside them leads to."""
    inside = set(members)
    entered = {
        name
        for place, name in doc.state_references(document)
        if inside.isdisjoint(doc.ancestors_of(place)) and "errorState" not in place[-1:]
    }
    ways = (at for at in members if at[-1] in entered and not family.is_history(document, at))
    return next((str(at[-1]) for at in ways), None)


class Ungroup(Edit, frozen=True):
    """Puts a parent's children in its place, each with the parent's events.

    What led to the parent, or to its history, leads to its initial state.
    """

    state: str

    def apply(self, document: JsonObject) -> Edited:
        at, name = doc.require_state(document, self.state), quote(self.state)
        body, children, home = doc.container(document, at), family.children_of(document, at), at[:-2]
        if not children:
            raise InvalidArgumentError(f"{name} has no states inside it.")
        events = doc.members(body, ("events",))
        lost = [key for key in body if key not in _OF_BARE_PARENT and body[key]]
        lost += [key for key, event in events.items() if {"timeout", "join"} & {*doc.members(event, ())}]
        if lost:
            raise InvalidArgumentError(
                f"Ungrouping {name} would lose its {quote_all(lost)}. Move or remove that first."
            )
        gone = {self.state, *doc.members(body, doc.STATES)} - {*children}
        family.pin_initial(document, home)
        initial = [each for each in family.initial_of(document, at) if each not in gone] or children[:1]
        family.redirect(document, gone, initial[:1] if family.is_parallel(document, at) else initial)
        siblings = doc.container(document, at[:-1])
        for child in children:
            doc.put_before(siblings, self.state, child, body["states"][child])
        del siblings[self.state]
        places = [(*home, "states", child) for child in children]
        for place in places:
            doc.remove(document, (*place, "final"))  # It said that the parent was done, and no other.
        _hand_down(document, events, places)
        return Edited(document, f"ungroup {name}", (*home, "states", children[0]))


def _hand_down(document: JsonObject, events: JsonObject, children: list[Location]) -> None:
    """A child's own event of the same name came first, and stays."""
    if len(encode(events)) * len(children) > limits.DEFINITION_BYTES:
        raise InvalidArgumentError(
            "Giving each child its parent's events would make the definition too large."
        )
    copies = {(*child, "events", name): body for child in children for name, body in events.items()}
    copies = {at: body for at, body in copies.items() if not doc.exists(document, at)}
    for at, body in copies.items():
        doc.put(document, at, doc.copy_of(body))
    name_calls_apart(document, {at for at in copies if at[:-2] != children[0]})
