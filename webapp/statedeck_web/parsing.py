"""Reads a request's query or body into a declared shape, or refuses it by field."""

from collections.abc import Collection, Mapping
from typing import Any, Literal, TypeVar, get_args, get_origin

import msgspec
from flask import request

from statedeck import InvalidArgumentError
from statedeck.data import snapshot
from statedeck.json_text import parse_json
from statedeck.text import describe_type, did_you_mean, quote, quote_all

S = TypeVar("S", bound=msgspec.Struct)


def read_query(shape: type[S], *, known_only: bool = False, apart: Collection[str] = ()) -> S:
    """`known_only` passes over other parameters, for a page that reads its query in parts.

    `apart` names the only ones to pass over, which the caller reads itself.
    """
    names = shape.__struct_encode_fields__
    given = {}
    for name, values in request.args.lists():
        if name in apart or (known_only and name not in names):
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
    for name, value in given.items():  # Python also reads NaN, and text that is not Unicode.
        snapshot(value, name)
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
        field = field.rstrip("`")
        subject = f"The {place}'s field {quote(field)}" if field else f"The {place}"
        choices = _choices(shape, field)
        fault = f"must be one of {quote_all(choices)}" if choices else f"is not valid. {cause}"
        raise InvalidArgumentError(f"{subject} {fault}.") from error


def _choices(shape: type[S], name: str) -> list[str]:
    """The words that a field is limited to, if it is."""
    kinds = [field.type for field in msgspec.structs.fields(shape) if field.encode_name == name]
    options = [option for kind in kinds for option in (kind, *get_args(kind))]
    return [word for option in options if get_origin(option) is Literal for word in get_args(option)]
