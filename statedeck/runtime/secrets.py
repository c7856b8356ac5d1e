"""Which secrets an instance has seen, so that text about it can be scrubbed and its data masked."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from msgspec import Raw

from statedeck.data import Change, JsonObject, decode
from statedeck.engine import TIMEOUT_TRIGGER
from statedeck.masking import PAIR_KEYS, Masker, Secrets, under_keys
from statedeck.records import HistoryRecord, Instance
from statedeck.store import Store
from statedeck.store.durable import Fingerprints

_CONTAINERS = (dict, list)


def secrets_of_each(store: Store, masker: Masker, instances: Sequence[Instance]) -> Iterator[Secrets]:
    """Those that each holds now, and those whose fingerprints it has kept."""
    kept = store.get_fingerprints([each.uuid for each in instances])
    for each in instances:
        yield Secrets(kept.get(each.uuid, ())) | masker.secrets_in(each.context, each.metadata)


def fingerprints(uuid: str, secrets: Secrets) -> list[Fingerprints]:
    """What to write so that the instance keeps them."""
    return [Fingerprints(uuid, sorted(secrets.fingerprints))] if secrets.fingerprints else []


def data_of_steps(masker: Masker, steps: Iterable[HistoryRecord], context_before: JsonObject) -> list[object]:
    """What the steps brought, and what they took out of the context. Most bring nothing that needs a look."""
    data: list[object] = []
    for step in steps:
        if step.trigger_metadata and step.trigger_metadata != TIMEOUT_TRIGGER.metadata:
            data.append(step.trigger_metadata)
        if changes := step.details.changes:
            data += data_of_changes(masker, changes, context_before)
        for result in step.command_results:
            if result.metadata or result.error:
                data += result.metadata, result.error
    return data


def data_of_changes(masker: Masker, changes: Sequence[Change], context_before: JsonObject) -> list[object]:
    if isinstance(context_before, Raw):
        context_before = decode(context_before)
    data: list[object] = []
    for change in changes:
        new, old = change.value, _value_at(context_before, change.path)
        if isinstance(new, _CONTAINERS) or isinstance(old, _CONTAINERS) or masker.secret_depth(change.path):
            data.append(under_keys(change.path, [new, old]))
        # Half of a pair does not show by itself whether it is a secret.
        if (key := change.path[-1]) in PAIR_KEYS and isinstance(
            pair := _value_at(context_before, change.path[:-1]), dict
        ):
            data.append([pair] if change.is_removal else [pair, pair | {key: new}])
    return data


def _value_at(value: Any, path: Iterable[str | int]) -> Any:
    """None where an earlier change of the same run made the path."""
    try:
        for step in path:
            value = value[step]
    except (LookupError, TypeError):
        return None
    return value
