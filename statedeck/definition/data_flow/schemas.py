"""What is known of a value, held as a JSON Schema. An empty one knows nothing."""

from collections.abc import Mapping, Sequence
from typing import Any

from statedeck.data import EMPTY, JsonObject

UNKNOWN: JsonObject = EMPTY
TYPE_WORDS = {
    "object": "an object",
    "array": "a list",
    "string": "text",
    "number": "a number",
    "integer": "a whole number",
    "boolean": "true or false",
    "null": "null",
}
# They are gone through at every read.
_MOST_CHOICES = 500
# Any of these may describe fields that "properties" does not list.
_WIDENING = ("patternProperties", "allOf", "anyOf", "oneOf", "if", "dependentSchemas", "$ref")


def of_type(name: str) -> JsonObject:
    return {"type": name}


def of_value(value: Any) -> JsonObject:
    """For a value that is written out, which often only holds the place of a fuller one."""
    if isinstance(value, dict):
        return open_object({key: of_value(member) for key, member in value.items()})
    return of_type(_type_of(value))


def open_object(fields: Mapping[str, JsonObject]) -> JsonObject:
    return {"type": "object", "properties": fields, "additionalProperties": True}


def _type_of(value: Any) -> str:
    match value:
        case None:
            return "null"
        case bool():
            return "boolean"
        case int() | float():
            return "number"
        case str():
            return "string"
    return "array" if isinstance(value, list) else "object"


def types_of(schema: JsonObject) -> frozenset[str]:
    """Empty if unknown. Null is left out, since it stands for a value of some other type that is absent."""
    named = schema.get("type") or [_type_of(each) for each in choices_of(schema)]
    types = [named] if isinstance(named, str) else named
    return frozenset("number" if each == "integer" else each for each in types if each != "null")


def choices_of(schema: JsonObject) -> Sequence[Any]:
    choices = [schema["const"]] if "const" in schema else schema.get("enum", [])
    return choices if len(choices) <= _MOST_CHOICES else []


def fields_of(schema: JsonObject) -> dict[str, JsonObject]:
    described = {name: _as_schema(each) for name, each in schema.get("properties", EMPTY).items()}
    return described | {name: UNKNOWN for name in schema.get("required", ()) if name not in described}


def field_of(schema: JsonObject, name: str) -> JsonObject | None:
    if name in schema.get("properties", EMPTY):
        return _as_schema(schema["properties"][name])
    return UNKNOWN if name in schema.get("required", ()) else None


def item_of(schema: JsonObject) -> JsonObject:
    return UNKNOWN if "prefixItems" in schema else _as_schema(schema.get("items"))


def _as_schema(subschema: Any) -> JsonObject:
    return subschema if isinstance(subschema, dict) else UNKNOWN


def lists_its_fields(schema: JsonObject) -> bool:
    """Whether it is a form, whose author expects no other fields, though JSON Schema may let them pass."""
    has_others = schema.get("additionalProperties", False) is not False or any(k in schema for k in _WIDENING)
    return bool(schema.get("properties")) and not has_others


def either(schemas: Sequence[JsonObject], with_fields: bool = False) -> JsonObject:
    """What is known of a value that fits one of them. Merging their fields takes longer."""
    schemas = list({id(each): each for each in schemas if each.get("type") != "null"}.values())
    if len(schemas) < 2:
        return schemas[0] if schemas else UNKNOWN
    merged: JsonObject = {}
    if all(map(types_of, schemas)):
        merged["type"] = sorted(frozenset().union(*map(types_of, schemas)))
    if all(map(choices_of, schemas)):
        merged["enum"] = [choice for each in schemas for choice in choices_of(each)]
    if with_fields and all("properties" in each for each in schemas):
        fields: dict[str, list[JsonObject]] = {}
        for name, field in (pair for each in schemas for pair in fields_of(each).items()):
            fields.setdefault(name, []).append(field)
        merged["properties"] = {name: either(each, with_fields) for name, each in fields.items()}
        if not all(map(lists_its_fields, schemas)):
            merged["additionalProperties"] = True
    return merged


def in_words(types: frozenset[str]) -> str:
    return " or ".join(words for name, words in TYPE_WORDS.items() if name in types)
