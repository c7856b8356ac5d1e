"""The definition format: reading it, checking it and the model that the engine runs."""

from statedeck.definition.data_flow import Known, known_at
from statedeck.definition.editor_schema import format_schema
from statedeck.definition.findings import Finding, ValidationResult
from statedeck.definition.hashing import content_hash
from statedeck.definition.loading import (
    DefinitionInput,
    Inspection,
    check_publishable,
    inspect_source,
    load_definition,
    validate,
)
from statedeck.definition.model import (
    ON_ENTER,
    Branch,
    Definition,
    HandlerRef,
    HttpCall,
    Start,
    State,
    Timeout,
    Transition,
)
from statedeck.definition.schedule import Schedule
from statedeck.definition.source import Source, read_file, read_json, read_text
from statedeck.definition.templates import Secret, Template, parse_template

__all__ = [
    "ON_ENTER",
    "Branch",
    "Definition",
    "DefinitionInput",
    "Finding",
    "HandlerRef",
    "HttpCall",
    "Inspection",
    "Known",
    "Schedule",
    "Secret",
    "Source",
    "Start",
    "State",
    "Template",
    "Timeout",
    "Transition",
    "ValidationResult",
    "check_publishable",
    "content_hash",
    "format_schema",
    "inspect_source",
    "known_at",
    "load_definition",
    "parse_template",
    "read_file",
    "read_json",
    "read_text",
    "validate",
]
