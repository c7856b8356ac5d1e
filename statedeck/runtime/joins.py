"""What a parent's join waits for, what it is given, and when it is looked at."""

from itertools import chain
from operator import attrgetter
from typing import Any

from statedeck import limits
from statedeck.data import JsonObject
from statedeck.definition import Definition, State, Transition
from statedeck.engine import Run
from statedeck.masking import Secrets
from statedeck.records import MIGRATED, Creation, Instance
from statedeck.runtime import join_state
from statedeck.runtime.join_state import awaited_rounds, joining_states, may_be_awaited
from statedeck.runtime.services import Services
from statedeck.store import Locked
from statedeck.store.durable import Internals


def _children(
    services: Services, locked: Locked, join: Transition, has_ended: bool, limit: int
) -> list[Instance]:
    """Of those that the join awaits, in the order started."""
    assert join.source is not None
    instance, current_version, internals = locked
    rules, found = services.catalog.rules_of(instance, current_version), list[Instance]()
    for number in awaited_rounds(rules, internals.join_state, rules.states[join.source]):
        if len(found) < limit:
            found += services.store.get_children(instance.uuid, number, has_ended, limit)
    return found if instance.configuration is None else sorted(found, key=attrgetter("created_at"))


def is_waiting(services: Services, locked: Locked, join: Transition) -> bool:
    """Whether children have yet to end before the join may fire."""
    return bool(_children(services, locked, join, False, 1)) and (
        join.join == "all" or not _children(services, locked, join, True, 1)
    )


def count_running(services: Services, locked: Locked, join: Transition) -> int:
    return len(_children(services, locked, join, False, limits.INTEGER))


def ended_children(services: Services, locked: Locked, join: Transition) -> list[JsonObject]:
    """The join's subject."""
    return [
        {"uuid": child.uuid, "key": child.key, "state": child.current_state, "context": child.context}
        | ({"terminated": True} if child.terminated else {})
        for child in _children(services, locked, join, True, limits.INTEGER)
    ]


def secrets_of_children(services: Services, subject: Any) -> Secrets:
    """What the children know to mask in the contexts that a join hands to their parent."""
    kept = services.store.get_fingerprints([child["uuid"] for child in subject])
    return Secrets(chain.from_iterable(kept.values())).quoted_in(subject)


def is_awaited(services: Services, parent_uuid: str, round_: int) -> bool:
    """Whether a join of the parent may yet need the children of this round."""
    parent, internals = services.store.get_instance(parent_uuid), services.store.get_internals(parent_uuid)
    if parent is None or internals is None:
        return False
    rules = services.catalog.rules_of(parent, services.store.current_version(parent.workflow_name) or 0)
    return not has_ended(rules, parent, internals) and may_be_awaited(rules, internals.join_state, round_)


def has_ended(rules: Definition, instance: Instance, internals: Internals) -> bool:
    """Whether it was terminated, or rests in a terminal state with nothing queued."""
    state = rules.states.get(instance.current_state)
    return instance.terminated or (state is not None and state.is_terminal and internals.execution is None)


def open_joins(rules: Definition, instance: Instance, internals: Internals) -> list[State]:
    """The states whose joins may fire, inner ones first. Those of a busy instance wait for its execution."""
    joining = joining_states(rules, instance) if internals.execution is None else []
    return [state for state in joining if not internals.join_state.wait_in(state.name).is_spent]


def is_met(rules: Definition, run: Run) -> bool:
    """Whether the run fires a join, or comes to rest at one."""
    return bool(joining_states(rules, run.instance)) or any(event.join for event in run.taken)


def after_run(
    services: Services, before: Locked | Creation, internals: Internals, rules: Definition, run: Run
) -> Internals:
    instance = run.instance
    if isinstance(before, Locked) and run.history and run.history[0].event_name == MIGRATED:
        old_rules = services.catalog.version(instance.workflow_name, before.instance.definition_version)
        return join_state.migrated(internals, old_rules, before.instance, rules, run)

    def has_children(number: int) -> bool:
        return any(services.store.get_children(instance.uuid, number, each, 1) for each in (True, False))

    return join_state.after_run(internals, rules, run, has_children)
