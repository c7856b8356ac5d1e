"""Refuses a subject that does not fit its event's `input`."""

from statedeck.data import NotJsonError, snapshot
from statedeck.definition import Transition
from statedeck.errors import InvalidInputError


def check_input(event: Transition, subject: object) -> None:
    """For an event that someone sends. A timeout has no sender, so there is nothing to check."""
    if event.input is None:
        return
    # The schema library takes longer to import than all the rest, and most definitions do not need it.
    from statedeck.definition.input_check import subject_faults

    kinds = event.input.get("type", ())  # A type's name, or a list of them.
    if subject is None and "null" not in kinds:
        subject = {}  # Like an empty form: the refusal then names the required fields, if there are any.
    try:
        faults = subject_faults(event.input, snapshot(subject)[1])
    except NotJsonError as error:
        faults = [(error.location, error.fault)]
    if faults:
        raise InvalidInputError(event.name, faults)
