"""Saved scenarios: whose they are, and how they keep up with a draft."""

import json

import pytest

from statedeck import InvalidArgumentError
from statedeck.design import parse_edit
from statedeck.operations.authoring import scenarios
from statedeck.operations.authoring.publishing import edit_draft, publish_draft
from statedeck.operations.authoring.simulating import with_expectations
from tests.simulator.support import LOAN, SUBMIT
from tests.support.principals import admin
from tests.web.support import on_both_databases

GIVES_UP = {"steps": [SUBMIT, {"send": "Withdraw"}]}


class Author:
    def __init__(self, runtime, draft):
        self.runtime, self.draft = runtime, draft

    def save(self, name, scenario=GIVES_UP):
        filled = with_expectations(self.runtime, self.draft, scenario)
        self.draft = scenarios.save_scenario(self.runtime, self.draft, name, filled, admin("local"))

    def edit(self, op, *path, **fields):
        edit = parse_edit({"op": op, "path": path, **fields})
        self.draft, _ = edit_draft(self.runtime, self.draft, edit, admin("local"))

    def publish(self):
        publish_draft(self.runtime, self.draft, None, None, admin("local"))

    def results(self):
        verdicts = scenarios.check_scenarios(self.runtime, self.draft).verdicts
        return {verdict.scenario["name"]: not verdict.failures for verdict in verdicts}


@pytest.fixture
def author_of(runtime, drafts):
    return lambda name: Author(runtime, drafts.of_workflow(name, "local"))


def test_a_saved_run_expects_each_state_change_error_and_command(runtime, drafts, tab):
    tab.press("Submit", {"input.text.applicant": "Ada"})
    tab.press("Approve")
    tab.press("Approve", {"guard.isSmall": "passes"})
    tab.press("Save scenario", {"name": "Suspect"})

    (saved,) = scenarios.saved_scenarios(runtime, drafts.of_workflow("loan", "local"))
    submitted, failed, approved = (step["expect"] for step in saved["steps"])
    assert submitted == {
        "state": "review",
        "outcome": "success",
        "context": {"applicant": "Ada"},
        "requests": [],
    }
    assert 'no key "amount"' in failed["error"]
    assert (approved["state"], saved["expect"]) == ("review", {"executed": {"transfer": 1}})
    assert "1 passing" in tab.page.text("scenarios")
    assert drafts.all() == []


@on_both_databases
def test_scenarios_outlive_a_rename_of_the_workflow_publishing_and_a_restart(
    drafts, database, open_runtime, author_of
):
    author = Author(
        author_of("loan").runtime, drafts.create(json.dumps(LOAN | {"name": "new"}), [], admin("local"))
    )
    author.save("Gives up")
    author.edit("set", "name", value="credit")
    author.publish()

    restarted = open_runtime(database)
    assert Author(restarted, drafts.of_workflow("credit", "local")).results() == {"Gives up": True}
    assert author_of("new").results() == {}


def test_a_draft_that_leaves_a_published_name_takes_copies(author_of):
    author = author_of("loan")
    author.save("Gives up")
    author.edit("set", "name", value="credit")
    author.save("Only here")
    author.publish()

    assert list(author_of("credit").results()) == ["Gives up", "Only here"]
    assert list(author_of("loan").results()) == ["Gives up"]


def test_saving_a_scenario_keeps_a_new_draft_and_discarding_drops_both(drafts, author_of):
    author = author_of("blank")
    author.save("Starts", {})
    assert author_of("blank").results() == {"Starts": True}

    drafts.discard(author.draft, admin("local"))
    assert author_of("blank").results() == {}


@on_both_databases
def test_renames_are_followed_undone_and_published_with_the_draft(runtime, drafts, author_of):
    author = author_of("loan")
    author.save("Gives up")
    author.save("Gives up early", {"steps": [{"send": "Withdraw"}]})
    author.edit("rename", "states", "review", name="checking")
    author.edit("rename", "states", "checking", "events", "Withdraw", name="Cancel")
    author.edit("rename", "states", "withdrawn", name="cancelled")
    author.draft = drafts.undo(author.draft, admin("local"))
    assert len(drafts.documents_since(author.draft, 0)) == 3
    author.publish()

    late, early = scenarios.saved_scenarios(runtime, drafts.of_workflow("loan", "local"))
    assert (late["steps"][1]["send"], early["steps"][0]["send"]) == ("Cancel", "Withdraw")
    assert author_of("loan").results() == {"Gives up": True, "Gives up early": True}


def test_a_discarded_rename_leaves_the_workflows_scenarios_as_they_were(drafts, author_of):
    author = author_of("loan")
    author.save("Gives up")
    author.draft = drafts.save(
        author.draft, author.draft.text.replace('"review"', '"checking"'), admin("local")
    )
    assert author.results() == {"Gives up": True}

    drafts.discard(author.draft, admin("local"))
    assert author_of("loan").results() == {"Gives up": True}


def test_a_changed_rule_fails_until_its_result_is_accepted(runtime, author_of, tab):
    author = author_of("loan")
    author.save("Forced", {"steps": [SUBMIT, {"send": "Approve", "mocks": {"guards": {"isSmall": False}}}]})
    author.edit("remove", "states", "review", "events", "Approve", "guard")
    assert author.results() == {"Forced": False}

    tab.restore()
    tab.press("Accept the new result", {"mock.guard.isSmall": "remove"})
    assert author.results() == {"Forced": True}


def test_scenarios_left_when_the_time_is_up_neither_pass_nor_cover(author_of, client, tab, monkeypatch):
    monkeypatch.setattr(scenarios, "CHECK_SECONDS", 0)
    author = author_of("loan")
    author.save("Never started")
    tab.restore()
    draft_id = client.post("/api/drafts", json=LOAN).json["id"]
    listing = client.get(f"/api/drafts/{draft_id}/scenarios").json

    assert listing["items"][0]["passed"] is None
    assert "Submit" in [move["label"] for move in listing["uncovered"]]
    assert "1 of 1 not run" in tab.page.text("scenarios")


def test_a_workflow_holds_only_so_many(author_of, monkeypatch):
    monkeypatch.setattr(scenarios, "MOST_SCENARIOS", 1)
    author = author_of("loan")
    author.save("One")
    author.save("One")

    with pytest.raises(InvalidArgumentError, match="Delete one first"):
        author.save("Two")


def test_the_api_saves_checks_downloads_and_deletes(client):
    url = f"/api/drafts/{client.post('/api/drafts', json=LOAN).json['id']}/scenarios"
    wrong = GIVES_UP | {"expect": {"state": "paid"}}

    assert client.put(f"{url}/a%2Fb", json={"scenario": wrong}).json["name"] == "a/b"
    failing = client.get(url).json
    client.put(f"{url}/a%2Fb", json={"scenario": wrong, "accept": True})
    passing = client.get(url).json

    assert [listing["items"][0]["passed"] for listing in (failing, passing)] == [False, True]
    assert len(failing["uncovered"]) - len(passing["uncovered"]) == 2
    assert client.put(f"{url}/bad", json={"scenario": {"steps": [{}]}}).status_code == 400
    assert "a/b" in client.get(f"{url}.yaml").text
    assert [client.delete(f"{url}/a%2Fb").status_code for _ in range(2)] == [200, 404]
    assert client.get(f"{url}.yaml").status_code == 404
