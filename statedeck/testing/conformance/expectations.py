"""How the checks state what they expect. They avoid `assert`, which `python -O` would remove."""

import contextvars
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import TypeVar

from statedeck.store import Store, Transaction

T = TypeVar("T")


def expect(what: str, actual: object, expected: object) -> None:
    if actual != expected:
        raise AssertionError(f"{what}\n  expected: {expected!r}\n  but got:  {actual!r}")


@contextmanager
def refused(what: str, kind: type[Exception]) -> Iterator[None]:
    try:
        yield
    except kind:
        return
    raise AssertionError(f"{what}\n  expected: {kind.__name__}\n  but nothing was raised")


class _DeliberateError(Exception):
    pass


@contextmanager
def rolled_back(store: Store) -> Iterator[Transaction]:
    """A transaction, or a savepoint inside one, that fails at the end of the block."""
    with suppress(_DeliberateError), store.transaction() as transaction:
        yield transaction
        raise _DeliberateError


def elsewhere(function: Callable[[], T]) -> T:
    """Calls `function` as another caller would: on its own thread, outside the open transaction."""
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(contextvars.Context().run, function).result()
