"""Writes a condition from a field, a comparison and a value, for an author who knows no syntax."""

import ast
import re
from typing import Any, NamedTuple

from statedeck.data import JsonObject
from statedeck.definition import Known, Source, inspect_source, known_at
from statedeck.definition.data_flow import schemas
from statedeck.definition.data_flow.rewriting import literal, path_to
from statedeck.definition.expressions import NAMES, Fault, parse
from statedeck.design import document as doc
from statedeck.design.values import read_number, read_typed
from statedeck.errors import InvalidArgumentError
from statedeck.text import Location, quote, quote_all, shorten


class _Comparison(NamedTuple):
    """`if_absent` is its answer for a field that was left blank."""

    pattern: str
    if_absent: bool = False

    @property
    def takes_value(self) -> bool:
        return "{value}" in self.pattern


COMPARISONS = {
    "is": _Comparison("{field} == {value}"),
    "is not": _Comparison("{field} != {value}", if_absent=True),
    "is less than": _Comparison("{field} < {value}"),
    "is at most": _Comparison("{field} <= {value}"),
    "is more than": _Comparison("{field} > {value}"),
    "is at least": _Comparison("{field} >= {value}"),
    "is one of": _Comparison("{field} in [{value}]"),
    "contains": _Comparison("{value} in {field}"),
    "is given": _Comparison("has({field})"),
    "is not given": _Comparison("not has({field})", if_absent=True),
    "is active": _Comparison("{field}"),
    "is not active": _Comparison("not {field}"),
}
_PATH = re.compile(rf"(?:{'|'.join(NAMES)})(?:[.\[].*)?")
_ANSWERS = {"yes": True, "true": True, "no": False, "false": False}


def guard_name_for(condition: str) -> str:
    """Until a guard is given a name, its condition is its name."""
    return shorten(" ".join(condition.split()), 60)


def write_condition(document: JsonObject, at: Location, field: str, comparison: str, value: str) -> str:
    """The expression for a guard at `at`. The value is read as what the field is known to hold."""
    if comparison not in COMPARISONS:
        raise InvalidArgumentError(f"{quote(comparison)} is no comparison. Use {quote_all(COMPARISONS)}.")
    if comparison.endswith("active"):
        return COMPARISONS[comparison].pattern.format(field=is_active(_state_named(field, document)))
    definition = inspect_source(Source(document)).sound_part
    known = known_at(definition, at) if definition else []
    path, (pattern, if_absent) = _path_of(field.strip(), known), COMPARISONS[comparison]
    if not COMPARISONS[comparison].takes_value:
        return pattern.format(field=path)

    schema = next((each.schema for each in known if each.path == path), schemas.UNKNOWN)
    if comparison == "contains" and schemas.types_of(schema) != {"string"}:
        schema = schemas.item_of(schema)
    values = [each.strip() for each in (value.split(",") if comparison == "is one of" else [value])]
    if not any(values):
        raise InvalidArgumentError(f"Give a value to compare {path} with.")
    condition = pattern.format(field=path, value=", ".join(_operand(each, schema) for each in values if each))
    if path not in _optional(doc.members(document, (*doc.owner_of(at), "input")), known):
        return condition
    # Reading a field that was left blank would be an error, and not an answer.
    return f"not has({path}) or {condition}" if if_absent else f"has({path}) and {condition}"


def is_active(state: str) -> str:
    return f"active({literal(state)})"


def _state_named(typed: str, document: JsonObject) -> str:
    states = doc.state_places(document)
    if (name := typed if typed in states else typed.strip()) not in states:
        raise InvalidArgumentError(f"There is no state {quote(name)}, and only a state can be active.")
    return name


def both(first: str, second: str) -> str:
    if not first.strip():
        return second
    return " and ".join(f"({each})" if _binds_loosely(each) else each for each in (first.strip(), second))


def _binds_loosely(condition: str) -> bool:
    try:
        tree = parse(condition).tree
    except Fault:
        return True
    return isinstance(tree, ast.IfExp) or (isinstance(tree, ast.BoolOp) and isinstance(tree.op, ast.Or))


def _is_path(text: str) -> bool:
    try:
        return bool(_PATH.fullmatch(text) and parse(text))
    except Fault:
        return False


def _path_of(field: str, known: list[Known]) -> str:
    """A name by itself is the nearest field that has it, or else a key that the instance is started with."""
    if not field:
        raise InvalidArgumentError("Choose a field to compare.")
    named = (each.path for each in known if each.path.casefold().endswith(path_to("", field).casefold()))
    return next(named, None) or (field if _is_path(field) else path_to("context", field))


def _operand(text: str, schema: JsonObject) -> str:
    choices = schemas.choices_of(schema)
    if text in choices or (text not in NAMES and _is_path(text)) or text == "now":
        return literal(text) if text in choices else text
    spelt = (each for each in choices if isinstance(each, str) and each.casefold() == text.casefold())
    return literal(next(spelt, None) or _value(text, schemas.types_of(schema)))


def _value(text: str, types: frozenset[str]) -> Any:
    if types == {"number"}:
        return read_number(text)
    if types == {"boolean"}:
        if text.lower() not in _ANSWERS:
            raise InvalidArgumentError(f"{quote(text)} is not an answer. Write yes or no.")
        return _ANSWERS[text.lower()]
    if quoted := re.fullmatch(r"""(['"])(.*)\1""", text):
        return quoted[2]
    return text if types == {"string"} else read_typed(text, "any")


def _optional(form: JsonObject, known: list[Known]) -> set[str]:
    owners = [("subject", form), *((each.path, each.schema) for each in known)]
    return {
        path_to(owner, name)
        for owner, schema in owners
        if schema.get("additionalProperties") is not True or owner == "subject"
        for name in doc.members(schema, ("properties",))
        if name not in doc.items(schema, ("required",))
    }
