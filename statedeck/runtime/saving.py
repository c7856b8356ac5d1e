"""Stores a run, together with what it means for the instance's parent, children, join and incidents.

All of that commits at once. So a child exists exactly when the step that started it does, and a child that
has ended has always left a wake-up for its parent.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from statedeck import engine
from statedeck.data import encode
from statedeck.definition import Definition
from statedeck.engine import Run, Trigger
from statedeck.masking import NO_SECRETS, Secrets
from statedeck.records import MIGRATED, Children, Creation, Instance
from statedeck.runtime import incidents
from statedeck.runtime.effects import LiveEffects
from statedeck.runtime.idempotency import with_calls_closed
from statedeck.runtime.ids import new_instance_uuid, new_uuid
from statedeck.runtime.queueing import new_execution
from statedeck.runtime.secrets import data_of_steps, fingerprints
from statedeck.store import InstanceUpdate, Locked, NewInstance, Transaction, Write
from statedeck.store.durable import NO_INTERNALS, Internals
from statedeck.store.jobs import Job, join_job

if TYPE_CHECKING:
    from statedeck.runtime.services import Services


def save(
    services: "Services",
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
    if isinstance(before, Locked) and (closed := _events_done_with(internals, run, effects)):
        internals = with_calls_closed(internals, closed)
    wakeups: Sequence[Job] = ()
    state = definition.states.get(after.current_state)
    can_join = state is not None and state.join_event is not None
    if run.children or internals is not NO_INTERNALS or can_join or _has_joined(run):
        internals, wakeups = _after_joins(services, internals, definition, run)
    internals = incidents.after_run(internals, definition, run)
    if effects and run.children:
        _start_children(
            services, transaction, after, internals, run.children, effects.all_secrets() | secrets
        )
    written: Write = (
        InstanceUpdate(after, before.instance.version, internals)
        if isinstance(before, Locked)
        else NewInstance(after, before, internals)
    )
    transaction.write(written, *run.history, *wakeups, *fingerprints(after.uuid, secrets))
    if wakeups:
        transaction.after_commit(services.store.notifier.notify)
    services.observers.tell_after_commit(transaction, run, lambda: services.secrets_of(after))


def _events_done_with(internals: Internals, run: Run, effects: LiveEffects | None) -> set[str]:
    """Those whose next calls are new ones, and no repeats."""
    has_calls = effects is not None and effects.scope.has_calls
    if not (has_calls or internals.open_calls) or not run.history or run.rejection:
        return set()
    event, still_open = run.history[0].event_name, {each.event for each in internals.open_calls}
    return (still_open if run.entered else still_open & {event}) | ({event} if has_calls else set())


def _secrets_to_keep(services: "Services", before: Locked | Creation, run: Run) -> Secrets:
    """Those in what is stored whole. A context's own are found there for as long as it holds them."""
    masker = services.options.masker
    if isinstance(before, Locked):
        return masker.secrets_in(*data_of_steps(masker, run.history, before.instance.context))
    secrets = masker.secrets_in(before.trigger_metadata, *data_of_steps(masker, run.history, before.context))
    # Metadata is searched without reading the context.
    if (metadata := run.instance.metadata) and masker.may_hold_secrets(encode(before.context)):
        secrets |= masker.secrets_in(before.context).quoted_in(metadata)
    return secrets


def _after_joins(
    services: "Services", internals: Internals, definition: Definition, run: Run
) -> tuple[Internals, list[Job]]:
    state = definition.states.get(run.instance.current_state)
    can_join = state is not None and state.join_event is not None
    has_moved = bool(run.children or run.entered)
    has_joined = _has_joined(run)
    if has_joined or has_moved or not can_join:
        internals = replace(with_join_reset(internals), round=internals.round + has_joined)
        internals = replace(internals, is_join_spent=can_join and not has_moved)
    elif run.history and run.history[0].event_name == MIGRATED:  # The new rules may let it through.
        internals = with_join_reset(internals)
    if not has_joined:
        internals = replace(internals, idle_joins=0)

    woken = (
        [run.instance.uuid]
        if can_join and not internals.is_join_spent and internals.execution is None
        else []
    )
    if internals.parent is not None:
        has_ended = state is not None and state.is_terminal and internals.execution is None
        woken += [internals.parent] if has_ended and not internals.has_ended else []
        internals = replace(internals, has_ended=has_ended)
    now = services.options.now()
    return internals, [join_job(new_uuid(), uuid, now) for uuid in woken]


def with_join_reset(internals: Internals) -> Internals:
    return incidents.resolve(replace(internals, join_retry=None, join_refused_at=None), "join")


def _has_joined(run: Run) -> bool:
    """A join that an operator sends by hand counts too: it is how to stop waiting."""
    return any(event.join for event in run.taken)


def _start_children(
    services: "Services",
    transaction: Transaction,
    parent: Instance,
    internals: Internals,
    asked_for: Sequence[Children],
    secrets: Secrets,
) -> None:
    born = Internals(parent=parent.uuid, parent_round=internals.round, generation=internals.generation + 1)
    cause = Trigger({"source": "parent", "parentUuid": parent.uuid, "parentWorkflow": parent.workflow_name})
    # Read before anything is written, since on SQLite a read after a write takes the write lock early.
    definitions = [services.catalog.current(each.workflow_name) for each in asked_for]
    for children, definition in zip(asked_for, definitions, strict=True):
        for context in children.contexts:
            seed = engine.new_instance(
                definition, new_instance_uuid(), None, context, {}, cause, services.options.now()
            )
            save_unstarted(services, transaction, definition, *seed, born)
            transaction.write(*fingerprints(seed[0].uuid, secrets.quoted_in(context)))


def save_unstarted(
    services: "Services",
    transaction: Transaction,
    definition: Definition,
    instance: Instance,
    creation: Creation,
    internals: Internals = NO_INTERNALS,
) -> None:
    """Stores a new instance with its initial chain queued, so that no command runs in this transaction."""
    cause = Trigger(creation.trigger_metadata, creation.actor)
    if definition.states[instance.current_state].on_enter is None:
        run = engine.create(definition, instance, cause, LiveEffects(services, transaction, instance, cause))
        save(services, transaction, creation, definition, run, internals=internals)
    else:
        execution = new_execution(services, definition, instance, None, cause, instance.created_at)
        held = replace(internals, execution=execution.queued.uuid)
        transaction.write(NewInstance(instance, creation, held), execution)
        transaction.after_commit(services.store.notifier.notify)
