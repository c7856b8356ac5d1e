"""The subcommand that turns one format into another."""

from functools import partial
from pathlib import Path

import click

from statedeck import limits
from statedeck.cli.definitions import output_option, print_findings, write
from statedeck.definition import Source, load_definition, read_text, validate
from statedeck.definition.source import Syntax
from statedeck.errors import WorkflowDefinitionError
from statedeck.text import quote

_SYNTAX_OF_FORMAT: dict[str, Syntax] = {"JSON": "json", "YAML": "yaml"}


@click.command()
@click.argument("file")
@click.option(
    "--to",
    "target",
    required=True,
    type=click.Choice(["json", "yaml", "mermaid", "xstate", "scxml"], case_sensitive=False),
)
@output_option
def convert(file: str, target: str, output: Path | None) -> None:
    """Convert between JSON, YAML, Mermaid, XState and SCXML.

    XState is read from JSON, JavaScript (.js) or TypeScript (.ts), which is never run, and is written as
    JSON. What was left out or changed goes to standard error. FILE may be - for standard input.
    """
    from statedeck import formats
    from statedeck.diagram import View
    from statedeck.operations.authoring import exports

    content, tell = _read(file), partial(print_findings, file, err=True)
    try:
        document, format_name, report = formats.import_definition(content, None if file == "-" else file)
    except WorkflowDefinitionError as error:
        tell("error", error.findings)
        raise SystemExit(1) from error
    tell("behaviour", [entry for entry in report if formats.changes_behaviour(entry)])
    tell("note", [entry for entry in report if not formats.changes_behaviour(entry)])
    # Findings can point at lines only where the file is the definition itself.
    syntax = _SYNTAX_OF_FORMAT.get(format_name)
    source = Source(document, find_positions=lambda: read_text(content, syntax).positions if syntax else {})
    result = validate(source)
    tell("error", result.errors)
    tell("warning", result.warnings)

    if target in exports.WRITERS:
        # An invalid result is written too, since it is the place to make the repair.
        write(exports.WRITERS[target](document).encode(), output)
    elif result.valid:
        definition = load_definition(document)
        tell("note", [source.locate(loss) for loss in exports.losses(definition, target)])
        write(exports.export(definition, target, View()), output)
    if not result.valid:
        raise SystemExit(1)


def _read(file: str) -> bytes:
    try:
        with click.open_file(file, "rb") as stream:
            content: bytes = stream.read(limits.DEFINITION_BYTES + 1)
    except OSError as error:
        raise click.ClickException(f"Cannot read {quote(file)}: {error.strerror}.") from error
    return content
