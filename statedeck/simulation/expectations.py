"""Compares what a step came to with what its scenario expects of it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from itertools import zip_longest
from typing import Any

from statedeck import limits
from statedeck.data import JsonObject, encode
from statedeck.definition import Definition, Finding
from statedeck.definition.expressions.values import Budget, equal
from statedeck.design.document import value_at
from statedeck.masking import MASK
from statedeck.records import Timer
from statedeck.simulation.requests import MadeRequest
from statedeck.simulation.simulated import SimulatedStep
from statedeck.simulation.trace import matches
from statedeck.text import Location, format_duration, format_path, printable, quote, quote_all, shorten

_ABSENT = object()
_MOST_WAITS_TOLD = 5


def unmet(
    expect: JsonObject, step: SimulatedStep, requests: Sequence[MadeRequest], at: Location
) -> Iterator[Finding]:
    yield from _unmet_states(expect, step, at)
    if "outcome" in expect and expect["outcome"] != step.outcome:
        found = f"it is {quote(step.outcome)}" if step.outcome else "there is none"
        yield Finding((*at, "outcome"), f"Expected outcome {quote(expect['outcome'])}, but {found}.")
    if "error" in expect and (step.error is None or not matches(expect["error"], step.error)):
        found = "there was none." if step.error is None else f"got: {step.error}"
        yield Finding((*at, "error"), f"Expected an error with {quote(expect['error'])}, but {found}")
    yield from _unmet_context(expect.get("context", {}), step.context, at)
    if "requests" in expect:
        yield from _unmet_requests(expect["requests"], requests, (*at, "requests"))
    if "waited" in expect:
        yield from _unmet_waits(expect["waited"], step.waited, (*at, "waited"))
    if "fired" in expect and expect["fired"] != step.fired:
        wanted, found = (quote_all(events) or "no timeout" for events in (expect["fired"], step.fired))
        yield Finding((*at, "fired"), f"Expected {wanted} to fire, but {found} fired.")
    for event, due in expect.get("timers", {}).items():
        if mismatch := timer_mismatch(step.timers, event, due, step.now):
            message = f"Expected the timeout {quote(event)} to be {mismatch[0]}, but it is {mismatch[1]}."
            yield Finding((*at, "timers", event), message)
    is_terminated = step.instance is not None and step.instance.terminated
    if expect.get("terminated", is_terminated) != is_terminated:
        wanted, found = ("not ", "is") if is_terminated else ("", "is not")
        yield Finding((*at, "terminated"), f"Expected the instance {wanted}to be terminated, but it {found}.")
    terminated = sum(child.terminated for child in step.children)
    if (count := expect.get("terminatedChildren", terminated)) != terminated:
        message = f"Expected {count:,} of the children to be terminated, but found {terminated:,}."
        yield Finding((*at, "terminatedChildren"), message)
    states = Counter(child.state for child in step.children)
    for state, count in expect.get("children", {}).items():
        if states[state] != count:
            message = f"Expected {count:,} of the children in {quote(state)}, but found {states[state]:,}."
            yield Finding((*at, "children", state), message)


def _unmet_states(expect: JsonObject, step: SimulatedStep, at: Location) -> Iterator[Finding]:
    leaves = step.active_states
    if "state" in expect and expect["state"] != step.state:
        found = f"it is {describe_state(step.state, leaves)}" if step.state else "there is none"
        hint = ' For a state that is only one of those active, use "active".' * (
            expect["state"] in step.all_active
        )
        yield Finding((*at, "state"), f"Expected state {quote(expect['state'])}, but {found}.{hint}")
    if "activeStates" in expect and set(expect["activeStates"]) != set(leaves):
        wanted, found = quote_all(expect["activeStates"]), quote_all(leaves) or "none"
        yield Finding((*at, "activeStates"), f"Expected the active states {wanted}, but they are {found}.")
    if missing := [name for name in expect.get("active", ()) if name not in step.all_active]:
        found = f"it is in {quote_all(leaves)}" if leaves else "there is no instance"
        yield Finding((*at, "active"), f"Expected {quote_all(missing)} to be active, but {found}.")


def describe_state(current: str, leaves: list[str]) -> str:
    return quote(current) + ("" if leaves == [current] else f", with {quote_all(leaves)} active")


def timeout_names(definition: Definition) -> set[str]:
    return {event.name for state in definition.states.values() for event in state.timeout_events}


def timer_mismatch(
    timers: Sequence[Timer], event: str, wanted: datetime | timedelta | bool, now: datetime
) -> tuple[str, str] | None:
    """Words for what was expected of the first timeout of that event, and for what there is."""
    due = min((each.expires_at for each in timers if each.event == event and each.expires_at), default=None)

    def told(moment: datetime | None) -> str:
        if moment is None:
            return "off"
        if isinstance(wanted, datetime):
            return f"due at {moment.isoformat().replace('+00:00', 'Z')}"
        return f"due in {format_duration(moment - now)}" if moment >= now else "overdue"

    if isinstance(wanted, bool):
        return None if wanted == (due is not None) else ("running" if wanted else "off", told(due))
    expected = wanted if isinstance(wanted, datetime) else now + wanted
    return None if expected == due else (told(expected), told(due))


def _unmet_context(expected: JsonObject, actual: JsonObject, at: Location) -> Iterator[Finding]:
    for path, wanted, found in _differences(expected, actual, ("context",)):
        yield Finding((*at, *path), f"Expected {format_path(path)} to be {wanted}, but it is {found}.")


def _differences(
    expected: JsonObject, actual: JsonObject, at: Location
) -> Iterator[tuple[Location, str, str]]:
    """An object may have more keys than expected, at any depth. Anything else must be equal."""
    for key, wanted in expected.items():
        if key not in actual:
            yield (*at, key), _show(wanted), "missing"
        elif isinstance(wanted, dict) and isinstance(actual[key], dict):
            yield from _differences(wanted, actual[key], (*at, key))
        elif not equal(wanted, actual[key], Budget(limits.INTEGER)):
            yield (*at, key), _show(wanted), _show(actual[key])


def _unmet_requests(
    expected: list[JsonObject], made: Sequence[MadeRequest], at: Location
) -> Iterator[Finding]:
    """Only for the first request that is wrong, since one too many or too few shifts all that follow."""
    for index, (wanted, request) in enumerate(zip_longest(expected, made)):
        if request is None:
            yield Finding((*at, index), f"Expected another request, {_line(wanted)}, but it was not made.")
            return
        if wanted is None:
            more = "no other request" if index else "no request"
            yield Finding(
                at, f"Expected {more}, but {quote(request.command)} made one: {_line(request.masked)}."
            )
            return
        paths = [] if wanted == request.masked else list(_mismatches(wanted, request.unmasked, ()))
        for path in paths:
            was, now = _show(value_at(wanted, path, _ABSENT)), _show_masked(request, path)
            place = f"{format_path(path)} in the request of {quote(request.command)}"
            yield Finding((*at, index, *path), f"Expected {place} to be {was}, but it is {now}.")
        if paths:
            return


def _mismatches(wanted: Any, found: Any, at: Location) -> Iterator[Location]:
    """Unlike a context, a request may hold nothing more than expected. A mask stands for anything."""
    if isinstance(wanted, dict) and isinstance(found, dict):
        for key in wanted | found:
            yield from _mismatches(wanted.get(key, _ABSENT), found.get(key, _ABSENT), (*at, key))
    elif isinstance(wanted, list) and isinstance(found, list) and len(wanted) == len(found):
        for index, pair in enumerate(zip(wanted, found, strict=True)):
            yield from _mismatches(*pair, (*at, index))
    elif wanted is _ABSENT or found is _ABSENT:
        yield at
    elif isinstance(wanted, str) and MASK in wanted:
        if wanted != MASK and not (isinstance(found, str) and _fits(wanted, found)):
            yield at
    elif not equal(wanted, found, Budget(limits.INTEGER)):
        yield at


def _fits(masked: str, text: str) -> bool:
    first, *middle, last = masked.split(MASK)
    if not text.startswith(first):
        return False
    position = len(first)
    for piece in middle:
        if (position := text.find(piece, position)) < 0:
            return False
        position += len(piece)
    return text.endswith(last, position)


def _show_masked(request: MadeRequest, path: Location) -> str:
    if value_at(request.unmasked, path, _ABSENT) is _ABSENT:
        return "missing"
    return _show(value_at(request.masked, path, MASK))


def _line(request: JsonObject) -> str:
    return printable(shorten(f"{request['method']} {request['url']}"))


def _unmet_waits(expected: list[timedelta], waited: list[timedelta], at: Location) -> Iterator[Finding]:
    if expected != waited:
        start = next(n for n, pair in enumerate(zip_longest(expected, waited)) if pair[0] != pair[1])
        wanted, found = (_tell_waits(each, start) for each in (expected, waited))
        yield Finding(at, f"Expected {wanted}, but there {'were' if waited[1:] else 'was'} {found}.")


def _tell_waits(waits: list[timedelta], first_wrong: int) -> str:
    if len(waits) < 2:
        return f"a timeout after {format_duration(waits[0])}" if waits else "no timeout"
    start = max(first_wrong - _MOST_WAITS_TOLD + 1, 0)
    told = [*["…"] * (start > 0), *map(format_duration, waits[start : start + _MOST_WAITS_TOLD])]
    told += ["…"] * (start + _MOST_WAITS_TOLD < len(waits))
    return f"{len(waits):,} timeouts, after {', '.join(told)}"


def _show(value: object) -> str:
    return "missing" if value is _ABSENT else printable(shorten(encode(value).decode()))
