"""Remembers that an exception came from running a workflow, without wrapping it.

The caller receives the very exception that a handler raised. Pages, the API and logs still need to know
whose fault it was and which secrets its text may quote, so that rides along as an attribute.
"""

import traceback
from typing import NamedTuple

from statedeck import limits
from statedeck.masking import scrub
from statedeck.text import error_text, storable

_ATTRIBUTE = "_statedeck_failure"


class Failure(NamedTuple):
    handler: str | None
    # False when the runtime raised it about a handler, as it does CommandFailureError.
    raised_by_handler: bool
    secrets: frozenset[str]
    instance_uuid: str | None = None
    workflow_name: str | None = None


def attach_failure(error: BaseException, failure: Failure) -> None:
    earlier = failure_of(error)  # From a nested call, whose secrets the text may quote too.
    secrets = failure.secrets | earlier.secrets if earlier else failure.secrets
    vars(error)[_ATTRIBUTE] = failure._replace(secrets=secrets)


def failure_of(error: BaseException) -> Failure | None:
    failure: Failure | None = vars(error).get(_ATTRIBUTE)
    return failure


def _without_secrets(text: str, error: BaseException) -> str:
    failure = failure_of(error)
    return storable(scrub(text, failure.secrets) if failure else text)


def describe_failure(error: BaseException) -> str:
    """The error's message, fit to show or store."""
    return _without_secrets(error_text(error) or type(error).__name__, error)[: limits.ERROR_TEXT_LENGTH]


def format_failure(error: BaseException) -> str:
    """The error's traceback, fit to log."""
    return _without_secrets("".join(traceback.format_exception(error)).rstrip(), error)
