"""Pages through work that is due. A scan takes no lock, so whoever acts on it locks and checks again."""

from collections.abc import Callable, Collection, Iterator
from datetime import datetime

from statedeck.definition import Definition
from statedeck.runtime.services import Services
from statedeck.store import NOWHERE, Due, Waiting

Finder = Callable[[datetime, int, Due | None, Collection[Waiting]], list[Due]]

_PAGE_SIZE = 200


def scan(
    services: Services, find: Finder, now: datetime, skip: set[Waiting]
) -> Iterator[tuple[Due, Definition | None]]:
    """Earliest first and each UUID once, with its rules. The caller may add to `skip` as it goes."""
    after: Due | None = None
    seen: set[str] = set()
    rules: dict[Waiting, Definition | None] = {NOWHERE: None}
    while True:
        page = find(now, _PAGE_SIZE, after, skip)
        for due in page:
            name, version, _ = waiting = due.waiting
            if waiting not in rules:
                definition = rules[waiting] = services.catalog.rules_for(name, version, due.current_version)
                # Another process may have the handlers, so this one spends none of the attempts.
                if services.handlers.missing_for(definition):
                    skip.add(waiting)
            if waiting not in skip and due.uuid not in seen:
                seen.add(due.uuid)
                yield due, rules[waiting]
        if len(page) < _PAGE_SIZE:
            return
        after = page[-1]
