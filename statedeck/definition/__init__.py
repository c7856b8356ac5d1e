"""The definition format: reading it, checking it and the model that the engine runs."""

from statedeck.definition.command_config import CommandConfig
from statedeck.definition.data_flow import Known, known_at
from statedeck.definition.editor_schema import format_schema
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
    ALWAYS,
    ON_DONE,
    ON_ENTER,
    ON_EXIT,
    Branch,
    Definition,
    HandlerRef,
    State,
    Timeout,
    Transition,
)
from statedeck.definition.reading import read_file, read_text
from statedeck.definition.schedule import Schedule
from statedeck.definition.source import Source, read_json
from statedeck.definition.templates import Secret, Template, parse_template
from statedeck.findings import Finding, ValidationResult

__all__ = [
    "ALWAYS",
    "ON_DONE",
    "ON_ENTER",
    "ON_EXIT",
    "Branch",
    "CommandConfig",
    "Definition",
    "DefinitionInput",
    "Finding",
    "HandlerRef",
    "Inspection",
    "Known",
    "Schedule",
    "Secret",
    "Source",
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
