"""Finds the command types: Statedeck's own, and those that installed packages declare as entry points.

A type's module is imported when it is first needed. One that is absent or broken stops only the commands
that use it, so every stored definition still opens.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any

from statedeck.data import JsonObject
from statedeck.definition.command_config import About, CommandConfig
from statedeck.definition.command_fields import Field
from statedeck.text import Location, error_text, quote

ENTRY_POINT_GROUP = "statedeck.command_types"
# The keys of a command that name no type.
COMMAND_KEYS = ("name", "metadata", "transactional")

_OWN = {
    "set": "statedeck.commands.set:Set",
    "http": "statedeck.commands.http:Http",
    "start": "statedeck.commands.start:Start",
}


@dataclass(frozen=True)
class MissingType(CommandConfig):
    """Stands in for a type that this process lacks. It keeps what was written, for comparing."""

    key: str
    written: object

    @classmethod
    def config_fields(cls) -> tuple[Field, ...]:  # type: ignore[override]
        return ()

    @property
    def about(self) -> About:  # type: ignore[override]
        return About(self.key, self.key, why_missing(self.key), sign="⚠")

    def describe(self) -> str:
        return f"{self.key} (not installed)"


@cache
def _declared() -> Mapping[str, EntryPoint]:
    own = {key: EntryPoint(key, value, ENTRY_POINT_GROUP) for key, value in _OWN.items()}
    found = sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda each: each.name)
    return own | {each.name: each for each in found if each.name not in (*own, *COMMAND_KEYS)}


@cache
def _loaded(key: str) -> type[CommandConfig] | str:
    """The type that is declared under this key, or why it cannot be used."""
    entry = _declared()[key]
    try:
        loaded = entry.load()
        _check(loaded, key)
    except Exception as error:
        if key in _OWN:
            raise
        cause = error_text(error).rstrip(".")
        return f"The command type {quote(key)} cannot be loaded from {entry.value}: {cause}."
    return loaded  # type: ignore[no-any-return]


def _check(loaded: Any, key: str) -> None:
    if not (isinstance(loaded, type) and issubclass(loaded, CommandConfig) and hasattr(loaded, "run")):
        raise TypeError("it does not extend statedeck.commands.CommandType")
    if "__dataclass_fields__" not in vars(loaded):
        raise TypeError("it needs @dataclass(frozen=True, kw_only=True)")
    if getattr(getattr(loaded, "about", None), "key", None) != key:
        raise TypeError(f"it needs about = About({quote(key)}, ...)")
    for name in (each.name for each in loaded.config_fields()):
        if any(hasattr(base, name) for base in loaded.__mro__ if not hasattr(base, "about")):
            raise TypeError(f"the field {name} hides a part of CommandType, so call it {name}_")


def forget_command_types() -> None:
    """For a test that installs or removes a package."""
    _declared.cache_clear()
    _loaded.cache_clear()


def command_type(key: object) -> type[CommandConfig] | None:
    loaded = _loaded(key) if isinstance(key, str) and key in _declared() else None
    return None if isinstance(loaded, str) else loaded


def command_types() -> dict[str, type[CommandConfig]]:
    """Those that can be used, by key, with Statedeck's own first."""
    return {key: loaded for key in _declared() if (loaded := command_type(key))}


def is_declared(key: object) -> bool:
    return key in _declared()


def why_missing(key: str) -> str:
    if key in _declared() and isinstance(why := _loaded(key), str):
        return why
    return f"The command type {quote(key)} is not installed. Install the package that provides it."


def type_key(command: Mapping[str, Any]) -> str | None:
    """The key that names a valid command's type, installed or not. None is for Python."""
    return next((key for key in command if key not in COMMAND_KEYS), None)


def config_from(command: JsonObject) -> CommandConfig | None:
    """Of a command whose shape has been checked, here or by the process that stored it."""
    if (key := type_key(command)) is None:
        return None
    loaded = command_type(key)
    return MissingType(key, command[key]) if loaded is None else loaded.from_valid(command[key])


def fields_in(command: Mapping[str, Any]) -> Iterator[tuple[Location, Field, Any]]:
    """Each field that a command writes, with its place in the command and its value. It need not be valid."""
    for key, written in command.items():
        for each in loaded.config_fields() if (loaded := command_type(key)) else ():
            if each.is_whole:
                yield (key,), each, written
            elif isinstance(written, dict) and each.key in written:
                yield (key, each.key), each, written[each.key]


def field_at(place: Location) -> Field | None:
    """The field that holds this place in a command."""
    loaded = command_type(place[0]) if place else None
    return loaded.field_at(place[1:]) if loaded else None
