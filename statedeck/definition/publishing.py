"""Mistakes that keep a definition from becoming a new version, though the engine can run it.

A stored version was accepted by the release that stored it, so it must always load, migrate and replay. A
check that is stricter than an earlier release's therefore belongs here, and never in `shape` or `loops`.
"""

from collections.abc import Iterator, Sequence

from statedeck.data import JsonObject
from statedeck.definition.cron_mistakes import cron_errors
from statedeck.definition.data_flow import data_findings
from statedeck.definition.durable_warnings import config_findings
from statedeck.definition.model import Definition
from statedeck.findings import Finding, ValidationResult
from statedeck.text import Location

_BOUNDS = [
    ("minimum", "maximum"),
    ("minimum", "exclusiveMaximum"),
    ("exclusiveMinimum", "maximum"),
    ("exclusiveMinimum", "exclusiveMaximum"),
    *((f"min{what}", f"max{what}") for what in ("Length", "Items", "Properties", "Contains")),
]


def publishing_findings(definition: Definition, errors: Sequence[Finding] = ()) -> ValidationResult:
    """`errors` are those of the other checks, if `definition` is only the sound part of a document."""
    found = list(cron_errors(definition.schedule)) if definition.schedule else []
    found += config_findings(definition, errors, lambda config: config.check())
    for at, event in definition.declared_transitions():
        if event.input is not None:
            found += _crossed_bounds(event.input, (*at, "input"))
    # What an error took out of the sound part may be just what writes a key.
    if any(error.code != "unknown-handler" for error in errors):
        return ValidationResult(found, [])
    of_data = data_findings(definition)
    return ValidationResult(found + of_data.errors, of_data.warnings)


def _crossed_bounds(form: JsonObject, at: Location) -> Iterator[Finding]:
    # The schema library takes longer to import than all the rest, and most definitions do not need it.
    from statedeck.definition.input_schema import subschemas

    for place, schema in subschemas(form, at):
        if not isinstance(schema, dict):
            continue
        for low, high in (pair for pair in _BOUNDS if schema.keys() >= set(pair)):
            least, most = schema[low], schema[high]
            if least > most or (least == most and "exclusive" in low + high):
                message = f'"{low}" is {least} and "{high}" is {most}. Nothing can meet both.'
                yield Finding((*place, low), message, code="crossed-bounds", suggestion=high)
