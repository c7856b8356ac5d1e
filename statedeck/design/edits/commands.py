"""Edits of commands."""

import re

from statedeck.data import JsonObject
from statedeck.definition.model import HTTP_BODY_KEYS
from statedeck.design import document as doc
from statedeck.design.bodies import BodyKind, converted
from statedeck.design.edits.base import Edit, Edited, Path, changed
from statedeck.design.edits.paths import Append
from statedeck.text import Location


class AddCommand(Edit, frozen=True):
    """Numbers its name if another command has that, since a scenario answers a command by its name."""

    path: Path
    command: JsonObject

    def apply(self, document: JsonObject) -> Edited:
        name = doc.free_name(str(self.command.get("name", "command")), doc.command_names(document), "")
        return Append(self.path, self.command | {"name": name}).apply(document)


def name_calls_apart(document: JsonObject, copy: Location) -> None:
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
        return changed(document, "change", (*self.path, self.kind))
