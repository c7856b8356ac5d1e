"""Records as the JSON that leaves the server. All instance data is masked here, on its way out."""

import json
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime, timedelta

import msgspec

from statedeck.data import Change, JsonObject
from statedeck.definition import Finding, ValidationResult
from statedeck.masking import MASK, Masker, masked_at, under_keys
from statedeck.records import Execution, HistoryRecord, Instance, Record
from statedeck.runtime import Published, Runtime
from statedeck.store.durable import Checkpoint

_MOST_REMEMBERED = 256
_known_secrets: dict[tuple[Masker, str, int], set[str]] = {}


def to_document(
    runtime: Runtime, record: Record, secrets: Collection[str] = (), *, reveal: bool = False
) -> JsonObject:
    """A copy with camelCase keys, masked unless `reveal`. Times stay datetimes until `to_json`."""
    masker = runtime.options.masker
    document: JsonObject = msgspec.to_builtins(record, builtin_types=[datetime])
    secrets = {*secrets, *document.pop("quotedSecrets", ())}
    if isinstance(record, Execution):
        return _execution_document(masker, record, document, secrets, reveal)
    if reveal:
        return document
    if writes := [change for change in _changes_in(record, document) if "value" in change]:
        secrets |= masker.secrets_in(document, *(under_keys(each["path"], each["value"]) for each in writes))
        for change in writes:
            path = change["path"]
            change["value"] = masked_at(masker.mask(under_keys(path, change["value"]), secrets), path)
    masked: JsonObject = masker.mask(document, secrets)
    return masked


def _changes_in(record: Record, document: JsonObject) -> list[JsonObject]:
    if isinstance(record, Checkpoint):
        return list(document["changes"])
    if not isinstance(record, HistoryRecord):
        return []
    details = document["details"]
    by_commands = (change for run in details.get("commands", ()) for change in run.get("changes", ()))
    return [*details.get("subjectChanges", ()), *details.get("entryChanges", ()), *by_commands]


def _execution_document(
    masker: Masker, execution: Execution, document: JsonObject, secrets: set[str], reveal: bool
) -> JsonObject:
    """A definition is never masked. A lease's token always is, since only its worker has a use for it."""
    secrets = {*secrets, *(document["result"] or {}).pop("quotedSecrets", ())}
    policy, millisecond = execution.policy, timedelta(milliseconds=1)
    document |= {"definition": None, "policy": None, "leaseToken": None}
    shown: JsonObject = document if reveal else masker.mask(document, secrets)
    return shown | {
        "definition": execution.definition,
        "policy": {
            "initialDelayMs": policy.initial_delay // millisecond,
            "maxDelayMs": policy.max_delay // millisecond,
            "maxAttempts": policy.max_attempts,
        },
        "leaseToken": execution.lease_token and MASK,
    }


def secrets_written(masker: Masker, changes: Iterable[Change]) -> set[str]:
    return masker.secrets_in(*(under_keys(each.path, each.value) for each in changes if not each.is_removal))


def history_documents(
    runtime: Runtime, instance: Instance, records: Sequence[Record], *, reveal: bool = False
) -> list[JsonObject]:
    """Records of one instance, whose error text may quote any of its secrets."""
    secrets = secrets_of(runtime, instance)
    return [to_document(runtime, record, secrets, reveal=reveal) for record in records]


def secrets_of(runtime: Runtime, instance: Instance) -> set[str]:
    """Remembered, since an open page asks every few seconds and a large context takes long to walk."""
    masker = runtime.options.masker
    key = masker, instance.uuid, instance.version
    if (secrets := _known_secrets.get(key)) is None:
        if len(_known_secrets) >= _MOST_REMEMBERED:
            _known_secrets.clear()
        secrets = _known_secrets[key] = masker.secrets_in(instance.context, instance.metadata)
    return secrets


def page_document(
    runtime: Runtime, instances: Sequence[Instance], next_cursor: str | None, *, reveal: bool = False
) -> JsonObject:
    return {
        "items": [to_document(runtime, instance, reveal=reveal) for instance in instances],
        "nextCursor": next_cursor,
    }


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
