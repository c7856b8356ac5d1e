"""Which secrets an instance has seen, so that text about it can be scrubbed and its data masked."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from msgspec import Raw

from statedeck.data import Change, JsonObject, decode
from statedeck.masking import Masker, Secrets, under_keys
from statedeck.records import HistoryRecord, Instance
from statedeck.store import Store
from statedeck.store.durable import Fingerprints


def secrets_of_each(store: Store, masker: Masker, instances: Sequence[Instance]) -> Iterator[Secrets]:
    """Those that each holds now, and those whose fingerprints it has kept."""
    kept = store.get_fingerprints([each.uuid for each in instances])
    for each in instances:
        yield Secrets(kept.get(each.uuid, ())) | masker.secrets_in(each.context, each.metadata)


def fingerprints(uuid: str, secrets: Secrets) -> list[Fingerprints]:
    """What to write so that the instance keeps them."""
    return [Fingerprints(uuid, sorted(secrets.fingerprints))] if secrets else []


def data_of_steps(steps: Iterable[HistoryRecord], context_before: JsonObject) -> list[object]:
    """What the steps brought, and what they took out of the context."""
    data: list[object] = []
    for step in steps:
        data += step.trigger_metadata, *data_of_changes(step.details.changes, context_before)
        for result in step.command_results:
            data += result.metadata, result.error
    return data


def data_of_changes(changes: Sequence[Change], context_before: JsonObject) -> Iterator[object]:
    if changes and isinstance(context_before, Raw):
        context_before = decode(context_before)
    for change in changes:
        yield under_keys(change.path, [change.value, _value_at(context_before, change.path)])


def _value_at(value: Any, path: Iterable[str | int]) -> Any:
    """None where an earlier change of the same run made the path."""
    with suppress(LookupError, TypeError):
        for step in path:
            value = value[step]
        return value
    return None
