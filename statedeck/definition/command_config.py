"""The half of a command type that a definition knows: how it is written, checked and described.

The half that runs is `statedeck.commands.CommandType`, which every type extends.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any, ClassVar, Self

from statedeck.data import JsonObject
from statedeck.definition.command_fields import TEMPLATE_KINDS, Field, Kind, fields_of
from statedeck.definition.expressions import Expression
from statedeck.definition.templates import Template
from statedeck.findings import Finding
from statedeck.text import Location


@dataclass(frozen=True)
class About:
    """What is true of every command of a type. docs/command-types.md says what each part does."""

    key: str
    title: str
    description: str
    noun: str = "command"
    subject: str = ""
    sign: str = "↗"
    calls_out: bool = True
    example: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class CommandConfig:
    """What one command has under its type's key. The places of its findings start below that key."""

    about: ClassVar[About]
    # Whether it only works out values for the context, so that running it again harms nobody.
    is_pure: ClassVar[bool] = False

    @classmethod
    @cache
    def config_fields(cls) -> tuple[Field, ...]:
        return fields_of(cls)

    @classmethod
    def field_at(cls, place: Location) -> Field | None:
        """The field that holds this place."""
        return next((each for each in cls.config_fields() if place[: len(each.path)] == each.path), None)

    @classmethod
    def from_valid(cls, written: JsonObject) -> Self:
        given = (each for each in cls.config_fields() if each.is_whole or each.key in written)
        return cls(
            **{each.name: each.read(written if each.is_whole else written[each.key]) for each in given}
        )

    @classmethod
    def shape_errors(cls, written: JsonObject) -> Iterator[Finding]:
        """What no single field shows, and keeps it from loading. `written` may hold anything."""
        yield from ()

    @classmethod
    def layout(cls, written: JsonObject) -> Sequence[Sequence[Field]]:
        """The rows of the designer's form. `written` may hold anything."""
        bodies = [each for each in cls.config_fields() if each.body]
        rows = [[each] for each in cls.config_fields() if not each.body]
        return [*rows, bodies] if bodies else rows

    def check(self) -> Iterator[Finding]:
        """What keeps it from being published. A version that is stored is never asked."""
        yield from ()

    def warnings(self) -> Iterator[Finding]:
        yield from ()

    def describe(self) -> str:
        """Its label in a diagram."""
        return self.about.key

    def summarize(self) -> str:
        """How a comparison starts to tell it, before its fields."""
        return self.about.key

    def _values_of(self, *kinds: Kind) -> Iterator[tuple[Field, Location, Any]]:
        for each in self.config_fields():
            if each.kind in kinds:
                yield from ((each, *member) for member in each.members(getattr(self, each.name)))

    @property
    def placed_templates(self) -> list[tuple[Location, Template]]:
        return [
            ((*at, *below), template)
            for _, at, value in self._values_of(*TEMPLATE_KINDS)
            for below, template in ([((), value)] if isinstance(value, Template) else value.placed_templates)
        ]

    @property
    def expressions(self) -> list[Expression]:
        inside = (each for _, template in self.placed_templates for each in template.expressions)
        return [*(each for _, _, each in self._values_of("expression")), *inside]

    @property
    def item_source(self) -> Expression | None:
        """The expression that gives a list, if the command does its work once for each item."""
        return next((each for field, _, each in self._values_of("expression") if field.gives_items), None)

    @cached_property
    def child_workflow(self) -> str | None:
        return next((name for _, _, name in self._values_of("workflow")), None)

    @cached_property
    def answer_key(self) -> str | None:
        return next((key for _, _, key in self._values_of("context key")), None)

    @cached_property
    def writes(self) -> Mapping[str, Expression | None]:
        """The context keys that it writes, each with the expression that gives its value if there is one."""
        assigned = {
            str(at[-1]): each for field, at, each in self._values_of("expression") if field.is_written
        }
        return {**assigned, **{key: None for _, _, key in self._values_of("context key")}}
