"""Records as the JSON that leaves the server. All instance data is masked here, on its way out."""

import json
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta

import msgspec

from statedeck.data import JsonObject
from statedeck.definition import Finding, ValidationResult
from statedeck.masking import MASK, NO_SECRETS, Masker, Secrets
from statedeck.operations.reporting.rules import InstanceTimer, Rules
from statedeck.records import (
    CommandResult,
    Execution,
    FailedAttempt,
    HistoryRecord,
    Instance,
    Record,
    TimeoutRetry,
    TriggerResult,
)
from statedeck.runtime import Published, Runtime
from statedeck.runtime.secrets import secrets_of_each

_MOST_REMEMBERED = 256
_held_secrets: dict[tuple[Masker, str, int], Secrets] = {}


class TimerDocument(Record, frozen=True):
    """A timeout of an active state. It is disarmed if `expiresAt` is null."""

    state: str
    event: str
    expires_at: datetime | None
    retry: TimeoutRetry | None


class ListedTimer(Record, frozen=True):
    """`dueAt` is the time of its next try if it is retrying, and otherwise its deadline."""

    uuid: str
    key: str | None
    workflow_name: str
    definition_version: int
    state: str
    event: str
    due_at: datetime | None
    failed_attempts: int


class InstanceDocument(Record, frozen=True):
    """One run of a workflow. `version` counts its writes; `definitionVersion` names its rules.

    `activeStates` are the active states that have no children, and `currentState` is the innermost state that
    holds them all. `timers` are soonest first, and `expiresAt` is the earliest of their deadlines.
    """

    uuid: str
    key: str | None
    workflow_name: str
    current_state: str
    active_states: list[str]
    version: int
    definition_version: int
    expires_at: datetime | None
    timeout_retry: TimeoutRetry | None
    timers: list[TimerDocument]
    terminated: bool
    last_transition_at: datetime
    context: JsonObject
    metadata: JsonObject
    created_at: datetime
    updated_at: datetime


def to_document(runtime: Runtime, record: Record, *, reveal: bool = False) -> JsonObject:
    """A copy with camelCase keys, masked unless `reveal`. Times stay datetimes until `to_json`."""
    if isinstance(record, Instance):
        return history_documents(runtime, record, [record], reveal=reveal)[0]
    if isinstance(record, Execution):
        return history_documents(runtime, record.workflow_instance_uuid, [record], reveal=reveal)[0]
    if not reveal and isinstance(record, HistoryRecord | TriggerResult | CommandResult | FailedAttempt):
        raise TypeError("This may quote its instance's secrets, so it must go through history_documents.")
    return _documents(runtime, [record], None if reveal else NO_SECRETS)[0]


def history_documents(
    runtime: Runtime, of: Instance | str, records: Sequence[Record], *, reveal: bool = False
) -> list[JsonObject]:
    """Records of one instance, given whole or by its UUID. Their text may quote any of its secrets."""
    if reveal or not any(map(_has_data, records)):
        return _documents(runtime, records, None)
    instance = runtime.get_instance(of) if isinstance(of, str) else of
    return _documents(runtime, records, secrets_of(runtime, instance) if instance else NO_SECRETS)


def instance_documents(
    runtime: Runtime, instances: Sequence[Instance], *, reveal: bool = False
) -> Iterator[JsonObject]:
    rules = Rules(runtime)
    secrets = secrets_of_each(runtime.store, runtime.options.masker, instances)
    return (_documents(runtime, [each], None if reveal else next(secrets), rules)[0] for each in instances)


def _has_data(record: Record) -> bool:
    """Most events' results say only "ok", and need no look at the instance."""
    if not isinstance(record, TriggerResult):
        return True
    return any(each != CommandResult(each.ok) for each in record.command_results)


def _documents(
    runtime: Runtime, records: Iterable[Record], secrets: Secrets | None, rules: Rules | None = None
) -> list[JsonObject]:
    """With None for `secrets`, nothing is masked."""
    documents = [_unmasked(runtime, record, rules) for record in records]
    if secrets is not None:
        runtime.options.masker.document(documents, secrets)
    return documents


def _unmasked(runtime: Runtime, record: Record, rules: Rules | None) -> JsonObject:
    if isinstance(record, Instance):
        record = _shown(record, rules or Rules(runtime))
    document: JsonObject = msgspec.to_builtins(record, builtin_types=[datetime])
    if isinstance(record, Execution):
        policy, millisecond = record.policy, timedelta(milliseconds=1)
        document["policy"] = {
            "initialDelayMs": policy.initial_delay // millisecond,
            "maxDelayMs": policy.max_delay // millisecond,
            "maxAttempts": policy.max_attempts,
        }
        document["leaseToken"] = record.lease_token and MASK  # Only its worker has a use for it.
    return document


def _shown(instance: Instance, rules: Rules) -> InstanceDocument:
    fields = msgspec.structs.asdict(instance)
    del fields["configuration"]
    timers = [
        TimerDocument(timer.state, timer.event, timer.expires_at, timer.retry)
        for _, timer, _ in rules.timers(instance)
    ]
    return InstanceDocument(**fields, active_states=instance.active_states, timers=timers)


def secrets_of(runtime: Runtime, instance: Instance) -> Secrets:
    """Those that it holds are remembered, since an open page asks often and a large context is slow."""
    masker, uuid = runtime.options.masker, instance.uuid
    if (held := _held_secrets.get(key := (masker, uuid, instance.version))) is None:
        if len(_held_secrets) >= _MOST_REMEMBERED:
            _held_secrets.clear()
        held = _held_secrets[key] = masker.secrets_in(instance.context, instance.metadata)
    return held | Secrets(runtime.store.get_fingerprints([uuid]).get(uuid, ()))


def page_document(
    runtime: Runtime, instances: Sequence[Instance], next_cursor: str | None, *, reveal: bool = False
) -> JsonObject:
    return {"items": list(instance_documents(runtime, instances, reveal=reveal)), "nextCursor": next_cursor}


def timers_document(runtime: Runtime, timers: Sequence[InstanceTimer], next_cursor: str | None) -> JsonObject:
    listed = [
        ListedTimer(
            *(instance.uuid, instance.key, instance.workflow_name, instance.definition_version),
            *(timer.state, timer.event, timer.due_at, timer.retry.attempts if timer.retry else 0),
        )
        for instance, timer, _ in timers
    ]
    return {"items": _documents(runtime, listed, NO_SECRETS), "nextCursor": next_cursor}


def published_document(published: Published) -> JsonObject:
    definition = published.definition
    return {
        "name": definition.name,
        "version": definition.version,
        "contentHash": definition.content_hash,
        "created": published.created,
    }


def validation_document(result: ValidationResult) -> JsonObject:
    return {
        "valid": result.valid,
        "errors": [finding_document(error) for error in result.errors],
        "warnings": [finding_document(warning) for warning in result.warnings],
    }


def cause_in(result: JsonObject) -> str:
    """The code and message in the document of a command's result. Empty if it has neither."""
    return ": ".join(filter(None, map(result.get, ("code", "message"))))


def finding_document(finding: Finding) -> JsonObject:
    return {"path": finding.path, "message": finding.message, "line": finding.line, "column": finding.column}


def format_time(moment: datetime) -> str:
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def to_json(document: object, indent: int | None = None) -> str:
    separators = None if indent else (",", ":")
    return json.dumps(document, default=format_time, ensure_ascii=False, indent=indent, separators=separators)
