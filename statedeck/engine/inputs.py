"""Refuses a subject that does not fit its event's `input`."""

from statedeck.data import NotJsonError, snapshot
from statedeck.definition import Transition
from statedeck.errors import InvalidInputError


def as_form(event: Transition, subject: object) -> object:
    """No subject counts as an empty form, so that a refusal names the required fields, if there are any."""
    # "type" is a type's name, or a list of them.
    is_empty = subject is None and event.input is not None and "null" not in event.input.get("type", ())
    return {} if is_empty else subject


def check_input(event: Transition, subject: object) -> None:
    """For an event that someone sends. A timeout has no sender, so there is nothing to check."""
    if event.input is None:
        return
    # The schema library takes longer to import than all the rest, and most definitions do not need it.
    from statedeck.definition.input_check import subject_faults

    try:
        faults = subject_faults(event.input, snapshot(as_form(event, subject))[1])
    except NotJsonError as error:
        faults = [(error.location, error.fault)]
    if faults:
        raise InvalidInputError(event.name, faults)
