"""The form that an event's `input` schema gives an operator. The runtime checks what comes of it."""

from collections.abc import Mapping
from typing import Any, NamedTuple, cast, get_args

from statedeck import InvalidArgumentError
from statedeck.data import JsonObject, decode, encode
from statedeck.design.values import Kind, as_typed, read_typed
from statedeck.json_text import parse_value
from statedeck.text import quote

FIELD_PREFIX = "input."
_KINDS: dict[str, Kind] = {"string": "text", "number": "number", "integer": "number"}


class Field(NamedTuple):
    """`form_name` carries the kind, so that a post reads the same after the instance has moved on."""

    form_name: str
    label: str
    kind: Kind
    required: bool
    default: str
    description: str
    choices: list[tuple[str, str]]


def input_fields(schema: JsonObject | None) -> list[Field]:
    """Empty if the schema asks for more than a set of named fields. The operator then types JSON."""
    schema = decode(encode(schema or {}))
    properties, required = schema.get("properties", {}), schema.get("required", [])
    is_composed = any(key in schema for key in ("$ref", "allOf", "anyOf", "oneOf", "if"))
    if is_composed or not set(required) <= properties.keys():
        return []
    return [
        _field(name, rules if isinstance(rules, dict) else {}, name in required)
        for name, rules in properties.items()
    ]


def _field(name: str, rules: JsonObject, required: bool) -> Field:
    kind: Kind = _KINDS.get(str(rules.get("type")), "json")
    choices = [(as_typed(value, "any"), as_typed(value, "text")) for value in rules.get("enum", [])]
    if rules.get("type") == "boolean":
        choices = choices or [("true", "yes"), ("false", "no")]
    kind = "any" if choices else kind
    default = as_typed(rules["default"], kind) if "default" in rules else ""
    label, description = rules.get("title") or name, rules.get("description", "")
    return Field(f"{FIELD_PREFIX}{kind}.{name}", label, kind, required, default, description, choices)


def subject_from(form: Mapping[str, str]) -> Any:
    """A field left blank is left out."""
    fields = {
        key.removeprefix(FIELD_PREFIX): text for key, text in form.items() if key.startswith(FIELD_PREFIX)
    }
    if not fields:
        return parse_value(form.get("subject", ""), "Subject")
    subject = {}
    for key, text in fields.items():
        kind, _, name = key.partition(".")
        if text.strip() and kind in get_args(Kind):
            try:
                subject[name] = read_typed(text, cast(Kind, kind))
            except InvalidArgumentError as error:
                raise InvalidArgumentError(f"Field {quote(name)}: {error}") from error
    return subject
