"""A merge's conflicts as a person reads them, and the choices that come back."""

import itertools
import operator
from typing import Any, NamedTuple, get_args

from flask import request

from statedeck.design import document as doc
from statedeck.design.merge import ABSENT, Conflict, Side
from statedeck.errors import InvalidArgumentError
from statedeck.formats import to_yaml
from statedeck.text import format_path, quote

# Each line, and whether to point it out.
Lines = list[tuple[str, bool]]


class ShownConflict(NamedTuple):
    """A side that removed the thing is None."""

    place: str
    what: str
    mine: Lines | None
    theirs: Lines | None


def shown_conflicts(conflicts: list[Conflict]) -> list[ShownConflict]:
    return [_shown(conflict) for conflict in conflicts]


def _shown(conflict: Conflict) -> ShownConflict:
    at, subject, mine, theirs = conflict
    if subject == "text":
        what = "one of the two cannot be read, so only a whole text can be kept; these lines differ"
        return ShownConflict("The source", what, *_side_by_side(*_differing_lines(mine, theirs)))
    if subject == "parent":
        homes = ("At the top level" if each is None else f"Inside {quote(each)}" for each in (mine, theirs))
        return ShownConflict(doc.describe_place(at), "its parent", *_side_by_side(*homes))
    inner = format_path(at[len(doc.owner_of(at)) :]) if at != doc.owner_of(at) else ""
    whole = "the event" if doc.is_event(at) else "the state"
    what = {"value": inner or whole, "name": "its name", "order": f"the order of {inner}"}[subject]
    return ShownConflict(doc.describe_place(at), what, *_side_by_side(_written(mine), _written(theirs)))


def _side_by_side(mine: str | None, theirs: str | None) -> tuple[Lines | None, Lines | None]:
    """A side's own lines are pointed out only where they could be missed among shared ones."""
    shared = set((mine or "").splitlines()) & set((theirs or "").splitlines())

    def lines(text: str | None) -> Lines | None:
        return (
            None
            if text is None
            else [(each, bool(shared) and each not in shared) for each in text.splitlines()]
        )

    return lines(mine), lines(theirs)


def _written(value: Any) -> str | None:
    if value is ABSENT:
        return None
    is_prose = isinstance(value, str) and "\n" in value and value.replace("\n", "").isprintable()
    return value if is_prose else to_yaml(value).rstrip("\n")  # Which tells "500" from 500.


def _differing_lines(mine: str, theirs: str) -> tuple[str, str]:
    """From the first line that differs to the last."""
    sides = [mine.splitlines(), theirs.splitlines()]
    for _ in ("start", "end"):
        shared = len(list(itertools.takewhile(bool, map(operator.eq, *sides))))
        sides = [lines[shared:][::-1] for lines in sides]
    return "\n".join(sides[0]), "\n".join(sides[1])


def posted_choices() -> list[Side]:
    fields = (request.form.get(f"choice-{number}") for number in itertools.count())
    choices: list[Any] = list(itertools.takewhile(bool, fields))
    if not set(choices) <= set(get_args(Side)):
        raise InvalidArgumentError('A choice is either "mine" or "theirs".')
    return choices
