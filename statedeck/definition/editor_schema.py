"""The format as a JSON Schema, for editors. The validator has the last word: it also follows names."""

from statedeck import limits
from statedeck.data import JsonObject, decode, encode
from statedeck.definition.model import SECONDS_PER_TIMEOUT_FIELD

_NAME = {
    "type": "string",
    "maxLength": limits.NAME_LENGTH,
    "pattern": r"\S",
    "not": {"type": "string", "pattern": r"[\u0000-\u001f\u007f-\u009f]"},
}
_EXPRESSION = {"type": "string", "maxLength": limits.EXPRESSION_LENGTH, "pattern": r"\S"}
_DESCRIPTION = {"type": "string", "description": "Text shown to operators."}
_METADATA = {"type": "object", "description": "Any JSON of your own."}


def format_schema() -> JsonObject:
    """A new copy each time."""
    root = _object(
        "A Statedeck workflow: its states, and the events that move an instance between them.",
        {
            "name": _ref("name", "The workflow's name."),
            "description": _DESCRIPTION,
            "version": {
                "description": "Left out, it is 1 in code and the next free number when publishing.",
                "type": "integer",
                "minimum": 1,
                "maximum": limits.INTEGER,
            },
            "versionPolicy": {
                "description": "Whether running instances stay on their version or follow the newest.",
                "enum": ["pinned", "latest"],
            },
            "initialState": _ref("name", "The state where new instances start."),
            "states": {
                "description": "The states, by name.",
                "type": "object",
                "minProperties": 1,
                "maxProperties": limits.STATES,
                "propertyNames": _ref("name"),
                "additionalProperties": _ref("state"),
            },
            "events": _events(
                "Offered in every state that has events of its own and none of the same name.",
                {**_ref("event"), "not": {"required": ["timeout"]}},
            ),
        },
        required=["name", "initialState", "states"],
    )
    head = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "Statedeck workflow"}
    parts = {"name": _NAME, **_states_and_events(), **_handlers(), "timeout": _timeout()}
    schema: JsonObject = decode(encode({**head, **root, "$defs": parts}))
    return schema


def _states_and_events() -> JsonObject:
    transition = {
        "commands": _list("command", "Run in order, until one is not ok."),
        "branches": _list("branch", "Tried in order after the commands succeed. The first match wins."),
        "targetState": _ref("name", "Where success leads when no branch matches."),
        "errorState": _ref("name", 'Where a command\'s "not ok" leads.'),
        "metadata": _METADATA,
    }
    event = {
        "description": _DESCRIPTION,
        "input": {"type": "object", "description": "A JSON Schema that the subject must fit."},
        "guard": _ref("guard", "May reject the event before anything runs."),
        **transition,
        "timeout": _ref("timeout", "Sends the event by itself. A state can have one such event."),
    }
    does_something = [
        {"required": ["targetState"]},
        {"required": ["errorState"]},
        *({"required": [key], "properties": {key: {"minItems": 1}}} for key in ("commands", "branches")),
    ]
    state = {
        "description": _DESCRIPTION,
        "context": {"type": "object", "description": "Written into the instance's context on arrival."},
        "onEnter": _object("What happens by itself on arrival.", transition),
        "events": _events("The events that this state accepts. With none, it is terminal.", _ref("event")),
        "metadata": _METADATA,
    }
    branch = {
        "guard": _ref("guard", "Decides whether this branch is taken."),
        "targetState": _ref("name", "Where this branch leads."),
    }
    return {
        "state": _object("A place where an instance can be.", state),
        "event": _object("Something that can happen to an instance.", event, anyOf=does_something),
        "branch": _object("A destination with a condition.", branch, required=list(branch)),
    }


def _handlers() -> JsonObject:
    shared = {
        "name": _ref("name", "Shown in history. Unless it is built in, also the registered function's name."),
        "metadata": _METADATA,
    }
    when = {**_EXPRESSION, "description": "An expression that gives true or false, in place of Python."}
    command = {
        **shared,
        "set": {
            "description": "Context keys and an expression for each, in place of Python.",
            "type": "object",
            "propertyNames": _ref("name"),
            "additionalProperties": _EXPRESSION,
        },
        "transactional": {"type": "boolean", "description": "Matters only to queued events."},
    }
    return {
        "guard": _object("A yes-or-no question.", {**shared, "when": when}, required=["name"]),
        "command": _object("A piece of work.", command, required=["name"]),
    }


def _timeout() -> JsonObject:
    durations = {
        field: {
            "description": f"{field.removeprefix('after')} to wait. The durations are added together.",
            "type": "number",
            "exclusiveMinimum": 0,
            "maximum": limits.DURATION_YEARS * 365.25 * 86_400 / seconds,
        }
        for field, seconds in SECONDS_PER_TIMEOUT_FIELD.items()
    }
    at = {**_EXPRESSION, "description": "An expression that gives an ISO time with a zone."}
    return _object(
        "Either a duration or a time.",
        {**durations, "at": at},
        minProperties=1,
        dependentSchemas={"at": {"maxProperties": 1}},
    )


def _object(description: str, properties: JsonObject, **more: object) -> JsonObject:
    return {
        "description": description,
        "type": "object",
        "properties": properties,
        "additionalProperties": False,
        **more,
    }


def _events(description: str, event: JsonObject) -> JsonObject:
    return {
        "description": description,
        "type": "object",
        "propertyNames": {**_ref("name"), "pattern": "^[^$]"},
        "additionalProperties": event,
    }


def _list(item: str, description: str) -> JsonObject:
    return {"description": description, "type": "array", "items": _ref(item)}


def _ref(name: str, description: str | None = None) -> JsonObject:
    return {"$ref": f"#/$defs/{name}", **({"description": description} if description else {})}
