"""The edits that the designer makes. Each is small, and touches nothing but what it names.

An edit may leave the document invalid: findings say so, and the next edit or an undo mends it. It is refused
only if it cannot be carried out, or would overwrite something.
"""

import difflib
import re
from collections.abc import Mapping
from typing import Annotated, Any, NamedTuple, Union

import msgspec
from msgspec import Meta, Struct

from statedeck import limits
from statedeck.data import JsonObject
from statedeck.definition.model import HTTP_BODY_KEYS
from statedeck.design import document as doc
from statedeck.design.bodies import BodyKind, converted
from statedeck.design.conditions import both, guard_name_for, write_condition
from statedeck.design.references import follow_field_rename, follow_save_as_rename
from statedeck.design.values import Kind, read_typed
from statedeck.errors import InvalidArgumentError
from statedeck.text import Location, describe_type, format_path, quote

Path = Annotated[Location, Meta(min_length=1, max_length=limits.NESTING)]
_STATES: Location = ("states",)
_TYPO_LIKENESS = 0.85


class Edited(NamedTuple):
    """`label` completes "Undo …". `selects` is the state or event that the edit made or moved."""

    document: JsonObject
    label: str
    selects: Location | None = None


class Edit(
    Struct,
    frozen=True,
    tag_field="op",
    tag=lambda name: name[0].lower() + name[1:],
    forbid_unknown_fields=True,
):
    def apply(self, document: JsonObject) -> Edited:
        """May change `document`, which is the edit's own copy."""
        raise NotImplementedError


def apply_edit(document: Any, edit: Edit) -> Edited:
    if not isinstance(document, dict):
        raise InvalidArgumentError(f"The definition is {describe_type(document)}. Fix it in the source.")
    return edit.apply(doc.copy_of(document))


def _changed(document: JsonObject, verb: str, path: Location) -> Edited:
    what = format_path(path[len(doc.owner_of(path)) :])
    return Edited(document, f"{verb} {what} in {doc.describe_place(path)}")


# Any value


class Set(Edit, frozen=True):
    """Puts a JSON value at a path."""

    path: Path
    value: Any

    def apply(self, document: JsonObject) -> Edited:
        if self.path == ("name",):  # A workflow that starts itself goes on doing so.
            for place in doc.own_starts(document):
                doc.put(document, place, self.value)
        old = doc.value_at(document, self.path)
        doc.put(document, self.path, self.value)
        is_kept_form = self.path[-1] == "saveAs" and doc.is_event(self.path[:-1])
        if is_kept_form and isinstance(old, str) and isinstance(self.value, str):
            follow_save_as_rename(document, old, self.value)
        return _changed(document, "change", self.path)


class Write(Edit, frozen=True):
    """Puts typed text at a path. Blank text removes the key, if it is optional."""

    path: Path
    text: str
    kind: Kind = "text"
    optional: bool = True

    def apply(self, document: JsonObject) -> Edited:
        if self.optional and not self.text.strip():
            return Remove(self.path).apply(document)
        # A state's name may have spaces at its ends, which are otherwise taken for a slip.
        is_state = self.kind == "text" and self.text in doc.members(document, _STATES)
        return Set(self.path, self.text if is_state else read_typed(self.text, self.kind)).apply(document)


class Remove(Edit, frozen=True):
    path: Path

    def apply(self, document: JsonObject) -> Edited:
        doc.remove(document, self.path)
        if doc.is_event(self.path):
            return Edited(document, f"delete event {quote(self.path[-1])}", doc.owner_of(self.path[:-1]))
        return _changed(document, "remove", self.path)


class Append(Edit, frozen=True):
    path: Path
    value: Any

    def apply(self, document: JsonObject) -> Edited:
        doc.container(document, self.path, list).append(self.value)
        return _changed(document, "add to", self.path)


class AddEntry(Edit, frozen=True):
    """Adds a new key, with typed text as its value, to the object at a path."""

    path: Path
    name: str
    text: str
    kind: Kind = "any"

    def apply(self, document: JsonObject) -> Edited:
        mapping = doc.container(document, self.path)
        doc.check_free(self.name.strip(), mapping)
        mapping[self.name.strip()] = read_typed(self.text, self.kind)
        return _changed(document, "add to", self.path)


class Rename(Edit, frozen=True):
    """Renames a key in place. Every reference to a state follows, and so does what reads a form's field."""

    path: Path
    name: str

    def apply(self, document: JsonObject) -> Edited:
        old, new = self.path[-1], self.name.strip()
        doc.rename_key(document, self.path, new)
        if self.path[:-1] == _STATES:
            follow_renames(document, {str(old): new})
        elif self.path[:-1] == (*(owner := doc.owner_of(self.path)), "input", "properties"):
            required = doc.items(document, (*owner, "input", "required"))
            required[:] = [new if name == old else name for name in required]
            follow_field_rename(document, owner, str(old), new)
        selects = (*self.path[:-1], new) if doc.is_named_part(self.path) else None
        return Edited(document, f"rename {quote(old)} to {quote(new)}", selects)


def follow_renames(document: JsonObject, renamed: Mapping[str, str]) -> None:
    for place, name in doc.state_references(document):
        if name in renamed:
            doc.put(document, place, renamed[name])


class Reorder(Edit, frozen=True):
    """Moves a list's item or an object's key by some places."""

    path: Path
    by: int

    def apply(self, document: JsonObject) -> Edited:
        doc.require(document, self.path)
        parent = doc.value_at(document, self.path[:-1])
        entries = list(parent.items()) if isinstance(parent, dict) else list(enumerate(parent))
        index = [key for key, _ in entries].index(self.path[-1])
        entries.insert(min(max(index + self.by, 0), len(entries)), entries.pop(index))
        parent.clear()
        if isinstance(parent, dict):
            parent.update(entries)
        else:
            parent.extend(value for _, value in entries)
        return _changed(document, "reorder", self.path[:-1])


# States and events


class AddState(Edit, frozen=True):
    name: str | None = None

    def apply(self, document: JsonObject) -> Edited:
        states = doc.container(document, _STATES)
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
        if self.path[:-1] == _STATES:
            name, body = doc.free_name(f"{old} copy", siblings), doc.copy_of(original)
            follow_renames({"states": {name: body}}, {old: name})
        else:
            name, body = doc.free_name(old, siblings, ""), doc.copy_of(original)
            for trigger in ("timeout", "join"):  # A state can have only one of each.
                doc.remove(body, (trigger,))
        doc.insert_after(siblings, old, name, body)
        _name_calls_apart(document, (*self.path[:-1], name))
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
        target = _destination(document, self.target)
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


def _destination(document: JsonObject, typed: str) -> str:
    """Creates the state, unless its name looks like a slip for another's. A finding then offers both."""
    states = doc.container(document, _STATES)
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


# Guards and branches


class SetGuard(Edit, frozen=True):
    """Changes a guard's condition or its name. Until it is given a name, its condition is its name."""

    path: Path
    when: str | None = None
    name: str | None = None

    def apply(self, document: JsonObject) -> Edited:
        guard = doc.container(document, self.path)
        old_when, old_name = (
            value if isinstance(value := guard.get(key), str) else "" for key in ("when", "name")
        )
        when = old_when if self.when is None else self.when.strip()
        name = (
            ("" if old_name == guard_name_for(old_when) else old_name)
            if self.name is None
            else self.name.strip()
        )
        if not (name or when):
            return Remove(self.path).apply(document)
        guard["name"] = name or guard_name_for(when)
        Write((*self.path, "when"), when).apply(document)
        return _changed(document, "change", self.path)


class AddComparison(Edit, frozen=True):
    """Adds to what the guard at `path` asks. `comparison` is in words, such as "is at most"."""

    path: Path
    field: str
    comparison: str
    value: str = ""

    def apply(self, document: JsonObject) -> Edited:
        added = write_condition(document, self.path, self.field, self.comparison, self.value)
        when = doc.value_at(document, (*self.path, "when"))
        return SetGuard(self.path, both(when if isinstance(when, str) else "", added)).apply(document)


class AddComparisonBranch(Edit, frozen=True):
    """`path` is the event's or the onEnter's."""

    path: Path
    field: str
    comparison: str
    target: str
    value: str = ""

    def apply(self, document: JsonObject) -> Edited:
        when = write_condition(document, (*self.path, "branches"), self.field, self.comparison, self.value)
        return AddBranch(self.path, when, self.target).apply(document)


class AddBranch(Edit, frozen=True):
    """`path` is the event's or the onEnter's."""

    path: Path
    when: str
    target: str

    def apply(self, document: JsonObject) -> Edited:
        guard = {"name": guard_name_for(self.when), "when": self.when.strip()}
        branch = {"guard": guard, "targetState": _destination(document, self.target)}
        return Append((*self.path, "branches"), branch).apply(document)


# The fields of an event's input. Each `path` is a field's: (..., "input", "properties", name).


class AddField(Edit, frozen=True):
    """`path` is the input's."""

    path: Path
    name: str
    type: str = "string"

    def apply(self, document: JsonObject) -> Edited:
        doc.container(document, self.path).setdefault("type", "object")
        fields = doc.container(document, (*self.path, "properties"))
        doc.check_free(self.name.strip(), fields)
        fields[self.name.strip()] = {"type": self.type}
        return Edited(document, f"add field {quote(self.name.strip())}")


class RequireField(Edit, frozen=True):
    path: Path
    required: bool

    def apply(self, document: JsonObject) -> Edited:
        doc.require(document, self.path)
        place, name = (*self.path[:-2], "required"), self.path[-1]
        names = doc.items(document, place)
        if self.required and name not in names:
            doc.container(document, place, list).append(name)
        elif not self.required and name in names:
            doc.remove(document, (*place, names.index(name)))
        return Edited(document, f"make {quote(name)} {'required' if self.required else 'optional'}")


class SwapLimits(Edit, frozen=True):
    """`path` is that of a limit, such as a field's minimum, and `other` the key of its opposite."""

    path: Path
    other: str

    def apply(self, document: JsonObject) -> Edited:
        places = (self.path, (*self.path[:-1], self.other))
        for place, value in zip(reversed(places), [doc.require(document, at) for at in places], strict=True):
            doc.put(document, place, value)
        return _changed(document, "change", self.path)


class RemoveField(Edit, frozen=True):
    path: Path

    def apply(self, document: JsonObject) -> Edited:
        RequireField(self.path, required=False).apply(document)
        doc.remove(document, self.path)
        if doc.value_at(document, self.path[:-2]) == {"type": "object", "properties": {}}:
            doc.remove(document, self.path[:-2])
        return Edited(document, f"remove field {quote(self.path[-1])}")


class KeepForm(Edit, frozen=True):
    """Gives an event a `saveAs` that is named after it, or takes that away. `path` is the event's."""

    path: Path
    kept: bool

    def apply(self, document: JsonObject) -> Edited:
        event = doc.container(document, self.path)
        if not self.kept:
            event.pop("saveAs", None)
        elif "saveAs" not in event:
            words = "".join(word[0].upper() + word[1:] for word in re.findall(r"\w+", str(self.path[-1])))
            stem = words.lower() if words.isupper() else words[:1].lower() + words[1:]
            event["saveAs"] = doc.free_name(stem or "form", _written_keys(document), "")
        return Edited(
            document, f"{'keep' if self.kept else 'stop keeping'} the form of {quote(self.path[-1])}"
        )


def _written_keys(document: JsonObject) -> set[str]:
    holders = [("states", state, "context") for state in doc.members(document, _STATES)]
    commands = list(doc.commands_in(document))
    keys = {key for at in (*holders, *((*at, "set") for at in commands)) for key in doc.members(document, at)}
    savers = (*doc.transitions_in(document), *((*at, "http") for at in commands))
    return keys | {str(doc.value_at(document, (*at, "saveAs"), "")) for at in savers}


# Commands


class AddCommand(Edit, frozen=True):
    """Numbers its name if another command has that, since a scenario answers a command by its name."""

    path: Path
    command: JsonObject

    def apply(self, document: JsonObject) -> Edited:
        name = doc.free_name(str(self.command.get("name", "command")), doc.command_names(document), "")
        return Append(self.path, self.command | {"name": name}).apply(document)


def _name_calls_apart(document: JsonObject, copy: Location) -> None:
    taken = doc.command_names(document)
    for at in doc.commands_in(document):
        command = doc.members(document, at)
        if at[: len(copy)] == copy and {"http", "start"} & command.keys():
            command["name"] = doc.free_name(re.sub(r"(?<=\D)\d+$", "", str(command.get("name"))), taken, "")
            taken.add(command["name"])


class ChangeBody(Edit, frozen=True):
    """Makes the body of the call at `path` one of another kind."""

    path: Path
    kind: BodyKind

    def apply(self, document: JsonObject) -> Edited:
        call = doc.container(document, self.path)
        old = next((key for key in HTTP_BODY_KEYS if key in call), None)
        if old not in (None, self.kind) and call[old] not in ("", {}):
            body = converted(call[old], old, self.kind)
            doc.rename_key(document, (*self.path, old), self.kind)
            call[self.kind] = body
        elif old != self.kind:
            call.pop(str(old), None)
            call[self.kind] = "" if self.kind == "text" else {}
        return _changed(document, "change", (*self.path, self.kind))


AnyEdit: Any = Union[tuple(Edit.__subclasses__())]  # noqa: UP007 - `|` cannot join a tuple.


def parse_edit(given: object) -> Edit:
    try:
        edit: Edit = msgspec.convert(given, AnyEdit)
    except msgspec.ValidationError as error:
        raise InvalidArgumentError(f"This is not an edit. {error}.") from error
    return edit
