"""The application's commands, guards and subject loaders, by name."""

import inspect
import threading
from collections.abc import Callable
from typing import Any, Generic, NamedTuple, TypeVar

from statedeck.definition import Definition, HandlerRef
from statedeck.engine import Context
from statedeck.errors import WorkflowError
from statedeck.records import Instance
from statedeck.runtime.arguments import check_name
from statedeck.text import did_you_mean, quote

Handler = Callable[[Any, Context], object]
SubjectLoader = Callable[[Instance], object]
T = TypeVar("T")


class RegisteredCommand(NamedTuple):
    function: Handler
    best_effort: bool


def check_plain_function(function: object, what: str) -> None:
    """Refuses a function whose body would not run when called: its unawaited result would read as true."""
    if not callable(function):
        raise WorkflowError(f"{what} must be callable.")
    for candidate in (function, type(function).__call__):
        if inspect.iscoroutinefunction(candidate) or inspect.isasyncgenfunction(candidate):
            raise WorkflowError(f"{what} is an async def, which Statedeck does not await. Use a plain def.")
    if inspect.isgeneratorfunction(function):
        raise WorkflowError(f"{what} is a generator, so calling it would run nothing. Remove the yield.")


def call_handler(function: Callable[..., T], *arguments: object) -> T:
    """Off the main thread `sys.exit()` cannot end the program, so there it is a failure like any other."""
    try:
        return function(*arguments)
    except SystemExit as error:
        if threading.current_thread() is threading.main_thread():
            raise
        raise RuntimeError(
            f"It called sys.exit({'' if error.code is None else repr(error.code)})."
        ) from error


class Registry(dict[str, T], Generic[T]):
    def __init__(self, kind: str) -> None:
        self._kind = kind

    def add(self, name: str, function: object, entry: T) -> None:
        check_name(name, f"A {self._kind}'s name")
        check_plain_function(function, f"The {self._kind} {quote(name)}")
        if name in self:
            raise WorkflowError(f"The {self._kind} {quote(name)} is already registered.")
        self[name] = entry

    def __missing__(self, name: str) -> T:
        raise WorkflowError(f"No {self._kind} named {quote(name)} is registered.{did_you_mean(name, self)}")


class Handlers:
    def __init__(self) -> None:
        self.commands = Registry[RegisteredCommand]("command")
        self.guards = Registry[Handler]("guard")
        self.subject_loaders = Registry[SubjectLoader]("subject loader")

    def missing_for(self, definition: Definition) -> list[str]:
        """The commands, guards and command types that `definition` needs and that this process lacks."""
        types = [f"{key} (a command type that is not installed)" for key in sorted(definition.missing_types)]
        return sorted(self.missing_commands(definition) | self.missing_guards(definition)) + types

    def missing_commands(self, definition: Definition) -> frozenset[str]:
        return definition.command_names.difference(self.commands)

    def missing_guards(self, definition: Definition) -> frozenset[str]:
        return definition.guard_names.difference(self.guards)

    def is_best_effort(self, name: str) -> bool:
        return name in self.commands and self.commands[name].best_effort

    def tolerates_failure_of(self, command: HandlerRef) -> bool:
        """A built-in is no relation of a registered command that shares its name."""
        return not command.is_built_in and self.is_best_effort(command.name)
