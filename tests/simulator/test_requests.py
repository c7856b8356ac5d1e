"""A saved run notices what an author would: another request, another deadline, a mock that is left over."""

import json

import pytest

from statedeck import InvalidArgumentError
from statedeck.masking import MASK
from statedeck.operations.authoring import scenarios
from statedeck.operations.authoring.drafts import Drafts
from statedeck.operations.authoring.publishing import publish_draft
from statedeck_web import create_app
from tests.simulator.support import BILL, CHARGE, Tab
from tests.simulator.test_saved import Author
from tests.support.principals import admin
from tests.web.support import browser_on, on_both_databases

PAY = ("states", "new", "events", "Pay")
CALL = (*PAY, "commands", 0)
TIMEOUT = ("states", "new", "events", "Lapse", "timeout")
PAYS = {"send": "Pay", "subject": {"amount": 120}}
DECLINED = {"steps": [PAYS | {"mocks": {"commands": {"call": {"status": 402}}, "guards": {"isDue": True}}}]}


@pytest.fixture
def runtime(database, open_runtime):
    runtime = open_runtime(database, secret_words=["iban"])
    runtime.publish(BILL)
    return runtime


@pytest.fixture
def open_author(runtime):
    return lambda name="local": Author(runtime, Drafts(runtime).of_workflow("bill", name))


@pytest.fixture
def author(open_author):
    return open_author()


@pytest.fixture
def open_tab(runtime):
    return lambda: Tab(
        browser_on(create_app(runtime, open_to_hosts=[])), "/workflows/bill/design?tab=simulate"
    )


def saved(author):
    return {each["name"]: each for each in scenarios.saved_scenarios(author.runtime, author.draft)}


@pytest.mark.parametrize(
    ("path", "value", "failing"),
    [
        ((*CALL, "http", "url"), "https://pay.example.com/refunds", ["Pays"]),
        ((*CALL, "http", "json", "amount"), "${subject.amount * 100}", ["Pays"]),
        ((*CALL, "http", "json", "currency"), "EUR", ["Pays"]),
        ((*CALL, "http", "timeoutSeconds"), 5, []),
        (TIMEOUT, {"afterHours": 24}, ["Jumps", "Waits"]),
        (TIMEOUT, {"afterDays": 2}, []),
        ((*TIMEOUT[:-1], "commands"), [{"name": "tell", "http": {"url": CHARGE["url"]}}], ["Jumps", "Waits"]),
    ],
)
def test_a_saved_run_fails_once_its_request_or_its_wait_is_another(author, path, value, failing):
    author.save("Pays", {"steps": [PAYS]})
    author.save("Jumps", {"steps": [{"advance": "deadline"}]})
    author.save("Waits", {"steps": [{"advance": {"hours": 1}}, {"advance": {"days": 3}}]})
    author.edit("set", *path, value=value)

    assert [name for name, passes in author.results().items() if not passes] == failing


@pytest.mark.parametrize(("status", "state"), [("402", "declined"), (" 299 ", "paid"), ("522", "new")])
def test_the_simulator_answers_any_status_and_shows_the_request(open_tab, author, status, state):
    tab = open_tab()
    tab.press("Pay", {"input.number.amount": "120", "status.call": status})
    shown = tab.page.text("requests")
    tab.press("Save scenario", {"name": "Tried"})

    assert tab.state == state and f"call answers {status.strip()}" in tab.page.text("steps")
    assert "POST https://pay.example.com/charges" in shown and '"amount": 120' in shown
    assert "NO93" not in shown + json.dumps(saved(author))
    assert saved(author)["Tried"]["steps"][0]["expect"]["requests"][0]["body"] == {
        "amount": 120,
        "iban": MASK,
    }


def test_what_is_no_status_is_refused(open_tab):
    assert "from 200 to 599" in open_tab().press("Remind", {"status.call": "40"}, status=400).text


def test_the_api_gives_the_requests_and_the_waits(runtime):
    client = browser_on(create_app(runtime, open_to_hosts=[]))
    url = f"/api/drafts/{client.post('/api/drafts', json=BILL).json['id']}/simulate"

    steps = client.post(url, json={"scenario": {"steps": [{"send": "Remind"}, {"advance": "deadline"}]}}).json

    assert [(each["requests"], each["waitedSeconds"]) for each in steps["steps"][1:]] == [
        ([{"command": "call", "method": "GET", "url": "https://mail.example.com"}], []),
        ([], [48 * 3600]),
    ]


def test_a_renamed_command_guard_or_field_takes_its_scenarios_along(author, drafts):
    author.save("Declined", DECLINED)
    author.save("Both", {"steps": [{"send": "Remind"}, {"send": "Remind"}, *DECLINED["steps"]]})
    author.edit("write", *CALL, "name", text="charge")  # The reminder keeps the old name.
    author.edit("write", "states", "new", "events", "Remind", "commands", 0, "name", text="mail")
    author.edit("write", *PAY, "guard", "name", text="isOwed")
    author.draft = drafts.save(
        author.draft, author.draft.text.replace("subject.amount", "subject.sum"), admin("local")
    )
    author.edit("rename", *PAY, "input", "properties", "amount", name="sum")

    assert author.results() == {"Both": True, "Declined": True}
    assert saved(author)["Both"]["expect"] == {"executed": {"charge": 1, "mail": 2}}
    assert saved(author)["Declined"]["steps"][0]["mocks"] == {
        "commands": {"charge": {"status": 402}},
        "guards": {"isOwed": True},
    }

    while author.draft.undo:
        author.draft = drafts.undo(author.draft, admin("local"))
    assert author.results() == {"Both": True, "Declined": True}


@pytest.fixture
def rewritten(author):
    """Its call has another name, by a change that is no rename."""
    author.save("Declined", DECLINED)
    commands = [{"name": "note", "set": {"tried": "true"}}, {"name": "charge", "http": CHARGE}]
    author.edit("remove", "states", "new", "events", "Remind")
    author.edit("set", *PAY, "commands", value=commands)
    return author


def test_accepting_never_erases_a_mock(rewritten, open_tab):
    before = saved(rewritten)

    refusal = open_tab().press("Accept the new result", status=400)
    with pytest.raises(InvalidArgumentError, match='mocks command "call"'):
        rewritten.save("Again", DECLINED)

    assert "mocks command" in refusal.text
    assert (saved(rewritten), rewritten.results()) == (before, {"Declined": False})


@pytest.mark.parametrize(("choice", "state"), [("to:charge", "declined"), ("remove", "paid")])
def test_the_author_says_what_becomes_of_a_mock(rewritten, open_tab, choice, state):
    tab = open_tab()
    assert choice in [each.get("value") for each in tab.page.all("option")]

    tab.press("Accept the new result", {"mock.command.call": choice})

    assert rewritten.results() == {"Declined": True}
    assert saved(rewritten)["Declined"]["steps"][0]["expect"]["state"] == state


def test_save_asks_before_it_replaces_even_the_scenario_that_is_open(author, open_tab):
    tab = open_tab()
    tab.press("Remind")
    tab.press("Save scenario", {"name": "Reminds"})
    tab.press("Save scenario")
    assert not tab.page.all("*[@id='name-taken']")
    tab.press("Remind")

    tab.press("Save scenario")
    assert len(saved(author)["Reminds"]["steps"]) == 1
    tab.press("Replace it")
    assert len(saved(author)["Reminds"]["steps"]) == 2


def test_the_api_can_be_told_not_to_replace(runtime):
    client = browser_on(create_app(runtime, open_to_hosts=[]))
    url = f"/api/drafts/{client.post('/api/drafts', json=BILL).json['id']}/scenarios/One"

    bodies = [{"scenario": scenario, "replace": False} for scenario in (DECLINED, {"steps": [PAYS]})]

    assert [client.put(url, json=body).status_code for body in bodies] == [200, 409]


@on_both_databases
@pytest.mark.parametrize("is_published", [False, True])
def test_an_acceptance_lasts_only_if_its_draft_is_published(
    runtime, drafts, open_author, open_tab, is_published
):
    author = open_author()
    author.save("Jumps", {"steps": [{"advance": "deadline"}]})
    author.edit("set", *TIMEOUT, value={"afterHours": 24})
    tab = open_tab()
    tab.press("Accept the new result")
    author.save("True only here", {"steps": [{"advance": {"hours": 30}}]})
    author.save("True of both", {"steps": [PAYS]})

    assert "until it is published" in tab.page.text("scenarios")
    assert open_author("bob").results() == {"Jumps": True, "True of both": True}
    if is_published:
        publish_draft(runtime, author.draft, None, None, admin("local"))
    else:
        drafts.discard(author.draft, admin("local"))
    only_here = {"True only here": True} if is_published else {}
    assert open_author().results() == {"Jumps": True, "True of both": True} | only_here


def test_only_what_is_kept_with_a_draft_needs_its_owner(runtime, drafts):
    edited = json.dumps(BILL).replace("48", "24")
    draft_id = drafts.create(edited, [], admin("bob")).id
    client, url = browser_on(create_app(runtime, open_to_hosts=[])), f"/api/drafts/{draft_id}/scenarios"

    Tab(client, f"/drafts/{draft_id}?tab=simulate").press("Save scenario", {"name": "Starts"}, status=409)
    owners = []
    for name, step in (("Pays", PAYS), ("Jumps", {"advance": "deadline"})):
        client.put(f"{url}/{name}", json={"scenario": {"steps": [step]}, "accept": True})
        owners.append(drafts.get(draft_id).owner)

    assert owners == ["bob", "local"]
    assert [(each["scenario"]["name"], each["isDraftOnly"]) for each in client.get(url).json["items"]] == [
        ("Jumps", True),
        ("Pays", False),
    ]
