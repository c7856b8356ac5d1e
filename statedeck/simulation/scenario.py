"""The scenario format: what may stand where, and what the values mean."""

from collections.abc import Callable, Collection
from datetime import datetime, timedelta
from typing import Any, get_args

import msgspec

from statedeck import limits
from statedeck.commands.http_client.fake import STATUSES
from statedeck.data import JsonObject, json_faults, snapshot
from statedeck.data.strict import NotJsonError
from statedeck.definition import Finding
from statedeck.definition.checker import Check, Checker
from statedeck.design.document import items, members
from statedeck.errors import InvalidArgumentError
from statedeck.records import OnParentEnd, Outcome
from statedeck.runtime.arguments import utc_time
from statedeck.simulation.mocks import Kind
from statedeck.text import Location, describe_type, quote, quote_all

MOST_STEPS = 1_000
NEXT_DEADLINE = "deadline"
ACTIONS = ("send", "queue", "advance", "end", "parked", "terminate")
REMEDIES = ("retry", "cancel")
MOST_WORKFLOWS = 50
MOCK_KINDS: dict[str, Kind] = {"commands": "command", "guards": "guard"}

_KINDS_OF_ANSWER = (("ok", "code", "message", "metadata"), ("status", "body"), ("standIns",), ("raises",))
_UNITS = ("weeks", "days", "hours", "minutes", "seconds")


class ScenarioError(InvalidArgumentError):
    """A scenario that cannot be run. `findings` says what is wrong where."""

    def __init__(self, findings: list[Finding]) -> None:
        super().__init__("The scenario is not valid:" + "".join(f"\n- {each}" for each in findings[:20]))
        self.findings = findings


def read_scenario(scenario: object) -> JsonObject:
    """A copy, with times as datetimes, durations as timedeltas and a start's state as a list."""
    try:
        copy = snapshot(scenario)[1]
    except NotJsonError as error:
        faults = json_faults(scenario, 20) or [error]
        raise ScenarioError([Finding(each.location, f"This {each.fault}.") for each in faults]) from None
    check = ScenarioCheck()
    sound = check.scenario(copy, ())
    if check.errors:
        raise ScenarioError(check.errors)
    return sound


def mock_tables(scenario: JsonObject, key: str) -> list[JsonObject]:
    """The mocks under "commands" or "guards" of the start, each step and the whole, to read or change."""
    owners = [scenario.get("start"), *items(scenario, ("steps",)), scenario]
    return [members(owner, ("mocks", key)) for owner in owners]


class ScenarioCheck(Checker):
    def __init__(self) -> None:
        super().__init__(is_json=True)

    def collection(self, document: JsonObject) -> None:
        """The top of a file that holds several scenarios, which are checked one by one."""
        checks: dict[str, Check] = {
            "definition": self._definition,
            "children": self._definitions,
            "scenarios": self._scenarios,
        }
        self._object(document, (), checks)

    def _scenarios(self, scenarios: Any, at: Location) -> None:
        if self._is(list, "a list", scenarios, at) and not scenarios:
            self._report(at, "There is no scenario here, so nothing would be tested.")

    def scenario(self, scenario: Any, at: Location) -> JsonObject:
        checks: dict[str, Check] = {
            "name": self._name,
            "description": self._text,
            "definition": self._definition,
            "children": self._definitions,
            "start": self._start,
            "mocks": self._mocks,
            "steps": self._steps,
            "expect": self._expect,
        }
        return self._object(scenario, at, checks) or {}

    def _definition(self, definition: Any, at: Location) -> None:
        if not isinstance(definition, str):
            self._is(dict, "a definition or the path of one", definition, at)

    def _definitions(self, definitions: Any, at: Location) -> None:
        if isinstance(definitions, list) and len(definitions) > MOST_WORKFLOWS:
            self._report(at, f"There are {len(definitions):,} workflows, over the limit of {MOST_WORKFLOWS}.")
        else:
            self._list(definitions, at, self._definition)

    def _start(self, start: Any, at: Location) -> JsonObject | None:
        checks = self._standing() | {"at": self._time, "mocks": self._mocks, "expect": self._expect}
        sound = self._with_nulls(start, at, checks, "key", "expiresAt")
        for key in (
            ("queued", "children", "joined", "history", "terminated")
            if sound is not None and "state" not in start
            else ()
        ):
            if key in start:
                self._report((*at, key), 'This is for a start midway, which needs a "state".')
        return sound

    def _standing(self) -> dict[str, Check]:
        """What a start says of its instance, and of each child."""
        return {
            "key": self._name,
            "context": self._free_form,
            "metadata": self._free_form,
            "state": self._states,
            "expiresAt": self._time,
            "timers": lambda timers, at: self._list(timers, at, self._timer),
            "history": lambda memory, at: self._named(memory, at, self._states),
            "queued": self._queued,
            "children": lambda children, at: self._list(children, at, self._child),
            "joined": lambda given, at: (
                self._states(given, at) if isinstance(given, list) else self._boolean(given, at)
            ),
            "terminated": self._boolean,
        }

    def _states(self, names: Any, at: Location) -> list[str] | None:
        """One name or a list of them, as a list."""
        if names == []:
            self._report(at, "Name at least one state.")
        return self._list(names, at, self._name) if isinstance(names, list) else [self._name(names, at) or ""]

    def _timer(self, timer: Any, at: Location) -> JsonObject | None:
        checks: dict[str, Check] = {"event": self._name, "state": self._name, "expiresAt": self._time}
        if isinstance(timer, dict) and "expiresAt" not in timer:
            self._report(at, '"expiresAt" is required: a time, or null for a timeout that is disarmed.')
        return self._with_nulls(timer, at, checks, "expiresAt", required=["event"])

    def _child(self, child: Any, at: Location) -> JsonObject | None:
        checks = self._standing() | dict.fromkeys(("ended", "awaited"), self._boolean)
        checks |= self._origin() | {"joinedIn": self._states}
        return self._with_nulls(child, at, checks, "key", "expiresAt", required=["workflow", "state"])

    def _origin(self) -> dict[str, Check]:
        """How children were started."""
        return {"workflow": self._name, "region": self._name, "onParentEnd": self._on_parent_end}

    def _on_parent_end(self, given: Any, at: Location) -> OnParentEnd | None:
        try:
            fate: OnParentEnd = msgspec.convert(given, OnParentEnd)
        except msgspec.ValidationError:
            self._report(at, 'This must be "leave", "terminate" or {send: Event}.')
            return None
        return fate

    def _queued(self, queued: Any, at: Location) -> JsonObject | None:
        checks: dict[str, Check] = {
            "event": self._name,
            "subject": lambda subject, _: subject,
            "triggerMetadata": self._free_form,
            "since": self._time,
            "guards": lambda verdicts, at: self._list(verdicts, at, self._boolean),
            "done": lambda commands, at: self._list(commands, at, self._done),
            "attempts": self._count,
            "error": self._text,
            "retryAt": self._time,
            "parked": self._boolean,
        }
        return self._object(queued, at, checks)

    def _done(self, command: Any, at: Location) -> JsonObject | None:
        checks = self._result() | {
            "name": self._name,
            "context": self._free_form,
            "started": lambda started, at: self._list(started, at, self._started),
        }
        return self._object(command, at, checks, required=["name"])

    def _started(self, children: Any, at: Location) -> JsonObject | None:
        checks = self._origin() | {
            "contexts": lambda contexts, at: self._list(contexts, at, self._free_form),
            "keys": lambda keys, at: self._list(keys, at, self._name),
            "metadata": lambda metadata, at: self._list(metadata, at, self._free_form),
        }
        sound = self._object(children, at, checks, required=["workflow", "contexts"]) or {}
        for key in sound.keys() & {"keys", "metadata"}:
            if len(sound[key]) != len(sound.get("contexts", ())):
                self._report((*at, key), "This needs one item for each context.")
        return sound

    def _result(self) -> dict[str, Check]:
        return {
            "ok": self._boolean,
            "code": self._text,
            "message": self._text,
            "metadata": self._free_form,
            "bestEffort": self._boolean,
        }

    def _steps(self, steps: Any, at: Location) -> list[JsonObject] | None:
        if isinstance(steps, list) and len(steps) > MOST_STEPS:
            self._report(at, f"There are {len(steps):,} steps, over the limit of {MOST_STEPS:,}.")
            return None
        return self._list(steps, at, self._step)

    def _step(self, step: Any, at: Location) -> JsonObject | None:
        if isinstance(step, str):
            self._report(at, f"A step is an object. Write {{send: {quote(step)}}}.")
            return None
        checks: dict[str, Check] = {
            "send": self._name,
            "queue": self._name,
            "end": self._name,
            "parked": self._remedy,
            "terminate": self._true,
            "child": self._ordinal,
            "set": self._free_form,
            "subject": lambda subject, _: subject,
            "advance": self._advance,
            "mocks": self._mocks,
            "expect": self._expect,
        }
        sound = self._object(step, at, checks)
        if sound is not None and step.keys() <= checks.keys():
            if sum(action in step for action in ACTIONS) != 1:
                self._report(
                    at, 'A step has one of "send", "queue", "advance", "end", "parked" and "terminate".'
                )
            elif "subject" in step and step.keys().isdisjoint(("send", "queue")):
                self._report((*at, "subject"), 'Only a step with "send" or "queue" has a subject.')
            elif "set" in step and "end" not in step:
                self._report((*at, "set"), 'Only a step with "end" has "set".')
            elif "child" in step and isinstance(sound.get("advance"), timedelta):
                self._report((*at, "child"), "Time passes for all children alike. Remove this.")
        return sound

    def _true(self, given: Any, at: Location) -> bool:
        if given is not True:
            self._report(at, "This must be true.")
        return True

    def _remedy(self, remedy: Any, at: Location) -> str | None:
        if remedy not in REMEDIES:
            self._report(at, 'This must be "retry" or "cancel".')
            return None
        return str(remedy)

    def _ordinal(self, number: Any, at: Location) -> float | None:
        if (count := self._count(number, at)) == 0:
            self._report(at, "Children are numbered from 1, in the order started.")
        return count

    def _status(self, status: Any, at: Location) -> int | None:
        if not isinstance(status, int) or status not in STATUSES:
            self._report(at, "This must be an HTTP status, from 200 to 599.")
            return None
        return status

    def _advance(self, advance: Any, at: Location) -> timedelta | JsonObject | str | None:
        if advance == NEXT_DEADLINE:
            return NEXT_DEADLINE
        if isinstance(advance, dict) and advance.keys() & {"timer", "state"}:
            return self._object(advance, at, {"timer": self._name, "state": self._name}, required=["timer"])
        if not self._is(dict, f"{quote(NEXT_DEADLINE)} or a duration such as {{hours: 2}}", advance, at):
            return None
        return self._duration(advance, at)

    def _duration(self, given: Any, at: Location) -> timedelta | None:
        if not self._is(dict, "a duration such as {hours: 2}", given, at):
            return None
        amounts = self._object(given, at, dict.fromkeys(_UNITS, self._amount)) or {}
        try:
            if (duration := timedelta(**amounts)) <= limits.DURATION:
                return duration
        except OverflowError:
            pass
        self._report(at, f"This is longer than the limit of {limits.DURATION_YEARS} years.")
        return None

    def _amount(self, amount: Any, at: Location) -> float | None:
        if isinstance(amount, bool) or not isinstance(amount, int | float):
            self._report(at, f"This must be a number, not {describe_type(amount)}.")
        elif amount < 0:
            self._report(at, "This must not be negative.")
        else:
            return amount
        return None

    def _count(self, count: Any, at: Location) -> float | None:
        if (amount := self._amount(count, at)) is not None and amount != int(amount):
            self._report(at, "This must be a whole number.")
        return amount and int(amount)

    def _time(self, text: Any, at: Location) -> datetime | None:
        try:
            return utc_time(datetime.fromisoformat(text), "This")
        except (TypeError, ValueError, InvalidArgumentError):
            self._report(at, 'This must be an ISO time with a zone, such as "2030-01-01T09:00:00Z".')
            return None

    def _mocks(self, mocks: Any, at: Location) -> JsonObject | None:
        def each_with(check: Check) -> Check:
            return lambda named, at: self._named(named, at, lambda body, at: self._answers(body, at, check))

        checks = {"commands": each_with(self._command_answer), "guards": each_with(self._guard_answer)}
        return self._object(mocks, at, checks)

    def _answers(self, body: Any, at: Location, check: Callable[[Any, Location], Any]) -> list[Any] | None:
        if body == []:
            self._report(at, "A mock needs at least one answer.")
        return self._list(body, at, check) if isinstance(body, list) else [check(body, at)]

    def _command_answer(self, answer: Any, at: Location) -> JsonObject | None:
        checks = self._result() | {
            "set": self._free_form,
            "raises": self._text,
            "status": self._status,
            "body": lambda body, _: body,
            "standIns": self._boolean,
        }
        sound = self._object(answer, at, checks)
        given = [key for keys in _KINDS_OF_ANSWER for key in [k for k in keys if k in (sound or ())][:1]]
        if "raises" in given and len(given) > 1:
            self._report(at, 'A command that "raises" gives no result. Remove one or the other.')
        elif len(given) > 1:
            self._report(at, f"{quote(given[0])} and {quote(given[1])} are different answers. Remove one.")
        return sound

    def _guard_answer(self, answer: Any, at: Location) -> JsonObject | bool | None:
        if isinstance(answer, dict):
            return self._object(answer, at, {"raises": self._text}, required=["raises"])
        return self._boolean(answer, at)

    def _expect(self, expect: Any, at: Location) -> JsonObject | None:
        checks: dict[str, Check] = {
            "state": self._name,
            "activeStates": self._states,
            "active": self._states,
            "terminated": self._boolean,
            "terminatedChildren": self._count,
            "outcome": self._outcome,
            "context": self._free_form,
            "error": self._text,
            "executed": lambda counts, at: self._named(counts, at, self._count),
            "children": lambda counts, at: self._named(counts, at, self._count),
            "requests": lambda requests, at: self._list(requests, at, self._request),
            "waited": self._waits,
            "fired": lambda events, at: self._list(events, at, self._name),
            "timers": lambda timers, at: self._named(timers, at, self._due),
        }
        if isinstance(expect, dict) and isinstance(expect.get("state"), list):
            self._report((*at, "state"), 'This is one name. Give several as "activeStates".')
            return None
        return self._object(expect, at, checks)

    def _due(self, due: Any, at: Location) -> datetime | timedelta | bool | None:
        if isinstance(due, str):
            return self._time(due, at)
        if isinstance(due, bool):
            return due
        is_sound = self._is(dict, "true, false, a time or a duration such as {hours: 2}", due, at)
        return self._duration(due, at) if is_sound else None

    def _waits(self, waits: Any, at: Location) -> list[Any] | None:
        return (
            self._list(waits, at, self._duration) if isinstance(waits, list) else [self._duration(waits, at)]
        )

    def _request(self, request: Any, at: Location) -> JsonObject | None:
        checks: dict[str, Check] = {
            "method": lambda method, at: (self._text(method, at) or "").strip().upper(),
            "url": self._url,
            "query": self._fields,
            "headers": lambda headers, at: {
                name.title(): value for name, value in (self._fields(headers, at) or {}).items()
            },
            "body": lambda body, _: body,
        }
        sound = self._object(request, at, checks, required=["method", "url"])
        if sound is not None and "body" in request:
            sound["body"] = request["body"]  # It may be null.
        return sound and {key: value for key, value in sound.items() if key == "body" or value}

    def _url(self, url: Any, at: Location) -> str | None:
        if (text := self._text(url, at)) and "?" in text:
            self._report(at, 'Give what follows the "?" under "query", by field.')
        return text

    def _fields(self, fields: Any, at: Location) -> JsonObject | None:
        def texts(value: Any, at: Location) -> Any:
            return self._list(value, at, self._text) if isinstance(value, list) else self._text(value, at)

        return self._named(fields, at, texts)

    def _outcome(self, outcome: Any, at: Location) -> str | None:
        if outcome not in get_args(Outcome):
            self._report(at, f"The outcome must be one of {quote_all(get_args(Outcome))}.")
            return None
        return str(outcome)

    def _with_nulls(
        self,
        body: Any,
        at: Location,
        checks: dict[str, Check],
        *nullable: str,
        required: Collection[str] = (),
    ) -> JsonObject | None:
        """An object in which those keys may be null."""
        if not isinstance(body, dict):
            return self._object(body, at, checks)
        nulls = {key: None for key in nullable if key in body and body[key] is None}
        rest = {key: value for key, value in body.items() if key not in nulls}
        return nulls | (self._object(rest, at, checks, required) or {})
