"""Calls one command and turns whatever it does into a result that can be stored."""

import traceback

from msgspec.structs import replace

from statedeck import limits
from statedeck.data import JsonObject, NotJsonError, snapshot
from statedeck.engine.context import Command, Context
from statedeck.errors import InvalidArgumentError, WorkflowError
from statedeck.records import CommandResult
from statedeck.text import describe_type, error_text, quote, storable

_SUCCESS = CommandResult(ok=True)


def call_command(name: str, command: Command, ctx: Context) -> CommandResult:
    try:
        result = _as_result(name, command.call(ctx))
    except Exception as error:
        if not command.best_effort:
            raise
        thrown = _describe(error)
        return CommandResult(ok=False, code="BEST_EFFORT_THROWN", message=thrown["message"], error=thrown)
    return result if result is _SUCCESS else _storable_copy(name, result)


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


def context_left_by(name: str, ctx: Context) -> tuple[bytes, JsonObject]:
    """The context as the command left it, encoded and as a copy that the command holds no part of."""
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
