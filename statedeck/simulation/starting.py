"""Puts a scenario's instance where its `start` says: new, scheduled, or midway with all that it waits for."""

from datetime import datetime

from msgspec.structs import replace

from statedeck import engine
from statedeck.data import JsonObject
from statedeck.definition import Definition, Transition
from statedeck.engine import Run, Trigger
from statedeck.engine.routes import first_route
from statedeck.records import Children, CommandResult, Instance
from statedeck.replay.records import STARTED_MIDWAY
from statedeck.runtime.arguments import json_object
from statedeck.runtime.catalog import REGISTERED_IN_CODE
from statedeck.runtime.ids import new_uuid
from statedeck.runtime.join_state import joining_states
from statedeck.runtime.queueing import new_execution
from statedeck.runtime.saving import save
from statedeck.runtime.scheduled import key_and_metadata, start_scheduled
from statedeck.runtime.services import lock_for_writing
from statedeck.simulation.placing import given_timers, misfit, placed, starting_in
from statedeck.simulation.sandbox import Sandbox
from statedeck.simulation.stand_ins import end_child, stand_in_for
from statedeck.store import NewInstance, Write
from statedeck.store.durable import (
    NO_INTERNALS,
    Checkpoint,
    Internals,
    JoinState,
    ParentLink,
    Round,
    StoredExecution,
    Wait,
)
from statedeck.store.jobs import JobUpdate, job_of
from statedeck.text import Location, did_you_mean, quote

# The current round. Children that no join awaits are of the one before, and those of regions of later ones.
_ROUND = 1


def begin(sandbox: Sandbox, definition: Definition, start: JsonObject) -> str:
    """Returns the instance's UUID."""
    sandbox.catalog.ensure_initialized()
    if "state" in start:
        with sandbox.services.transaction():
            return _begin_midway(sandbox, definition, start, NO_INTERNALS, ("start",))
    key, context, metadata = map(start.get, ("key", "context", "metadata"))
    if definition.schedule is not None and metadata and "scheduledFor" in metadata and not context:
        uuid = start_scheduled(sandbox, definition, key or key_and_metadata(sandbox.now())[0], metadata).uuid
    else:
        uuid = sandbox.create_instance(definition.name, context, metadata, key=key).uuid
    if start.keys() & {"expiresAt", "timers"}:
        with sandbox.store.transaction() as transaction:
            locked = lock_for_writing(transaction, uuid)
            timers = given_timers(definition, list(locked.instance.entered_at), start, ("start",))
            transaction.write(locked.updated(engine.with_timers(definition, locked.instance, *timers)))
    return uuid


def _begin_midway(
    sandbox: Sandbox, definition: Definition, start: JsonObject, internals: Internals, at: Location
) -> str:
    rules, timers = starting_in(definition, start, at)
    services, cause = sandbox.services, Trigger({})
    data = json_object(start.get("context"), "context"), json_object(start.get("metadata"), "metadata")
    instance, creation = engine.new_instance(rules, new_uuid(), start.get("key"), *data, cause, sandbox.now())
    if first_route(rules).after.leaves != first_route(definition).after.leaves or "history" in start:
        creation = replace(creation, trigger_metadata=STARTED_MIDWAY)
    with services.transaction() as transaction:
        effects = services.effects(services, transaction, instance, cause)
        instance = placed(
            definition, engine.create(rules, instance, cause, effects).instance, timers, start, at
        )
        joins, rounds = _joins(definition, instance, start, at)
        is_bound = any(each.get("onParentEnd", "leave") != "leave" for each in start.get("children", ()))
        internals = replace(internals, join_state=joins, has_bound_children=is_bound)
        unfinished: list[Write] = []
        if "queued" in start:
            execution, unfinished = _queued(sandbox, definition, instance, start["queued"], (*at, "queued"))
            internals = replace(internals, execution=execution)
        if internals.parent is not None or "children" in start:
            save(services, transaction, creation, definition, Run(instance), internals=internals)
        else:  # Its join is not looked at, so that a step can send it with made-up children.
            transaction.write(NewInstance(instance, creation, internals))
        transaction.write(*unfinished)
    for index, (child, round_) in enumerate(zip(start.get("children", ()), rounds, strict=True)):
        fate = child.get("onParentEnd", "leave")
        link = ParentLink(instance.uuid, round_, internals.generation + 1, on_parent_end=fate)
        _begin_child(sandbox, child, Internals(parent_link=link), (*at, "children", index))
    if start.get("terminated"):
        sandbox.terminate_instance(instance.uuid)
    return instance.uuid


def _joins(
    definition: Definition, instance: Instance, start: JsonObject, at: Location
) -> tuple[JoinState, list[int]]:
    """How its joins stand, and the round of each child."""
    joined = start.get("joined") or []
    spent = [
        each.name for each in joining_states(definition, instance) if joined is True or each.name in joined
    ]
    regions = {state.region for state in definition.states.values() if state.region}
    rounds: dict[tuple[str | None, tuple[str, ...]], Round] = {(None, ()): Round(_ROUND)}
    numbers = []
    for index, child in enumerate(start.get("children", ())):
        region, had_by = child.get("region"), tuple(child.get("joinedIn", ()))
        for name in {*filter(None, [region]), *had_by} - regions:
            raise misfit(
                (*at, "children", index), f"{quote(name)} is not a region.{did_you_mean(name, regions)}"
            )
        opened = Round(_ROUND + len(rounds), region, dict.fromkeys(had_by, _ROUND - 1))
        numbers.append(
            rounds.setdefault((region, had_by), opened).number if child.get("awaited", True) else _ROUND - 1
        )
    waits = tuple(Wait(name, _ROUND, is_spent=True) for name in spent)
    return JoinState(_ROUND, tuple(rounds.values())[1:], waits), numbers


def _begin_child(sandbox: Sandbox, child: JsonObject, link: Internals, at: Location) -> None:
    sandbox.mocks.room_for_children -= 1
    if sandbox.mocks.room_for_children < 0:
        return  # The simulation ends at its next look at the limits.
    definition = _definition_of(sandbox, child["workflow"])
    if definition.name == child["workflow"]:
        _begin_midway(sandbox, definition, child, link, at)
        return
    data = {key: child[key] for key in ("key", "context", "metadata") if key in child}
    uuid = _begin_midway(sandbox, definition, data | {"state": list(definition.initial)}, link, at)
    if child.get("ended") or child.get("terminated"):
        end_child(sandbox, uuid, child["state"][0], {}, child.get("terminated", False))


def _definition_of(sandbox: Sandbox, workflow: str) -> Definition:
    """A stand-in, if the simulation was not given that workflow."""
    if sandbox.store.current_version(workflow) is not None:
        return sandbox.catalog.current(workflow)
    return sandbox.catalog.publish(stand_in_for(workflow), REGISTERED_IN_CODE, note=None).definition


def _queued(
    sandbox: Sandbox, definition: Definition, instance: Instance, given: JsonObject, at: Location
) -> tuple[str, list[Write]]:
    """The UUID of the unfinished execution, and the writes that make it."""
    transition, now = _queued_transition(definition, instance, given.get("event"), at), sandbox.now()
    done = given.get("done", [])
    # Otherwise, which commands come first depends on what the guards say.
    first_commands = transition.commands if definition.is_flat and not definition.has_on_exit else ()
    for index, (command, ref) in enumerate(zip(done, first_commands, strict=False)):
        if command["name"] != ref.name:
            message = (
                f"The run has got past {quote(command['name'])}, but it now runs {quote(ref.name)} here."
            )
            raise misfit((*at, "done", index), message)
        if not command.get("ok", True):
            break  # The next may be of the error state.
    cause, since = Trigger(given.get("triggerMetadata", {})), given.get("since", now)
    queued, progress = new_execution(sandbox.services, definition, instance, given.get("event"), cause, since)
    verdicts = tuple(given.get("guards", [True] if transition.guard else []))
    execution = StoredExecution(
        replace(queued, subject=given.get("subject")),
        replace(progress, checkpoints=len(done), verdicts=verdicts),
    )
    checkpoints = [
        Checkpoint(
            execution_uuid=queued.uuid,
            workflow_instance_uuid=instance.uuid,
            name=command["name"],
            result=CommandResult(command.get("ok", True), *map(command.get, ("code", "message", "metadata"))),
            duration_ms=0.0,
            attempts=1,
            completed_at=now,
            changes=[],
            context=command.get("context"),
            children=tuple(_started(sandbox, each, command["name"]) for each in command.get("started", ())),
            best_effort=command.get("bestEffort", False),
        )
        for command in done
    ]
    sandbox.mocks.room_for_children -= sum(len(each.contexts) for c in checkpoints for each in c.children)
    return queued.uuid, [execution, *checkpoints, _attempts_so_far(execution, given, now)]


def _started(sandbox: Sandbox, given: JsonObject, command: str) -> Children:
    return Children(
        _definition_of(sandbox, given["workflow"]).name,
        given["contexts"],
        region=given.get("region"),
        keys=given.get("keys"),
        metadata=given.get("metadata"),
        on_parent_end=given.get("onParentEnd", "leave"),
        command=command,
    )


def _attempts_so_far(execution: StoredExecution, given: JsonObject, now: datetime) -> JobUpdate:
    new = job_of(execution)
    assert new is not None
    due_at, parked_at = (None, now) if given.get("parked") else (given.get("retryAt", now), None)
    tried = replace(new, attempts=given.get("attempts", 0), last_error=given.get("error"))
    return JobUpdate(replace(tried, due_at=due_at, parked_at=parked_at), new)


def _queued_transition(
    definition: Definition, instance: Instance, event: str | None, at: Location
) -> Transition:
    where = quote(instance.current_state)
    if event is None:
        states = (definition.states[name] for name in instance.entered_at)
        if (first := next(filter(None, (state.on_enter or state.always for state in states)), None)) is None:
            raise misfit(at, f'{where} has no onEnter, so give the "event" that is queued.')
        return first
    if event not in (offered := engine.offered_events(definition, instance)):
        raise misfit((*at, "event"), f"{where} has no event {quote(event)}.{did_you_mean(event, offered)}")
    return offered[event][0]
