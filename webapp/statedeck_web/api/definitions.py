"""Routes about definitions, which are never masked."""

from typing import Annotated, Any, Literal

from flask import Response, request
from msgspec import Meta

from statedeck import InvalidArgumentError, limits
from statedeck.data import JsonObject
from statedeck.definition import Source, read_text
from statedeck.diagram import View
from statedeck.operations.authoring.deployment_checks import validate_here
from statedeck.operations.authoring.exports import FORMATS, export, losses
from statedeck.operations.authoring.publishing import publish
from statedeck.operations.authoring.versions import version_numbers
from statedeck.operations.reporting.documents import (
    finding_document,
    published_document,
    to_document,
    validation_document,
)
from statedeck.records import DefinitionVersion
from statedeck.runtime import Published
from statedeck_web.access import caller
from statedeck_web.api.routing import Shape, route
from statedeck_web.mount import current_runtime
from statedeck_web.rendering import download, json_response

DefinitionDocument = Annotated[JsonObject, Meta(description="A definition, as JSON or YAML.")]


class VersionChoice(Shape):
    version: (
        Annotated[int, Meta(ge=1, le=limits.INTEGER, description="By default the current one.")] | None
    ) = None


class ExportChoice(VersionChoice):
    format: Literal["svg", "png", "pdf", "dot", "mermaid", "xstate", "scxml", "json", "yaml"] = "svg"
    direction: Literal["TB", "LR"] = "TB"
    commands: bool = False
    unfold: bool = False
    collapsed: Annotated[str, Meta(description="The parents to draw as one box, one name a line.")] = ""


class NotationChoice(VersionChoice):
    format: Literal["mermaid", "xstate", "scxml"] = "mermaid"
    commands: bool = False


class PublishOptions(Shape):
    note: Annotated[str, Meta(description="Why this version exists.")] | None = None


class Workflow(Shape):
    name: str
    version: int


class Finding(Shape):
    path: str
    message: str
    line: int | None
    column: int | None


class Publication(Workflow):
    content_hash: str
    created: bool
    warnings: list[Finding]


class Validation(Shape):
    valid: bool
    errors: list[Finding]
    warnings: list[Finding]


def publication(published: Published, source: Source | None = None) -> JsonObject:
    """With the `source` that was published, each warning has its line in it."""
    found = validate_here(current_runtime(), source or Source(published.definition.to_dict()))
    return published_document(published) | {"warnings": list(map(finding_document, found.warnings))}


def _posted_definition() -> Source:
    return read_text(request.get_data(), "yaml" if request.mimetype.endswith("yaml") else None)


@route("GET", "/definitions", "viewer", list[Workflow])
def list_definitions() -> list[JsonObject]:
    """List the workflows, each with its current version"""
    runtime = current_runtime()
    runtime.catalog.ensure_initialized()
    return [{"name": name, "version": numbers[-1]} for name, numbers in version_numbers(runtime).items()]


@route("POST", "/definitions", "author", Publication, 201, 200, raw_body=DefinitionDocument)
def publish_definition(query: PublishOptions) -> Response:
    """Publish a definition: 201 for a new version, 200 if it is there unchanged"""
    source = _posted_definition()
    if not source.readable:
        raise InvalidArgumentError(f"The body: {source.errors[0]}")
    published = publish(current_runtime(), source, query.note, caller())
    return json_response(publication(published, source), 201 if published.created else 200)


@route("POST", "/validations", "author", Validation, raw_body=DefinitionDocument)
def validate_definition() -> JsonObject:
    """Check a definition, and store nothing"""
    return validation_document(validate_here(current_runtime(), _posted_definition()))


@route("GET", "/definitions/{name}", "viewer", DefinitionDocument)
def get_definition(name: str, query: VersionChoice) -> Response:
    """Read a definition as it was published"""
    return Response(current_runtime().get_definition(name, query.version).source, mimetype="application/json")


@route("GET", "/definitions/{name}/versions", "viewer", list[DefinitionVersion])
def list_versions(name: str) -> list[Any]:
    """List a workflow's versions"""
    runtime = current_runtime()
    return [
        to_document(runtime, each)
        for each in runtime.list_definition_versions(runtime.get_definition(name).name)
    ]


@route("GET", "/definitions/{name}/export", "viewer", bytes)
def export_definition(name: str, query: ExportChoice) -> Response:
    """Download a definition or its diagram"""
    definition = current_runtime().get_definition(name, query.version)
    collapsed = frozenset(query.collapsed.split("\n"))
    content = export(
        definition, query.format, View(query.direction, query.commands, query.unfold, collapsed=collapsed)
    )
    _, suffix, media_type = FORMATS[query.format]
    return download(content, f"{name}-v{definition.version}", suffix, media_type)


@route("GET", "/definitions/{name}/export/losses", "viewer", list[Finding])
def list_export_losses(name: str, query: NotationChoice) -> list[JsonObject]:
    """List what an export leaves out or changes"""
    definition = current_runtime().get_definition(name, query.version)
    return list(map(finding_document, losses(definition, query.format, query.commands)))
