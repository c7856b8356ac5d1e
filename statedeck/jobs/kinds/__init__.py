"""One module for each kind of job. It is named after the kind, and sets `KIND` to its class."""

import functools
from pkgutil import iter_modules, resolve_name

from statedeck.errors import InvalidArgumentError
from statedeck.jobs.kind import Kind
from statedeck.store import MemoryStore, Store
from statedeck.text import quote

# These need SQL, and live with their subjects. They are only named here, since operations import the queue.
_OF_OPERATIONS = {
    "batch": "statedeck.operations.batches.job:Slice",
    "counts": "statedeck.operations.monitor.jobs:Counting",
    "index": "statedeck.operations.search.metadata_index:Indexing",
    "rollup": "statedeck.operations.monitor.jobs:Rollup",
}


@functools.cache
def _own() -> dict[str, str]:
    return {module.name: f"{__name__}.{module.name}:KIND" for module in iter_modules(__path__)}


@functools.cache
def kind_named(name: str) -> type[Kind]:
    if (place := (_own() | _OF_OPERATIONS).get(name)) is None:
        raise InvalidArgumentError(f"There is no kind of job {quote(name)}.")
    kind: type[Kind] = resolve_name(place)
    return kind


def kinds_for(store: Store) -> list[type[Kind]]:
    """All that can run on this store."""
    return list(map(kind_named, _own() if isinstance(store, MemoryStore) else _own() | _OF_OPERATIONS))
