"""Turns the body of a call into another kind, keeping what it says."""

import json
from typing import Any
from urllib.parse import parse_qs

from statedeck.definition.command_fields import Kind
from statedeck.design.values import read_typed
from statedeck.errors import InvalidArgumentError


def converted(body: Any, old: Kind, new: Kind) -> Any:
    if new == "template" and old == "form" and isinstance(body, dict):
        fields = ((name, value if isinstance(value, list) else [value]) for name, value in body.items())
        return "&".join(f"{name}={_as_text(each)}" for name, values in fields for each in values)
    if new == "template":
        return _as_text(body)
    if old == "template" and isinstance(body, str):
        body = _read(body)
    if new == "form" and not isinstance(body, dict):
        raise InvalidArgumentError("A form is names with values, and this body has none. Clear it first.")
    return body


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=2)


def _read(text: str) -> Any:
    """As JSON or as a form's fields if it is either, and otherwise as itself."""
    try:
        return read_typed(text, "body")
    except InvalidArgumentError:
        if "<" in text or not all("=" in field for field in text.split("&")):
            return text
    fields = parse_qs(text.strip(), keep_blank_values=True)
    return {name: values if values[1:] else values[0] for name, values in fields.items()}
