"""Declares an API route once, for routing, parsing, access and OpenAPI alike."""

import inspect
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from flask import Blueprint, Response
from msgspec import Struct

from statedeck import InvalidArgumentError
from statedeck.runtime.arguments import as_uuid
from statedeck.text import quote
from statedeck_web.access import Requirement, requires
from statedeck_web.parsing import read_body, read_query
from statedeck_web.rendering import json_response

V = TypeVar("V", bound=Callable[..., Any])

UUID_PARAMETERS = ("uuid", "execution")

routes = Blueprint("api", __name__, url_prefix="/api")


class Shape(Struct, rename="camel", forbid_unknown_fields=True, kw_only=True):
    """A body or a query. With no fields of its own, it is one that must be empty."""


class Operation(NamedTuple):
    method: str
    path: str
    role: Requirement
    reply: Any
    statuses: tuple[int, ...]
    view: Callable[..., Any]
    query: type[Struct]
    body: Any


OPERATIONS: list[Operation] = []


def route(
    method: str, path: str, role: Requirement, reply: Any, *statuses: int, raw_body: Any = None
) -> Callable[[V], V]:
    """The view's `query` and `body` arguments are parsed by their annotations; its docstring is the summary.

    It returns a document, which is sent with the first of `statuses`, or a Response.
    """

    def declare(view: V) -> V:
        shapes = inspect.get_annotations(view)
        operation = Operation(
            method,
            path,
            role,
            reply,
            statuses or (200,),
            view,
            shapes.get("query", Shape),
            shapes.get("body", raw_body),
        )

        def call(**arguments: Any) -> Response:
            for name in UUID_PARAMETERS:
                if name in arguments and as_uuid(arguments[name]) is None:
                    raise InvalidArgumentError(f"{quote(arguments[name])} is not a UUID.")
            query = read_query(operation.query)
            if "query" in shapes:
                arguments["query"] = query
            if "body" in shapes:
                arguments["body"] = read_body(operation.body)
            result = view(**arguments)
            return result if isinstance(result, Response) else json_response(result, operation.statuses[0])

        vars(call).update(vars(view))  # What other decorators declared, such as `has_receipts`.
        rule = path.replace("{", "<statedeck_name:").replace("}", ">")
        routes.add_url_rule(rule, view.__name__, requires(role)(call), methods=[method])
        OPERATIONS.append(operation)
        return view

    return declare
