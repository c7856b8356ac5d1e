"""A run in the simulator, which the browser keeps and sends with each click, and what a click does to it."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Annotated

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from statedeck import InvalidArgumentError, Runtime, limits
from statedeck.data import JsonObject
from statedeck.design.values import read_number
from statedeck.json_text import parse_value
from statedeck.operations.authoring.drafts import Draft, Drafts
from statedeck.operations.authoring.scenario_renames import follow_rename
from statedeck.operations.authoring.scenarios import get_scenario
from statedeck.operations.authoring.simulating import fresh_start, runnable, start_from_instance
from statedeck.text import quote
from statedeck_web.designer.outcomes import mocks_from, object_from
from statedeck_web.designer.start_states import with_chosen_states
from statedeck_web.input_form import subject_from


class SimulatorRun(Struct, frozen=True):
    """`position` is how many of the steps are taken. The rest were stepped back over."""

    start: JsonObject
    steps: list[JsonObject] = []
    position: Annotated[int, Meta(ge=0)] = 0
    # Where the draft was in its undo history when the run was last shown.
    draft_position: Annotated[int, Meta(ge=0, le=limits.INTEGER)] | None = None
    # These come from a saved scenario that was opened.
    name: str | None = None
    description: str | None = None
    mocks: JsonObject = {}
    expect: JsonObject = {}

    @classmethod
    def of(cls, scenario: JsonObject) -> "SimulatorRun":
        parts = {key: value for key, value in scenario.items() if value is not None}
        return msgspec.convert({"start": {}, **parts, "position": len(parts.get("steps", ()))}, cls)

    def scenario(self) -> JsonObject:
        keys = ("description", "mocks", "start", "steps", "expect")
        return {key: value for key in keys if (value := getattr(self, key))}

    def so_far(self) -> "SimulatorRun":
        return replace(self, steps=self.steps[: self.position], expect={})

    def then(self, step: JsonObject, form: Mapping[str, str]) -> "SimulatorRun":
        mocks = mocks_from(form)
        steps = [*self.steps[: self.position], step | ({"mocks": mocks} if mocks else {})]
        return replace(self.so_far(), steps=steps, position=len(steps))


def read_run(runtime: Runtime, draft: Draft, text: str) -> SimulatorRun:
    """The run that a browser kept, in the names that the draft has now. Blank text is a new run."""
    try:
        run = msgspec.convert(
            parse_value(text, "The run") or {"start": fresh_start(runtime, draft)}, SimulatorRun
        )
    except msgspec.ValidationError as error:
        raise InvalidArgumentError(f"This is not a run. {error}.") from error
    since = draft.position if run.draft_position is None else run.draft_position
    for before, after in pairwise(Drafts(runtime).documents_since(draft, since)):
        run = replace(run, **follow_rename(run.scenario(), before, after))
    return replace(run, position=min(run.position, len(run.steps)))


def after_action(runtime: Runtime, draft: Draft, run: SimulatorRun, form: Mapping[str, str]) -> SimulatorRun:
    match action := form.get("action", ""):
        case "send":
            return run.then({"queue" if "queue" in form else "send": form["event"]} | _subject(form), form)
        case "send-child":
            if not (child := _child(form)):
                raise InvalidArgumentError("An event goes to one child. Choose which.")
            return run.then({"send": form["event"]} | child | _subject(form), form)
        case "end":
            written = object_from(form["set"], "What the child ends with")
            ending = {"end": form["ending"].strip()} | _child(form) | ({"set": written} if written else {})
            return run.then(ending, form)
        case "retry" | "cancel":
            return run.then({"parked": action}, form)
        case "retry-child":
            if not (child := _child(form)):
                raise InvalidArgumentError("A retry is of one child's run. Choose which.")
            return run.then({"parked": "retry"} | child, form)
        case "terminate":
            if not (child := _child(form)):
                raise InvalidArgumentError("One child is terminated at a time. Choose which.")
            return run.then({"terminate": True} | child, form)
        case "deadline":
            return run.then({"advance": "deadline"}, form)
        case "timer":  # Its buttons give the timer to jump to, or the event to send now.
            if "timer" in form:
                return run.then({"advance": object_from(form["timer"], "The timer")}, form)
            return run.then({"send": form["event"]}, form)
        case "advance":
            return run.then({"advance": {form["unit"]: read_number(form["amount"])}}, form)
        case "start":
            start = _changed_start(run.start, form)
            # The steps were taken from another state.
            moved = with_chosen_states(runnable(draft), start, form)
            return replace(run, start=start) if moved is None else SimulatorRun(moved, mocks=run.mocks)
        case "instance":
            return SimulatorRun(start_from_instance(runtime, draft, form["instance"].strip()))
        case "open":
            return SimulatorRun.of(get_scenario(runtime, draft, form["name"]))
        case "restart":
            return SimulatorRun(
                {key: value for key, value in run.start.items() if key != "expect"}, mocks=run.mocks
            )
        case "clear":
            return SimulatorRun(fresh_start(runtime, draft))
    raise InvalidArgumentError(f"The simulator has no action {quote(action)}.")


def _subject(form: Mapping[str, str]) -> JsonObject:
    return {} if (subject := subject_from(form)) is None else {"subject": subject}


def _child(form: Mapping[str, str]) -> JsonObject:
    return {"child": read_number(form["child"])} if form["child"] else {}


def _changed_start(start: JsonObject, form: Mapping[str, str]) -> JsonObject:
    typed = {
        "key": form["key"].strip(),
        "context": object_from(form["context"], "Context"),
        "metadata": object_from(form["metadata"], "Metadata"),
        "mocks": mocks_from(form),
    }
    return {key: value for key, value in (start | typed).items() if value or key not in typed}
