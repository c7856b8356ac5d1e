"""Makes the children that a run asked for, ready to be stored in its commit."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from statedeck import engine
from statedeck.definition import Definition
from statedeck.engine import Trigger
from statedeck.errors import ExpressionError
from statedeck.masking import Secrets
from statedeck.records import Children, Creation, Instance
from statedeck.runtime.ids import new_instance_uuid
from statedeck.runtime.join_state import with_round_for
from statedeck.runtime.services import Services
from statedeck.store import Transaction
from statedeck.store.durable import Internals, ParentLink
from statedeck.text import quote

# PostgreSQL has room for a few thousand locks in all. Past these, the keys' unique index decides a race.
_MOST_LOCKED_KEYS = 32


class NewChild(NamedTuple):
    definition: Definition
    instance: Instance
    creation: Creation
    link: ParentLink
    # Those that it was handed, which it must go on masking.
    secrets: Secrets


def new_children(
    services: Services,
    transaction: Transaction,
    parent: Instance,
    internals: Internals,
    asked_for: Sequence[Children],
    secrets: Secrets,
) -> tuple[Internals, list[NewChild]]:
    """Also gives the parent's internals, which now know of them."""
    _claim_keys(services, transaction, parent, asked_for, secrets)
    generation = internals.generation + 1
    cause = Trigger({"source": "parent", "parentUuid": parent.uuid, "parentWorkflow": parent.workflow_name})
    made: list[NewChild] = []
    for children in asked_for:
        if children.contexts:
            joins, number = with_round_for(internals.join_state, children.region)
            is_bound = internals.has_bound_children or children.on_parent_end != "leave"
            internals = replace(internals, join_state=joins, has_bound_children=is_bound)
            link = ParentLink(parent.uuid, number, generation, on_parent_end=children.on_parent_end)
            made += _each_of(services, children, link, cause, secrets)
    return internals, made


def _each_of(
    services: Services, children: Children, link: ParentLink, cause: Trigger, secrets: Secrets
) -> Iterator[NewChild]:
    definition, masker = services.catalog.current(children.workflow_name), services.options.masker
    for index, context in enumerate(children.contexts):
        key = children.keys[index] if children.keys else None
        metadata = children.metadata[index] if children.metadata else {}
        instance, creation = engine.new_instance(
            definition, new_instance_uuid(), key, context, metadata, cause, services.options.now()
        )
        handed = secrets.quoted_in(context)
        if metadata:  # It is searched without reading the context.
            handed |= (secrets | masker.secrets_in(context)).quoted_in(metadata)
        yield NewChild(definition, instance, creation, link, handed)


def _claim_keys(
    services: Services,
    transaction: Transaction,
    parent: Instance,
    asked_for: Sequence[Children],
    secrets: Secrets,
) -> None:
    def refusal(children: Children, why: str) -> ExpressionError:
        return ExpressionError(parent.uuid, "Command", children.command, "key", why)

    wanted: dict[tuple[str, str], Children] = {}
    for children in asked_for:
        for key in children.keys or ():
            if secrets.quoted_in(key):
                raise refusal(children, "A key is never masked, and this one holds a secret.")
            if (children.workflow_name, key) in wanted:
                raise refusal(children, f"Two children would have the key {quote(key)}.")
            wanted[children.workflow_name, key] = children
    for name, key in sorted(wanted)[:_MOST_LOCKED_KEYS]:
        lock_key(transaction, name, key)
    for (name, key), children in wanted.items():
        if (name, key) in transaction.running_creations or services.store.find_by_key(name, key):
            raise refusal(children, f"An instance of {quote(name)} already has the key {quote(key)}.")


def lock_key(transaction: Transaction, workflow_name: str, key: str) -> None:
    transaction.lock_name(f'Key "{key}" of workflow "{workflow_name}"')
