"""Stores a run, together with what it means for the instance's parent, children, join and incidents.

All of that commits at once. So a child exists exactly when the step that started it does, and a child that
has ended has always left a wake-up for its parent.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from statedeck import engine
from statedeck.data import encode
from statedeck.definition import Definition
from statedeck.engine import Run, Trigger
from statedeck.masking import NO_SECRETS, Secrets
from statedeck.records import Creation, Instance
from statedeck.runtime import incidents, joins, parent_end
from statedeck.runtime.children import NewChild, new_children
from statedeck.runtime.effects import LiveEffects
from statedeck.runtime.idempotency import with_calls_closed
from statedeck.runtime.ids import new_uuid
from statedeck.runtime.queueing import new_execution
from statedeck.runtime.secrets import data_of_steps, fingerprints
from statedeck.runtime.services import Services
from statedeck.store import InstanceUpdate, Locked, NewInstance, Transaction, Write
from statedeck.store.durable import NO_INTERNALS, Internals
from statedeck.store.jobs import Job, join_job


def save(
    services: Services,
    transaction: Transaction,
    before: Locked | Creation,
    definition: Definition,
    run: Run,
    effects: LiveEffects | None = None,
    internals: Internals | None = None,
) -> None:
    """`before` is the instance as it was locked, or a new one's creation. `internals` replace its own."""
    after = run.instance
    secrets = _secrets_to_keep(services, before, run) | (effects.secrets_to_keep if effects else NO_SECRETS)
    if internals is None:
        internals = before.internals if isinstance(before, Locked) else NO_INTERNALS
    if isinstance(before, Locked) and (definition.makes_calls or internals.open_calls):
        internals = with_calls_closed(internals, run, effects.scope if effects else None)
    jobs: Sequence[Job] = ()
    born: Sequence[NewChild] = ()
    # All is read before anything is written, since on SQLite a read after a write takes the write lock early.
    if run.children or internals.is_related or (definition.has_joins and joins.is_met(definition, run)):
        internals = joins.after_run(services, before, internals, definition, run)
        if effects and run.children:
            known = effects.all_secrets() | secrets
            internals, born = new_children(services, transaction, after, internals, run.children, known)
        internals, jobs = _jobs_left_by(services, definition, after, internals, born)
    internals = incidents.after_run(internals, definition, run)
    for rules, child, creation, link, handed in born:
        save_unstarted(services, transaction, rules, child, creation, Internals(parent_link=link))
        transaction.write(*fingerprints(child.uuid, handed))
    written: Write = (
        InstanceUpdate(after, before.instance.version, internals)
        if isinstance(before, Locked)
        else NewInstance(after, before, internals)
    )
    transaction.write(written, *run.history, *jobs, *fingerprints(after.uuid, secrets))
    if jobs:
        transaction.after_commit(services.store.notifier.notify)
    services.observers.tell_after_commit(transaction, run, lambda: services.secrets_of(after))


def _jobs_left_by(
    services: Services, rules: Definition, instance: Instance, internals: Internals, born: Sequence[NewChild]
) -> tuple[Internals, list[Job]]:
    has_ended = joins.has_ended(rules, instance, internals)
    links = {child.instance.uuid: child.link for child in born}
    internals, jobs = parent_end.after_run(services, instance.uuid, internals, has_ended, links)
    if joins.open_joins(rules, instance, internals):
        jobs.append(join_job(new_uuid(), instance.uuid, services.options.now()))
    return internals, jobs


def _secrets_to_keep(services: Services, before: Locked | Creation, run: Run) -> Secrets:
    """Those in what is stored whole. A context's own are found there for as long as it holds them."""
    masker = services.options.masker
    if isinstance(before, Locked):
        return masker.secrets_in(*data_of_steps(masker, run.history, before.instance.context))
    secrets = masker.secrets_in(before.trigger_metadata, *data_of_steps(masker, run.history, before.context))
    # Metadata is searched without reading the context.
    if (metadata := run.instance.metadata) and masker.may_hold_secrets(encode(before.context)):
        secrets |= masker.secrets_in(before.context).quoted_in(metadata)
    return secrets


def save_unstarted(
    services: Services,
    transaction: Transaction,
    definition: Definition,
    instance: Instance,
    creation: Creation,
    internals: Internals = NO_INTERNALS,
) -> None:
    """Stores a new instance with its initial chain queued, so that no command runs in this transaction."""
    cause = Trigger(creation.trigger_metadata, creation.actor)
    if not _moves_by_itself(definition, instance):
        run = engine.create(definition, instance, cause, LiveEffects(services, transaction, instance, cause))
        save(services, transaction, creation, definition, run, internals=internals)
    else:
        execution = new_execution(services, definition, instance, None, cause, instance.created_at)
        held = replace(internals, execution=execution.queued.uuid)
        transaction.write(NewInstance(instance, creation, held), execution)
        transaction.after_commit(services.store.notifier.notify)


def _moves_by_itself(definition: Definition, instance: Instance) -> bool:
    active = (definition.states[name] for name in instance.entered_at)
    return any(state.on_enter or state.always or state.is_final for state in active)
