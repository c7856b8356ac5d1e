"""The format as a JSON Schema, for editors. The validator has the last word: it also follows names."""

from itertools import combinations

from statedeck import limits
from statedeck.data import JsonObject, decode, encode
from statedeck.definition.model import (
    BUILT_IN_COMMAND_KEYS,
    DEFAULT_HTTP_SECONDS,
    HTTP_BODY_KEYS,
    HTTP_METHODS,
    JOIN_WORDS,
    SECONDS_PER_TIMEOUT_FIELD,
)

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
                {**_ref("event"), "not": {"anyOf": [{"required": ["timeout"]}, {"required": ["join"]}]}},
            ),
            "schedule": _schedule(),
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
        "saveAs": _ref("name", "The context key that gets the subject, before the commands run."),
        **transition,
        "timeout": _ref("timeout", "Sends the event by itself. A state can have one such event."),
        "join": {
            "description": "Sends the event when all children, or any, have ended. A state can have one.",
            "enum": list(JOIN_WORDS),
        },
    }
    does_something = [
        {"required": ["targetState"]},
        {"required": ["errorState"]},
        {"required": ["saveAs"]},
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
        "event": _object(
            "Something that can happen to an instance.",
            event,
            anyOf=does_something,
            dependentSchemas={"join": {"not": {"required": ["timeout"]}}},
        ),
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
        "set": _assignments("Context keys and an expression for each, in place of Python."),
        "http": _ref("http", "LiveEffects a service, in place of Python."),
        "start": _ref("start", "Starts child instances, in place of Python."),
        "transactional": {
            "type": "boolean",
            "description": "In a queued event, its database writes commit together with its checkpoint.",
        },
    }
    clashes = [
        *({"required": list(pair)} for pair in combinations(BUILT_IN_COMMAND_KEYS, 2)),
        {"required": ["http", "transactional"], "properties": {"transactional": {"const": True}}},
    ]
    return {
        "guard": _object("A yes-or-no question.", {**shared, "when": when}, required=["name"]),
        "command": _object("A piece of work.", command, required=["name"], **{"not": {"anyOf": clashes}}),
        "http": _http(),
        "start": _start(),
    }


def _http() -> JsonObject:
    plain = ["string", "number", "boolean", "null"]
    keys = {
        "method": {
            "description": "Left out, it is POST if there is a body, and otherwise GET.",
            "type": "string",
            "pattern": rf"^\s*({'|'.join(map(_in_any_case, HTTP_METHODS))})\s*$",
            "examples": list(HTTP_METHODS),
        },
        "url": {
            "description": "After the host, it may hold ${expression}.",
            "type": "string",
            "pattern": rf"^\s*{_in_any_case('https')}?://",
        },
        "headers": {
            "description": "Values may hold ${expression} and ${secret.NAME}.",
            "type": "object",
            "additionalProperties": {"type": "string"},
        },
        "json": {"description": "A body that is sent as JSON. Its texts may hold ${expression}."},
        "form": {
            "description": "A URL-encoded body. Its texts may hold ${expression}, and a list repeats a name.",
            "type": "object",
            "propertyNames": _ref("name"),
            "additionalProperties": {"type": [*plain, "array"], "items": {"type": plain}},
        },
        "text": {"description": "A body that is sent as it is. It may hold ${expression}.", "type": "string"},
        "timeoutSeconds": {
            "description": "How long the call may take.",
            "type": "number",
            "exclusiveMinimum": 0,
            "maximum": limits.HTTP_SECONDS,
            "default": DEFAULT_HTTP_SECONDS,
        },
        "saveAs": _ref("name", "The context key that gets the response."),
    }
    two_bodies = [{"required": list(pair)} for pair in combinations(HTTP_BODY_KEYS, 2)]
    return _object("An HTTP call.", keys, required=["url"], **{"not": {"anyOf": two_bodies}})


def _start() -> JsonObject:
    keys = {
        "workflow": _ref("name", "The children's workflow."),
        "forEach": {
            **_EXPRESSION,
            "description": "An expression that gives a list: one child for each item.",
        },
        "context": _assignments('A child\'s context: keys, and expressions that can read "item".'),
    }
    return _object("One child, or one for each item of a list.", keys, required=["workflow"])


def _schedule() -> JsonObject:
    text = {"type": "string", "pattern": r"\S"}
    keys = {
        "cron": {**text, "description": "Minute, hour, day of month, month and day of week."},
        "timezone": {**text, "description": "Such as Europe/Berlin.", "default": "UTC"},
    }
    return _object("Starts one instance at each occurrence.", keys, required=["cron"])


def _assignments(description: str) -> JsonObject:
    return {
        "description": description,
        "type": "object",
        "propertyNames": _ref("name"),
        "additionalProperties": _EXPRESSION,
    }


def _in_any_case(word: str) -> str:
    """A schema's patterns have no flags."""
    return "".join(f"[{letter.upper()}{letter.lower()}]" for letter in word)


def _timeout() -> JsonObject:
    durations = {
        field: {
            "description": f"{field.removeprefix('after')} to wait. The durations are added together.",
            "type": "number",
            "exclusiveMinimum": 0,
            "maximum": limits.DURATION.total_seconds() / seconds,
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
