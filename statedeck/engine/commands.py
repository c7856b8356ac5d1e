"""Calls one command and turns whatever it does into a result that can be stored."""

import traceback
from datetime import datetime
from typing import NamedTuple, Protocol

from msgspec.structs import replace

from statedeck import limits
from statedeck.data import JsonObject, NotJsonError, snapshot
from statedeck.definition import HandlerRef
from statedeck.engine.context import Command, Context, Effects
from statedeck.errors import InvalidArgumentError, WorkflowError
from statedeck.records import Children, CommandResult
from statedeck.text import describe_type, error_text, quote, storable

_SUCCESS = CommandResult(ok=True)


class CommandOutput(NamedTuple):
    """What a command answers when it has more than a result: what is to be written with its step."""

    result: CommandResult
    children: tuple[Children, ...] = ()


def result_in(answer: object) -> object:
    return answer.result if isinstance(answer, CommandOutput) else answer


class Performed(NamedTuple):
    """A command's result, and the context as it left it: encoded, and as a copy that it holds no part of."""

    result: CommandResult
    encoded: bytes
    context: JsonObject
    duration_ms: float
    best_effort: bool
    children: tuple[Children, ...] = ()


class Journal(Protocol):
    """Stands between the engine and the commands of a queued run, some of which may have run already."""

    started_at: datetime

    def perform(self, ref: HandlerRef, ctx: Context) -> Performed: ...


def perform(effects: Effects, ref: HandlerRef, ctx: Context) -> Performed:
    command = effects.find_command(ref)
    started = effects.stopwatch()
    result, children = _call(ref.name, command, ctx)
    duration_ms = round((effects.stopwatch() - started) * 1e6) / 1000
    return Performed(result, *_context_left_by(ref.name, ctx), duration_ms, command.best_effort, children)


def _call(name: str, command: Command, ctx: Context) -> tuple[CommandResult, tuple[Children, ...]]:
    has_answered, is_queued = False, ctx.durable is not None
    try:
        answer, has_answered = command.call(ctx), True
        result = _as_result(name, result_in(answer))
    except Exception as error:
        # A checkpoint is for good, so a queued command that answers nonsense is tried again instead.
        if not command.best_effort or (is_queued and has_answered):
            raise
        thrown = _describe(error)
        result = CommandResult(ok=False, code="BEST_EFFORT_THROWN", message=thrown["message"])
        return result if is_queued else replace(result, error=thrown), ()
    children = answer.children if isinstance(answer, CommandOutput) else ()
    return result if result is _SUCCESS else _storable_copy(name, result), children


def _as_result(name: str, answer: object) -> CommandResult:
    if answer is None:
        return _SUCCESS
    if not isinstance(answer, CommandResult):
        kind = type(answer).__name__
        raise TypeError(
            f"Command {quote(name)} returned a {kind}. Return a CommandResult, or None for success."
        )
    if not (
        isinstance(answer.ok, bool)
        and isinstance(answer.code, str | None)
        and isinstance(answer.message, str | None)
        and isinstance(answer.metadata, dict | None)
    ):
        raise TypeError(
            f"Command {quote(name)} returned a malformed CommandResult: "
            "ok must be a bool, code and message strings, and metadata a dict."
        )
    return answer


def _storable_copy(name: str, result: CommandResult) -> CommandResult:
    error = _describe(result.error) if isinstance(result.error, BaseException) else result.error
    parts = {"code": result.code, "message": result.message, "metadata": result.metadata, "error": error}
    try:
        copies = {key: snapshot(part, "result", key)[1] for key, part in parts.items() if part is not None}
    except NotJsonError as fault:
        raise WorkflowError(f"Command {quote(name)} returned what cannot be stored: {fault}") from None
    return replace(result, **copies)


def _describe(error: BaseException) -> dict[str, str]:
    stack = "".join(traceback.format_exception(error))
    return {"name": type(error).__name__, "message": storable(error_text(error)), "stack": storable(stack)}


def _context_left_by(name: str, ctx: Context) -> tuple[bytes, JsonObject]:
    try:
        if not isinstance(ctx.context, dict):
            raise NotJsonError(("context",), f"must stay an object, but is {describe_type(ctx.context)}")
        encoded, context = snapshot(ctx.context, "context")
    except NotJsonError as fault:
        raise WorkflowError(f"Command {quote(name)} wrote what cannot be stored: {fault}") from None
    if len(encoded) > limits.CONTEXT_BYTES:
        raise context_too_large(f"Command {quote(name)}")
    return encoded, context


def context_too_large(culprit: str) -> InvalidArgumentError:
    limit = limits.in_megabytes(limits.CONTEXT_BYTES)
    return InvalidArgumentError(f"{culprit} takes the context over the limit of {limit}.")
