"""Checks that an event's `input` is a JSON Schema that can be applied offline and in bounded time."""

from collections.abc import Iterator
from functools import lru_cache
from graphlib import CycleError, TopologicalSorter
from typing import Any
from urllib.parse import unquote

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

from statedeck import limits
from statedeck.data import JsonObject, decode
from statedeck.definition.patterns import pattern_fault
from statedeck.text import Location, did_you_mean, printable, quote, quote_all, shorten

SchemaFault = tuple[Location, str]

_HOLDS_ONE = {"items", "contains", "additionalProperties", "propertyNames", "not", "if", "then", "else"}
_HOLDS_LIST = {"allOf", "anyOf", "oneOf", "prefixItems"}
_HOLDS_NAMED = {"properties", "patternProperties", "dependentSchemas", "$defs", "definitions"}
# These apply a schema to the same value, so a loop through them would never get any further into it.
_IN_PLACE = {"allOf", "anyOf", "oneOf", "not", "if", "then", "else", "dependentSchemas"}
_UNSUPPORTED = {
    "unevaluatedProperties": '"additionalProperties"',
    "unevaluatedItems": '"items"',
    "additionalItems": '"prefixItems" and "items"',
    "dependencies": '"dependentRequired" or "dependentSchemas"',
    "$dynamicRef": '"$ref"',
    "$recursiveRef": '"$ref"',
}
_TYPES = ("object", "array", "string", "number", "integer", "boolean", "null")
_META = Draft202012Validator(Draft202012Validator.META_SCHEMA)


def subschemas(schema: Any, at: Location = ()) -> Iterator[tuple[Location, Any]]:
    """The schema and every schema inside it, each with its location."""
    yield at, schema
    for step, child in _children(schema):
        yield from subschemas(child, (*at, *step))


def _children(schema: Any) -> Iterator[tuple[Location, Any]]:
    for key, value in schema.items() if isinstance(schema, dict) else ():
        if key in _HOLDS_ONE:
            yield (key,), value
        elif key in _HOLDS_LIST:
            yield from (((key, index), child) for index, child in enumerate(value))
        elif key in _HOLDS_NAMED:
            yield from (((key, name), child) for name, child in value.items())


@lru_cache(maxsize=512)
def schema_faults(encoded: bytes) -> tuple[SchemaFault, ...]:
    """Cached by text, since the designer validates the whole definition at every edit."""
    if len(encoded) > limits.INPUT_SCHEMA_BYTES:
        return (((), f"This schema is over the limit of {limits.INPUT_SCHEMA_BYTES // 1024} KB."),)
    schema = decode(encoded)
    try:
        return tuple(_malformed(schema).items()) or tuple(_unusable(schema))
    except RecursionError:
        return (((), "This schema is nested too deeply."),)


def _malformed(schema: JsonObject) -> dict[Location, str]:
    faults = {}
    for error in _META.iter_errors(schema):
        cause = best_match([error])
        at = tuple(cause.absolute_path)
        if at[-1:] == ("type",) and isinstance(cause.instance, str) and cause.validator != "type":
            advice = did_you_mean(cause.instance, _TYPES) or f" The types are {quote_all(_TYPES)}."
            faults[at] = f"{quote(cause.instance)} is not a JSON Schema type.{advice}"
        else:
            faults[at] = f"This is not valid JSON Schema: {printable(shorten(cause.message))}."
    return faults


def _unusable(root: JsonObject) -> Iterator[SchemaFault]:
    parts = dict(subschemas(root))
    by_pointer = {_pointer(at): at for at in parts}
    applies = TopologicalSorter[Location]()
    for at, schema in parts.items():
        if not isinstance(schema, dict):
            continue
        for key in schema:
            if key in _UNSUPPORTED:
                yield (*at, key), f"{quote(key)} is not supported. Use {_UNSUPPORTED[key]}."
        patterns: dict[Location, str] = {
            ("patternProperties", p): p for p in schema.get("patternProperties", ())
        }
        if "pattern" in schema:
            patterns["pattern",] = schema["pattern"]
        for step, pattern in patterns.items():
            if fault := pattern_fault(pattern):
                yield (*at, *step), fault
        applies.add(at, *((*at, *step) for step, _ in _children(schema) if step[0] in _IN_PLACE))
        if (reference := schema.get("$ref")) is None:
            continue
        if (target := by_pointer.get(unquote(reference))) is not None and reference.startswith("#"):
            applies.add(at, target)
        elif reference.startswith("#"):
            yield (*at, "$ref"), f'{quote(reference)} leads to no schema. Write one like "#/$defs/address".'
        else:
            yield (*at, "$ref"), 'Remote references are not followed. Copy the schema into "$defs".'
    try:
        applies.prepare()
    except CycleError:
        yield (), 'A "$ref" leads back to itself without going into a field or an item.'


def _pointer(at: Location) -> str:
    return "#" + "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in at)
