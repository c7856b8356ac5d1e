"""The instance page as an operator's tool: verdicts, past contexts, timeouts, reveal and the audit log."""

import json
from datetime import timedelta

import pytest

from statedeck import WorkflowInstanceBusyError
from statedeck.operations import audit
from statedeck.operations.access.accounts import Accounts
from tests.support.principals import ADMIN, VIEWER
from tests.support.vault import SECRET, open_vault, start_in_vault
from tests.web.support import Page, everything_stored, on_both_databases, signed_in, words

GUARDED = {
    "name": "guarded",
    "initialState": "a",
    "states": {
        "a": {
            "context": {"seeded": True},
            "events": {
                "Small": {"guard": {"name": "isSmall", "when": "context.n < 5"}, "targetState": "b"},
                "Large": {"guard": {"name": "isLarge", "when": "context.n >= 5"}, "targetState": "b"},
                "Signed": {"guard": {"name": "isSigned", "when": "subject.by != ''"}, "targetState": "b"},
                "Broken": {"guard": {"name": "isBroken", "when": "context.absent"}, "targetState": "b"},
                "Python": {"guard": {"name": "isAllowed"}, "commands": [{"name": "charge"}]},
                "Count": {"commands": [{"name": "count", "set": {"n": "context.n + 1"}}]},
                "Expire": {
                    "timeout": {"afterHours": 1},
                    "guard": {"name": "never", "when": "context.n < 0"},
                    "targetState": "b",
                },
            },
        },
        "b": {"context": {"seeded": False}},
    },
}


@pytest.fixture
def guarded(runtime):
    runtime.publish(GUARDED)
    return runtime.create_instance("guarded", {"n": 1}, key="G-1").uuid


def logged(runtime, **asked):
    return [
        (e.actor, e.action, e.reason)
        for e in audit.find_entries(runtime, audit.Filter(**asked), VIEWER).entries
    ]


def test_each_event_tells_its_guards_verdict_and_asking_changes_nothing(client, runtime, guarded):
    before = everything_stored(runtime), runtime.get_failed_attempts(guarded)

    panel = client.page(f"/instances/{guarded}").text("send")

    for verdict in (
        "Small allowed by isSmall",
        "Large blocked by isLarge",
        "Signed cannot tell yet: isSigned",
        "Broken cannot tell yet: isBroken",
        "Asked with no subject",
    ):
        assert verdict in panel
    answers = [each["answer"] for each in client.get(f"/api/workflows/{guarded}/verdicts").json]
    assert answers == ["passes", "rejects", "unknown", "unknown", "passes", "passes", "rejects"]
    assert (everything_stored(runtime), runtime.get_failed_attempts(guarded)) == before


@on_both_databases
def test_the_context_is_shown_as_of_any_step_with_that_steps_change(client, runtime, guarded):
    steps = [
        runtime.trigger_event(guarded, event).history_uuid for event in ("Count", "Large", "Count", "Small")
    ]

    contexts = [
        client.get(f"/api/workflows/{guarded}/context?step={step}").json["context"]
        for step in ("start", *steps)
    ]

    assert [(each["n"], each["seeded"]) for each in contexts] == [
        (1, True),
        (2, True),
        (2, True),
        (3, True),
        (3, False),
    ]
    assert contexts[-1] == runtime.get_instance(guarded).context
    assert client.page(f"/instances/{guarded}?step={steps[2]}").text("step-changes") == "− n: 2 + n: 3"
    assert "no step" in client.page(f"/instances/{guarded}?step=other", 404).text()


def test_a_long_history_and_a_large_context_are_shortened_and_the_download_is_whole(
    client, runtime, monkeypatch
):
    runtime.publish(GUARDED)
    context = {"n": 0, "lines": [{"sku": f"SKU-{n}", "note": "x" * 70} for n in range(20_000)]}
    uuid = runtime.create_instance("guarded", context).uuid
    runtime.trigger_event(uuid, "Count")
    with runtime.store.writing() as connection:
        for _ in range(15):  # Doubles its one step, to 32,768 rows.
            connection.exec_driver_sql(
                "INSERT INTO statedeck_history (instance_uuid, created_at, record) "
                "SELECT instance_uuid, created_at, record FROM statedeck_history"
            )
    rows_read, read = [], runtime.store.read
    monkeypatch.setattr(runtime.store, "read", lambda *query: rows_read.extend(rows := read(*query)) or rows)

    response = client.get(f"/instances/{uuid}")

    assert len(response.data) < 200_000 and len(rows_read) < 150
    assert "This view is shortened" in Page(response).text("data")
    assert client.get(f"/instances/{uuid}/download").json["context"]["lines"] == context["lines"]


def test_no_step_shows_a_secret_that_it_replaced_or_added(client, runtime):
    uuid = start_in_vault(open_vault(runtime))
    steps = [runtime.trigger_event(uuid, "Rotate").history_uuid for _ in range(2)]

    for step in ("start", *steps):
        for url in (f"/instances/{uuid}", f"/instances/{uuid}/download", f"/api/workflows/{uuid}/context"):
            response = client.get(f"{url}?step={step}")
            assert (response.status_code, SECRET in response.text, "eu" in response.text) == (
                200,
                False,
                True,
            )
    assert '+ gateway.apiKey: "••••"' in client.page(f"/instances/{uuid}?step={steps[1]}").text(
        "step-changes"
    )


REVEALING = [
    "/instances/{}?",
    "/instances/{}?step=start&",
    "/instances/{}/download?",
    "/api/workflows/{}?",
    "/api/workflows/{}/history?",
    "/api/workflows/{}/context?step=start&",
    "/api/instances/by-key/vault/V-1?",
]


@pytest.mark.parametrize("url", REVEALING)
def test_only_an_admin_reveals_and_each_time_is_audited(app, runtime, url):
    uuid = start_in_vault(open_vault(runtime))
    runtime.trigger_event(uuid, "Rotate")
    author, admin = signed_in(app, runtime, "al", "author"), signed_in(app, runtime, "ada", "admin")
    url = url.format(uuid)

    refused = author.get(f"{url}reveal=true")
    assert (refused.status_code, SECRET in refused.text) == (403, False)
    assert SECRET not in admin.get(f"{url}reveal=false").text
    assert logged(runtime, action="reveal") == []
    assert SECRET in admin.get(f"{url}reveal=true").text
    assert logged(runtime, action="reveal") == [("ada", "reveal", None)]


def test_a_timeout_is_postponed_once_by_a_double_click(client, runtime, clock, order):
    page = client.page(f"/instances/{order}")
    typed = {"action": "postpone", "amount": "1.5", "unit": "afterHours", "reason": "Customer called"}

    first, second = (client.press(page, "Postpone by", **typed) for _ in range(2))
    from_another_tab = client.press(page, "Postpone by", **typed, form_key="another")

    assert ["postponed by 1h 30m" in answer.text for answer in (first, second)] == [True, True]
    assert (from_another_tab.status_code, "local changed its timeout" in from_another_tab.text) == (409, True)
    assert runtime.get_instance(order).expires_at == clock.now() + timedelta(hours=2.5)
    assert logged(runtime, action="postpone") == [("local", "postpone", "Customer called")]
    assert "Postponed the timeout" in client.page(f"/instances/{order}").text("history")


def test_events_sent_by_hand_do_not_crowd_a_postponement_out_of_the_history(client, runtime, clock, order):
    clock.advance(seconds=1)
    runtime.postpone_timeout(order, clock.now() + timedelta(days=1))
    for _ in range(50):
        client.post(f"/api/workflows/{order}/events/Note", json={"reason": "Chasing"})

    assert "Postponed the timeout" in client.page(f"/instances/{order}").text("history")


@pytest.mark.parametrize("amount", ["", "soon", "0", "-1", "1e300", "9" * 400])
def test_a_senseless_postponement_is_refused(client, runtime, order, amount):
    before = everything_stored(runtime)

    response = client.press(
        client.page(f"/instances/{order}"), "Postpone by", action="postpone", amount=amount, unit="afterDays"
    )

    assert (response.status_code, everything_stored(runtime)) == (400, before)


def test_a_disarmed_timeout_says_so_and_is_rearmed(client, runtime, clock, guarded):
    clock.advance(hours=2)
    runtime.process_expired_workflows()
    page = client.page(f"/instances/{guarded}")
    assert "is disarmed" in page.text()

    client.press(page, "Rearm", action="rearm")

    assert runtime.get_instance(guarded).expires_at == clock.now()


def test_the_api_postpones_and_rearms(client, runtime, order):
    url = f"/api/workflows/{order}/timeout"

    assert (
        client.post(f"{url}/postpone", json={"until": "2031-01-01T09:00:00+09:00"}).json["expiresAt"]
        == "2031-01-01T00:00:00.000Z"
    )
    assert client.post(f"{url}/postpone", json={"until": "2031-01-01T09:00:00"}).status_code == 400
    assert client.post(f"{url}/rearm", json={"expectedVersion": 0}).status_code == 409


@on_both_databases
def test_the_audit_log_tells_who_did_what_and_why(app, runtime, order):
    operator = signed_in(app, runtime, "olga", "operator")
    program = {
        "Authorization": f"Bearer {Accounts(runtime).create_token('shop', 'operator', principal=ADMIN)}"
    }
    page = operator.page(f"/instances/{order}")
    operator.press(page, "Send Pay", subject='"crash"', reason="Is it back?")
    for _ in range(2):
        operator.press(page, "Send Note", subject=json.dumps({"token": "tk-123456"}), reason="Used tk-123456")
    app.test_client().post(f"/api/workflows/{order}/events/Note", headers=program)
    app.test_client().post(
        f"/api/workflows/{order}/events/Hold", headers=program, json={"reason": "Fraud check"}
    )

    rows = [
        [words(cell) for cell in row.findall("td")[1:]] for row in operator.page("/audit").all("tbody/tr")
    ]

    assert rows == [
        ["token:shop", "Sent Hold → held", "ORD-1 shop", "Fraud check"],
        ["olga", "Sent Note → open", "ORD-1 shop", "Used ••••"],
        ["olga", "Sent Pay rolled back", "ORD-1 shop", "Is it back?"],
        ["code", "Published v1", "shop", ""],
    ]


def test_an_event_that_committed_is_reported_so_even_if_its_audit_entry_fails(
    client, runtime, order, monkeypatch, caplog
):
    def busy(*_arguments, **_options):
        raise WorkflowInstanceBusyError("", "The database is busy.")

    monkeypatch.setattr(audit, "record", busy)

    response = client.press(client.page(f"/instances/{order}"), "Send Pay")

    assert (response.status_code, runtime.get_instance(order).current_state) == (200, "paid")
    assert "was not audited" in caplog.text


def test_the_audit_log_filters_and_pages_and_names_a_mistake(client, runtime, clock):
    day = clock.now().date()
    for number in range(5):
        clock.advance(days=1)
        audit.record(runtime, ("a", "b")[number % 2], {"n": number}, actor="olga")

    def numbers(query):
        reply = client.get(f"/api/audit?actor=olga&{query}").json
        return [entry["detail"]["n"] for entry in reply["items"]], reply["nextCursor"]

    first, cursor = numbers("limit=3")
    assert (first, numbers(f"cursor={cursor}")) == ([4, 3, 2], ([1, 0], None))
    assert numbers(f"from={day + timedelta(2)}&until={day + timedelta(4):%Y/%m/%d}&action=b")[0] == [3, 1]
    assert "Put the year first" in client.page("/audit?from=03/04/2027", 400).text()
    assert "not a time zone" in client.page("/audit?zone=Mars", 400).text()
