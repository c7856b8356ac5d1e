"""The fields of a command type's config. A field's annotation says what it holds, and `Field` adds words."""

import dataclasses
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import KW_ONLY, MISSING, dataclass
from types import MappingProxyType, NoneType, UnionType
from typing import Annotated, Any, Literal, NewType, Union, get_args, get_origin, get_type_hints

from msgspec import Struct

from statedeck.definition.expressions import Expression, parse
from statedeck.definition.templates import FormTemplate, JsonTemplate, Template, parse_template
from statedeck.text import Location

Connection = NewType("Connection", str)
"""The name by which the deployment knows an endpoint and its credentials."""
ContextKey = NewType("ContextKey", str)
"""The key of the context that gets the command's answer."""
WorkflowName = NewType("WorkflowName", str)
"""The workflow of the children that the command starts."""
Seconds = NewType("Seconds", float)

Kind = Literal[
    "text", "connection", "context key", "workflow", "choice", "boolean", "integer", "number", "seconds",
    "expression", "template", "json", "form",
]  # fmt: skip
NAME_KINDS = ("connection", "context key", "workflow")
NUMBER_KINDS = ("integer", "number", "seconds")
TEMPLATE_KINDS: tuple[Kind, ...] = ("template", "json", "form")

_KINDS: dict[object, Kind] = {
    str: "text",
    Connection: "connection",
    ContextKey: "context key",
    WorkflowName: "workflow",
    bool: "boolean",
    int: "integer",
    float: "number",
    Seconds: "seconds",
    Expression: "expression",
    Template: "template",
    JsonTemplate: "json",
    FormTemplate: "form",
}
_READERS: dict[Kind, Callable[[Any], object]] = {
    "integer": int,
    "number": float,
    "seconds": float,
    "expression": parse,
    "template": parse_template,
    "json": JsonTemplate.parse,
    "form": FormTemplate.parse,
}
_STAND_INS: dict[Kind, object] = {"expression": "null", "form": {}, "boolean": False}


@dataclass(frozen=True)
class Field:
    """Goes in `Annotated[...]`. docs/command-types.md says what each option does."""

    label: str = ""
    description: str = ""
    _: KW_ONLY
    # In the designer.
    note: str = ""
    placeholder: str = ""
    entry: str = ""
    key_placeholder: str = "key"
    hint: str = ""
    multiline: bool = False
    folded: bool = False
    # In a comparison of two versions.
    noun: str = ""
    phrase: str | None = None
    # What it may hold.
    check: Callable[[Any], str | None] | None = None
    pattern: str = ""
    most: float | None = None
    trimmed: bool = False
    takes_secrets: bool = False
    reads_item: bool = False
    # What it is for.
    body: str = ""
    gives_items: bool = False
    is_written: bool = False
    is_whole: bool = False
    # From the attribute that it is declared on.
    name: str = ""
    key: str = ""
    kind: Kind = "text"
    many: Literal["map", "list"] | None = None
    choices: tuple[str, ...] = ()
    # A further choice that names something: a struct with one text field, written as an object with that key.
    naming_choice: type[Struct] | None = None
    is_required: bool = False
    default: object = None

    @property
    def path(self) -> Location:
        """Where it is written, below the type's key."""
        return () if self.is_whole else (self.key,)

    @property
    def stand_in(self) -> object:
        """What the sound part of a definition holds where a required value is missing or faulty."""
        if self.many:
            return {} if self.many == "map" else []
        if self.kind in NUMBER_KINDS:
            return 1
        return self.choices[0] if self.choices else _STAND_INS.get(self.kind, "?")

    @property
    def naming_key(self) -> str | None:
        return None if self.naming_choice is None else self.naming_choice.__struct_encode_fields__[0]

    def choice_meant_by(self, text: str) -> str | None:
        return next((each for each in self.choices if each.lower() == text.strip().lower()), None)

    def read(self, written: Any) -> object:
        """The attribute's value, from what validation has accepted."""
        if self.many == "map":
            return MappingProxyType({name: self.read_one(each) for name, each in written.items()})
        return tuple(map(self.read_one, written)) if self.many else self.read_one(written)

    def read_one(self, written: Any) -> object:
        if self.naming_choice is not None and isinstance(written, Mapping):
            return self.naming_choice(written[self.naming_key])
        if self.choices:
            return self.choice_meant_by(written)
        written = written.strip() if self.trimmed else written
        return _READERS[self.kind](written) if self.kind in _READERS else written

    def members(self, value: Any) -> Iterator[tuple[Location, Any]]:
        """The attribute's one value or several, each with its place below the type's key."""
        if self.many and value is not None:
            members = value.items() if self.many == "map" else enumerate(value)
            yield from (((*self.path, key), each) for key, each in members)
        elif value is not None:
            yield self.path, value


def fields_of(config: type[Any]) -> tuple[Field, ...]:
    """Raises TypeError for an annotation that no field can have."""
    annotations = get_type_hints(config, include_extras=True)
    return tuple(_field(each, annotations[each.name]) for each in dataclasses.fields(config))


def _is_naming(option: object) -> bool:
    is_struct = isinstance(option, type) and issubclass(option, Struct)
    return is_struct and list(get_type_hints(option).values()) == [str]


def _field(attribute: dataclasses.Field[Any], annotation: Any) -> Field:
    given = Field()
    if get_origin(annotation) is Annotated:
        annotation, *marks = get_args(annotation)
        given = next((each for each in marks if isinstance(each, Field)), given)
    naming_choice = None
    if get_origin(annotation) in (Union, UnionType):
        options = [each for each in get_args(annotation) if each is not NoneType]
        if len(options) == 2 and get_origin(options[0]) is Literal and _is_naming(options[1]):
            naming_choice = options.pop()
        annotation = options[0] if len(options) == 1 else annotation
    many: Literal["map", "list"] | None = None
    if get_origin(annotation) is Mapping:
        many, annotation = "map", get_args(annotation)[1]
    elif get_origin(annotation) is tuple:
        many, annotation = "list", get_args(annotation)[0]
    choices = get_args(annotation) if get_origin(annotation) is Literal else ()
    kind = "choice" if choices and all(isinstance(each, str) for each in choices) else _KINDS.get(annotation)
    if kind is None or (many and kind not in ("text", "expression", "template")):
        raise TypeError(f"the field {attribute.name} has a type that no field can have")
    words = attribute.name.replace("_", " ").strip()
    label = given.label or words.capitalize()
    return dataclasses.replace(
        given,
        label=label,
        entry=given.entry or label,
        noun=given.noun or words,
        name=attribute.name,
        key=re.sub(r" (.)", lambda found: found[1].upper(), words),
        kind=kind,
        many=many,
        choices=choices,
        naming_choice=naming_choice,
        is_required=attribute.default is MISSING and attribute.default_factory is MISSING,
        default=None if attribute.default is MISSING else attribute.default,
    )
