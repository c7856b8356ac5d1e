"""Pages through work that is due. A scan takes no lock, so whoever acts on it locks and checks again."""

from collections.abc import Callable, Collection, Iterator
from datetime import datetime

from statedeck.definition import Definition
from statedeck.runtime.services import Services
from statedeck.store import Due, Waiting

Finder = Callable[[datetime, int, Due | None, Collection[Waiting]], list[Due]]

_PAGE_SIZE = 200


def scan(
    services: Services, find: Finder, now: datetime, skip: set[Waiting]
) -> Iterator[tuple[Due, Definition | None]]:
    """Earliest first, each with its rules if it has any. The caller may add to `skip` as it goes."""
    after: Due | None = None
    rules: dict[Waiting, Definition] = {}
    while True:
        page = find(now, _PAGE_SIZE, after, skip)
        for due in page:
            name, version, _ = waiting = due.waiting
            if version and waiting not in rules:
                definition = rules[waiting] = services.catalog.rules_for(name, version, due.current_version)
                # Another process may have the handlers, so this one spends none of the attempts.
                if services.handlers.missing_for(definition):
                    skip.add(waiting)
            if waiting not in skip:
                yield due, rules.get(waiting)
        if len(page) < _PAGE_SIZE:
            return
        after = page[-1]
