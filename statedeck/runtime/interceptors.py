"""Interceptors stand round each guard and command. A runtime that has none never comes here."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from statedeck.data import freeze
from statedeck.definition import HandlerRef
from statedeck.engine import Command, CommandOutput, Context
from statedeck.errors import InvalidArgumentError
from statedeck.records import CommandResult, Instance
from statedeck.runtime.effects import LiveEffects
from statedeck.runtime.handlers import Handler, check_plain_function
from statedeck.text import quote

HandlerKind = Literal["command", "guard"]
Proceed = Callable[[], object]
Interceptor = Callable[["HandlerCall", Proceed], object]


@dataclass(frozen=True)
class HandlerCall:
    """One call of a guard or command. `instance` is as the run found it, and is not to be changed."""

    kind: HandlerKind
    ref: HandlerRef
    ctx: Context
    instance: Instance
    best_effort: bool
    effects: "InterceptedEffects"

    @property
    def name(self) -> str:
        return self.ref.name

    @property
    def subject(self) -> object:
        """As it was sent or loaded. Only a Python handler, or an expression that reads it, has it loaded."""
        return self.effects.subject_as_given()

    @property
    def shared(self) -> dict[Any, Any]:
        """The same dict for all the calls of one attempt at an event, for an interceptor's own notes."""
        return self.effects.shared

    def answer_with(self, function: Handler) -> object:
        """Calls `function(subject, ctx)` just as a registered handler of this name would be called."""
        return self.effects.call_in_place_of(self.ref, function, self.ctx)


def check_interceptors(interceptors: Iterable[Interceptor]) -> tuple[Interceptor, ...]:
    if not isinstance(interceptors, Iterable):
        raise InvalidArgumentError("interceptors must be a list of functions of (call, proceed).")
    checked = tuple(interceptors)
    for interceptor in checked:
        check_plain_function(interceptor, "An interceptor")
    return checked


class InterceptedEffects(LiveEffects):
    """The first interceptor is the outermost. A handler is looked up only once the last has proceeded."""

    def __init__(self, interceptors: tuple[Interceptor, ...], *arguments: Any) -> None:
        super().__init__(*arguments)
        self.shared: dict[Any, Any] = {}
        # What the command being called has asked for beside its result, which is all that interceptors see.
        self.output: CommandOutput | None = None
        self._interceptors = interceptors

    def ask_guard(self, guard: HandlerRef, ctx: Context) -> object:
        self._turn_to(guard)
        call = HandlerCall("guard", guard, ctx, self._instance, False, self)
        return self._intercept(call, partial(super().ask_guard, guard, ctx))

    def find_command(self, command: HandlerRef) -> Command:
        self._turn_to(command)
        best_effort = self._handlers.tolerates_failure_of(command)

        def run(ctx: Context) -> object:
            call = HandlerCall("command", command, ctx, self._instance, best_effort, self)
            self.output = None
            answer = self._intercept(call, partial(self.run_command, command, ctx))
            if self.output is not None and isinstance(answer, CommandResult) and answer.ok:
                return self.output._replace(result=answer)
            return answer

        return Command(run, best_effort)

    def run_command(self, command: HandlerRef, ctx: Context) -> object:
        """With no interceptor."""
        return self.result_of(super().find_command(command).call(ctx))

    def result_of(self, answer: object) -> object:
        """Keeps the rest of a command's output for its step."""
        if not isinstance(answer, CommandOutput):
            return answer
        self.output = answer
        return answer.result

    def call_in_place_of(self, ref: HandlerRef, function: Handler, ctx: Context) -> object:
        self._turn_to(ref)
        self._loaded_subject()  # As for a Python handler.
        return self._call(function, ctx)

    def subject_as_given(self) -> object:
        return self._subject if self._subject_copy is None else freeze(self._subject_copy)

    def _intercept(self, call: HandlerCall, proceed: Proceed) -> object:
        self._seen.append(call.ctx)  # What an interceptor raises may quote a secret of this context.
        for interceptor in reversed(self._interceptors):
            proceed = partial(_through, interceptor, call, proceed)
        return proceed()


def _through(interceptor: Interceptor, call: HandlerCall, inner: Proceed) -> object:
    """A forgotten `return` would turn every failure into a success, so it is refused."""
    given = None

    def proceed() -> object:
        nonlocal given
        given = inner()
        return given

    answer = interceptor(call, proceed)
    if answer is None and given is not None:
        raise TypeError(
            f"An interceptor returned None for {call.kind} {quote(call.name)}. Return what proceed() gives."
        )
    return answer
