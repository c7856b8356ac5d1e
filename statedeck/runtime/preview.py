"""Which events can be sent, and what their guards would say. Nothing is written, and no command runs."""

import copy
from typing import Literal, NamedTuple

from statedeck import engine
from statedeck.definition import Definition, Transition
from statedeck.errors import InvalidInputError
from statedeck.records import AvailableEvent, Instance
from statedeck.runtime.declaring import Offer
from statedeck.runtime.failures import describe_failure
from statedeck.runtime.services import Services


class Verdict(NamedTuple):
    """`why` says what keeps the answer from being known, or what it assumes."""

    answer: Literal["passes", "rejects", "unknown"]
    why: str | None = None


_DEPENDS = Verdict("unknown", "It depends on the subject.")


def available_events(definition: Definition, instance: Instance) -> list[AvailableEvent]:
    def described(declared: list[Transition]) -> AvailableEvent:
        first = declared[0]
        target = definition.holder_of(first.targets) if first.targets else None
        states = Offer(definition, instance, first).declarations if instance.configuration else ()
        return AvailableEvent(
            event_name=first.name,
            has_commands=any(each.all_commands for each in declared),
            has_timeout=any(each.timeout for each in declared),
            target_state=target.name if target else None,
            error_state=first.error_state,
            metadata=copy.deepcopy(first.metadata),
            description=first.description,
            input=copy.deepcopy(next((each.input for each in declared if each.input is not None), None)),
            states=tuple(states),
        )

    return list(map(described, engine.offered_events(definition, instance).values()))


def guard_verdict(
    services: Services,
    definition: Definition,
    instance: Instance,
    event: Transition,
    subject: object = None,
    *,
    subject_is_final: bool = False,
    is_alone: bool = False,
) -> Verdict:
    """Unless `subject_is_final`, the sender has yet to give the subject.

    The event passes if any active state lets it in or, where it `is_alone`, if its own does.
    """
    declared = Offer(definition, instance, event, is_alone).declarations.values()
    guards = [each.guard for each in declared if each.guard is not None]
    if len(guards) < len(declared):
        return Verdict("passes")
    assumption = None
    if not subject_is_final and instance.workflow_name not in services.handlers.subject_loaders:
        if any(guard.when is not None and "subject" in guard.when.names for guard in guards):
            return _DEPENDS
        if any(
            guard.when is None for guard in guards
        ):  # There is no telling whether Python reads its subject.
            assumption = "Asked with no subject."

    with services.transaction() as transaction:
        effects = services.effects(services, transaction, instance, engine.Trigger({}), subject)
        try:
            passes = (
                engine.screen(
                    definition, instance, event, engine.Trigger({}), effects, is_alone=is_alone
                ).rejection
                is None
            )
        except Exception as error:
            if isinstance(error, InvalidInputError) and not subject_is_final:  # It reached an outer form.
                return _DEPENDS
            effects.failed(error, event.name, definition.version)  # Which tells what its text must not quote.
            cause = f"It raised {type(error).__name__}: {describe_failure(error)}"
            return Verdict("unknown", f"{assumption or ''} {cause}".strip())
    return Verdict("passes" if passes else "rejects", assumption)
