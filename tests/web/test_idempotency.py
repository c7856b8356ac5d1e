"""A form or an API call that is sent twice acts once, and gets the same answer."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from statedeck.operations.access.accounts import Accounts
from statedeck.operations.access.answers import LEASE, KeyedRequest, StillRunningError
from statedeck.principal import Principal
from statedeck_web import create_app
from tests.support.principals import ADMIN
from tests.support.server import eventually
from tests.web.support import PASSWORD, Page, browser_on, on_both_databases, signed_in

KEY = {"Idempotency-Key": "first"}


def stored_answers(runtime):
    return runtime.store.read("SELECT * FROM statedeck_answers")


def audited(runtime, action):
    return sum(
        f'"{action}"' in record for (record,) in runtime.store.read("SELECT record FROM statedeck_audit")
    )


def twin_of(browser, app):
    """The same browser as it is now, for a try whose answer it never gets."""
    twin, name = browser_on(app), app.config["SESSION_COOKIE_NAME"]
    twin.set_cookie(name, browser.get_cookie(name).value)
    return twin


@pytest.fixture
def slow_tokens(monkeypatch):
    """Holds each creation of a token until `go` is set."""
    calls, go, create = [], threading.Event(), Accounts.create_token

    def held(*arguments, **options):
        calls.append(arguments)
        assert go.wait(30)
        return create(*arguments, **options)

    monkeypatch.setattr(Accounts, "create_token", held)
    yield calls, go
    go.set()


@on_both_databases
def test_a_token_whose_answer_was_lost_is_shown_by_another_process_and_never_stored(
    app, runtime, database, open_runtime
):
    ada = signed_in(app, runtime, "ada", "admin")
    page = ada.page("/tokens")
    elsewhere = twin_of(ada, create_app(open_runtime(database)))

    answers = [each.press(page, "Create token", name="ci", role="viewer") for each in (ada, elsewhere)]

    first, second = (Page(answer).text("new-token") for answer in answers)
    assert (first, audited(runtime, "create_token")) == (second, 1)
    assert Accounts(runtime).token_holder(first) == Principal("token:ci", "viewer")
    stored = repr(stored_answers(runtime))
    assert [
        text for text in (first, PASSWORD, page.form("Create token")[1]["form_key"]) if text in stored
    ] == []


def test_a_repeat_that_redirects_brings_the_notice_too(app, runtime):
    ada = signed_in(app, runtime, "ada", "admin")
    page, typed = ada.page("/users"), {"name": "grace", "password": PASSWORD, "role": "viewer"}
    twin_of(ada, app).press(page, "Add user", **typed)

    assert Page(ada.press(page, "Add user", **typed)).text("answer") == "Added grace as viewer."


def test_a_form_that_was_edited_or_is_sent_by_someone_else_is_a_new_request(app, runtime):
    ada, eve = signed_in(app, runtime, "ada", "admin"), signed_in(app, runtime, "eve", "admin")
    page = ada.page("/tokens")
    for name in ("ci", "cd"):
        ada.press(page, "Create token", name=name, role="viewer")

    borrowed = eve.press(page, "Create token", name="ci", role="viewer", csrf_token=eve.csrf_token())

    assert [token.name for token in Accounts(runtime).tokens(ADMIN)] == ["cd", "ci"]
    assert (borrowed.status_code, "sd_" in borrowed.text) == (409, False)


def test_a_repeat_after_a_refusal_tries_again(client, runtime):
    Accounts(runtime).create_token("ci", "viewer", principal=ADMIN)
    page = client.page("/tokens")
    assert client.press(page, "Create token", name="ci", role="admin").status_code == 409
    Accounts(runtime).revoke_token("ci", principal=ADMIN)

    assert client.press(page, "Create token", name="ci", role="admin").status_code == 200


@pytest.mark.parametrize(("name", "status"), [("ci", 200), ("not:allowed", 400)])
@on_both_databases
def test_a_second_click_waits_for_the_first_and_shares_its_result(
    client, slow_tokens, monkeypatch, name, status
):
    (calls, go), page, claims, claim = slow_tokens, client.page("/tokens"), [], KeyedRequest.claim
    monkeypatch.setattr(KeyedRequest, "claim", lambda self: claims.append(self) or claim(self))
    with ThreadPoolExecutor() as pool:
        twins = [twin_of(client, client.application) for _ in range(2)]
        clicks = [pool.submit(twin.press, page, "Create token", name=name, role="viewer") for twin in twins]
        eventually(lambda: len(claims) > 2)
        go.set()

    first, second = (click.result() for click in clicks)
    assert (len(calls), first.status_code, second.status_code, first.text) == (1, status, status, second.text)


def test_a_changed_password_whose_answer_was_lost_leaves_its_owner_signed_in(app, runtime):
    ada = signed_in(app, runtime, "ada", "viewer")
    page, typed = (
        ada.page("/password"),
        {"current": PASSWORD, "new": "battery staple", "again": "battery staple"},
    )
    twin_of(ada, app).press(page, "Change password", **typed)

    guessed = ada.press(page, "Change password", **typed | {"current": "a guess"})
    repeated = ada.press(page, "Change password", **typed)

    assert guessed.request.path == "/sign-in"
    assert "Password changed." in Page(repeated).text("answer")
    assert audited(runtime, "change_password") == 1


@on_both_databases
def test_the_api_gives_the_same_answer_again_and_refuses_the_key_for_another_request(client, runtime):
    body = {"name": "ci", "role": "viewer"}
    first = client.post("/api/tokens", json=body, headers=KEY)

    again = client.post("/api/tokens", json=body, headers={"Idempotency-Key": '"first"'})
    others = [
        client.post("/api/tokens", json=body | {"name": "cd"}, headers=KEY),
        client.delete("/api/tokens/ci", headers=KEY),
    ]

    assert (again.status_code, again.json) == (201, first.json)
    assert [each.headers.get("Idempotent-Replayed") for each in (first, again)] == [None, "true"]
    assert [(each.status_code, "another request" in each.text) for each in others] == [(422, True)] * 2
    assert [token.name for token in Accounts(runtime).tokens(ADMIN)] == ["ci"]


def test_the_api_answers_409_while_the_first_try_runs(client, slow_tokens):
    calls, go = slow_tokens

    def create():
        body = {"name": "ci", "role": "viewer"}
        return client.application.test_client().post("/api/tokens", json=body, headers=KEY)

    with ThreadPoolExecutor() as pool:
        first = pool.submit(create)
        eventually(lambda: calls)
        early = create()
        go.set()

    assert (early.status_code, "still running" in early.text, early.headers["Retry-After"]) == (
        409,
        True,
        "1",
    )
    assert create().json == first.result().json


def test_each_token_has_keys_of_its_own(app, runtime):
    for name in ("one", "two"):
        bearer = {"Authorization": f"Bearer {Accounts(runtime).create_token(name, 'admin', principal=ADMIN)}"}
        body = {"name": f"by {name}", "role": "viewer"}

        assert app.test_client().post("/api/tokens", json=body, headers=KEY | bearer).status_code == 201


@pytest.mark.parametrize("key", ["", '""', "k" * 256, "é"])
def test_every_changing_route_of_the_api_documents_the_header_and_refuses_a_bad_one(client, order, key):
    paths = client.get("/api/openapi.json").json["paths"]
    for path, method in [(url, verb) for url in paths for verb in paths[url] if verb != "get"]:
        refused = client.open(re.sub(r"{\w+}", order, path), method=method, headers={"Idempotency-Key": key})

        assert "Idempotency-Key" in [each["name"] for each in paths[path][method]["parameters"]], path
        assert (refused.status_code, "Idempotency-Key must have" in refused.text) == (400, True), path


@on_both_databases
def test_answers_are_kept_for_a_day_and_then_dropped(client, runtime, clock):
    def create(name):
        body, key = {"name": name, "role": "viewer"}, {"Idempotency-Key": name}
        return client.post("/api/tokens", json=body, headers=key).status_code

    assert [create(name) for name in "abc"] == [201] * 3
    clock.advance(hours=23)
    assert create("a") == 201
    clock.advance(hours=1)

    assert (create("a"), len(stored_answers(runtime))) == (409, 1)


@on_both_databases
def test_a_try_that_died_gives_up_its_key_and_a_live_one_keeps_it(runtime, clock):
    first, second, third = (KeyedRequest(runtime, b"key", b"content") for _ in range(3))
    first.claim()
    clock.advance(seconds=29)
    first.renew_lease()
    clock.advance(seconds=29)
    with pytest.raises(StillRunningError):
        second.claim()
    clock.advance(seconds=1)

    assert second.claim() is None
    first.store_answer(b"late", has_failed=False, keep_for=LEASE)
    with pytest.raises(StillRunningError):
        third.claim()
