"""The format as a JSON Schema, for editors. The validator has the last word: it also follows names."""

from itertools import combinations

from statedeck import limits
from statedeck.data import JsonObject, decode, encode
from statedeck.definition.command_config import CommandConfig
from statedeck.definition.command_fields import NAME_KINDS, NUMBER_KINDS, Field
from statedeck.definition.command_types import command_types
from statedeck.definition.model import JOIN_WORDS, SECONDS_PER_TIMEOUT_FIELD
from statedeck.definition.tree_shape import HISTORY_KINDS

_NAME = {
    "type": "string",
    "maxLength": limits.NAME_LENGTH,
    "pattern": r"\S",
    "not": {"type": "string", "pattern": r"[\u0000-\u001f\u007f-\u009f]"},
}
_EXPRESSION = {"type": "string", "maxLength": limits.EXPRESSION_LENGTH, "pattern": r"\S"}
_SPECIAL = r"\^$.*+?()[]{}|"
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
            "initialState": _ref("targets", "The state where new instances start."),
            "states": {**_states("The states, by name.", _ref("state")), "minProperties": 1},
            "events": _events(
                "Offered until the instance has finished, unless an active state has one of the same name.",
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
    reenter = {
        "type": "boolean",
        "description": "False keeps this state active on the way to a state inside it.",
    }
    transition = {
        "commands": _list("command", "Run in order, until one is not ok."),
        "branches": _list("branch", "Tried in order after the commands succeed. The first match wins."),
        "targetState": _ref("targets", "Where success leads when no branch matches."),
        "errorState": _ref("name", 'Where a command\'s "not ok" leads.'),
        "reenter": reenter,
        "metadata": _METADATA,
    }
    event = {
        "description": _DESCRIPTION,
        "input": {"type": "object", "description": "A JSON Schema that the subject must fit."},
        "guard": _ref("guard", "May reject the event before anything runs."),
        "saveAs": _ref("name", "The context key that gets the subject, before the commands run."),
        **transition,
        "timeout": _ref("timeout", "Sends the event by itself. A state can have several such events."),
        "join": {
            "description": "Sends the event when all children, or any, have ended. A state can have one.",
            "enum": list(JOIN_WORDS),
        },
    }
    does_something = [
        {"required": ["targetState"]},
        {"required": ["errorState"]},
        {"required": ["saveAs"]},
        *map(_not_empty, ("commands", "branches")),
    ]
    state = {
        "description": _DESCRIPTION,
        "context": {"type": "object", "description": "Written into the instance's context on arrival."},
        "onEnter": _object("What happens by itself on arrival.", transition),
        "onExit": _object(
            "What happens on leaving.", {key: transition[key] for key in ("commands", "metadata")}
        ),
        "always": _list("alwaysBranch", "Asked after every step while it is active. The first match wins."),
        "events": _events("The events that this state accepts.", _ref("event")),
        "states": _states(
            "Its children, by names that are unique across the workflow.",
            {"if": {"required": ["history"]}, "then": _ref("history"), "else": _ref("state")},
        ),
        "initialState": _ref("targets", "Where entering it leads. Left out, it is the first child."),
        "parallel": {"type": "boolean", "description": "Its children are regions, all active at once."},
        "final": {"type": "boolean", "description": "Reaching it finishes its parent."},
        "onDone": _object("Taken when a final child is reached, in every region if parallel.", transition),
        "metadata": _METADATA,
    }
    history = {
        "history": {
            "description": "Leads to the child that its parent was last in, or if deep, to the last leaves.",
            "enum": list(HISTORY_KINDS),
        },
        "targetState": _ref("targets", "Where it leads while it remembers nothing."),
        "description": _DESCRIPTION,
        "metadata": _METADATA,
    }
    branch = {
        "guard": _ref("guard", "Decides whether this branch is taken."),
        "commands": _list("command", "Run if this branch is taken."),
        "targetState": _ref("targets", "Where this branch leads."),
        "reenter": reenter,
    }
    leads = [{"required": ["targetState"]}, _not_empty("commands")]
    several = {"type": "array", "items": _ref("name"), "minItems": 1, "uniqueItems": True}
    return {
        "targets": {"if": {"type": "array"}, "then": several, "else": _ref("name")},
        "state": _object(
            "A place where an instance can be.",
            state,
            dependentRequired={"initialState": ["states"], "onDone": ["states"]},
        ),
        "history": _object("A way back to where its parent last was.", history),
        "event": _object(
            "Something that can happen to an instance.",
            event,
            anyOf=does_something,
            dependentSchemas={"join": {"not": {"required": ["timeout"]}}},
        ),
        "branch": _object("A destination with a condition.", branch, required=["guard"], anyOf=leads),
        "alwaysBranch": _object("A destination, with a condition or for all else.", branch, anyOf=leads),
    }


def _handlers() -> JsonObject:
    shared = {
        "name": _ref("name", "Shown in history. Unless it is built in, also the registered function's name."),
        "metadata": _METADATA,
    }
    when = {**_EXPRESSION, "description": "An expression that gives true or false, in place of Python."}
    types = command_types()
    command = {
        **shared,
        **{key: _config(each) for key, each in types.items()},
        "transactional": {
            "type": "boolean",
            "description": "In a queued event, its database writes commit together with its checkpoint.",
        },
    }
    clashes = [
        *({"required": list(pair)} for pair in combinations(types, 2)),
        *(
            {"required": [key, "transactional"], "properties": {"transactional": {"const": True}}}
            for key, each in types.items()
            if each.about.calls_out and not each.is_pure
        ),
    ]
    return {
        "guard": _object("A yes-or-no question.", {**shared, "when": when}, required=["name"]),
        "command": _object("A piece of work.", command, required=["name"], **{"not": {"anyOf": clashes}}),
    }


def _config(command_type: type[CommandConfig]) -> JsonObject:
    fields, description = command_type.config_fields(), command_type.about.description
    if fields and fields[0].is_whole:
        return _field(fields[0]) | {"description": description}
    two_bodies = [{"required": list(pair)} for pair in combinations((f.key for f in fields if f.body), 2)]
    return _object(
        description,
        {each.key: _field(each) for each in fields},
        required=[each.key for each in fields if each.is_required],
        **({"not": {"anyOf": two_bodies}} if two_bodies else {}),
    )


def _field(field: Field) -> JsonObject:
    schema = _value(field)
    if field.many == "map":
        schema = {"type": "object", "propertyNames": _ref("name"), "additionalProperties": schema}
    elif field.many == "list":
        schema = {"type": "array", "items": schema}
    default = {"default": field.default} if isinstance(field.default, str | int | float) else {}
    return {"description": field.description or field.label, **schema, **default}


def _value(field: Field) -> JsonObject:
    if field.kind in NAME_KINDS:
        return _ref("name")
    if field.kind in NUMBER_KINDS:
        least = {"exclusiveMinimum": 0} if field.kind == "seconds" else {}
        most = {} if field.most is None else {"maximum": field.most}
        return {"type": "integer" if field.kind == "integer" else "number", **least, **most}
    match field.kind:
        case "boolean":
            return {"type": "boolean"}
        case "choice":
            pattern = rf"^\s*({'|'.join(map(_in_any_case, field.choices))})\s*$"
            words = {"type": "string", "pattern": pattern, "examples": list(field.choices)}
            if (key := field.naming_key) is None:
                return words
            return {"anyOf": [words, _object(field.entry, {key: _ref("name")}, required=[key])]}
        case "expression":
            return _EXPRESSION
        case "json":
            return {}
        case "form":
            plain = ["string", "number", "boolean", "null"]
            values = {"type": [*plain, "array"], "items": {"type": plain}}
            return {"type": "object", "propertyNames": _ref("name"), "additionalProperties": values}
    return {"type": "string", **({"pattern": field.pattern} if field.pattern else {})}


def _schedule() -> JsonObject:
    text = {"type": "string", "pattern": r"\S"}
    keys = {
        "cron": {**text, "description": "Minute, hour, day of month, month and day of week."},
        "timezone": {**text, "description": "Such as Europe/Berlin.", "default": "UTC"},
    }
    return _object("Starts one instance at each occurrence.", keys, required=["cron"])


def _in_any_case(word: str) -> str:
    """A schema's patterns have no flags."""
    return "".join(
        f"[{each.upper()}{each.lower()}]" if each.isalpha() else f"\\{each}" if each in _SPECIAL else each
        for each in word
    )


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


def _not_empty(key: str) -> JsonObject:
    return {"required": [key], "properties": {key: {"minItems": 1}}}


def _states(description: str, state: JsonObject) -> JsonObject:
    return {
        "description": description,
        "type": "object",
        "maxProperties": limits.STATES,
        "propertyNames": _ref("name"),
        "additionalProperties": state,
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
