"""The checks that every store must pass. Each takes an empty store, and raises AssertionError."""

import traceback
from collections.abc import Callable, Iterable
from contextlib import closing

from statedeck.store import Store
from statedeck.testing.conformance import (
    children,
    configurations,
    executions,
    instances,
    jobs,
    locking,
    logs,
    queries,
    transactions,
)

StoreCheck = Callable[[Store], None]

STORE_CHECKS: tuple[StoreCheck, ...] = tuple(
    function
    for module in (
        instances,
        configurations,
        logs,
        queries,
        transactions,
        locking,
        executions,
        children,
        jobs,
    )
    for name, function in vars(module).items()
    if getattr(function, "__module__", None) == module.__name__ and not name.startswith("_")
)


def check_store(make_store: Callable[[], Store], checks: Iterable[StoreCheck] = STORE_CHECKS) -> None:
    """Runs each check on a new, empty store, and raises one AssertionError that lists every failure."""
    failures = []
    for check in checks:
        with closing(make_store()) as store:
            try:
                check(store)
            except AssertionError as error:
                failures.append(f"{check.__name__}: {error}")
            except Exception:
                failures.append(f"{check.__name__}: {traceback.format_exc()}")
    if failures:
        raise AssertionError("\n\n".join([f"The store failed {len(failures)} of its checks.", *failures]))
