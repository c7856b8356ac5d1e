"""A run as one JSON document with its secrets redacted, which is all that a replay needs."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from typing import Any, Literal

import msgspec

from statedeck import limits
from statedeck.data import JsonObject, decode, encode
from statedeck.definition import ALWAYS, ON_DONE, ON_ENTER
from statedeck.errors import InvalidArgumentError, WorkflowInstanceNotFoundError
from statedeck.masking import MASK, NO_SECRETS, SECRET_WORDS, Masker, Secrets
from statedeck.records import MIGRATED, Creation, HistoryRecord, Instance, Record
from statedeck.runtime import Runtime
from statedeck.store.durable import Progress

MOST_STEPS = 100_000
_MOST_ROUNDS = 100
AUTOMATIC_STEPS = (ON_ENTER, ALWAYS, ON_DONE)
_AUTOMATIC = [{"source": source} for source in ("timeout", "join", *AUTOMATIC_STEPS)]
# The trigger metadata of a simulated instance that was put in its states, and did not get there itself.
STARTED_MIDWAY = {"source": "simulation", "startedMidway": True}


class DeadlineChange(Record, frozen=True):
    """An operator's postponement or rearm, which writes no history."""

    action: Literal["postpone", "rearm"]
    created_at: datetime
    was: datetime | None
    to: datetime | None
    # Whose timer it is. Release 0.1.0 did not say, since an instance had only one.
    state: str | None = None
    event: str | None = None


class Round(Record, frozen=True):
    """The children of one region between two joins, and when the first and the last of them ended."""

    children: int
    first_ended_at: datetime | None
    all_ended_at: datetime | None


class RunRecord(Record, frozen=True):
    """`definitions` holds each version that the run followed, by its number. Lists are oldest first.

    A queued run leaves no trace until it completes. `busy_since` is when one that has not was queued, and
    `has_begun` is false if that was the initial chain, or if that was cancelled.
    """

    record_format: Literal[1]
    exported_at: datetime
    max_on_enter_depth: int
    instance: Instance
    creation: Creation
    history: list[HistoryRecord]
    deadline_changes: list[DeadlineChange]
    definitions: dict[str, JsonObject]
    busy_since: datetime | None = None
    has_begun: bool = True
    rounds: tuple[Round, ...] = ()


def export_record(runtime: Runtime, uuid: str, exclude: Iterable[str] = ()) -> JsonObject:
    """The instance's run so far, without the runtime's secrets or the values under the keys in `exclude`."""
    now, store = runtime.now(), runtime.store
    instance = runtime.get_instance(uuid)
    creation = store.get_creation(instance.uuid) if instance else None
    if instance is None or creation is None:
        raise WorkflowInstanceNotFoundError(uuid)
    steps = store.get_history(instance.uuid, MOST_STEPS + 1)
    if len(steps) > MOST_STEPS:
        raise InvalidArgumentError(f"The history is over the limit of {MOST_STEPS:,} steps for a record.")
    # No lock is held, so what was written after the instance was read is left out.
    history = [step for step in reversed(steps) if step.details.instance_version <= instance.version]
    changes = [
        DeadlineChange(
            "rearm" if entry.action == "rearm" else "postpone",
            entry.created_at,
            entry.detail["from"] and datetime.fromisoformat(entry.detail["from"]),
            entry.detail["to"] and datetime.fromisoformat(entry.detail["to"]),
            entry.detail.get("state"),
            entry.detail.get("event"),
        )
        for entry in reversed(store.get_audit(instance.uuid, limits.INTEGER))
        if entry.action in ("postpone", "rearm") and entry.created_at <= instance.updated_at
    ]
    versions = {creation.definition_version, *(step.definition_version for step in history)}
    definitions = {
        str(version): runtime.catalog.version(instance.workflow_name, version).to_dict()
        for version in sorted(versions)
    }
    depth = runtime.options.max_on_enter_depth
    queuing = _queuing(runtime, instance, creation, history)
    rounds = tuple(_rounds(runtime, instance.uuid))
    record = RunRecord(1, now, depth, instance, creation, history, changes, definitions, *queuing, rounds)
    document = _redacted(record, runtime.options.masker, runtime.services.secrets_of(instance))
    return sanitize_record(document, exclude) if exclude else document


def _queuing(
    runtime: Runtime, instance: Instance, creation: Creation, history: list[HistoryRecord]
) -> tuple[datetime | None, bool]:
    """One that completed after the instance was read has its steps left out, and so counts as unfinished."""
    store, steps = runtime.store, {step.uuid for step in history}

    def is_recorded(progress: Progress) -> bool:
        result = progress.result
        return progress.status == "completed" and (result is None or result.history_uuid in steps)

    if not (latest := store.list_executions(instance.uuid, 1)):
        return None, True
    queued, progress = latest[0]
    busy_since = None if is_recorded(progress) or progress.status == "cancelled" else queued.created_at
    if queued.event_name is not None and creation.trigger_metadata.get("source") in ("parent", "schedule"):
        queued, progress = store.list_executions(instance.uuid, limits.INTEGER)[-1]
    return busy_since, queued.event_name is not None or is_recorded(progress)


def _rounds(runtime: Runtime, uuid: str) -> Iterator[Round]:
    store = runtime.store
    internals = store.get_internals(uuid) if store.list_children(uuid, 1) else None
    joins = internals.join_state if internals else None
    last = max([joins.round, *(each.number for each in joins.other_rounds)]) if joins else -1
    for number in range(min(last + 1, _MOST_ROUNDS)):
        running = {child.uuid for child in store.get_children(uuid, number, False, limits.INTEGER)}
        ended = store.get_children(uuid, number, True, limits.INTEGER)
        running -= {child.uuid for child in ended}  # One may have ended between the two reads.
        times = [child.updated_at if child.terminated else child.last_transition_at for child in ended]
        all_ended_at = None if running else max(times, default=None)
        yield Round(len(running) + len(ended), min(times, default=None), all_ended_at)


def sanitize_record(record: Mapping[str, Any], exclude: Iterable[str] = ()) -> JsonObject:
    """A copy with secrets redacted, and the keys in `exclude` too, which match as secret words do."""
    words = [exclude] if isinstance(exclude, str) else exclude
    return _redacted(read_record(record), Masker([*SECRET_WORDS, *words]), NO_SECRETS)


def read_record(record: object) -> RunRecord:
    try:
        return msgspec.convert(record, RunRecord)
    except msgspec.ValidationError as error:
        raise not_a_record(str(error)) from None


def not_a_record(why: str) -> InvalidArgumentError:
    return InvalidArgumentError(f"This is not the record of a run: {why}. Export it again.")


def _redacted(record: RunRecord, masker: Masker, secrets: Secrets) -> JsonObject:
    document: JsonObject = decode(encode(record))
    steps = document["history"]
    # A page needs these to name things. A record does not, so they can be excluded as data can.
    names = [(document["instance"], "key"), *((each, "actor") for each in (document["creation"], *steps))]
    excluded = [(holder, name) for holder, name in names if holder.get(name) and masker.is_secret(name)]
    # A replay needs these, whatever is excluded.
    automatic = [
        (step, step.pop("triggerMetadata")) for step in steps if step["triggerMetadata"] in _AUTOMATIC
    ]
    # Its keys are the names of states, which may look like secret words.
    mappings = [
        (step, step["triggerMetadata"].pop("stateMapping"))
        for step in steps
        if step["eventName"] == MIGRATED and "stateMapping" in step.get("triggerMetadata", ())
    ]
    masker.document(document, secrets | Secrets.of(holder[name] for holder, name in excluded))
    for holder, name in excluded:
        holder[name] = MASK
    for step, trigger_metadata in automatic:
        step["triggerMetadata"] = trigger_metadata
    for step, mapping in mappings:
        step["triggerMetadata"]["stateMapping"] = mapping
    for change in _changes_in(document):
        # A secret is masked whole, so a change inside one has to become a change of it.
        if depth := masker.secret_depth(change["path"][:-1]):
            change.update(path=change["path"][:depth], value=MASK)
    return document


def _changes_in(document: JsonObject) -> Iterator[JsonObject]:
    for step in document["history"]:
        yield from step["details"].get("subjectChanges", ())
        for command in step["details"].get("commands", ()):
            yield from command.get("changes", ())
        yield from step["details"].get("entryChanges", ())
