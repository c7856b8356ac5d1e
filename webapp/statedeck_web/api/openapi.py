"""Writes the OpenAPI document from the routes' own declarations."""

import functools
import re
from http import HTTPStatus
from importlib.metadata import version
from typing import Annotated, Any

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType

from statedeck.data import JsonObject
from statedeck_web import idempotency
from statedeck_web.api.definitions import Finding
from statedeck_web.api.routing import OPERATIONS, UUID_PARAMETERS, Operation, route
from statedeck_web.mount import link

_REFERENCE = "#/components/schemas/{name}"
_INTRODUCTION = "Times are ISO 8601 in UTC. Values under secret-looking keys are masked in instance data."
_IDEMPOTENCY_KEY: JsonObject = {
    "name": idempotency.HEADER,
    "in": "header",
    "required": False,
    "description": "A new random text for each request, such as a UUID. A repeat with the same key does "
    "nothing and gets the first answer, or 409 while the first still runs. Another request with it gets 422. "
    "After a refusal or a fault, a repeat tries again. An answer is kept for at least 24 hours.",
    "schema": {"type": "string", "minLength": 1, "maxLength": idempotency.LONGEST_KEY, "pattern": "^[!-~]+$"},
}


class Error(Struct, rename="camel"):
    status_code: int
    error: str
    message: str
    findings: Annotated[list[Finding], Meta(description="What is wrong with a definition.")] | UnsetType = (
        UNSET
    )
    uuid: Annotated[str, Meta(description="The instance that already has the key.")] | UnsetType = UNSET
    command: Annotated[str, Meta(description="The command that failed.")] | UnsetType = UNSET
    code: Annotated[str | None, Meta(description="The failed command's code.")] | UnsetType = UNSET


@route("GET", "/openapi.json", "public", JsonObject)
def get_openapi() -> JsonObject:
    """Read this document"""
    return _document() | {
        "servers": [{"url": link("api.get_openapi").removesuffix("/api/openapi.json") or "/"}]
    }


@functools.cache
def _document() -> JsonObject:
    types = list(
        dict.fromkeys([Error, *(kind for each in OPERATIONS for kind in (each.reply, each.body) if kind)])
    )
    references, components = msgspec.json.schema_components(types, ref_template=_REFERENCE)
    schemas = dict(zip(types, references, strict=True))
    paths: dict[str, JsonObject] = {}
    for operation in OPERATIONS:
        paths.setdefault(f"/api{operation.path}", {})[operation.method.lower()] = _describe(
            operation, schemas
        )
    return {
        "openapi": "3.1.0",
        "info": {"title": "Statedeck", "version": version("statedeck"), "description": _INTRODUCTION},
        "paths": paths,
        "components": {
            "schemas": components,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _describe(operation: Operation, schemas: dict[Any, JsonObject]) -> JsonObject:
    def content(kind: Any) -> JsonObject:
        return {"content": {"*/*": {}} if kind is bytes else {"application/json": {"schema": schemas[kind]}}}

    responses = {
        str(code): {"description": HTTPStatus(code).phrase, **content(operation.reply)}
        for code in operation.statuses
    }
    described: JsonObject = {
        "operationId": operation.view.__name__,
        "summary": operation.view.__doc__,
        "parameters": _parameters(operation) + ([] if operation.method == "GET" else [_IDEMPOTENCY_KEY]),
        "responses": responses | {"default": {"description": "A refusal or a fault", **content(Error)}},
    }
    if operation.role != "public":
        described |= {"description": f"Needs the role {operation.role}.", "security": [{"token": []}]}
    if operation.body:
        described["requestBody"] = {"required": _needs_body(operation.body), **content(operation.body)}
    return described


def _needs_body(kind: Any) -> bool:
    """No body reads as an empty object, which does for a shape whose fields all have defaults."""
    is_shape = isinstance(kind, type) and issubclass(kind, Struct)
    return not is_shape or any(field.required for field in msgspec.structs.fields(kind))


def _parameters(operation: Operation) -> list[JsonObject]:
    in_path = [
        {
            "name": name,
            "in": "path",
            "required": True,
            "schema": {"type": "string"} | ({"format": "uuid"} if name in UUID_PARAMETERS else {}),
        }
        for name in re.findall(r"{(\w+)}", operation.path)
    ]
    query = msgspec.json.schema_components([operation.query])[1][operation.query.__name__]
    # A query has no null: leaving a parameter out is the way to unset it.
    return in_path + [
        {
            "name": name,
            "in": "query",
            "required": name in query["required"],
            "schema": next(each for each in schema.get("anyOf", [schema]) if each.get("type") != "null"),
        }
        for name, schema in query["properties"].items()
    ]
