"""Records as the JSON that leaves the server. All instance data is masked here, on its way out."""

import functools
import json
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any

import msgspec

from statedeck.data import JsonObject
from statedeck.definition import Finding, ValidationResult
from statedeck.masking import MASK, Masker
from statedeck.records import HistoryRecord, Instance, Record
from statedeck.runtime import Published, Runtime

_MOST_REMEMBERED = 256
_known_secrets: dict[tuple[Masker, str, int], set[str]] = {}


def to_document(
    runtime: Runtime, record: Record, secrets: Collection[str] = (), *, reveal: bool = False
) -> JsonObject:
    """A copy with camelCase keys, masked unless `reveal`. Times stay datetimes until `to_json`."""
    masker = runtime.options.masker
    document: JsonObject = msgspec.to_builtins(record, builtin_types=[datetime])
    secrets = {*secrets, *document.pop("quotedSecrets", ())}
    if reveal:
        return document
    if isinstance(record, HistoryRecord):
        details = document["details"]
        lists = [
            details.get("entryChanges", ()),
            *(run.get("changes", ()) for run in details.get("commands", ())),
        ]
        writes = [change for changes in lists for change in changes if "value" in change]
        secrets |= masker.secrets_in(document, *map(_under_its_path, writes))
        for change in writes:
            change["value"] = masked_at(masker.mask(_under_its_path(change), secrets), change["path"])
    masked: JsonObject = masker.mask(document, secrets)
    return masked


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


def _under_its_path(change: JsonObject) -> Any:
    """A changed value inside the keys that lead to it, which are what tell whether it is a secret."""
    return functools.reduce(lambda value, step: {step: value}, reversed(change["path"]), change["value"])


def masked_at(masked: Any, path: Sequence[str | int]) -> Any:
    """The value at a path, which is the mask if anything on the way is."""
    return functools.reduce(lambda value, step: MASK if value == MASK else value[step], path, masked)


def format_time(moment: datetime) -> str:
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def to_json(document: object, indent: int | None = None) -> str:
    separators = None if indent else (",", ":")
    return json.dumps(document, default=format_time, ensure_ascii=False, indent=indent, separators=separators)
