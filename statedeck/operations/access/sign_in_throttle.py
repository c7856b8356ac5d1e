"""Slows the guessing of passwords. The counts are in the database, so all processes share them.

Nothing here knows which names exist. A long wait falls only on one source guessing at one name. The counts
that a stranger shares with the real user make either wait a few seconds, and a browser that has signed in
before shares none.
"""

import ipaddress
import math
from datetime import timedelta
from typing import NamedTuple

from sqlalchemy import ColumnElement, and_, bindparam, select

from statedeck.errors import WorkflowError
from statedeck.operations.access.credentials import digest, fold
from statedeck.operations.querying.database import sql_store
from statedeck.operations.querying.selecting import fetch
from statedeck.runtime import Runtime
from statedeck.store.rows import to_micros
from statedeck.store.schema.people import guesses

_LOCK = "Password guesses"
_MEMORY = timedelta(hours=1)
_ANY = ""

_GUESSES = select(*guesses.c["failures", "last_at"]).where(
    guesses.c.name_hash == bindparam("name_hash"), guesses.c.source == bindparam("source")
)


class TooManyGuessesError(WorkflowError):
    http_status = 429

    def __init__(self, seconds: int) -> None:
        wait = f"{math.ceil(seconds / 60)} minutes" if seconds > 90 else f"{seconds} s"
        super().__init__(f"Too many wrong passwords. Try again in {wait}.")
        self.seconds = seconds


class Counter(NamedTuple):
    name_hash: str
    source: str
    free_tries: int
    longest_wait: int

    def wait_after(self, failures: int) -> int:
        """In seconds."""
        over = failures - self.free_tries
        return 0 if over < 0 else min(2 << min(over, 16), self.longest_wait)

    def row(self) -> ColumnElement[bool]:
        return and_(guesses.c.name_hash == self.name_hash, guesses.c.source == self.source)


def counters_for(name: str, address: str, known_browser: str | None) -> list[Counter]:
    """The first is the guesser's own."""
    name_hash, source = _name_hash(name), digest(known_browser or _network(address))
    own = Counter(name_hash, source, free_tries=5, longest_wait=300)
    if known_browser:
        return [own]
    return [
        own,
        Counter(name_hash, _ANY, free_tries=20, longest_wait=5),
        Counter(_ANY, source, free_tries=50, longest_wait=5),
    ]


def count_guess(runtime: Runtime, counters: list[Counter]) -> bool:
    """Called before the password is checked, so that guesses sent together cannot all pass as the first.

    Says whether this was the last free try. A guess that is refused is not counted.
    """
    _failures_unless_waiting(runtime, counters)  # So that a flood of refusals takes no write lock.
    with sql_store(runtime).writing(_LOCK) as connection:
        now = runtime.now()
        connection.execute(guesses.delete().where(guesses.c.last_at < to_micros(now - _MEMORY)))
        counts = _failures_unless_waiting(runtime, counters)
        for counter, failures in zip(counters, counts, strict=True):
            first = guesses.insert().values(name_hash=counter.name_hash, source=counter.source)
            write = guesses.update().where(counter.row()) if failures else first
            connection.execute(write, {"failures": failures + 1, "last_at": to_micros(now)})
    return counts[0] + 1 == counters[0].free_tries


def forgive(runtime: Runtime, counters: list[Counter]) -> None:
    """The guess was right. Shared counts lose only that one, or a user's sign-in would clear a stranger's."""
    with sql_store(runtime).writing(_LOCK) as connection:
        connection.execute(guesses.delete().where(counters[0].row()))
        for shared in counters[1:]:
            connection.execute(guesses.delete().where(shared.row(), guesses.c.failures == 1))
            connection.execute(guesses.update().where(shared.row()).values(failures=guesses.c.failures - 1))


def forget_name(runtime: Runtime, name: str) -> None:
    with sql_store(runtime).writing(_LOCK) as connection:
        connection.execute(guesses.delete().where(guesses.c.name_hash == _name_hash(name)))


def _failures_unless_waiting(runtime: Runtime, counters: list[Counter]) -> list[int]:
    counts, longest = [], 0.0
    for counter in counters:
        rows = fetch(sql_store(runtime), _GUESSES, name_hash=counter.name_hash, source=counter.source)
        failures, last_at = rows[0] if rows else (0, 0)
        # Never negative, though another machine's clock may be ahead.
        waited = max(0, to_micros(runtime.now()) - last_at) / 1e6
        longest = max(longest, counter.wait_after(failures) - waited)
        counts.append(failures)
    if longest > 0:
        raise TooManyGuessesError(math.ceil(longest))
    return counts


def _name_hash(name: str) -> str:
    """Hashed, since people type their password into the wrong field."""
    return digest(fold(name))


def _network(address: str) -> str:
    """One IPv6 machine can use any address of its /64."""
    try:
        parsed = ipaddress.IPv6Address(address)
    except ValueError:
        return address
    return str(parsed.ipv4_mapped or ipaddress.IPv6Network((int(parsed), 64), strict=False))
