"""Tells which format a text is in, and reads it."""

from typing import NamedTuple

from statedeck.data import JsonObject
from statedeck.definition import Finding, read_text
from statedeck.errors import WorkflowDefinitionError


class Imported(NamedTuple):
    document: JsonObject
    format_name: str
    report: list[Finding]


def import_definition(content: str | bytes, filename: str | None = None) -> Imported:
    source = read_text(content)
    if source.errors or not isinstance(source.data, dict):
        message = str(source.errors[0]) if source.errors else "This is not a definition."
        raise WorkflowDefinitionError(None, message, source.errors)
    return Imported(source.data, "JSON" if content.lstrip()[:1] in ("{", b"{") else "YAML", [])
