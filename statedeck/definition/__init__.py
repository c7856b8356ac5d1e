"""The definition format: reading it, checking it and the model that the engine runs."""

from statedeck.definition.editor_schema import format_schema
from statedeck.definition.findings import Finding, ValidationResult
from statedeck.definition.hashing import content_hash
from statedeck.definition.loading import (
    DefinitionInput,
    Inspection,
    inspect_source,
    load_definition,
    validate,
)
from statedeck.definition.model import ON_ENTER, Branch, Definition, HandlerRef, State, Timeout, Transition
from statedeck.definition.source import Source, read_file, read_json, read_text

__all__ = [
    "ON_ENTER",
    "Branch",
    "Definition",
    "DefinitionInput",
    "Finding",
    "HandlerRef",
    "Inspection",
    "Source",
    "State",
    "Timeout",
    "Transition",
    "ValidationResult",
    "content_hash",
    "format_schema",
    "inspect_source",
    "load_definition",
    "read_file",
    "read_json",
    "read_text",
    "validate",
]
