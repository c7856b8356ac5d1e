"""Routes that simulate a draft, and keep its workflow's scenarios."""

from collections.abc import Callable
from datetime import datetime
from typing import Annotated, TypeVar

from flask import Response
from msgspec import Meta

from statedeck.data import JsonObject
from statedeck.definition.moves import Move
from statedeck.operations.authoring import scenarios, simulating
from statedeck.operations.authoring.draft_records import DraftOwnedError
from statedeck.operations.authoring.drafts import Draft, Drafts
from statedeck.operations.reporting.documents import to_document
from statedeck.records import Outcome
from statedeck_web.access import caller
from statedeck_web.api.routing import Shape, route
from statedeck_web.api.shapes import fields_of
from statedeck_web.mount import current_runtime
from statedeck_web.rendering import download

T = TypeVar("T")
Scenario = Annotated[JsonObject, Meta(description="As in a scenario file, without its definition.")]


class Simulating(Shape):
    scenario: Scenario


class SavingScenario(Simulating):
    accept: Annotated[bool, Meta(description="Expect whatever the draft does now.")] = False
    replace: Annotated[bool, Meta(description="If false, another scenario of that name is a 409.")] = True


class SimulatedChild(Shape):
    workflow: str
    key: str | None
    state: str
    active_states: list[str]
    terminated: bool
    has_ended: bool
    was_sent: Annotated[str | None, Meta(description="What a stand-in was sent when its parent ended.")]
    trouble: str | None


class SimulatedTimer(Shape):
    state: str
    event: str
    expires_at: Annotated[datetime | None, Meta(description="Null if it is disarmed or spent.")]


class SimulatedStep(Shape):
    state: str | None
    active_states: Annotated[list[str], Meta(description="The active states that have no children.")]
    timers: list[SimulatedTimer]
    fired: Annotated[list[str], Meta(description="The events of the timeouts that fired, in order.")]
    context: JsonObject
    now: datetime
    due_at: datetime | None
    outcome: Outcome | None
    error: str | None
    failures: list[str]
    history: list[JsonObject]
    children: list[SimulatedChild]
    queued: Annotated[str | None, Meta(description="The queued event that it is still busy with.")]
    requests: Annotated[list[JsonObject], Meta(description="Those of its own calls, with secrets masked.")]
    waited_seconds: Annotated[
        list[float], Meta(description="For each timeout that fired, how long it had been in its state.")
    ]


class Simulated(Shape):
    passed: bool
    failures: list[str]
    unmocked: list[str]
    steps: Annotated[list[SimulatedStep], Meta(description="The first is the start.")]


class CheckedScenario(Shape):
    scenario: Scenario
    passed: Annotated[bool | None, Meta(description="Null if the time was up before it was started.")]
    failures: list[str]
    is_draft_only: Annotated[bool, Meta(description="The workflow gets it when the draft is published.")]


class UncoveredMove(Shape):
    source: str
    target: str | None
    label: str


class CheckedScenarios(Shape):
    items: list[CheckedScenario]
    uncovered: list[UncoveredMove]


class LiveInstance(Shape):
    instance: Annotated[str, Meta(description="Its key or UUID.")]


def _draft(draft_id: str) -> Draft:
    return Drafts(current_runtime()).get(draft_id)


def _taking_over(draft: Draft, change: Callable[[Draft], T]) -> T:
    """As with any change through the API, one to what is kept with another's draft takes that over."""
    try:
        return change(draft)
    except DraftOwnedError:
        return change(Drafts(current_runtime()).take_over(draft, caller()))


def _move_document(move: Move) -> JsonObject:
    return {"source": move.source, "target": move.target, "label": move.label()}


@route("POST", "/drafts/{draft}/simulate", "author", Simulated)
def simulate_draft(draft: str, body: Simulating) -> JsonObject:
    """Run a scenario on a draft, calling no application code"""
    simulation = simulating.run_on(current_runtime(), _draft(draft), body.scenario)
    steps = [
        fields_of(SimulatedStep, step)
        # The data is the caller's own, so there is nothing to hide from them.
        | {"history": [to_document(current_runtime(), record, reveal=True) for record in step.history]}
        | {"children": [fields_of(SimulatedChild, child) for child in step.children]}
        | {"timers": [fields_of(SimulatedTimer, timer) for timer in step.timers]}
        for step in simulation.steps
    ]
    return {
        "passed": simulation.passed,
        "failures": simulation.failures,
        "unmocked": simulation.unmocked,
        "steps": steps,
    }


@route("GET", "/drafts/{draft}/scenario-start", "author", JsonObject)
def get_scenario_start(draft: str, query: LiveInstance) -> JsonObject:
    """Make a scenario's start from a live instance's masked data"""
    return simulating.start_from_instance(current_runtime(), _draft(draft), query.instance)


@route("GET", "/drafts/{draft}/scenarios", "author", CheckedScenarios)
def list_scenarios(draft: str) -> JsonObject:
    """Run the saved scenarios on a draft, and list what they leave uncovered"""
    verdicts, uncovered, draft_only = scenarios.check_scenarios(current_runtime(), _draft(draft))
    return {
        "items": [
            {
                "scenario": each.scenario,
                "passed": None if each.status == "not-run" else each.status == "passed",
                "failures": each.failures,
                "isDraftOnly": each.scenario["name"] in draft_only,
            }
            for each in verdicts
        ],
        "uncovered": [_move_document(move) for move in uncovered],
    }


@route("PUT", "/drafts/{draft}/scenarios/{name}", "author", Scenario)
def save_scenario(draft: str, name: str, body: SavingScenario) -> JsonObject:
    """Save or replace a scenario"""
    runtime, found = current_runtime(), _draft(draft)
    scenario = simulating.with_expectations(runtime, found, body.scenario) if body.accept else body.scenario
    _taking_over(
        found,
        lambda own: scenarios.save_scenario(runtime, own, name, scenario, caller(), may_replace=body.replace),
    )
    return scenarios.get_scenario(runtime, found, name)


@route("DELETE", "/drafts/{draft}/scenarios/{name}", "author", Scenario)
def delete_scenario(draft: str, name: str) -> JsonObject:
    """Delete a saved scenario"""
    return _taking_over(
        _draft(draft), lambda own: scenarios.delete_scenario(current_runtime(), own, name, caller())
    )


@route("GET", "/drafts/{draft}/scenarios.yaml", "author", str)
def download_scenarios(draft: str) -> Response:
    """Download the saved scenarios as a file for `statedeck test`"""
    found = _draft(draft)
    text = scenarios.scenario_file(current_runtime(), found)
    return download(text.encode(), f"{found.name}-scenarios", "yaml", "application/yaml")
