"""Applies an event's `input` schema to a subject, in bounded time and without quoting the subject."""

from collections.abc import Callable, Iterator
from contextvars import ContextVar
from fractions import Fraction
from functools import lru_cache
from typing import Any

from jsonschema import Draft202012Validator, ValidationError, validators
from referencing import Registry

from statedeck import limits
from statedeck.data import JsonObject, decode, encode
from statedeck.definition.data_flow.schemas import TYPE_WORDS
from statedeck.definition.expressions import Budget, Fault
from statedeck.definition.hashing import canonical_json
from statedeck.definition.input_schema import subschemas
from statedeck.definition.patterns import compile_pattern
from statedeck.text import Location, describe_type, printable, shorten

Errors = Iterator[ValidationError]
Keyword = Callable[[Any, Any, Any, Any], Errors | None]

_budget: ContextVar[Budget] = ContextVar("input_budget")
_STEPS_PER_KEYWORD = 4
_DEMANDS = {
    "required": "is required",
    "dependentRequired": "lacks a field that another one needs: {}",
    "additionalProperties": "is not a known field",
    "enum": "must be one of {}",
    "const": "must be {}",
    "minimum": "must be at least {}",
    "maximum": "must be at most {}",
    "exclusiveMinimum": "must be above {}",
    "exclusiveMaximum": "must be below {}",
    "multipleOf": "must be a multiple of {}",
    "minLength": "must have a length of at least {}",
    "maxLength": "must have a length of at most {}",
    "minItems": "must have a length of at least {}",
    "maxItems": "must have a length of at most {}",
    "uniqueItems": "must not hold the same item twice",
    "pattern": "must match the pattern {}",
    "anyOf": "must fit one of the forms allowed",
    "oneOf": "must fit exactly one of the forms allowed",
    "not": "is not allowed",
}


def subject_faults(schema: JsonObject, subject: Any, most: int = 10) -> list[tuple[Location, str]]:
    """The first few places where a JSON subject fails a schema that validation has accepted."""
    token = _budget.set(Budget(limits.INPUT_STEPS))
    faults: dict[Location, str] = {}
    try:
        for error in _validator(encode(schema)).iter_errors(subject):
            faults.setdefault(tuple(error.absolute_path), _demand(error))
            if len(faults) == most:
                break
    except Fault:
        return [((), f"takes more than the limit of {limits.INPUT_STEPS:,} steps to check")]
    except RecursionError:
        return [((), "is nested too deeply to check")]
    finally:
        _budget.reset(token)
    return list(faults.items())


def _demand(error: Any) -> str:
    """Worded from the schema alone. The library's own message quotes the value, which may be a secret."""
    keyword, wanted = error.validator, error.validator_value
    if keyword == "type":
        kinds = " or ".join(TYPE_WORDS[kind] for kind in ([wanted] if isinstance(wanted, str) else wanted))
        return f"must be {kinds}, not {describe_type(error.instance)}"
    if keyword not in _DEMANDS:
        return f'does not meet "{keyword}"' if keyword else "is not allowed"
    return _DEMANDS[keyword].format(printable(shorten(encode(wanted).decode())))


def _matches(pattern: str, text: str) -> bool:
    compiled = compile_pattern(pattern)
    _budget.get().spend(_STEPS_PER_KEYWORD + len(text) * compiled.regex.programsize // 256)
    return compiled.matches(text)


def _pattern(validator: Any, pattern: str, value: Any, schema: Any) -> Errors:
    if isinstance(value, str) and not _matches(pattern, value):
        yield ValidationError("")


def _pattern_properties(validator: Any, patterns: Any, value: Any, schema: Any) -> Errors:
    for key in value if isinstance(value, dict) else ():
        for pattern, subschema in patterns.items():
            if _matches(pattern, key):
                yield from validator.descend(value[key], subschema, path=key)


def _additional_properties(validator: Any, allowed: Any, value: Any, schema: Any) -> Errors:
    named, patterns = schema.get("properties", ()), schema.get("patternProperties", ())
    for key in value if isinstance(value, dict) else ():
        if key in named or any(_matches(pattern, key) for pattern in patterns):
            continue
        if allowed == _NOTHING:
            yield ValidationError("", path=[key])
        else:
            yield from validator.descend(value[key], allowed, path=key)


def _required(validator: Any, keys: Any, value: Any, schema: Any) -> Errors:
    if isinstance(value, dict):
        yield from (ValidationError("", path=[key]) for key in keys if key not in value)


def _unique_items(validator: Any, wanted: bool, value: Any, schema: Any) -> Errors:
    """The library compares objects in pairs."""
    if wanted and isinstance(value, list):
        _budget.get().spend(len(encode(value)) // 4)
        if len(set(map(canonical_json, value))) < len(value):
            yield ValidationError("")


def _multiple_of(validator: Any, unit: float, value: Any, schema: Any) -> Errors:
    """By the digits as written. In binary, 19.99 is not a multiple of 0.01."""
    if validator.is_type(value, "number") and Fraction(repr(value)) % Fraction(repr(unit)):
        yield ValidationError("")


def _paid_for(name: str, keyword: Keyword) -> Keyword:
    """References can apply a small schema an enormous number of times, so each keyword is counted."""

    def apply(validator: Any, wanted: Any, value: Any, schema: Any) -> Errors:
        budget = _budget.get()
        budget.spend(_STEPS_PER_KEYWORD + (len(encode(wanted)) // 8 if name in ("enum", "const") else 0))
        budget.spend_on(wanted)
        budget.spend_on(value)
        for error in keyword(validator, wanted, value, schema) or ():
            # A new error's message spells out the value. One from further in is only passed along.
            budget.spend(1 if error.schema_path else _STEPS_PER_KEYWORD + len(error.message) // 16)
            yield error

    return apply


_NOTHING: JsonObject = {"not": {}}
_KEYWORDS: dict[str, Any] = {
    **Draft202012Validator.VALIDATORS,
    "pattern": _pattern,
    "patternProperties": _pattern_properties,
    "additionalProperties": _additional_properties,
    "required": _required,
    "uniqueItems": _unique_items,
    "multipleOf": _multiple_of,
}
_Bounded = validators.extend(  # type: ignore[no-untyped-call]
    Draft202012Validator, {name: _paid_for(name, keyword) for name, keyword in _KEYWORDS.items()}
)


@lru_cache(maxsize=512)
def _validator(encoded: bytes) -> Any:
    root = decode(encoded)
    for at, schema in list(subschemas(root)):
        if isinstance(schema, dict):
            # "$schema" would switch to the library's own, uncounted keywords, and "$id" moves references.
            schema.pop("$schema", None)
            schema.pop("$id", None)
        elif schema is False:  # The library refuses these outside any keyword, so uncounted and with no path.
            parent = root
            for step in at[:-1]:
                parent = parent[step]
            parent[at[-1]] = _NOTHING
    return _Bounded(root, registry=Registry())  # The default registry fetches what it does not hold.
