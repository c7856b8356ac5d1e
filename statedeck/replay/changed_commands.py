"""Whether a command that was edited does the same for one run as the recorded one did.

Both are worked out on the replay's context. Where that is not the recorded one, the run differs anyway.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from statedeck.data import JsonObject, decode, encode
from statedeck.definition import HandlerRef
from statedeck.definition.hashing import canonical_json
from statedeck.engine import Context
from statedeck.errors import WorkflowError
from statedeck.masking import MASK, Masker
from statedeck.replay.answers import Asked
from statedeck.replay.expressions import PLACEHOLDER, CarefulBuiltIns, Placeholders, UnknownError
from statedeck.replay.moments import Moment
from statedeck.replay.results import Finding
from statedeck.text import quote

_REQUEST_PARTS = {
    "method": "another method",
    "url": "another URL",
    "query": "another query",
    "headers": "other headers",
    "body": "another body",
}


def compare_command(recorded: Asked, new: HandlerRef, ctx: Context, moment: Moment) -> Finding | None:
    """Raises what would roll the event back now."""
    what, old = f"Command {quote(new.name)}", recorded.ref
    was, now = old.effect, new.effect
    if was and now and was.about.key == now.about.key:
        if was == now:
            return None
        if was.child_workflow != now.child_workflow:
            names = was.child_workflow, now.child_workflow
            return Finding("commands", f"{what} now starts {quote(names[1])}, not {quote(names[0])}.", *names)
        # Which children there are depends on values, for which no placeholder can stand.
        built_ins = CarefulBuiltIns if now.child_workflow else Placeholders
        # The recorded ctx has the states by the names that the recorded command knows.
        then = partial(built_ins(moment).request, old, replace(recorded.ctx, context=ctx.context))
        today = partial(built_ins(moment).request, new, ctx)
        return _compare(what, then, today, _compare_children if now.child_workflow else _compare_requests)
    if old.is_built_in or new.is_built_in:
        return Finding("commands", f"{what} is now another kind of command.")
    return None if old.metadata == new.metadata else Finding("commands", f"{what} now gets other metadata.")


def _compare(
    what: str,
    old: Callable[[], Any],
    new: Callable[[], Any],
    compare: Callable[[str, Any, Any], Finding | None],
) -> Finding | None:
    try:
        now = new()
        with suppress(WorkflowError):
            return compare(what, old(), now)
    except UnknownError as unknown:
        return Finding("cannot-tell", f"{what} has changed, and {unknown}.")
    return Finding("cannot-tell", f"{what} has changed, and what it did then cannot be worked out.")


def _compare_children(what: str, old: JsonObject, new: JsonObject) -> Finding | None:
    was, now = old["body"], new["body"]
    if canonical_json(was) != canonical_json(now):
        return Finding("commands", f"{what} now starts other children.", _shown(was), _shown(now))
    for part, words in (("keys", "other keys"), ("metadata", "other metadata")):
        was, now = (each.get("query", {}).get(part) for each in (old, new))
        if canonical_json(was) != canonical_json(now):
            return Finding("commands", f"{what} now gives its children {words}.", _shown(was), _shown(now))
    return None


def _compare_requests(what: str, was: JsonObject, now: JsonObject) -> Finding | None:
    changes = {words: set(_certainties(was, now, part)) for part, words in _REQUEST_PARTS.items()}
    if certain := [words for words, found in changes.items() if True in found]:
        message = f"{what} now makes a request with {' and '.join(certain)}."
        return Finding("request", message, _shown(was), _shown(now))
    if any(changes.values()):
        return Finding("cannot-tell", f"{what} has changed where it reads what the record does not hold.")
    return None


def _certainties(old: JsonObject, new: JsonObject, key: str) -> Iterator[bool]:
    """For each value under `key` that is not the same in both, whether it is known to differ."""
    if key not in old or key not in new:
        yield from [True] * (key in old or key in new)
    elif isinstance(old[key], dict) and isinstance(new[key], dict):
        for member in old[key] | new[key]:
            yield from _certainties(old[key], new[key], member)
    else:
        was, now = (canonical_json(each[key]).decode() for each in (old, new))
        if was != now:
            yield PLACEHOLDER.findall(was) == PLACEHOLDER.findall(now)


def _shown(value: object) -> Any:
    """The record's data is redacted already, but a definition may have a credential written into it."""
    return Masker().mask(decode(PLACEHOLDER.sub(MASK, encode(value).decode())))
