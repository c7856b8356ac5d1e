"""The values that events keep with `saveAs`, as the fields of the forms that asked for them."""

from typing import Any, NamedTuple

from statedeck import Definition
from statedeck.data import JsonObject
from statedeck.operations.reporting.documents import to_json


class SavedForm(NamedTuple):
    """`fields` are labels and values, in the order of the form."""

    key: str
    fields: list[tuple[str, str]]


def split_forms(definition: Definition, context: JsonObject) -> tuple[list[SavedForm], JsonObject]:
    """The saved forms in a context that is already masked, and the rest of it."""
    labels: dict[str, dict[str, str]] = {}
    for _, event in definition.declared_transitions():
        if event.save_as and isinstance(context.get(event.save_as), dict) and context[event.save_as]:
            labels[event.save_as] = _labels(event.input or {}) | labels.get(event.save_as, {})
    forms = [SavedForm(key, _fields(context[key], known)) for key, known in labels.items()]
    return forms, {key: value for key, value in context.items() if key not in labels}


def _labels(schema: JsonObject) -> dict[str, str]:
    properties = schema.get("properties", {}).items()
    return {
        name: name if isinstance(rules, bool) else rules.get("title") or name for name, rules in properties
    }


def _fields(values: JsonObject, labels: dict[str, str]) -> list[tuple[str, str]]:
    names = dict.fromkeys([*labels, *values])
    return [(labels.get(name, name), _in_words(values[name])) for name in names if name in values]


def _in_words(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return value if isinstance(value, str) else to_json(value)
