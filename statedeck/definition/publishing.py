"""Mistakes that keep a definition from becoming a new version, though the engine can run it.

A stored version was accepted by the release that stored it, so it must always load, migrate and replay. A
check that is stricter than an earlier release's therefore belongs here, and never in `shape` or `graph`.
"""

from collections.abc import Iterator, Sequence

from statedeck.data import JsonObject
from statedeck.definition.cron_mistakes import cron_errors
from statedeck.definition.data_flow import data_findings
from statedeck.definition.durable_warnings import placed_commands
from statedeck.definition.findings import Finding, ValidationResult
from statedeck.definition.model import FORM_MEDIA_TYPE, Definition, HttpCall
from statedeck.text import Location, quote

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
    for at, command in placed_commands(definition, errors):
        if command.http is not None:
            found += _mislabelled_body(command.http, (*at, "http"))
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


def _mislabelled_body(call: HttpCall, at: Location) -> Iterator[Finding]:
    header = next((value for name, value in call.headers if name.lower() == "content-type"), None)
    if header is None or header.parts != (header.text,):
        return
    media_type = header.text.partition(";")[0].strip().lower()
    if call.has_json and "json" not in media_type:
        instead = "form" if media_type == FORM_MEDIA_TYPE else "text"
        message = (
            f"This body is sent as JSON, but the Content-Type header calls it {quote(media_type)}. "
            f'Use "{instead}" in place of "json", or remove the header.'
        )
        yield Finding((*at, "json"), message, code="mislabelled-body", suggestion=instead)
    if call.form is not None and media_type != FORM_MEDIA_TYPE:
        message = (
            f"A form is sent URL-encoded, but the Content-Type header calls it {quote(media_type)}. "
            'Remove the header, or write the body out as "text".'
        )
        yield Finding((*at, "form"), message, code="mislabelled-body")
