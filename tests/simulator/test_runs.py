"""A run in the Simulate tab, and through the API."""

import json
import socket

import pytest

from statedeck.design import parse_edit
from statedeck.operations.authoring.publishing import edit_draft
from tests.simulator.support import LOAN, SUBMIT, Tab
from tests.support.principals import admin
from tests.web.support import everything_stored

ADA = {"input.text.applicant": "Ada"}


@pytest.fixture
def draft_url(client):
    return f"/api/drafts/{client.post('/api/drafts', json=LOAN).json['id']}"


def test_a_run_calls_no_application_code_opens_no_socket_and_stores_nothing(
    runtime, client, tab, draft_url, calls, monkeypatch
):
    runtime.create_instance("loan", {"amount": 100}, key="L-1")
    calls.clear()
    stored = everything_stored(runtime)
    monkeypatch.setattr(socket, "socket", lambda *_, **__: calls.append("socket"))

    tab.press("Load", {"instance": "L-1"})
    tab.press("Submit", ADA)
    tab.press("Approve", {"command.transfer": "fails"})
    tab.press("Retry")
    tab.press("Jump to the deadline")
    scenario = {"start": {"context": {"amount": 1}}, "steps": [SUBMIT, {"send": "Approve"}]}
    simulated = client.post(f"{draft_url}/simulate", json={"scenario": scenario}).json

    assert (tab.state, calls, everything_stored(runtime)) == ("lapsed", [], stored)
    assert [step["state"] for step in simulated["steps"]] == ["new", "review", "review"]
    assert sorted(simulated["unmocked"]) == ["isSuspect", "transfer"]


def test_an_event_offers_the_handlers_of_its_whole_chain(tab):
    tab.press("Submit", ADA)

    (form,) = tab.page.all("form[@data-event='Approve']")
    offered = [select.get("name") for select in form.iter("select")]
    assert offered == ["guard.isSmall", "command.transfer", "guard.isSuspect"]

    chosen = {"guard.isSmall": "passes", "guard.isSuspect": "rejects", "writes.transfer": '{"ref": 7}'}
    tab.press("Approve", chosen)
    assert (tab.state, tab.page.text("changes")) == ("paid", "became+ ref: 7")


def test_a_best_effort_command_fails_without_taking_the_error_route(tab):
    tab.press("Submit", ADA)
    tab.press("Approve", {"guard.isSmall": "passes", "command.transfer": "fails"})
    tab.press("Retry", {"command.notify": "raises", "guard.isSuspect": "rejects"})

    assert tab.state == "paid"


def test_a_missing_key_is_explained_and_new_starting_data_reruns_the_steps(tab):
    tab.press("Submit", ADA)
    tab.press("Approve", {"guard.isSuspect": "rejects"})
    assert 'context has no key "amount"' in tab.page.text("step-error")

    tab.press("Apply", {"context": '{"amount": 100}'})
    assert tab.state == "paid"


def test_a_live_instance_lends_its_state_deadline_and_masked_data(runtime, client, tab, draft_url):
    instance = runtime.create_instance("loan", {"card": {"cvv": "731"}}, {"token": "hunter22"}, key="L-1")
    runtime.trigger_event(instance.uuid, "Submit", {"applicant": "Ada"})
    runtime.options.clock.advance(hours=40)

    for reference in ("L-1", instance.uuid):
        page = tab.press("Load", {"instance": reference}).text
        assert (tab.state, "Lapse in 8h" in page, "hunter22" in page) == ("review", True, False)
        start = client.get(f"{draft_url}/scenario-start?instance={reference}").json
        assert start == json.loads(tab.run)["start"]
        assert (start["context"]["card"], start["metadata"]) == ({"cvv": "••••"}, {"token": "••••"})


def test_a_run_that_the_draft_has_outgrown_says_so_and_can_be_dropped(runtime, drafts, tab):
    instance = runtime.create_instance("loan", key="L-1")
    runtime.trigger_event(instance.uuid, "Withdraw")
    tab.press("Load", {"instance": "L-1"})
    edit_draft(
        runtime,
        drafts.of_workflow("loan", "local"),
        parse_edit({"op": "deleteState", "name": "withdrawn"}),
        admin("local"),
    )

    tab.restore()
    assert '"withdrawn" is not a state' in tab.page.text("unrunnable")
    tab.press("Start a new run")
    assert tab.state == "new"


def test_a_start_that_fails_is_explained_and_its_outcomes_can_be_changed(drafts, client):
    draft = drafts.create(json.dumps(LOAN | {"initialState": "paying"}), [], admin("local"))
    tab = Tab(client, f"/drafts/{draft.id}?tab=simulate")

    tab.press("Apply", {"command.transfer": "raises"})
    assert "It could not start. A simulated crash" in tab.page.text("step-error")
    tab.press("Apply", {"command.transfer": "fails"})
    assert tab.state == "stuck"


def test_a_draft_with_errors_says_that_it_cannot_run(drafts, client):
    draft = drafts.create(json.dumps(LOAN | {"initialState": "nowhere"}), [], admin("local"))

    assert "cannot run yet" in client.page(f"/drafts/{draft.id}?tab=simulate").text("workspace")
    assert "nowhere" in client.post(f"/api/drafts/{draft.id}/simulate", json={"scenario": {}}).json["message"]


@pytest.mark.parametrize(
    ("button", "typed", "reason"),
    [
        ("Apply", {"context": "[1]"}, "Context must be a JSON object"),
        ("Apply", {"metadata": "{"}, "Metadata"),
        ("Apply", {"key": "\0"}, "key"),
        ("Load", {"instance": "L-404"}, 'No instance of "loan"'),
        ("Load", {"instance": "\0"}, 'No instance of "loan"'),
        ("Advance by", {"amount": "soon", "unit": "hours"}, "not a number"),
        ("Advance by", {"amount": "-1", "unit": "hours"}, "negative"),
        ("Advance by", {"amount": "1e30", "unit": "days"}, "limit of 100 years"),
        ("Save scenario", {"name": " "}, "name"),
        ("Withdraw", {"run": '{"start": 1}'}, "not a run"),
        ("Withdraw", {"run": '{"start": {"context": 1}}'}, "must be an object"),
    ],
)
def test_bad_input_is_refused_with_its_reason(tab, button, typed, reason):
    assert reason in tab.press(button, typed, status=400).text


def test_a_scenario_cannot_name_a_definition_of_its_own(client, draft_url):
    refusal = client.post(f"{draft_url}/simulate", json={"scenario": {"definition": "loan.json"}})

    assert (refusal.status_code, "leave out" in refusal.json["message"]) == (400, True)
