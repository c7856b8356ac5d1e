"""Reads a request's query or body into a declared shape, or refuses it by field."""

from collections.abc import Mapping
from typing import Any, TypeVar

import msgspec
from flask import request

from statedeck import InvalidArgumentError
from statedeck.design.values import parse_json
from statedeck.text import describe_type, did_you_mean, quote, quote_all

S = TypeVar("S", bound=msgspec.Struct)


def read_query(shape: type[S], *, known_only: bool = False) -> S:
    """`known_only` passes over other parameters, for a page that reads its query in parts."""
    names = shape.__struct_encode_fields__
    given = {}
    for name, values in request.args.lists():
        if known_only and name not in names:
            continue
        if len(values) > 1:
            raise InvalidArgumentError(f"The query gives {quote(name)} more than once.")
        if values[0] or name not in names:  # A form sends its empty fields too.
            given[name] = values[0]
    return _convert(given, shape, "query", strict=False)


def read_body(shape: type[S]) -> S:
    content = request.get_data()
    given = parse_json(content, "The body") if content.strip() else {}
    if not isinstance(given, dict):
        raise InvalidArgumentError(f"The body must be a JSON object, not {describe_type(given)}.")
    return _convert(given, shape, "body", strict=True)


def _convert(given: Mapping[str, Any], shape: type[S], place: str, strict: bool) -> S:
    names = shape.__struct_encode_fields__
    if (unknown := next((name for name in given if name not in names), None)) is not None:
        advice = did_you_mean(unknown, names) or f" It takes {quote_all(names) or 'none'}."
        raise InvalidArgumentError(f"The {place} has an unknown field {quote(unknown)}.{advice}")
    try:
        return msgspec.convert(given, shape, strict=strict)
    except (msgspec.ValidationError, UnicodeError) as error:
        cause, _, field = str(error).partition(" - at `$.")
        subject = f"The {place}'s field {quote(field.rstrip('`'))}" if field else f"The {place}"
        raise InvalidArgumentError(f"{subject} is not valid. {cause}.") from error
