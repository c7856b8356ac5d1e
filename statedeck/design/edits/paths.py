"""Edits of any value, by its path."""

from typing import Any

from statedeck.data import JsonObject
from statedeck.design import document as doc
from statedeck.design import family
from statedeck.design.edits.base import Edit, Edited, Path, changed
from statedeck.design.references import follow_field_rename, follow_renames, follow_save_as_rename
from statedeck.design.values import Kind, read_typed
from statedeck.text import Location, quote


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
        return changed(document, "change", self.path)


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
        is_state = self.kind == "text" and self.text in doc.state_places(document)
        return Set(self.path, self.text if is_state else read_typed(self.text, self.kind)).apply(document)


class Remove(Edit, frozen=True):
    path: Path

    def apply(self, document: JsonObject) -> Edited:
        doc.remove(document, self.path)
        if doc.is_event(self.path):
            return Edited(document, f"delete event {quote(self.path[-1])}", doc.owner_of(self.path[:-1]))
        return changed(document, "remove", self.path)


class Append(Edit, frozen=True):
    path: Path
    value: Any

    def apply(self, document: JsonObject) -> Edited:
        doc.container(document, self.path, list).append(self.value)
        return changed(document, "add to", self.path)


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
        return changed(document, "add to", self.path)


class Rename(Edit, frozen=True):
    """Renames a key in place. Every reference to a state follows, and so does what reads a form's field."""

    path: Path
    name: str

    def apply(self, document: JsonObject) -> Edited:
        old, new = self.path[-1], self.name.strip()
        if doc.is_state(self.path) and new != old:
            doc.check_free(new, doc.state_places(document))
        doc.rename_key(document, self.path, new)
        if doc.is_state(self.path):
            _follow_state_rename(document, self.path, new)
        elif self.path[:-1] == (*(owner := doc.owner_of(self.path)), "input", "properties"):
            required = doc.items(document, (*owner, "input", "required"))
            required[:] = [new if name == old else name for name in required]
            follow_field_rename(document, owner, str(old), new)
        selects = (*self.path[:-1], new) if doc.is_named_part(self.path) else None
        return Edited(document, f"rename {quote(old)} to {quote(new)}", selects)


def _follow_state_rename(document: JsonObject, at: Location, new: str) -> None:
    """If another state has the old name too, only what is in the renamed one's parent meant that one."""
    old = str(at[-1])
    if old not in doc.state_places(document):
        follow_renames(document, {old: new})
    elif at[2:] and old not in family.names_within(document, at[:-2]):
        follow_renames({"states": {at[-3]: doc.value_at(document, at[:-2])}}, {old: new})


class Reorder(Edit, frozen=True):
    """Moves a list's item or an object's key by some places."""

    path: Path
    by: int

    def apply(self, document: JsonObject) -> Edited:
        doc.require(document, self.path)
        if doc.is_state(self.path):
            family.pin_initial(document, self.path[:-2])
        parent = doc.value_at(document, self.path[:-1])
        entries = list(parent.items()) if isinstance(parent, dict) else list(enumerate(parent))
        index = [key for key, _ in entries].index(self.path[-1])
        entries.insert(min(max(index + self.by, 0), len(entries)), entries.pop(index))
        parent.clear()
        if isinstance(parent, dict):
            parent.update(entries)
        else:
            parent.extend(value for _, value in entries)
        return changed(document, "reorder", self.path[:-1])
