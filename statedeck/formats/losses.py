"""What an export leaves out or changes, as one finding for each kind of thing, at its first place."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from statedeck.data import JsonObject
from statedeck.definition import Definition, Finding
from statedeck.definition.model import ALWAYS, ON_DONE, ON_ENTER, ON_EXIT
from statedeck.text import Location, quote

# What every format can say.
STRUCTURE = frozenset(
    {"name", "initialState", "states", "parallel", "final", "history", "events", "guard", "branches"}
    | {"targetState", "reenter", "timeout", ON_ENTER, ON_EXIT, ON_DONE, ALWAYS}
)

# A place, and what is lost there, as a sentence without its full stop.
Loss = tuple[Location, str]


def keys_left_out(
    definition: Definition, subject: str, is_kept: Callable[[Location, JsonObject], bool]
) -> Iterator[Loss]:
    """`is_kept` is given the place of a key, and the object that has it."""

    def walk(body: Any, at: Location) -> Iterator[Location]:
        for key, value in body.items():
            here = (*at, key)
            if not is_kept(here, body):
                yield from () if value in ({}, []) else (here,)
            elif key in ("states", "events"):
                for name, member in value.items():
                    yield from walk(member, (*here, name))
            elif key in (ON_ENTER, ON_EXIT, ON_DONE, "guard"):
                yield from walk(value, here)
            elif key in ("branches", "commands", ALWAYS):
                for index, item in enumerate(value):
                    yield from walk(item, (*here, index))

    return ((at, f"{subject} leaves out {quote(at[-1])}") for at in walk(definition.to_dict(), ()))


def summary(losses: Iterable[Loss]) -> list[Finding]:
    places: dict[str, dict[Location, None]] = {}
    for location, message in losses:
        places.setdefault(message, {})[location] = None
    findings = []
    for message, (first, *others) in places.items():
        elsewhere = f", here and in {len(others):,} more place{'s' * (len(others) > 1)}" if others else ""
        findings.append(Finding(first, f"{message}{elsewhere}."))
    return findings
