"""Edits of an event's form. A field's `path` is (..., "input", "properties", name)."""

import re

from statedeck.data import JsonObject
from statedeck.design import document as doc
from statedeck.design.edits.base import Edit, Edited, Path, changed
from statedeck.design.references import written_keys
from statedeck.text import quote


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
        return changed(document, "change", self.path)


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
            event["saveAs"] = doc.free_name(stem or "form", written_keys(document), "")
        return Edited(
            document, f"{'keep' if self.kept else 'stop keeping'} the form of {quote(self.path[-1])}"
        )
