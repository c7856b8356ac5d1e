"""What to tell a person, or a program, about an exception."""

import msgspec

from statedeck.data import JsonObject
from statedeck.errors import CommandFailureError, WorkflowError
from statedeck.runtime import describe_failure, failure_of
from statedeck.runtime.failures import describe_calls
from statedeck.text import quote


def is_refusal(error: BaseException) -> bool:
    """Whether Statedeck turned the call down. An error of ours that escapes from a handler is its crash."""
    failure = failure_of(error)
    return isinstance(error, WorkflowError) and not (failure and failure.raised_by_handler)


def status_of(error: BaseException) -> int:
    return error.http_status if isinstance(error, WorkflowError) and is_refusal(error) else 500


def explain(error: BaseException) -> str | None:
    """A message with no secrets in it; None for a fault that neither a refusal nor a handler accounts for."""
    failure = failure_of(error)
    if is_refusal(error):
        message = describe_failure(error)
    elif failure:
        culprit = quote(failure.handler) if failure.handler else "A handler"
        message = f"{culprit} raised {type(error).__name__}: {describe_failure(error)}"
    else:
        return None
    return f"{message.rstrip('.')}. {describe_calls(failure.calls)}" if failure and failure.calls else message


def run_particulars(error: BaseException) -> JsonObject:
    """What a program is told, beside the message, of a run that failed."""
    if (failure := failure_of(error)) is None:
        return {}
    particulars: JsonObject = {"calls": msgspec.to_builtins(failure.calls)} if failure.calls else {}
    if isinstance(error, CommandFailureError) and is_refusal(error):
        code = error.result.code
        particulars |= {"command": error.command_name, "code": code and failure.secrets.scrub(code)}
    return particulars
