"""Edits of commands."""

import re
from collections.abc import Set

from statedeck.data import JsonObject
from statedeck.definition.command_types import command_type
from statedeck.design import document as doc
from statedeck.design.bodies import converted
from statedeck.design.edits.base import Edit, Edited, Path, changed
from statedeck.design.edits.paths import Append
from statedeck.errors import InvalidArgumentError
from statedeck.text import Location, quote


class AddCommand(Edit, frozen=True):
    """Numbers its name if another command has that, since a scenario answers a command by its name."""

    path: Path
    command: JsonObject

    def apply(self, document: JsonObject) -> Edited:
        name = doc.free_name(str(self.command.get("name", "command")), doc.command_names(document), "")
        return Append(self.path, self.command | {"name": name}).apply(document)


def name_calls_apart(document: JsonObject, copies: Set[Location]) -> None:
    taken = doc.command_names(document)
    for at in doc.commands_in(document):
        command = doc.members(document, at)
        is_copied = any(at[:length] in copies for length in range(len(at)))
        if is_copied and any(not each.is_pure for each in map(command_type, command) if each):
            command["name"] = doc.free_name(re.sub(r"(?<=\D)\d+$", "", str(command.get("name"))), taken, "")
            taken.add(command["name"])


class ChangeBody(Edit, frozen=True):
    """Makes the body of the config at `path` one of another kind. `kind` is that body's key."""

    path: Path
    kind: str

    def apply(self, document: JsonObject) -> Edited:
        found = command_type(self.path[-1])
        kinds = {each.key: each.kind for each in found.config_fields() if each.body} if found else {}
        if self.kind not in kinds:
            raise InvalidArgumentError(f"This command cannot have a body of the kind {quote(self.kind)}.")
        call = doc.container(document, self.path)
        old = next((key for key in kinds if key in call), None)
        if old is not None and old != self.kind and call[old] not in ("", {}):
            body = converted(call[old], kinds[old], kinds[self.kind])
            doc.rename_key(document, (*self.path, old), self.kind)
            call[self.kind] = body
        elif old != self.kind:
            call.pop(str(old), None)
            call[self.kind] = "" if kinds[self.kind] == "template" else {}
        return changed(document, "change", (*self.path, self.kind))
