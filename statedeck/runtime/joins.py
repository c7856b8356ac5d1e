"""What a parent's join waits for, and what it is given."""

from itertools import chain
from typing import Any

from statedeck import limits
from statedeck.data import JsonObject
from statedeck.definition import Transition
from statedeck.masking import Secrets
from statedeck.runtime.services import Services
from statedeck.store import Locked
from statedeck.store.durable import Internals


def is_waiting(services: Services, locked: Locked, event: Transition) -> bool:
    """Whether children have yet to end before the join may fire."""
    uuid, round_, children = locked.instance.uuid, locked.internals.round, services.store.get_children
    return bool(children(uuid, round_, False, 1)) and (
        event.join == "all" or not children(uuid, round_, True, 1)
    )


def ended_children(services: Services, locked: Locked) -> list[JsonObject]:
    """The subject of the instance's next join."""
    children = services.store.get_children(locked.instance.uuid, locked.internals.round, True, limits.INTEGER)
    return [
        {"uuid": child.uuid, "key": child.key, "state": child.current_state, "context": child.context}
        for child in children
    ]


def secrets_of_children(services: Services, subject: Any) -> Secrets:
    """What the children know to mask in the contexts that a join hands to their parent."""
    kept = services.store.get_fingerprints([child["uuid"] for child in subject])
    return Secrets(chain.from_iterable(kept.values())).quoted_in(subject)


def is_awaited(services: Services, child: Internals) -> bool:
    """Whether a join of the parent may yet need this child."""
    parent = services.store.get_instance(child.parent) if child.parent else None
    internals = services.store.get_internals(parent.uuid) if parent else None
    if parent is None or internals is None or internals.round != child.parent_round:
        return False
    current_version = services.store.current_version(parent.workflow_name) or 0
    rules = services.catalog.rules_of(parent, current_version)
    may_move = internals.execution is not None or parent.current_state in rules.unfinished_states
    return may_move and any(state.join_event for state in rules.states.values())
