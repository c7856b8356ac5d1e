"""One module for each kind of job. It is named after the kind, and sets `KIND` to its class."""

import functools
from importlib import import_module
from pkgutil import iter_modules

from statedeck.errors import InvalidArgumentError
from statedeck.jobs.kind import Kind
from statedeck.store import MemoryStore, Store
from statedeck.text import quote


@functools.cache
def _names() -> list[str]:
    return sorted(module.name for module in iter_modules(__path__))


def kind_named(name: str) -> type[Kind]:
    if name not in _names():
        raise InvalidArgumentError(f"There is no kind of job {quote(name)}.")
    kind: type[Kind] = import_module(f"{__name__}.{name}").KIND
    return kind


def kinds_for(store: Store) -> list[type[Kind]]:
    """All that can run on this store."""
    return [
        kind for kind in map(kind_named, _names()) if not (kind.needs_sql and isinstance(store, MemoryStore))
    ]
