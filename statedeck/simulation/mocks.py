"""What stands in for a handler."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from statedeck.commands.http_client import HttpResponse
from statedeck.definition import Definition
from statedeck.engine import Context
from statedeck.errors import InvalidArgumentError
from statedeck.records import CommandResult
from statedeck.runtime.handlers import check_plain_function
from statedeck.runtime.interceptors import HandlerKind
from statedeck.simulation.stand_ins import StandIns
from statedeck.text import describe_type, did_you_mean, quote

Kind = HandlerKind
_Result = CommandResult | HttpResponse | StandIns | None
Answer = _Result | bool | Exception | type[Exception] | Callable[[Any, Context], object]


class Mock:
    """Gives its answers in turn, and then the last one for good."""

    def __init__(
        self, kind: Kind, name: str, answers: Answer | Sequence[Answer], best_effort: bool | None = None
    ) -> None:
        self.best_effort = best_effort
        self._answers: list[Any] = list(answers) if isinstance(answers, list | tuple) else [answers]
        self._next = 0
        what = f"The mock of {kind} {quote(name)}"
        if not self._answers:
            raise InvalidArgumentError(f"{what} needs at least one answer.")
        plain, wanted = (bool, "True, False") if kind == "guard" else (_Result, "a CommandResult")
        for answer in self._answers:
            if callable(answer):
                check_plain_function(answer, what)
            elif not isinstance(answer, plain | Exception):
                raise InvalidArgumentError(
                    f"{what} is {describe_type(answer)}. Give {wanted}, an exception, "
                    "a function of (subject, ctx), or a list of those."
                )

    def __call__(self, subject: object, ctx: Context) -> object:
        answer = self._answers[min(self._next, len(self._answers) - 1)]
        self._next += 1
        if isinstance(answer, Exception):
            raise answer.with_traceback(None)
        if isinstance(answer, type) and issubclass(answer, Exception):
            raise answer
        return answer(subject, ctx) if callable(answer) else answer


def handler_names(definition: Definition, kind: Kind) -> set[str]:
    """Built-in ones too, since a mock can stand in for those."""
    transitions = [transition for _, transition in definition.declared_transitions()]
    refs = definition.commands if kind == "command" else [ref for each in transitions for ref in each.guards]
    return {ref.name for ref in refs}


def no_such_handler(kind: Kind, name: str, known: Iterable[str]) -> str:
    return f"There is no {kind} named {quote(name)}.{did_you_mean(name, known)}"
