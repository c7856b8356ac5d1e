"""What every edit has in common."""

from typing import Annotated, NamedTuple

from msgspec import Meta, Struct

from statedeck import limits
from statedeck.data import JsonObject
from statedeck.design import document as doc
from statedeck.text import Location, format_path

Path = Annotated[Location, Meta(min_length=1, max_length=limits.NESTING)]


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


def changed(document: JsonObject, verb: str, path: Location) -> Edited:
    what = format_path(path[len(doc.owner_of(path)) :])
    return Edited(document, f"{verb} {what} in {doc.describe_place(path)}")
