"""What an event's guard would say. Nothing is locked or written, and no command runs."""

from typing import Literal, NamedTuple

from statedeck import engine
from statedeck.definition import Definition, Transition
from statedeck.records import Instance
from statedeck.runtime.failures import describe_failure
from statedeck.runtime.services import Services


class Verdict(NamedTuple):
    """`why` says what keeps the answer from being known, or what it assumes."""

    answer: Literal["passes", "rejects", "unknown"]
    why: str | None = None


def guard_verdict(
    services: Services,
    definition: Definition,
    instance: Instance,
    event: Transition,
    subject: object = None,
    *,
    subject_is_final: bool = False,
) -> Verdict:
    """Unless `subject_is_final`, the sender has yet to give the subject."""
    guard = event.guard
    if guard is None:
        return Verdict("passes")
    assumption = None
    if not subject_is_final and instance.workflow_name not in services.handlers.subject_loaders:
        if guard.when is None:  # There is no telling whether Python reads its subject.
            assumption = "Asked with no subject."
        elif "subject" in guard.when.names:
            return Verdict("unknown", "It depends on the subject.")

    with services.transaction() as transaction:
        effects = services.effects(services, transaction, instance, engine.Trigger({}), subject)
        try:
            passes = engine.screen(definition, instance, event, engine.Trigger({}), effects).rejection is None
        except Exception as error:
            effects.failed(error, event.name, definition.version)  # Which tells what its text must not quote.
            cause = f"It raised {type(error).__name__}: {describe_failure(error)}"
            return Verdict("unknown", f"{assumption or ''} {cause}".strip())
    return Verdict("passes" if passes else "rejects", assumption)
