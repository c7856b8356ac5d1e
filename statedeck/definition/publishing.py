"""Mistakes that keep a definition from becoming a new version, though the engine can run it.

A stored version was accepted by the release that stored it, so it must always load, migrate and replay. A
check that is stricter than an earlier release's therefore belongs here, and never in `shape` or `graph`.
"""

from collections.abc import Iterator, Sequence

from statedeck.definition.cron_mistakes import cron_errors
from statedeck.definition.durable_warnings import placed_commands
from statedeck.definition.findings import Finding
from statedeck.definition.model import FORM_MEDIA_TYPE, Definition, HttpCall
from statedeck.text import Location, quote


def publishing_errors(definition: Definition, errors: Sequence[Finding] = ()) -> list[Finding]:
    """`errors` are those of the other checks, if `definition` is only the sound part of a document."""
    found = list(cron_errors(definition.schedule)) if definition.schedule else []
    for at, command in placed_commands(definition, errors):
        if command.http is not None:
            found += _mislabelled_body(command.http, (*at, "http"))
    return found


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
