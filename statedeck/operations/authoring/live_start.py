"""A live instance as a scenario's `start`: its configuration, masked data, queued run and children."""

from itertools import chain, product

from msgspec import to_builtins

from statedeck import engine
from statedeck.data import JsonObject, encode
from statedeck.definition import Definition, State
from statedeck.engine.routes import active_of
from statedeck.errors import InvalidArgumentError
from statedeck.operations.reporting.documents import format_time, history_documents, to_document
from statedeck.records import Instance
from statedeck.replay.correspondence import counterparts
from statedeck.runtime import Runtime
from statedeck.runtime.join_state import awaited_rounds, joining_states, may_be_awaited
from statedeck.simulation.player import MOST_CHILDREN
from statedeck.store.durable import NO_INTERNALS, JoinState, ParentLink

_OF_STARTED = ("contexts", "region", "keys", "metadata", "onParentEnd")


def live_start(runtime: Runtime, instance: Instance, target: Definition) -> JsonObject:
    """For a simulation of `target`."""
    return {"at": format_time(runtime.now()), **_Copier(runtime).copy(instance, target)}


def _configuration(rules: Definition, instance: Instance, target: Definition) -> JsonObject:
    """What `target` has no place for is left out. A timeout that only it has starts now."""
    leaves, states = instance.active_states, target.states
    start: JsonObject = {"state": leaves[0] if len(leaves) == 1 else leaves}
    timers = [timer for timer in engine.timers_of(rules, instance) if engine.event_of(rules, timer)]
    active = active_of(target, tuple(leaves)).states if states.keys() >= set(leaves) else ()
    running = [(state.name, event.name) for state in active for event in state.timeout_events]
    times = {(each.state, each.event): each.expires_at and format_time(each.expires_at) for each in timers}
    pairs = counterparts(list(times), running, {})
    if instance.configuration is None and len(running) < 2:
        return start | ({"expiresAt": next(iter(times.values()))} if times else {})
    memory = instance.configuration.history if instance.configuration else {}
    return start | _given(
        timers=[{"state": now[0], "event": now[1], "expiresAt": times[was]} for was, now in pairs.items()],
        history={
            name: kept
            for name, kept in memory.items()
            if name in states and states[name].history
            if all(each in states and states[name].parent in states[each].ancestors for each in kept)
        },
    )


def _awaited_rounds(
    rules: Definition, joining: list[State], joins: JoinState, target: Definition
) -> dict[int, JsonObject]:
    """By number, what a start says of the children of each round that a join may still be given."""
    regions, found = {state.region for state in target.states.values()}, {joins.round: dict[str, object]()}
    for each in joins.other_rounds:
        if not each.joined or may_be_awaited(rules, joins, each.number):
            # A join that was already waiting when another fired awaits them still.
            waiting = {
                state.region for state in joining if each.number in awaited_rounds(rules, joins, state)
            }
            had_by = [name for name in each.joined if name in regions and waiting.isdisjoint((None, name))]
            found[each.number] = _given(region=each.region in regions and each.region, joinedIn=had_by)
    return found


class _Copier:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._room = MOST_CHILDREN

    def copy(self, instance: Instance, target: Definition) -> JsonObject:
        runtime = self._runtime
        masked, internals = (
            to_document(runtime, instance),
            runtime.store.get_internals(instance.uuid) or NO_INTERNALS,
        )
        start = _given(
            key=instance.key,
            context=masked["context"],
            metadata=masked["metadata"],
            terminated=instance.terminated,
        )
        rules = runtime.get_definition(instance.workflow_name, instance.definition_version)
        start = _configuration(rules, instance, target) | start
        if (
            internals.execution is not None
            and (queued := self._queued(instance, internals.execution)) is not None
        ):
            start["queued"] = queued
        joining = joining_states(rules, instance)
        if spent := [each.name for each in joining if internals.join_state.wait_in(each.name).is_spent]:
            start["joined"] = len(spent) == len(joining) or spent
        rounds = _awaited_rounds(rules, joining, internals.join_state, target)
        if (children := self._children(instance, rounds)) or joining:
            start["children"] = children
        return start

    def _children(self, parent: Instance, rounds: dict[int, JsonObject]) -> list[JsonObject]:
        """Those that an earlier join was for are left out if there is no room for them."""
        store, most = self._runtime.store, self._room + 1
        if len(children := store.list_children(parent.uuid, most)) == most:
            parts = (store.get_children(parent.uuid, *each, most) for each in product(rounds, (True, False)))
            children = sorted(chain.from_iterable(parts), key=lambda child: child.created_at)
        self._room -= len(children)
        if self._room < 0:
            raise InvalidArgumentError(
                f"That instance waits for more children than the simulator's limit of {MOST_CHILDREN:,}."
            )
        return [self._child(child, rounds) for child in children]

    def _child(self, child: Instance, rounds: dict[int, JsonObject]) -> JsonObject:
        runtime = self._runtime
        link = (runtime.store.get_internals(child.uuid) or NO_INTERNALS).parent_link or ParentLink("")
        return (
            {"workflow": child.workflow_name}
            | self.copy(child, runtime.get_definition(child.workflow_name))
            | _given(
                ended=link.has_ended,
                onParentEnd=link.on_parent_end != "leave" and to_builtins(link.on_parent_end),
            )
            | rounds.get(link.round, {"awaited": False})
        )

    def _queued(self, instance: Instance, uuid: str) -> JsonObject | None:
        """None if it has finished meanwhile."""
        runtime = self._runtime
        stored = runtime.store.get_execution(uuid)
        if (
            stored is None
            or stored.progress.is_finished
            or (execution := runtime.get_execution(uuid)) is None
        ):
            return None
        (queued, progress), masked = stored, to_document(runtime, execution)
        checkpoints = runtime.store.get_checkpoints(queued)[: progress.checkpoints]
        done, before = [], encode(masked["initialContext"])
        for checkpoint, entry in zip(checkpoints, masked["journal"], strict=False):
            result, started = entry["result"], history_documents(runtime, instance, checkpoint.children)
            command = {"name": checkpoint.name, "ok": result["ok"]} | _given(
                **{key: result.get(key) for key in ("code", "message", "metadata")},
                bestEffort=checkpoint.best_effort,
                started=[
                    {"workflow": each["workflowName"]}
                    | {key: each[key] for key in _OF_STARTED if key in each}
                    for each in started
                ],
            )
            if (after := encode(entry["context"])) != before:
                command["context"], before = entry["context"], after
            done.append(command)
        is_running = progress.status == "running"  # That attempt is made again.
        return _given(
            event=queued.event_name,
            triggerMetadata=masked["triggerMetadata"],
            since=format_time(queued.first_tried_at or queued.created_at),
            guards=list(progress.verdicts),
            done=done,
            attempts=max(progress.attempts - is_running, 0),
            error=masked.get("lastError"),
            retryAt=progress.status == "pending" and format_time(progress.available_at),
            parked=progress.status == "parked",
        ) | ({} if queued.subject is None else {"subject": masked["subject"]})


def _given(**values: object) -> JsonObject:
    return {key: value for key, value in values.items() if value}
