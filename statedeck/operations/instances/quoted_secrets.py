"""Finds the secrets of many instances that one text, such as a reason, quotes."""

from collections.abc import Iterator, Sequence

from statedeck.masking import NO_SECRETS, Secrets
from statedeck.operations.search.finding import whole_instances
from statedeck.runtime import Runtime

_INSTANCES_AT_ONCE = 500


def quoted_by_each(runtime: Runtime, text: str, uuids: Sequence[str]) -> Iterator[Secrets]:
    for start in range(0, len(uuids), _INSTANCES_AT_ONCE):
        some = list(uuids[start : start + _INSTANCES_AT_ONCE])
        kept = runtime.store.get_fingerprints(some)
        for uuid, instance in zip(some, whole_instances(runtime, some), strict=True):
            held = (
                runtime.options.masker.secrets_in(instance.context, instance.metadata)
                if instance
                else NO_SECRETS
            )
            yield (held | Secrets(kept.get(uuid, ()))).distinctive().quoted_in(text)


def without_secrets(runtime: Runtime, reason: str, uuids: Sequence[str]) -> str:
    found = NO_SECRETS
    for quoted in quoted_by_each(runtime, reason, uuids):
        found |= quoted
    return found.scrub(reason)
