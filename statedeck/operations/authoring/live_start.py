"""A live instance as a scenario's `start`: its masked data, deadline, unfinished queued run and children."""

from statedeck.data import JsonObject, encode
from statedeck.errors import InvalidArgumentError
from statedeck.operations.reporting.documents import format_time, history_documents, to_document
from statedeck.records import Instance
from statedeck.runtime import Runtime
from statedeck.simulation.player import MOST_CHILDREN
from statedeck.store.durable import NO_INTERNALS, Internals


def live_start(runtime: Runtime, instance: Instance) -> JsonObject:
    return {"at": format_time(runtime.now()), **_Copier(runtime).copy(instance)}


class _Copier:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._room = MOST_CHILDREN

    def copy(self, instance: Instance) -> JsonObject:
        runtime = self._runtime
        masked, internals = (
            to_document(runtime, instance),
            runtime.store.get_internals(instance.uuid) or NO_INTERNALS,
        )
        start = _given(
            key=instance.key,
            state=instance.current_state,
            context=masked["context"],
            metadata=masked["metadata"],
            joined=internals.is_join_spent,
        )
        rules = runtime.get_definition(instance.workflow_name, instance.definition_version)
        state = rules.states[instance.current_state]
        # A disarmed timeout stays so. One that only the draft has starts now.
        if state.timeout_event:
            start["expiresAt"] = instance.expires_at and format_time(instance.expires_at)
        if (
            internals.execution is not None
            and (queued := self._queued(instance, internals.execution)) is not None
        ):
            start["queued"] = queued
        if (children := self._children(instance, internals)) or state.join_event:
            start["children"] = children
        return start

    def _children(self, parent: Instance, internals: Internals) -> list[JsonObject]:
        """Those that an earlier join was for are left out if there is no room for them."""
        store, most = self._runtime.store, self._room + 1
        ended, running = (
            store.get_children(parent.uuid, internals.round, each, most) for each in (True, False)
        )
        awaited = {child.uuid for child in (*ended, *running)}
        if len(children := store.list_children(parent.uuid, most)) == most:
            children = sorted([*ended, *running], key=lambda child: child.created_at)
        self._room -= len(children)
        if self._room < 0:
            raise InvalidArgumentError(
                f"That instance waits for more children than the simulator's limit of {MOST_CHILDREN:,}."
            )
        return [
            {"workflow": child.workflow_name, **self.copy(child)}
            | _given(ended=(store.get_internals(child.uuid) or NO_INTERNALS).has_ended)
            | ({} if child.uuid in awaited else {"awaited": False})
            for child in children
        ]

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
                    {"workflow": each["workflowName"], "contexts": each["contexts"]} for each in started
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
