"""Subcommands that take a definition file."""

import sys
from pathlib import Path
from typing import Literal

import click

from statedeck import definition as definitions
from statedeck import limits
from statedeck.cli.options import (
    app_option,
    caller,
    json_option,
    load_app,
    print_json,
    print_line,
    with_runtime,
)
from statedeck.definition import Finding, Source, load_definition, read_text
from statedeck.definition.reading import file_content, syntax_of_file
from statedeck.errors import WorkflowDefinitionError
from statedeck.operations.reporting.documents import finding_document, published_document, validation_document
from statedeck.runtime import Runtime
from statedeck.text import quote

_DIAGRAM_FORMATS = ("svg", "png", "pdf", "dot", "mermaid")
_FORMAT_OF_SUFFIX = {".gv": "dot", ".mmd": "mermaid"} | {f".{name}": name for name in _DIAGRAM_FORMATS}


def read(file: str) -> Source:
    content = _content(file)
    return content if isinstance(content, Source) else read_text(content, syntax_of_file(file))


def read_any_format(file: str, may_import: bool = True) -> Source:
    """Imports a file that is not a definition already, and tells on standard error what that changed.

    Without `may_import`, it refuses such a file by the name of its format.
    """
    if isinstance(content := _content(file), Source):
        return content
    own = read_text(content, syntax_of_file(file))
    if isinstance(own.data, dict) and "initialState" in own.data:
        return own
    from statedeck.formats import changes_behaviour, import_definition

    try:
        document, format_name, report = import_definition(content, None if file == "-" else file)
    except WorkflowDefinitionError as error:
        return Source(errors=list(error.findings), readable=False)
    if format_name in ("JSON", "YAML"):
        return own
    if not may_import:
        raise click.ClickException(
            f"{quote(file)} is {format_name}. Make a definition of it with `statedeck convert --to yaml`, "
            "read what that changed, and use the result."
        )
    for entry in report:
        print_findings(file, "behaviour" if changes_behaviour(entry) else "note", [entry], err=True)
    return Source(document)


def _content(file: str) -> bytes | Source:
    return sys.stdin.buffer.read(limits.DEFINITION_BYTES + 1) if file == "-" else file_content(file)


def write(content: bytes, output: Path | None) -> None:
    if output is None:
        click.echo(content, nl=False)
        return
    try:
        output.write_bytes(content)
    except OSError as error:
        raise click.ClickException(f"Cannot write {quote(output)}: {error.strerror}.") from error


def print_findings(file: str, severity: str, findings: list[Finding], err: bool = False) -> None:
    for finding in findings:
        position = f":{finding.line}:{finding.column}" if finding.line else ""
        path = f"{finding.path}: " if finding.path else ""
        print_line(f"{file}{position}: {severity}: {path}{finding.message}", err=err)


output_option = click.option(
    "-o", "--output", type=click.Path(path_type=Path), help="Write to this file, not to standard output."
)


@click.command()
@click.argument("files", nargs=-1, required=True)
@app_option
@json_option
def validate(files: tuple[str, ...], app: str | None, as_json: bool) -> None:
    """Check definitions, in any format that convert reads. With --app, check their handler names too."""
    check = definitions.validate if app is None else load_app(app).validate
    results = [(file, check(read_any_format(file))) for file in files]
    if as_json:
        print_json([{"file": file, **validation_document(result)} for file, result in results])
    for file, result in () if as_json else results:
        print_findings(file, "error", result.errors)
        print_findings(file, "warning", result.warnings)
        if result.valid:
            print_line(f"{file}: valid")
    if not all(result.valid for _, result in results):
        raise SystemExit(1)


@click.command()
@click.argument("file")
@click.option(
    "--format",
    "file_format",
    type=click.Choice(_DIAGRAM_FORMATS, case_sensitive=False),
    help="[default: from the output's name, else svg]",
)
@output_option
@click.option("--direction", type=click.Choice(["TB", "LR"], case_sensitive=False), default="TB")
@click.option("--commands", is_flag=True, help="Show command names.")
@click.option("--unfold", is_flag=True, help="Draw an event that many states share as separate arrows.")
@click.option("--collapse", multiple=True, metavar="STATE", help="Draw this parent as one box. Repeatable.")
def diagram(
    file: str,
    file_format: str | None,
    output: Path | None,
    direction: Literal["TB", "LR"],
    commands: bool,
    unfold: bool,
    collapse: tuple[str, ...],
) -> None:
    """Draw a definition, in any format that convert reads. Needs no database."""
    from statedeck.diagram import View
    from statedeck.operations.authoring.exports import export

    if file_format is None:
        file_format = _FORMAT_OF_SUFFIX.get(output.suffix.lower() or ".svg") if output else "svg"
    if file_format is None:
        raise click.UsageError(f"Cannot tell the format from {quote(output)}. Give --format.")
    if output is None and file_format in ("png", "pdf") and sys.stdout.isatty():
        raise click.UsageError(f"A terminal cannot show {file_format}. Give -o FILE.")
    definition = load_definition(read_any_format(file))
    for name in collapse:
        if name not in definition.states or not definition.states[name].children:
            raise click.UsageError(f"There is no state {quote(name)} with others inside it to collapse.")
    view = View(direction, commands, unfold, collapsed=frozenset(collapse))
    write(export(definition, file_format, view), output)


@click.command()
@click.argument("file")
@click.option("--note", help="Why this version exists.")
@json_option
@with_runtime
def publish(runtime: Runtime, file: str, note: str | None, as_json: bool) -> None:
    """Store a definition as a workflow's next version, and warn of what may keep it from running."""
    from statedeck.operations.authoring import publishing
    from statedeck.operations.authoring.deployment_checks import validate_here

    source = read_any_format(file, may_import=False)
    published = publishing.publish(runtime, source, note, caller())
    warnings = validate_here(runtime, source).warnings
    print_findings(file, "warning", warnings, err=True)
    name, version = quote(published.definition.name), published.definition.version
    if as_json:
        print_json(published_document(published) | {"warnings": list(map(finding_document, warnings))})
    elif published.created:
        print_line(f"Published {name} as version {version}.")
    else:
        print_line(f"Version {version} of {name} already has these rules. Nothing changed.")
