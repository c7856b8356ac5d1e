"""What to tell a person, or a program, about an exception."""

from statedeck.data import JsonObject
from statedeck.errors import CommandFailureError, WorkflowError
from statedeck.runtime import describe_failure, failure_of
from statedeck.text import quote


def is_refusal(error: BaseException) -> bool:
    """Whether Statedeck turned the call down. An error of ours that escapes from a handler is its crash."""
    failure = failure_of(error)
    return isinstance(error, WorkflowError) and not (failure and failure.raised_by_handler)


def status_of(error: BaseException) -> int:
    return error.http_status if isinstance(error, WorkflowError) and is_refusal(error) else 500


def explain(error: BaseException) -> str | None:
    """A message with no secrets in it; None for a fault that neither a refusal nor a handler accounts for."""
    if is_refusal(error):
        return describe_failure(error)
    if failure := failure_of(error):
        culprit = quote(failure.handler) if failure.handler else "A handler"
        return f"{culprit} raised {type(error).__name__}: {describe_failure(error)}"
    return None


def run_particulars(error: BaseException) -> JsonObject:
    """What a program is told, beside the message, of a run that failed."""
    failure = failure_of(error)
    if failure is None or not isinstance(error, CommandFailureError) or not is_refusal(error):
        return {}
    code = error.result.code
    return {"command": error.command_name, "code": code and failure.secrets.scrub(code)}
