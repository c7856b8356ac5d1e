"""The designer's Simulate tab. Each request brings the whole run, and gets the page that it leads to."""

from flask import Blueprint, Response, request
from msgspec.structs import replace

from statedeck.data import JsonObject
from statedeck.operations.authoring import scenarios
from statedeck.operations.authoring.drafts import Draft
from statedeck.operations.authoring.simulating import run_on, with_expectations, with_mocks_moved
from statedeck_web.access import caller, requires
from statedeck_web.designer.address import open_draft, open_own_draft
from statedeck_web.designer.outcomes import mock_moves_from
from statedeck_web.designer.runs import SimulatorRun, after_action, read_run
from statedeck_web.designer.workspace import render_workspace
from statedeck_web.mount import current_runtime
from statedeck_web.rendering import download

pages = Blueprint("simulator", __name__, url_prefix="/drafts/<draft_id>")


def _sent_run(draft: Draft) -> SimulatorRun:
    return read_run(current_runtime(), draft, request.form.get("run", ""))


def _accepted(draft: Draft, scenario: JsonObject) -> JsonObject:
    return with_expectations(
        current_runtime(), draft, with_mocks_moved(scenario, mock_moves_from(request.form))
    )


@pages.post("/simulation")
@requires("author")
def show(draft_id: str) -> str:
    draft = open_draft(draft_id)
    run = _sent_run(draft)
    if (position := request.form.get("position", type=int)) is not None:
        run = replace(run, position=min(max(position, 0), len(run.steps)))
    return render_workspace(draft, run=run)


@pages.post("/simulation/act")
@requires("author")
def act(draft_id: str) -> str:
    draft = open_draft(draft_id)
    run = after_action(current_runtime(), draft, _sent_run(draft), request.form)
    # Run here, so that what cannot be run is refused and the browser keeps the run that it had.
    return render_workspace(draft, run=run, results=run_on(current_runtime(), draft, run.scenario()))


@pages.post("/scenarios/save")
@requires("author")
def save(draft_id: str) -> str:
    draft = open_own_draft(draft_id)
    run, name = _sent_run(draft), request.form["name"].strip()
    scenario = _accepted(draft, run.so_far().scenario())
    try:
        # The answer names the scenario that was asked about, since another name may have been typed since.
        may_replace = request.form.get("replace") == name
        draft = scenarios.save_scenario(
            current_runtime(), draft, name, scenario, caller(), may_replace=may_replace
        )
    except scenarios.ScenarioExistsError:
        return render_workspace(draft, run=run, taken_name=name)
    return render_workspace(draft, run=SimulatorRun.of(scenario | {"name": name}))


@pages.post("/scenarios/accept")
@requires("author")
def accept(draft_id: str) -> str:
    runtime, draft, name = current_runtime(), open_own_draft(draft_id), request.form["name"]
    run = _sent_run(draft)
    scenario = _accepted(draft, scenarios.get_scenario(runtime, draft, name))
    draft = scenarios.save_scenario(runtime, draft, name, scenario, caller())
    return render_workspace(draft, run=SimulatorRun.of(scenario) if run.name == name else run)


@pages.post("/scenarios/delete")
@requires("author")
def delete(draft_id: str) -> str:
    draft = open_own_draft(draft_id)
    run = _sent_run(draft)
    scenarios.delete_scenario(current_runtime(), draft, request.form["name"], caller())
    return render_workspace(draft, run=run)


@pages.get("/scenarios.yaml")
@requires("author")
def file(draft_id: str) -> Response:
    draft = open_draft(draft_id)
    text = scenarios.scenario_file(current_runtime(), draft)
    return download(text.encode(), f"{draft.name}-scenarios", "yaml", "application/yaml")
