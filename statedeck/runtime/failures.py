"""Remembers that an exception came from running a workflow, without wrapping it.

The caller receives the very exception that a handler raised. Pages, the API and logs still need to know
whose fault it was and which secrets its text may quote, so that rides along as an attribute. Statedeck's
own exceptions are concealed in place, since the caller may well log them.
"""

import traceback
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from statedeck import limits
from statedeck.masking import NO_SECRETS, Masker, Secrets
from statedeck.records import OutsideCall
from statedeck.text import error_text, storable

_ATTRIBUTE = "_statedeck_failure"


class Failure(NamedTuple):
    handler: str | None
    # False when the runtime raised it about a handler, as it does CommandFailureError.
    raised_by_handler: bool
    secrets: Secrets
    instance_uuid: str | None = None
    workflow_name: str | None = None
    calls: tuple[OutsideCall, ...] = ()


def attach_failure(error: BaseException, failure: Failure) -> None:
    if failure.calls:  # Not by `add_note`, which a frozen dataclass refuses.
        vars(error).setdefault("__notes__", []).append(describe_calls(failure.calls))
    if earlier := failure_of(error):  # From a nested call, which has rolled back with this one.
        failure = failure._replace(
            secrets=failure.secrets | earlier.secrets, calls=failure.calls + earlier.calls
        )
    vars(error)[_ATTRIBUTE] = failure


def describe_calls(calls: Iterable[OutsideCall]) -> str:
    return " ".join(map(str, calls))


def conceal(error: BaseException, masker: Masker, secrets: Secrets) -> None:
    """Masks the arguments of the exception, and of each that a traceback would print with it."""
    for each in _chain(error, set()):
        # A frozen dataclass refuses an ordinary assignment.
        if any(secrets.scrub(text) != text for text in (error_text(each), *filter(_is_text, each.args))):
            object.__setattr__(each, "args", tuple(masker.mask(each.args, secrets)))


def _is_text(argument: object) -> bool:
    return isinstance(argument, str)


def _chain(error: BaseException | None, seen: set[int]) -> Iterator[BaseException]:
    if error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        members = error.exceptions if isinstance(error, BaseExceptionGroup) else ()
        for linked in (error.__cause__, error.__context__, *members):
            yield from _chain(linked, seen)


def failure_of(error: BaseException) -> Failure | None:
    failure: Failure | None = vars(error).get(_ATTRIBUTE)
    return failure


def _without_secrets(text: str, error: BaseException) -> str:
    failure = failure_of(error)
    return storable((failure.secrets if failure else NO_SECRETS).scrub(text))


def describe_failure(error: BaseException) -> str:
    """The error's message, fit to show or store."""
    return _without_secrets(error_text(error) or type(error).__name__, error)[: limits.ERROR_TEXT_LENGTH]


def format_failure(error: BaseException) -> str:
    """The error's traceback, fit to log."""
    return _without_secrets("".join(traceback.format_exception(error)).rstrip(), error)
